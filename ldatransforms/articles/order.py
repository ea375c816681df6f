"""Putting articles in time order and dropping repeats, as a merge sort that never holds all their text.

Articles go by time, then by a hash of their content, with the undated last. Neither the order of the
files nor the ids matter, with one exception: records of equal time that share a URL or an id keep the order
of the input, so that a page that was crawled again comes after its earlier version.
"""

import posixpath
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ldatransforms.articles.layout import conform, folder_schema
from ldatransforms.kernels.hashing import hash_strings
from ldatransforms.store.shards import Part, Shard, extend, read_part, read_rows, spill

SHARD_BYTES = 6 << 20
_ROW_BYTES = 600  # the memory that a row takes apart from its text; it limits a shard of bare headlines
_MOST_SHARDS_IN_A_MERGE = 8

_KEYS = tuple(f"_nt_order_{name}" for name in ("time", "content", "key", "bytes", "page", "place"))


@dataclass(frozen=True, eq=False)
class Merge:
    """The work of making some neighbouring shards, numbered from `first`.

    `ranges` are rows of sorted runs. Each array in `picks` is one shard, as positions in those rows.
    """

    first: int
    ranges: list[tuple[Part, int, int]]
    picks: list[np.ndarray]
    schema: pa.Schema

    @property
    def num_rows(self) -> int:
        return sum(map(len, self.picks))


def _keys(batch: pa.RecordBatch) -> list[np.ndarray]:
    times = pc.fill_null(batch["published"].cast(pa.int64()), np.iinfo(np.int64).max)
    return [times.to_numpy(), batch["content_hash"].to_numpy(), hash_strings(batch["key"])]


def time_order(batch: pa.RecordBatch) -> np.ndarray:
    """The positions of the rows, in order."""
    return np.lexsort(_keys(batch)[::-1])


def order_label(batch: pa.RecordBatch) -> str:
    """A file name for a batch in order. Such names sort as their batches' first rows do."""
    time, content, key = (int(column[0]) for column in _keys(batch.slice(0, 1)))
    return f"{time + 2**63:016x}{content + 2**63:016x}{key:016x}"


def sort_run(part: Part) -> Part:
    """One part in order, with the working columns that `plan_merges` reads."""
    batch = read_part(part)
    places = time_order(batch)
    batch = batch.take(places)
    sizes = np.full(batch.num_rows, _ROW_BYTES)
    for column in batch.columns:
        if pa.types.is_string(column.type):
            sizes += pc.binary_length(column).fill_null(0).to_numpy()
    pages = hash_strings(pc.coalesce(batch["url"], batch["id"]))
    keys = dict(zip(_KEYS, [*_keys(batch), sizes, pages, places], strict=True))
    return extend(spill(batch, f"{part.stem}-run") if isinstance(part, Shard) else batch, "keys", keys)


def _plan_keys(run: Part) -> list[np.ndarray]:
    return [column.to_numpy() for column in read_part(run, _KEYS).columns]


def plan_merges(runs: Sequence[Part]) -> list[Merge]:
    """Plan shards that hold each key once, at its earliest. It takes about 100 bytes for each article."""
    if not any(run.num_rows for run in runs):
        return []
    schema = folder_schema([read_rows(run, 0, 0).schema for run in runs])
    schema = pa.schema([column for column in schema if column.name not in _KEYS])
    run_starts = np.cumsum([0, *(run.num_rows for run in runs)])
    times, contents, keys, sizes, pages, places = map(
        np.concatenate, zip(*map(_plan_keys, runs), strict=True)
    )
    places += np.repeat(run_starts[:-1], np.diff(run_starts))
    order = np.lexsort((places, keys, contents, times))
    order = order[_is_first(keys[order], contents[order])]
    # Each group of one time and one page keeps its positions in the order, and fills them as the input did.
    groups = (pages[order], times[order])
    order[np.lexsort(groups)] = order[np.lexsort((places[order], *groups))]
    ends = np.cumsum(sizes[order], dtype=np.int64)
    shards = np.split(order, np.flatnonzero(np.diff(ends // SHARD_BYTES)) + 1)
    # Larger merges open fewer files; many merges keep many workers busy.
    together = min(_MOST_SHARDS_IN_A_MERGE, len(shards) // 32 + 1)
    return [
        _plan_merge(first, shards[first : first + together], runs, run_starts, schema)
        for first in range(0, len(shards), together)
    ]


def _is_first(keys: np.ndarray, contents: np.ndarray) -> np.ndarray:
    # Both hashes must agree, so that a chance collision of one loses no article.
    by_key = np.lexsort((contents, keys))
    same = (np.diff(keys[by_key]) == 0) & (np.diff(contents[by_key]) == 0)
    first = np.ones(len(keys), bool)
    first[by_key[1:][same]] = False
    return first


def _plan_merge(
    first: int, shards: list[np.ndarray], runs: Sequence[Part], run_starts: np.ndarray, schema: pa.Schema
) -> Merge:
    rows = np.sort(np.concatenate(shards))
    bounds = np.searchsorted(rows, run_starts)
    ranges, spanned = [], []
    for run, offset, (low, high) in zip(runs, run_starts, pairwise(bounds), strict=False):
        if low < high:
            ranges.append((run, int(rows[low] - offset), int(rows[high - 1] - offset) + 1))
            spanned.append(np.arange(rows[low], rows[high - 1] + 1))
    read = np.concatenate(spanned)
    return Merge(first, ranges, [np.searchsorted(read, shard).astype(np.int32) for shard in shards], schema)


def merge_runs(merge: Merge) -> list[Part]:
    """Carry out one merge. Runs that are shards give shards, in the same folder."""
    rows = pa.concat_batches([conform(read_rows(*taken), merge.schema) for taken in merge.ranges])
    batches = (rows.take(picks) for picks in merge.picks)
    run = merge.ranges[0][0]
    if not isinstance(run, Shard):
        return list(batches)
    folder = posixpath.dirname(run.stem)
    return [spill(batch, f"{folder}/{number:06d}") for number, batch in enumerate(batches, merge.first)]


def in_order(batches: Iterable[pa.RecordBatch]) -> list[pa.RecordBatch]:
    """Batches in memory as shard-sized batches in order, with one schema and no repeats."""
    merges = plan_merges([sort_run(batch) for batch in batches])
    return [batch for merge in merges for batch in merge_runs(merge)]
