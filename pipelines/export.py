"""Jobs that give one Parquet file with a row for each article, in the input's order."""

import posixpath
import uuid
from collections.abc import Sequence
from dataclasses import dataclass

import apache_beam as beam
import pyarrow as pa
import pyarrow.parquet as pq

from ldatransforms.articles.tally import Tally
from ldatransforms.errors import UserError
from ldatransforms.settings import Settings
from ldatransforms.store import files
from ldatransforms.store.manifest import REJECTED
from ldatransforms.store.shards import read_part
from ldatransforms.store.staging import Staging
from ldatransforms.transforms import ReadArticles, Tokenize
from pipelines.reading import expect_rows, read_shards
from pipelines.runners import DIRECT, open_runner

TOKENS_SCHEMA = pa.schema([("id", pa.string()), ("tokens", pa.list_(pa.string()))])
_OURS = {b"written_by": b"ldatransforms"}


@dataclass(frozen=True)
class Exported:
    """`rejected` is the Parquet file beside `out` that keeps the unreadable records, if there were any."""

    out: str
    tally: Tally
    rejected: str | None


def tokenize_files(
    inputs: Sequence[files.StrPath],
    out: files.StrPath,
    settings: Settings | None = None,
    *,
    overwrite: bool = False,
    runner: str = DIRECT,
    beam_options: Sequence[str] = (),
) -> Exported:
    """Do what `newstopics tokenize` does."""
    settings = settings or Settings()
    transform = Tokenize(settings.words, settings.threads)
    return export(inputs, out, settings, transform, TOKENS_SCHEMA, overwrite, runner, beam_options)


def export(
    inputs: Sequence[files.StrPath],
    out: files.StrPath,
    settings: Settings,
    transform: beam.PTransform,
    schema: pa.Schema,
    overwrite: bool,
    runner: str,
    beam_options: Sequence[str],
) -> Exported:
    """Write the columns of `schema` that `transform` gives. Repeats keep their rows.

    The file appears whole or not at all, and replaces one that this function did not write only
    with `overwrite`.
    """
    out = files.absolute(out)
    rejected = f"{out.removesuffix('.parquet')}.rejected.parquet"
    work = Staging(files.join(posixpath.dirname(out), f".newstopics-{uuid.uuid4().hex[:8]}"))
    try:
        source = ReadArticles(inputs, settings.reading, staging=work, threads=settings.threads)
        for path in (out, rejected):
            _refuse_to_replace(path, [split.path for split in source.splits], overwrite)
        with open_runner(runner, beam_options, work.scratch()) as engine:
            shards, tally = read_shards(engine, source, work)
            shards = engine.shards("transform", transform, shards)
        expect_rows(shards, tally.articles)
        if tally.rejected:
            parts = [
                files.read_table(work.path(REJECTED, name)) for name in files.list_files(work.path(REJECTED))
            ]
            files.write_table(rejected, pa.concat_tables(parts).replace_schema_metadata(_OURS))
        with (
            files.replacing(out) as file,
            pq.ParquetWriter(file, schema.with_metadata(_OURS), compression="zstd") as writer,
        ):
            for shard in shards:
                writer.write_batch(read_part(shard, schema.names).cast(schema))
        if not tally.rejected:
            files.delete(rejected)
    finally:
        files.delete_folder(work.folder)
    return Exported(out, tally, rejected if tally.rejected else None)


def _refuse_to_replace(path: str, inputs: Sequence[str], overwrite: bool) -> None:
    if not files.exists(path):
        return
    if not files.info(path).is_file:
        raise UserError(f"{path} is a folder. Give --out a file name, such as out.parquet.")
    if files.resolved(path) in map(files.resolved, inputs):
        raise UserError(f"{path} is one of the inputs. Choose another --out.")
    if not overwrite and not _is_ours(path):
        raise UserError(
            f"{path} exists, and is not a file of ours. Add --overwrite, or choose another --out."
        )


def _is_ours(path: str) -> bool:
    try:
        with files.open_file(path) as file:
            return bool(_OURS.items() <= (pq.read_schema(file).metadata or {}).items())
    except pa.ArrowInvalid:
        return False
