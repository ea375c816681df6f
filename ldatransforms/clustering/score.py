"""The scores of "hybrid". Change them here; their constants are `Weights` in settings.py."""

import math

import numpy as np

from ldatransforms.clustering.online.compiling import kernel_entry
from ldatransforms.clustering.online.records import Record

# What is known of a story and an article, or of two stories. No score may rise with `divergence` or
# `conflict`: they are only worked out where a score with both at 0 could win.
EVIDENCE = np.dtype(
    [
        ("cosine", "f8"),  # of their terms
        ("crowd", "f8"),  # the cosine of the also-rans, which likeness of genre is enough to reach
        ("gap", "f8"),  # days between them; NaN if either is undated
        ("divergence", "f8"),  # the JS divergence of their topic mixtures, in bits
        ("conflict", "f8"),  # from 0 to 1: how far each dwells on a word that the other lacks
        ("novelty", "f8"),  # the share of recent articles that were like no story
        ("members", "f8"),  # of the story
        ("coherence", "f8"),  # the product of the lengths of their mean vectors; 1 for two articles
    ]
)

_USUAL_NOVELTY = 0.24
_PORTAL_NOVELTY = 0.7  # past this the score gets no stricter, so that stories can still form
_FULL_CONFLICT = 0.3  # every word of a headline weighs more, and must not count for more
_UNSEEN_COUNT = 5.0  # what a word outside the dictionary is taken to have there
_COUNT_OF_EVERY_ARTICLE = 60_000.0  # the count there of a word that nearly every article uses


@kernel_entry
def rarity(weights: Record, frequency: float, documents: float, background: float) -> float:
    """A word's idf. The dictionary stands in for earlier articles, so one event's words stay rare."""
    prior = weights.background_articles
    expected = prior * (background + _UNSEEN_COUNT) / (background + _COUNT_OF_EVERY_ARTICLE)
    return math.log((documents + prior + 1) / (frequency + expected + 0.5))


@kernel_entry
def story_score(weights: Record, evidence: Record, merging: bool) -> float:
    """An article joins, or a story merges with, the best story that is over the threshold."""
    terms = evidence.cosine - weights.crowding * evidence.crowd
    topics = 1 - weights.divergence * evidence.divergence
    # Time never rules a story out, since stories come back.
    time = weights.time_floor + (1 - weights.time_floor) / (1 + evidence.gap / weights.half_days)
    if math.isnan(time):
        time = weights.undated
    # A loose match is seldom the same event in a portal's feed, and usually is in a crawl of a few events.
    novelty = min(evidence.novelty, _PORTAL_NOVELTY)
    stream = math.exp(weights.novelty * (_USUAL_NOVELTY - novelty))
    # There, too, two fires that dwell on different places are two stories.
    conflict = min(evidence.conflict, _FULL_CONFLICT) / _FULL_CONFLICT
    names = math.exp(-weights.conflict * conflict**2 * novelty**3)
    # Big stories draw more follow-ups. Coherence falls as they spread, so each merge makes the next harder.
    size = evidence.coherence**weights.coherence_power if merging else evidence.members**weights.size_power
    return terms * topics * names * time * stream * size


@kernel_entry
def subtopic_score(weights: Record, cosine: float, gap: float) -> float:
    """An article joins the best sub-topic that is over `subtopic_share` of its cosine with the story."""
    floor, days = weights.subtopic_time_floor, weights.subtopic_half_days
    return cosine * (floor + (1 - floor) / (2 if math.isnan(gap) else 1 + gap / days))
