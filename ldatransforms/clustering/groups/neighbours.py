"""A group's nearest neighbours, and what they say about how crowded its part of the news is."""

import math

import numpy as np

from ldatransforms.clustering.compiling import kernel_part, wide
from ldatransforms.clustering.groups.mixtures import divergence
from ldatransforms.clustering.groups.times import apart, fading
from ldatransforms.clustering.records import NEIGHBOURS, RELATED, Groups, Record, record

CANDIDATES = 6  # the nearest neighbours, which get the full score
_RELATED_COSINE = 0.12  # a neighbour that is less alike than this is not listed as a related story

# The rows of the nearest groups: best first, and of equals the lower row first.
NEAREST = record(count="i8", rows=("i8", NEIGHBOURS), cosines=("f4", NEIGHBOURS))


@kernel_part
def offer(nearest: Record, row: int, value: np.float32) -> np.float32:
    """Put a group in its place among the `nearest`, and give the cosine that another must now reach."""
    rank = nearest.count
    nearest.count = min(rank + 1, NEIGHBOURS)
    while rank and (
        value > nearest.cosines[rank - 1]
        or (value == nearest.cosines[rank - 1] and row < nearest.rows[rank - 1])
    ):
        rank -= 1
        if rank + 1 < NEIGHBOURS:
            nearest.rows[rank + 1], nearest.cosines[rank + 1] = nearest.rows[rank], nearest.cosines[rank]
    if rank < NEIGHBOURS:
        nearest.rows[rank], nearest.cosines[rank] = row, value
    return nearest.cosines[NEIGHBOURS - 1] if nearest.count == NEIGHBOURS else np.float32(1e-9)


@kernel_part
def note_neighbours(groups: Groups, asker: int, nearest: Record) -> None:
    """Keep in group `asker` what its search found."""
    group = groups.rows[asker]
    for at, rank in enumerate((0, 1, 4, 11)):
        group.cosines[at] = nearest.cosines[rank] if rank < nearest.count else 0
    group.nearest = groups.rows[nearest.rows[0]].oldest if nearest.count else -1
    for rank in range(RELATED):
        group.related[rank] = 0
        if rank < nearest.count:
            other = groups.rows[nearest.rows[rank]]
            # A like event of years ago is still related, so the bar fades as the cosine has.
            if nearest.cosines[rank] >= _RELATED_COSINE * fading(group, other):
                group.related[rank] = other.oldest + 1
    # Missing neighbours count as being as far away as can be.
    divergences = gaps = np.float64(NEIGHBOURS - nearest.count)
    dated = NEIGHBOURS - nearest.count
    for rank in range(nearest.count):
        other = groups.rows[nearest.rows[rank]]
        divergences += divergence(groups, wide(group.slot), wide(other.slot))
        if not math.isnan(group.median + other.median):
            gaps, dated = gaps + apart(np.float64(group.median - other.median)), dated + 1
    group.near_divergence, group.near_gap = divergences / NEIGHBOURS, gaps / dated if dated else 1
