"""Finding each group's nearest neighbours among many, through an index of their words."""

from typing import NamedTuple

import numpy as np

from ldatransforms.clustering.compiling import blank, kernel_entry, kernel_part, wide
from ldatransforms.clustering.groups.neighbours import CANDIDATES, NEAREST, note_neighbours, offer
from ldatransforms.clustering.groups.times import fading
from ldatransforms.clustering.groups.vectors import PROBE, cosine, count_terms, load, reweigh
from ldatransforms.clustering.records import FREQUENCY_CELLS, Groups, Record
from ldatransforms.kernels.threads import map_threads

_BUCKETS = 1 << 17
_HEAVY = 0.06  # lighter words of a unit vector are neither indexed nor looked up
# Of the groups that have a word, only this many are looked at: those next to the asker in time. So a rare
# word reaches across the whole archive, a common one stays local, and the cost of a search is bounded.
_REACH = 96
_ROWS_A_TASK = 512


class _Index(NamedTuple):
    """For each bucket of words, the groups that have one, in their order, and the word's weight in each."""

    starts: np.ndarray
    rows: np.ndarray
    weights: np.ndarray
    is_live: np.ndarray


def in_tasks(rows: np.ndarray, size: int = _ROWS_A_TASK) -> list[np.ndarray]:
    """`rows` in pieces that are each worth handing to a thread."""
    return [rows[start : start + size] for start in range(0, len(rows), size)]


class Search:
    """An index of some groups' heavy words. Building it reweighs their terms by how few of them have each."""

    def __init__(self, groups: Groups, live: np.ndarray, threads: int | None) -> None:
        self._groups, self._threads, self._count = groups, threads, len(live)
        self._frequencies = np.zeros(FREQUENCY_CELLS, np.uint16)
        _count_all(groups, live, self._frequencies)
        heavy = self._reweigh(live)
        entries = np.empty(heavy, np.uint32), np.empty(heavy, np.float32)
        self._index = _Index(
            np.zeros(_BUCKETS + 2, np.uint32), *entries, np.zeros(len(groups.rows), np.bool_)
        )
        self._index.is_live[live] = True
        _fill_index(groups, live, self._index)

    def note_merges(self, gone: np.ndarray, kept: np.ndarray) -> None:
        """Go on after some merges, with no new index. A grown group is still found by its earlier words."""
        self._index.is_live[gone] = False
        self._reweigh(np.unique(kept))

    def find_neighbours(self, askers: np.ndarray) -> np.ndarray:
        """The `CANDIDATES` nearest groups to each of `askers`, padded with -1. Each keeps what it found."""
        groups, size = self._groups, len(self._groups.rows)

        def search(rows: np.ndarray) -> np.ndarray:
            found = np.full((len(rows), CANDIDATES), -1, np.int64)
            room = np.zeros(size, np.float32), np.empty(size + 1, np.uint32)
            _search(groups, self._index, rows, blank(PROBE), blank(NEAREST), blank(NEAREST), *room, found)
            return found

        return np.concatenate(map_threads(search, in_tasks(askers), self._threads))

    def _reweigh(self, rows: np.ndarray) -> int:
        def reweigh_some(some: np.ndarray) -> int:
            return _reweigh_all(self._groups, some, self._frequencies, self._count)

        return sum(map_threads(reweigh_some, in_tasks(rows, 4 * _ROWS_A_TASK), self._threads))


@kernel_entry
def _count_all(groups: Groups, rows: np.ndarray, frequencies: np.ndarray) -> None:
    for at in range(len(rows)):
        count_terms(frequencies, groups.centroids[rows[at]], wide(1))


@kernel_entry
def _reweigh_all(groups: Groups, rows: np.ndarray, frequencies: np.ndarray, count: int) -> int:
    """Reweigh these groups, and give their number of heavy words."""
    heavy = 0
    for at in range(len(rows)):
        centroid = groups.centroids[rows[at]]
        reweigh(centroid, frequencies, count)
        for place in range(np.uint64(centroid.lengths[0])):
            heavy += centroid.units[place] >= np.float32(_HEAVY)
    return heavy


@kernel_entry
def _fill_index(groups: Groups, live: np.ndarray, index: _Index) -> None:
    """A counting sort. Counts are kept two places on, so that filling leaves each bucket's start in place."""
    for at in range(len(live)):
        centroid = groups.centroids[live[at]]
        for place in range(np.uint64(centroid.lengths[0])):
            bucket = centroid.terms[place] & np.uint32(_BUCKETS - 1)
            index.starts[bucket + np.uint64(2)] += centroid.units[place] >= np.float32(_HEAVY)
    for bucket in range(_BUCKETS):
        index.starts[bucket + 2] += index.starts[bucket + 1]
    for at in range(len(live)):
        centroid = groups.centroids[live[at]]
        for place in range(np.uint64(centroid.lengths[0])):
            if centroid.units[place] >= np.float32(_HEAVY):
                bucket = (centroid.terms[place] & np.uint32(_BUCKETS - 1)) + np.uint64(1)
                entry = index.starts[bucket]
                index.rows[entry], index.weights[entry] = live[at], centroid.units[place]
                index.starts[bucket] = entry + 1


@kernel_part
def _reach(index: _Index, bucket: int, row: int) -> tuple[np.uint64, np.uint64]:
    """The range of a bucket's entries that group `row` looks at."""
    start, stop = wide(index.starts[bucket]), wide(index.starts[bucket + 1])
    if stop - start > _REACH:
        low, size = start, stop - start
        while size > 1:
            half = size // 2
            low, size = low + half * (index.rows[low + half] <= row), size - half
        start = max(start, min(low - _REACH // 2, stop - _REACH))
        stop = start + _REACH
    return np.uint64(start), np.uint64(stop)


@kernel_entry
def _search(
    groups: Groups,
    index: _Index,
    askers: np.ndarray,
    probe: Record,
    likely: Record,
    nearest: Record,
    dots: np.ndarray,
    seen: np.ndarray,
    found: np.ndarray,
) -> None:
    """Shortlist groups by their heavy words, then rank the shortlist by the exact cosine.

    Both fade with time, so that an archive's old stories do not crowd out the neighbours of this week's.
    """
    for at in range(len(askers)):
        asker, count = askers[at], np.uint64(0)
        query = groups.centroids[asker]
        for place in range(query.lengths[0]):
            unit = query.units[place]
            if unit >= np.float32(_HEAVY):
                start, stop = _reach(index, wide(query.terms[place] & (_BUCKETS - 1)), asker)
                for entry in range(start, stop):
                    row = index.rows[entry]
                    seen[count] = row
                    count += np.uint64(dots[row] == 0)
                    dots[row] += unit * index.weights[entry]
        dots[asker], bar = 0, np.float32(1e-9)
        likely.count = nearest.count = 0
        for entry in range(count):
            row = seen[entry]
            if dots[row] >= bar and index.is_live[row]:
                bar = offer(likely, wide(row), dots[row] * fading(groups.rows[asker], groups.rows[row]))
            dots[row] = 0
        load(probe, query, wide(1))
        for rank in range(likely.count):
            value = cosine(probe, query, groups.centroids[likely.rows[rank]])
            if value > 0:
                offer(
                    nearest,
                    likely.rows[rank],
                    value * fading(groups.rows[asker], groups.rows[likely.rows[rank]]),
                )
        note_neighbours(groups, asker, nearest)
        for rank in range(min(nearest.count, CANDIDATES)):
            found[at, rank] = nearest.rows[rank]
