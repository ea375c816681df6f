"""The steps of variational EM over every shard. A pass is a pipeline: Beam has no loops."""

import io
from collections.abc import Iterable, Sequence
from functools import partial, reduce
from operator import add
from typing import Any

import apache_beam as beam
import numpy as np
import pyarrow as pa

from ldatransforms.lda.variational.shards import ShardedFit
from ldatransforms.lda.variational.steps import Statistics
from ldatransforms.reprints.fingerprints import FINGERPRINT_COLUMNS
from ldatransforms.reprints.index import ReprintIndex
from ldatransforms.store import files
from ldatransforms.store.shards import Shard, extend, read_part
from ldatransforms.text.tokens import TOKEN_COLUMNS, Tokens
from ldatransforms.text.vocabulary import Vocabulary, count_words
from ldatransforms.transforms.parts import Gather, each_part, layer_name

_ORIGINAL = "_nt_original"


class MarkOriginals(beam.PTransform):
    """Notes which rows of the ordered shards of `InferTopics` are not reprints. Only those are counted."""

    def expand(self, shards: beam.PCollection) -> beam.PCollection:
        return shards | Gather() | beam.FlatMap(_mark, layer_name("originals")).with_output_types(Any)


class CountWords(beam.PTransform):
    """Sums the vocabulary of groups of marked shards, and writes it to `path` for `read_vocabulary`."""

    def __init__(self, path: str, threads: int | None = None) -> None:
        super().__init__()
        self._path = path
        self._threads = threads

    def expand(self, groups: beam.PCollection) -> beam.PCollection:
        counted = groups | each_part(_count, "Counting words", self._threads)
        return counted | _summed() | beam.Map(_write_vocabulary, self._path)


class SumStatistics(beam.PTransform):
    """The E-step on groups of marked shards. Its sum goes to `path`, for `read_statistics`.

    The sum has the same bits in whatever order a runner combines the groups.
    """

    def __init__(self, fit: ShardedFit, path: str, threads: int | None = None) -> None:
        super().__init__()
        self._fit = fit
        self._path = path
        self._threads = threads

    def expand(self, groups: beam.PCollection) -> beam.PCollection:
        expected = groups | each_part(partial(_expect, self._fit), "Fitting on every shard", self._threads)
        return expected | _summed() | beam.Map(_write_statistics, self._path)


class _Sum(beam.CombineFn):
    """Adds values that have `+` and no zero."""

    def create_accumulator(self) -> Any:
        return None

    def add_input(self, total: Any, value: Any) -> Any:
        return value if total is None else total if value is None else total + value

    def merge_accumulators(self, totals: Iterable[Any]) -> Any:
        return reduce(self.add_input, totals, None)

    def extract_output(self, total: Any) -> Any:
        return total


def _summed() -> beam.PTransform:
    # A default value would be a side input, for which Dask computes everything twice.
    return beam.CombineGlobally(_Sum()).without_defaults()


def _mark(shards: list[Shard], layer: str) -> Iterable[Shard]:
    index = ReprintIndex()
    for shard in shards:
        reprints = index.add(read_part(shard, ["key", *FINGERPRINT_COLUMNS.names]))
        yield extend(shard, layer, {_ORIGINAL: reprints.duplicate_of.is_null()})


def _originals(shard: Shard) -> Tokens:
    batch = read_part(shard, [*TOKEN_COLUMNS.names, _ORIGINAL])
    return Tokens.from_batch(batch.filter(batch[_ORIGINAL]))


def _count(group: Sequence[Shard], _threads: int) -> list[Vocabulary]:
    return [reduce(add, (count_words(_originals(shard)) for shard in group))]


def _expect(fit: ShardedFit, group: Sequence[Shard], threads: int) -> list[Statistics]:
    total = reduce(add, (fit.expected_statistics(_originals(shard), threads) for shard in group))
    word_topic, log_shares = _on_grid(total.word_topic, 20), _on_grid(total.log_shares, 12)
    return [Statistics(word_topic, log_shares, total.articles, float(_on_grid(total.bound, 8)))]


def _on_grid(values: Any, bits: int) -> np.ndarray:
    """Multiples of 2**-bits add exactly in float64, so long as sums stay under 2**(53 - bits)."""
    return np.ldexp(np.rint(np.ldexp(np.asarray(values, np.float64), bits)), -bits)


def _write_vocabulary(vocabulary: Vocabulary, path: str) -> None:
    table = pa.table({"word": vocabulary.words, "articles": vocabulary.document_frequency})
    files.write_table(path, table.replace_schema_metadata({"articles": str(vocabulary.documents)}))


def read_vocabulary(path: str) -> Vocabulary:
    table = files.read_table(path)
    articles = int(table.schema.metadata[b"articles"])
    return Vocabulary(table["word"].combine_chunks(), table["articles"].to_numpy(), articles)


def _write_statistics(statistics: Statistics, path: str) -> None:
    file = io.BytesIO()
    np.savez(file, allow_pickle=False, **vars(statistics))
    files.write_bytes(path, file.getvalue())


def read_statistics(path: str) -> Statistics:
    with np.load(io.BytesIO(files.read_bytes(path))) as stored:
        return Statistics(
            stored["word_topic"], stored["log_shares"], int(stored["articles"]), float(stored["bound"])
        )
