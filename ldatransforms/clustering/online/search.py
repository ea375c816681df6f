"""The stories nearest to an article or to another story, by the cosine of their terms."""

import numpy as np

from ldatransforms.clustering.online.compiling import kernel_part, wide
from ldatransforms.clustering.online.postings import add_dots
from ldatransforms.clustering.online.records import CANDIDATES, KEY_BUCKETS, Record
from ldatransforms.clustering.online.vectors import cosine, live

_WAKING_WEIGHT = 0.1  # lighter terms of a unit vector are not looked up among the keys
_WAKING_COSINE = 0.03  # what the key terms alone must give before a dormant story is read
_DORMANT_READS = 3
_MOST_HITS = 400  # four a bucket, and under a hundred terms

# The nearest stories, best first and the older of equals first, padded with zeros. `hits` is room to work.
NEAREST = np.dtype(
    [
        ("stories", "i8", CANDIDATES),
        ("cosines", "f8", CANDIDATES),
        ("hits", "i8", _MOST_HITS),
        ("hit_cosines", "f8", _MOST_HITS),
    ]
)


@kernel_part
def _offer(nearest: Record, story: int, value: float) -> None:
    rank = CANDIDATES
    while rank and (
        value > nearest.cosines[rank - 1]
        or (value == nearest.cosines[rank - 1] and story < nearest.stories[rank - 1])
    ):
        rank -= 1
        if rank + 1 < CANDIDATES:
            nearest.stories[rank + 1], nearest.cosines[rank + 1] = (
                nearest.stories[rank],
                nearest.cosines[rank],
            )
        nearest.stories[rank], nearest.cosines[rank] = story, value


@kernel_part
def offer_active(nearest: Record, index: Record, query: Record, skip: int) -> None:
    """Start `nearest` afresh from every active story but `skip`. The search is exact."""
    for rank in range(CANDIDATES):
        nearest.stories[rank], nearest.cosines[rank] = 0, 0.0
    add_dots(index, query)
    bar = np.float32(1e-9)
    for slot in range(1, index.used_slots + 1):
        value = index.dot[slot] * index.inverse_norm[slot]
        index.dot[slot] = 0
        if value >= bar and index.story[slot] != skip:
            _offer(nearest, wide(index.story[slot]), np.float64(value))
            if nearest.stories[CANDIDATES - 1]:
                bar = np.float32(nearest.cosines[CANDIDATES - 1])


@kernel_part
def offer_dormant(
    nearest: Record, probe: Record, keys: np.ndarray, stories: np.ndarray, query: Record, skip: int
) -> None:
    """Add the few dormant stories whose key terms match best. Only those are read. `probe` is the query's."""
    count = 0
    for place in range(query.length):
        term, weight = query.terms[place], query.weights[place] / query.norm
        if weight < _WAKING_WEIGHT:
            continue
        bucket = keys[term & (KEY_BUCKETS - 1)]
        for way in range(len(bucket.terms)):
            if bucket.terms[way] == term and bucket.stories[way]:
                hit = 0
                while hit < count and nearest.hits[hit] != bucket.stories[way]:
                    hit += 1
                if hit == count:
                    nearest.hits[hit], nearest.hit_cosines[hit] = bucket.stories[way], 0.0
                    count += 1
                nearest.hit_cosines[hit] += weight * bucket.weights[way]
    for _ in range(_DORMANT_READS):
        best = 0
        for hit in range(count):
            best = hit if nearest.hit_cosines[hit] > nearest.hit_cosines[best] else best
        if not count or nearest.hit_cosines[best] < _WAKING_COSINE:
            return
        nearest.hit_cosines[best] = 0.0
        # Keys outlive a story's revival or merging.
        story = live(stories, nearest.hits[best])
        known = story == skip or stories[story].slot != 0
        for rank in range(CANDIDATES):
            known |= nearest.stories[rank] == story
        if not known:
            _offer(nearest, story, cosine(probe, query, stories[story]))
