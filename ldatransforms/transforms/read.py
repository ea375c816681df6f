"""Transforms that give articles: from files, or from a pipeline's own records."""

import weakref
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from functools import partial
from typing import Any

import apache_beam as beam
import pyarrow as pa

from ldatransforms.articles.python_data import as_dict
from ldatransforms.articles.read import Chunk, read_data, read_split
from ldatransforms.articles.settings import ReadSettings
from ldatransforms.articles.spilling import ShardReader
from ldatransforms.articles.splits import Split, listed_paths, plan_splits
from ldatransforms.errors import UserError
from ldatransforms.job.writing import read_and_tally
from ldatransforms.store import files
from ldatransforms.store.staging import Staging
from ldatransforms.store.temporary import temporary_folder
from ldatransforms.transforms.parts import each_part


class ReadArticles(beam.PTransform):
    """Reads files, folders and globs in any format that `newstopics run` takes.

    Without `staging` it gives record batches, and a record that cannot be read fails the pipeline, since
    there is nowhere to keep it. With `staging` it gives shards, stages such records in rejected/, and
    records a tally for each of `splits`. A retry rewrites the same files.
    """

    def __init__(
        self,
        inputs: files.StrPath | Sequence[files.StrPath],
        settings: ReadSettings | None = None,
        *,
        staging: Staging | None = None,
        threads: int | None = None,
    ) -> None:
        super().__init__()
        self._settings = settings or ReadSettings()
        self._staging = staging
        self._threads = threads
        paths = listed_paths(inputs)
        if staging is None and "-" in paths:
            raise UserError("Standard input can be read only with `staging`, which keeps a copy for workers.")
        # A named pipe is copied. Without `staging`, the copy lasts as long as this transform does.
        folders = ExitStack()
        weakref.finalize(self, folders.close)
        spool = staging.scratch("input") if staging else folders.enter_context(temporary_folder())
        self.splits = plan_splits(paths, self._settings, spool)

    def expand(self, begin: beam.pvalue.PBegin) -> beam.PCollection:
        splits = begin | beam.Create(list(enumerate(self.splits))).with_output_types(Any)
        if self._staging is None:
            return splits | "Read" >> beam.FlatMap(_read_batches, self._settings, self._threads)
        reader = ShardReader(self._settings, self._staging, self._threads)
        return splits | read_splits(reader, len(self.splits))


class ToArticles(beam.PTransform):
    """Turns dicts, rows, texts, JSON lines, or Arrow or pandas tables into batches of articles.

    It accepts unbounded collections. Blank lines are dropped; a record with no title or text fails the run.
    """

    def __init__(self, settings: ReadSettings | None = None) -> None:
        super().__init__()
        self._settings = settings or ReadSettings()

    def expand(self, records: beam.PCollection) -> beam.PCollection:
        batched = records | beam.BatchElements(min_batch_size=2000, max_batch_size=2000)
        return batched | "Convert" >> beam.FlatMap(_convert, self._settings)


def read_splits(reader: ShardReader, splits: int) -> Any:
    """The transform from so many numbered splits to their shards. It records a tally for each."""
    return each_part(partial(read_and_tally, reader, splits), "Reading", reader.threads)


def _read_batches(
    numbered: tuple[int, Split], settings: ReadSettings, threads: int | None
) -> Iterator[pa.RecordBatch]:
    return _whole(read_split(numbered[1], settings, threads))


def _convert(elements: list[Any], settings: ReadSettings) -> Iterator[pa.RecordBatch]:
    records: list[Any] = []
    tables = []
    for element in elements:
        if isinstance(element, str | bytes):
            records += [element] if element.strip() else []
        elif isinstance(element, tuple) or as_dict(element) is not None:
            records.append(element)
        else:
            tables.append(element)
    for data in [records] * bool(records) + tables:
        yield from _whole(read_data(data, settings, threads=1))


def _whole(chunks: Iterator[Chunk]) -> Iterator[pa.RecordBatch]:
    for chunk in chunks:
        for record in chunk.rejected.slice(0, 1).to_pylist():
            raise UserError(
                f"{record['input']}, {record['place']}: {record['reason']}. Filter such records out first, "
                "or use ReadArticles with `staging`, which keeps them in rejected/."
            )
        if chunk.articles.num_rows:
            yield chunk.articles
