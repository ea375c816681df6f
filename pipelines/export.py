"""Jobs that give one file, such as a Parquet row for each article in the input's order."""

import posixpath
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

import apache_beam as beam
import pyarrow as pa
import pyarrow.parquet as pq

from ldatransforms.articles.tally import Tally
from ldatransforms.errors import UserError
from ldatransforms.job.settings import Settings
from ldatransforms.store import files
from ldatransforms.store.manifest import REJECTED
from ldatransforms.store.shards import Shard, read_part
from ldatransforms.store.staging import Staging
from ldatransforms.transforms import ReadArticles, Tokenize
from pipelines import DIRECT
from pipelines.outputs import PARQUET_MARK, check_output, has_our_mark
from pipelines.reading import checked_tally, expect_rows
from pipelines.runners import Runner, open_runner

TOKENS_SCHEMA = pa.schema([("id", pa.string()), ("tokens", pa.list_(pa.string()))])


@dataclass(frozen=True)
class Exported:
    """`rejected` is the Parquet file beside `out` that keeps the unreadable records, if there were any."""

    out: str
    tally: Tally
    rejected: str | None


@dataclass(frozen=True)
class FileJob:
    """A job whose output is one file. Unless `overwrite`, it replaces only a file of the kind it writes.

    `other_inputs` are further files that `out` must not replace, such as dictionaries.
    """

    inputs: Sequence[files.StrPath]
    out: files.StrPath
    settings: Settings = field(default_factory=Settings)
    overwrite: bool = False
    runner: str = DIRECT
    beam_options: Sequence[str] = ()
    other_inputs: Sequence[files.StrPath] = ()

    @contextmanager
    def reading(self, is_ours: Callable[[str], bool]) -> Iterator[tuple[Runner, list[Shard], Exported]]:
        """Read the inputs into shards beside `out`, which last until the block ends."""
        out = files.absolute(self.out)
        rejected = f"{out.removesuffix('.parquet')}.rejected.parquet"
        work = Staging(files.join(posixpath.dirname(out), f".newstopics-{uuid.uuid4().hex[:8]}"))
        try:
            source = ReadArticles(
                self.inputs, self.settings.reading, staging=work, threads=self.settings.threads
            )
            paths = [*(split.path for split in source.splits), *self.other_inputs]
            check_output(out, overwrite=self.overwrite, inputs=paths, is_ours=is_ours)
            check_output(rejected, overwrite=self.overwrite, inputs=paths)
            with open_runner(self.runner, self.beam_options, work.scratch()) as runner:
                shards = runner.shards("read", source)
                tally = checked_tally(work, source.splits, shards)
                yield runner, shards, Exported(out, tally, rejected if tally.rejected else None)
            if tally.rejected:
                parts = [
                    files.read_table(work.path(REJECTED, name))
                    for name in files.list_files(work.path(REJECTED))
                ]
                files.write_table(rejected, pa.concat_tables(parts).replace_schema_metadata(PARQUET_MARK))
            elif files.exists(rejected) and has_our_mark(rejected):
                files.delete(rejected)
        finally:
            files.delete_folder(work.folder)


def tokenize_files(job: FileJob) -> Exported:
    """Do what `newstopics tokenize` does."""
    return export(job, Tokenize(job.settings.words, job.settings.threads), TOKENS_SCHEMA)


def export(job: FileJob, transform: beam.PTransform, schema: pa.Schema) -> Exported:
    """Write the columns of `schema` that `transform` gives, whole or not at all. Repeats keep their rows."""
    if str(job.out).lower().endswith((".csv", ".tsv", ".txt", ".json", ".jsonl", ".xls", ".xlsx")):
        raise UserError(f"This writes Parquet, so {job.out} would be misnamed. End --out with .parquet.")
    with job.reading(has_our_mark) as (runner, shards, exported):
        shards = runner.shards("transform", transform, shards)
        expect_rows(shards, exported.tally.articles)
        with (
            files.replacing(exported.out) as file,
            pq.ParquetWriter(file, schema.with_metadata(PARQUET_MARK), compression="zstd") as writer,
        ):
            for shard in shards:
                writer.write_batch(read_part(shard, schema.names).cast(schema))
    return exported
