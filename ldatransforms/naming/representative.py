"""Choosing the article whose headline names a cluster.

Everywhere here, cluster i is the articles `offsets[i]` to `offsets[i + 1]`.
"""

import numpy as np
import pyarrow as pa

from ldatransforms.naming.members import UNDATED
from ldatransforms.naming.style import headline_merit
from ldatransforms.naming.wording import FIGURE, OPENING, PAIR, Wording
from ldatransforms.text.tokens import rows_of

_HOUR = 3_600_000_000
# How much each kind of term says, in Chinese characters. Short words are mostly grammar.
_SIZES = np.array([1, 1, 0.5, 2, 1, 2])
# A term is fully agreed on once this share of the other headlines have it.
_AGREED = np.array([0.3, 0.3, 0.3, 0.3, 0.15, 0.15])
# What a term that no other headline has takes off the logarithm of a headline's score.
_COSTS = np.array([0.2, 0.2, 0.08, 0.3, 2.5, 2.0])
# Among fewer headlines than this, even true words are often used only once, so the costs are less.
_ENOUGH = 12


def representatives(
    offsets: np.ndarray,
    headlines: pa.StringArray,
    wording: Wording,
    names: Wording,
    times: np.ndarray,
    on_topic: np.ndarray,
    recurring: np.ndarray,
) -> np.ndarray:
    """The place of each cluster's best article.

    Its headline says what the others say and little else, and reads as a plain report. Its text is
    `on_topic`, and it came out on a busy day, as the main news does.
    """
    clusters = rows_of(offsets)

    def relative(values: np.ndarray) -> np.ndarray:
        return values / np.maximum(np.maximum.reduceat(values, offsets[:-1]), 1e-30)[clusters]

    shared, truth = agreement(wording, offsets, recurring)
    fitness = (
        (0.02 + relative(shared)) ** 1.5
        * truth
        * agreement(names, offsets, recurring)[1]
        * (0.5 + relative(on_topic))
    )
    fitness *= 1 + relative(_busyness(times, clusters))

    def fittest() -> np.ndarray:
        places = np.flatnonzero(relative(fitness + 1e-20) == 1)
        return places[np.searchsorted(places, offsets[:-1])]

    # Style is the dearest test and can only lower a score. So it is put to the leader, and then only to
    # the headlines that are ahead of it.
    leaders = fittest()
    is_leader = np.isin(np.arange(len(clusters)), leaders[np.diff(offsets) > 1])
    fitness[is_leader] *= headline_merit(headlines.filter(is_leader), recurring[clusters[is_leader]])
    is_ahead = fitness > fitness[leaders][clusters]
    fitness[is_ahead] *= headline_merit(headlines.filter(is_ahead), recurring[clusters[is_ahead]])
    fitness[~is_ahead & ~is_leader] = 0
    return fittest()


def agreement(wording: Wording, offsets: np.ndarray, recurring: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each headline: how much of its cluster's common wording it has, and a factor for what it adds.

    The factor falls from 1 with each word that few others use, and steeply with each such name or figure. The
    issues of a `recurring` cluster all have figures of their own, which cost nothing.
    """
    rows, kinds, count = wording.headlines, wording.kinds, offsets[-1]
    uses, is_new = wording.uses(offsets)
    sizes = np.diff(offsets)
    shares = (uses - 1) / np.repeat(np.maximum(sizes - 1, 1), np.diff(wording.offsets[offsets]))
    shared = np.bincount(rows, shares * _SIZES[kinds] * is_new, count)

    # A pair that merely spans two common words is no claim, so a character takes the better of its pairs.
    doubts = 1 - np.sqrt(np.minimum(shares / _AGREED[kinds], 1))
    next_doubts = np.append(np.where(kinds[1:] == PAIR, doubts[1:], 1), 1)[: len(doubts)]
    doubts = np.minimum(doubts, next_doubts) + doubts * (kinds == OPENING)
    doubts[(kinds == FIGURE) & np.repeat(recurring, sizes)[rows]] = 0
    certainty = np.repeat(np.minimum(sizes / _ENOUGH, 1), sizes)
    return shared, np.exp(-certainty * np.bincount(rows, doubts * _COSTS[kinds], count))


def _busyness(times: np.ndarray, clusters: np.ndarray) -> np.ndarray:
    """How many of its cluster came out within a day of each article."""
    is_dated = times != UNDATED
    keys = clusters << 32 | np.where(is_dated, times // _HOUR + 2**31, 0)
    ordered = np.sort(keys)
    return (np.searchsorted(ordered, keys + 24, "right") - np.searchsorted(ordered, keys - 24)) * is_dated
