"""An inverted index of the active stories' centroids.

It is derived from the stories, and no result depends on its layout, so it is never saved.
"""

import numpy as np

from ldatransforms.clustering.online.compiling import kernel_part, wide
from ldatransforms.clustering.online.records import ACTIVE_STORIES, TERMS, Record

BUCKETS = 1 << 18
_SLOTS = ACTIVE_STORIES + 1
# Blocks double as they fill, so a fresh index takes under four times its postings.
_ROOM = 5 * _SLOTS * TERMS

# One record, so that kernels pass one pointer. A posting is a term's `hash`, `slot`, place and `weight`.
INDEX = np.dtype(
    [
        ("used_room", "i8"),
        ("used_slots", "i8"),
        ("free_count", "i8"),
        ("free", "i4", _SLOTS),
        ("story", "i4", _SLOTS),
        ("posted", "i4", _SLOTS),
        ("worth", "f8", _SLOTS),
        ("inverse_norm", "f4", _SLOTS),
        ("dot", "f4", _SLOTS),
        ("terms", "u4", (_SLOTS, TERMS)),
        ("ranks", "i4", (_SLOTS, TERMS)),  # where in its bucket each posting is
        ("buckets", "i4", (BUCKETS, 3)),  # start, length, capacity
        ("hash", "u4", _ROOM),
        ("slot", "u2", _ROOM),
        ("place", "u1", _ROOM),
        ("weight", "f4", _ROOM),
    ],
    align=True,
)


@kernel_part
def _move(index: Record, source: int, to: int) -> None:
    index.hash[to], index.weight[to] = index.hash[source], index.weight[source]
    index.slot[to], index.place[to] = index.slot[source], index.place[source]


@kernel_part
def _remove(index: Record, slot: int, place: int) -> None:
    bucket, rank = index.terms[slot, place] & (BUCKETS - 1), index.ranks[slot, place]
    index.buckets[bucket, 1] -= 1
    start = wide(index.buckets[bucket, 0])
    last = start + index.buckets[bucket, 1]
    index.ranks[index.slot[last], index.place[last]] = rank
    _move(index, last, start + rank)


@kernel_part
def _post(index: Record, story: Record) -> bool:
    """Bring a story's postings up to date. False if there was no room, which leaves the index unusable."""
    slot = wide(story.slot)
    for place in range(wide(story.length)):
        term = story.terms[place]
        bucket = term & (BUCKETS - 1)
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
        index.weight[index.buckets[bucket, 0] + index.ranks[slot, place]] = story.weights[place]
    index.posted[slot] = story.length
    index.inverse_norm[slot] = 1 / story.norm if story.length else 0
    return True


@kernel_part
def post(index: Record, stories: np.ndarray, story: int) -> None:
    """Index a story as it now is. One with no slot gets one; the caller sees to it that one is free."""
    if not stories[story].slot:
        if index.free_count:
            index.free_count -= 1
            stories[story].slot = index.free[index.free_count]
        else:
            index.used_slots += 1
            stories[story].slot = index.used_slots
        index.story[stories[story].slot] = story
    if _post(index, stories[story]):
        return
    index.used_room = 0
    for bucket in range(BUCKETS):
        index.buckets[bucket, 1] = index.buckets[bucket, 2] = 0
    for slot in range(1, index.used_slots + 1):
        index.posted[slot] = 0
        if index.story[slot]:
            _post(index, stories[index.story[slot]])


@kernel_part
def withdraw(index: Record, story: Record) -> None:
    """Take a story out of the index, if it is there."""
    slot = wide(story.slot)
    if slot:
        for place in range(wide(index.posted[slot])):
            _remove(index, slot, place)
        index.posted[slot] = index.story[slot] = story.slot = 0
        index.free[index.free_count] = slot
        index.free_count += 1


@kernel_part
def add_dots(index: Record, query: Record) -> None:
    """Add to `index.dot` the product of `query`'s unit vector with each slot's weights."""
    for place in range(query.length):
        term, weight = query.terms[place], query.weights[place] / query.norm
        bucket = term & (BUCKETS - 1)
        start = np.uint64(index.buckets[bucket, 0])
        for at in range(start, start + np.uint64(index.buckets[bucket, 1])):
            index.dot[index.slot[at]] += weight * index.weight[at] * np.float32(index.hash[at] == term)
