"""The scores of "hybrid". Change them here; their constants are `Weights` in settings.py.

A `gap` is in days, and NaN where either side is undated. A `divergence` is the JS divergence of topic
mixtures in bits. No score may rise with it: it is only worked out where a score at 0 could win.
"""

import math

from ldatransforms.clustering.online.compiling import kernel_entry
from ldatransforms.clustering.online.records import Record

_UNSEEN_COUNT = 5.0  # what a word outside jieba's dictionary is taken to have there
_COUNT_OF_EVERY_ARTICLE = 60_000.0  # the count there of a word that nearly every article uses


@kernel_entry
def rarity(weights: Record, frequency: float, documents: float, background: float) -> float:
    """A word's idf. The dictionary stands in for earlier articles, so one event's words stay rare."""
    prior = weights.background_articles
    expected = prior * (background + _UNSEEN_COUNT) / (background + _COUNT_OF_EVERY_ARTICLE)
    return math.log((documents + prior + 1) / (frequency + expected + 0.5))


@kernel_entry
def closeness(gap: float, floor: float, half_days: float) -> float:
    """1 for the same moment, and falling towards `floor`: a story can always come back."""
    return floor + (1 - floor) / (1 + gap / half_days)


@kernel_entry
def _evidence(
    weights: Record, cosine: float, crowd: float, gap: float, divergence: float, novelty: float
) -> float:
    """What joining and merging share.

    `crowd` is the cosine that the also-rans reach, which mere likeness of genre explains. `novelty` is the
    share of recent articles that were like no story: high in a portal's feed, where a loose match is
    seldom the same event, and low in a crawl of a few events, where it usually is.
    """
    time = weights.undated if math.isnan(gap) else closeness(gap, weights.time_floor, weights.half_days)
    topics = 1 - weights.divergence * divergence
    return (cosine - weights.crowding * crowd) * time * topics * math.exp(-weights.novelty * novelty)


@kernel_entry
def story_score(
    weights: Record,
    cosine: float,
    crowd: float,
    gap: float,
    divergence: float,
    novelty: float,
    members: float,
) -> float:
    """An article joins the best story that is over the threshold. Big stories draw more follow-ups."""
    return _evidence(weights, cosine, crowd, gap, divergence, novelty) * members**weights.size_power


@kernel_entry
def merge_score(
    weights: Record,
    cosine: float,
    crowd: float,
    gap: float,
    divergence: float,
    novelty: float,
    coherence: float,
) -> float:
    """Two stories merge over the threshold.

    `coherence` is the product of the lengths of their mean vectors. It falls as a story spreads, so each
    merge makes the next one harder.
    """
    evidence = _evidence(weights, cosine, crowd, gap, divergence, novelty)
    return evidence * weights.merge * coherence**weights.coherence_power


@kernel_entry
def subtopic_score(weights: Record, cosine: float, gap: float, members: float) -> float:
    """An article joins the best sub-topic that is over `subtopic_share` of its cosine with the story."""
    floor = weights.subtopic_time_floor
    time = (1 + floor) / 2 if math.isnan(gap) else closeness(gap, floor, weights.subtopic_half_days)
    return cosine * time * members**-weights.subtopic_size_power
