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
from ldatransforms.kernels.memory import release_memory
from ldatransforms.store.shards import Part, Shard, extend, read_part, read_rows, spill

SHARD_BYTES = 6 << 20
_ROW_BYTES = 600  # the memory that a row takes apart from its text; it limits a shard of bare headlines
_MOST_SHARDS_IN_A_MERGE = 8
_PIECE_BYTES = 256 << 20

_KEYS = {
    "_nt_order_time": np.int64,
    "_nt_order_content": np.int64,
    "_nt_order_key": np.uint64,
    "_nt_order_bytes": np.int32,
    "_nt_order_page": np.uint64,
    "_nt_order_place": np.int64,  # in the input
}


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
    return _sorted_by(*_keys(batch))


def _sorted_by(times: np.ndarray, contents: np.ndarray, *others: np.ndarray) -> np.ndarray:
    """`np.lexsort` with `times` as the first key, several times faster.

    The time's rank and the top of the content hash fit in one integer, which decides for nearly all rows.
    """
    distinct, ranks = np.unique(times, return_inverse=True)
    bits = len(distinct).bit_length()
    ranks <<= 63 - bits
    ranks += contents >> bits + 1
    order, is_tied = _sorted_with_ties(ranks)
    tied = np.sort(order[is_tied])
    order[is_tied] = tied[np.lexsort([key[tied] for key in (times, contents, *others)][::-1])]
    return order


