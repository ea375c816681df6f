"""An inverted index of the active stories' words, which follows them as they change.

It is derived from the stories, and no result depends on its layout, so it is never saved.
"""

import numpy as np

from ldatransforms.clustering.compiling import kernel_entry, kernel_part, wide
from ldatransforms.clustering.groups.neighbours import offer
from ldatransforms.clustering.groups.vectors import count_terms
from ldatransforms.clustering.records import ACTIVE_STORIES, FREQUENCY_CELLS, WORDS, Record, record

_BUCKETS = 1 << 18
_SLOTS = ACTIVE_STORIES + 1
# Blocks double as they fill, so a fresh index takes under four times its postings.
_ROOM = 5 * _SLOTS * WORDS

# One record, so that kernels pass one pointer. A posting is a word's `hash`, `slot`, `place` and `weight`.
INDEX = record(
    used_room="i8",
    used_slots="i8",
    stories="i8",
    posted=("i4", _SLOTS),
    dot=("f4", _SLOTS),
    terms=("u4", (_SLOTS, WORDS)),
    ranks=("i4", (_SLOTS, WORDS)),  # where in its bucket each posting is
    buckets=("i4", (_BUCKETS, 3)),  # start, length, capacity
    hash=("u4", _ROOM),
    slot=("u2", _ROOM),
    place=("u1", _ROOM),
    weight=("f4", _ROOM),
    frequencies=("u2", FREQUENCY_CELLS),  # how many active stories have each term
)


@kernel_part
def _move(index: Record, source: int, to: int) -> None:
    index.hash[to], index.weight[to] = index.hash[source], index.weight[source]
    index.slot[to], index.place[to] = index.slot[source], index.place[source]


@kernel_part
def _remove(index: Record, slot: int, place: int) -> None:
    bucket, rank = index.terms[slot, place] & (_BUCKETS - 1), index.ranks[slot, place]
    index.buckets[bucket, 1] -= 1
    start = wide(index.buckets[bucket, 0])
    last = start + index.buckets[bucket, 1]
    index.ranks[index.slot[last], index.place[last]] = rank
    _move(index, last, start + rank)


@kernel_part
def _post(index: Record, centroid: Record, slot: int) -> bool:
    """Bring a slot's postings up to date. False if there was no room, which leaves the index unusable."""
    for place in range(wide(centroid.lengths[0])):
        term = centroid.terms[place]
        bucket = term & (_BUCKETS - 1)
        if place >= index.posted[slot] or index.terms[slot, place] != term:
            if place < index.posted[slot]:
                _remove(index, slot, place)
            length = index.buckets[bucket, 1]
            if length == index.buckets[bucket, 2]:
                capacity = 2 * length if length else 2
                if index.used_room + capacity > _ROOM:
                    return False
                for rank in range(wide(length)):
                    _move(index, index.buckets[bucket, 0] + rank, index.used_room + rank)
                index.buckets[bucket, 0], index.buckets[bucket, 2] = index.used_room, capacity
                index.used_room += capacity
            at = index.buckets[bucket, 0] + length
            index.hash[at], index.slot[at], index.place[at] = term, slot, place
            index.terms[slot, place], index.ranks[slot, place] = term, length
            index.buckets[bucket, 1] += 1
        index.weight[index.buckets[bucket, 0] + index.ranks[slot, place]] = centroid.units[place]
    index.posted[slot] = centroid.lengths[0]
    return True


@kernel_part
def post(index: Record, seats: np.ndarray, centroids: np.ndarray, slot: int) -> None:
    """Index the centroid in `slot` as it now is."""
    index.used_slots = max(index.used_slots, slot)
    if _post(index, centroids[slot], slot):
        return
    index.used_room = 0
    for bucket in range(_BUCKETS):
        index.buckets[bucket, 1] = index.buckets[bucket, 2] = 0
    for other in range(1, index.used_slots + 1):
        index.posted[other] = 0
        if seats[other].story:
            _post(index, centroids[other], other)


@kernel_part
def withdraw(index: Record, slot: int) -> None:
    """Take a slot's postings out of the index."""
    for place in range(wide(index.posted[slot])):
        _remove(index, slot, place)
    index.posted[slot] = 0


@kernel_entry
def post_all(index: Record, seats: np.ndarray, centroids: np.ndarray, counts_terms: bool) -> None:
    """Fill a blank index with the stories in `seats`."""
    for slot in range(1, len(seats)):
        if seats[slot].story:
            post(index, seats, centroids, slot)
            count_terms(index.frequencies, centroids[slot], wide(counts_terms))
            index.stories += 1


@kernel_part
def search(index: Record, seats: np.ndarray, query: Record, skip: int, nearest: Record) -> None:
    """Fill `nearest` with the active stories, but `skip`, whose words are most like the query's."""
    for place in range(query.lengths[0]):
        term, unit = query.terms[place], query.units[place]
        bucket = term & (_BUCKETS - 1)
        start = np.uint64(index.buckets[bucket, 0])
        for at in range(start, start + np.uint64(index.buckets[bucket, 1])):
            index.dot[index.slot[at]] += unit * index.weight[at] * np.float32(index.hash[at] == term)
    nearest.count, bar = 0, np.float32(1e-9)
    for slot in range(np.uint64(index.used_slots + 1)):
        if index.dot[slot] >= bar and seats[slot].story != skip:
            bar = offer(nearest, wide(seats[slot].story), index.dot[slot])
        index.dot[slot] = 0