def _sorted_with_ties(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """An unstable `np.argsort`, and a mask of its entries whose value occurs more than once."""
    order = np.argsort(values)
    values = values[order]
    is_tied = np.zeros(len(values), bool)
    is_tied[1:] = values[1:] == values[:-1]
    is_tied[:-1] |= is_tied[1:]
    return order, is_tied


def _repeated(values: np.ndarray) -> np.ndarray:
    """The rising positions of the values that occur more than once."""
    order, is_tied = _sorted_with_ties(values)
    return np.sort(order[is_tied])


def order_label(batch: pa.RecordBatch) -> str:
    """A file name for a batch in order. Such names sort as their batches' first rows do."""
    time, content, key = (int(column[0]) for column in _keys(batch.slice(0, 1)))
    return f"{time + 2**63:016x}{content + 2**63:016x}{key:016x}"


def sort_run(part: Part) -> Part:
    """One part in order, with the working columns that `plan_merges` reads."""
    if isinstance(part, Shard):
        return spill_run(read_part(part), f"{part.stem}-run")
    batch, keys = _sorted_with_keys(part)
    return extend(batch, "keys", keys)


def spill_run(batch: pa.RecordBatch, stem: str) -> Shard:
    """Write the `sort_run` of a batch as a shard."""
    batch, keys = _sorted_with_keys(batch)
    return extend(spill(batch, stem, in_blocks=True), "keys", keys)


def _sorted_with_keys(batch: pa.RecordBatch) -> tuple[pa.RecordBatch, dict[str, np.ndarray]]:
    keys = _planning_keys(batch)
    order = _sorted_by(*keys[:3])
    return batch.take(order), {name: key[order] for name, key in zip(_KEYS, keys, strict=True)}


def _planning_keys(batch: pa.RecordBatch) -> list[np.ndarray]:
    """The values of `_KEYS`, for the rows as they are."""
    sizes = np.full(batch.num_rows, _ROW_BYTES, np.int32)
    for column in batch.columns:
        if pa.types.is_string(column.type):
            sizes += pc.binary_length(column).fill_null(0).to_numpy()
    pages = hash_strings(pc.coalesce(batch["url"], batch["id"]))
    return [*_keys(batch), sizes, pages, np.arange(batch.num_rows)]


def plan_merges(runs: Sequence[Part]) -> list[Merge]:
    """Plan shards that hold each key once, at its earliest. It takes about 90 bytes for each article."""
    if not any(run.num_rows for run in runs):
        return []
    schema = folder_schema([read_rows(run, 0, 0).schema for run in runs])
    schema = pa.schema([column for column in schema if column.name not in _KEYS])
    run_starts = np.cumsum([0, *(run.num_rows for run in runs)])
    keys = ([column.to_numpy() for column in read_part(run, _KEYS).columns] for run in runs)
    shards = _plan_shards(keys, run_starts)
    # Larger merges open fewer files; many merges keep many workers busy.
    together = min(_MOST_SHARDS_IN_A_MERGE, len(shards) // 32 + 1)
    return [
        _plan_merge(first, shards[first : first + together], runs, run_starts, schema)
        for first in range(0, len(shards), together)
    ]


def _plan_shards(keys_of_runs: Iterable[list[np.ndarray]], run_starts: np.ndarray) -> list[np.ndarray]:
    """The rows of each shard, as positions in all the runs laid end to end."""
    columns = [np.empty(run_starts[-1], dtype) for dtype in _KEYS.values()]
    times, contents, keys, sizes, pages, places = columns
    for (start, stop), own in zip(pairwise(run_starts), keys_of_runs, strict=True):
        for column, values in zip(columns, own, strict=True):
            column[start:stop] = values
        places[start:stop] += start
    order = _sorted_by(times, contents, keys, places)
    order = order[_is_first(keys, contents, order)]
    # Each group of one time and one page keeps its positions in the order, and fills them as the input did.
    shared = _repeated(pages[order])
    rows = order[shared]
    groups = (pages[rows], times[rows])
    order[shared[np.lexsort(groups)]] = rows[np.lexsort((places[rows], *groups))]
    ends = np.cumsum(sizes[order], dtype=np.int64)
    return np.split(order, np.flatnonzero(np.diff(ends // SHARD_BYTES)) + 1)


def _is_first(keys: np.ndarray, contents: np.ndarray, order: np.ndarray) -> np.ndarray:
    """A mask of the entries of `order` that repeat no earlier one."""
    # Both hashes must agree, so that a chance collision of one loses no article.
    some = _repeated(keys[order])
    some = some[np.lexsort((contents[order[some]], keys[order[some]]))]
    same = (np.diff(keys[order[some]]) == 0) & (np.diff(contents[order[some]]) == 0)
    first = np.ones(len(order), bool)
    first[some[1:][same]] = False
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
    """Batches in memory as shard-sized batches in order, with one schema and no repeats.

    It copies one column at a time, and lets go of each once it is copied. So a caller that keeps no reference
    to the batches never holds them twice.
    """
    held = list(batches)
    starts = np.cumsum([0, *map(len, held)])
    if not starts[-1]:
        return []
    schema = folder_schema([batch.schema for batch in held])
    shards = _plan_shards(map(_planning_keys, held), starts)
    columns = pa.Table.from_batches([conform(batch, schema) for batch in held], schema).columns[::-1]
    del held
    taken = [_take_each(_in_few_pieces(columns.pop()), shards) for _ in schema]
    release_memory()
    return [pa.RecordBatch.from_arrays(list(arrays), schema=schema) for arrays in zip(*taken, strict=True)]


def _in_few_pieces(column: pa.ChunkedArray) -> list[pa.Array]:
    """A column as long arrays. One would not do, since an array holds at most 2 GB of text."""
    chunks = column.unify_dictionaries().chunks
    cuts = np.flatnonzero(np.diff(np.cumsum([chunk.nbytes for chunk in chunks]) // _PIECE_BYTES)) + 1
    return [pa.concat_arrays(chunks[start:stop]) for start, stop in pairwise([0, *cuts, len(chunks)])]


def _take_each(pieces: list[pa.Array], shards: list[np.ndarray]) -> list[pa.Array]:
    """`pa.concat_arrays(pieces).take(rows)` for the rows of each shard."""
    release_memory()
    if len(pieces) == 1:
        return [pieces[0].take(rows) for rows in shards]
    starts, taken = np.cumsum([0, *map(len, pieces)]), []
    for rows in shards:
        rising = np.sort(rows)
        own_rows = np.split(rising, np.searchsorted(rising, starts[1:-1]))
        found = [piece.take(own - start) for piece, own, start in zip(pieces, own_rows, starts, strict=False)]
        taken.append(pa.concat_arrays(found).take(np.searchsorted(rising, rows)))
    return taken
