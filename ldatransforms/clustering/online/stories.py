"""Choosing an article's story, and merging stories that have grown together."""

import math

import numpy as np

from ldatransforms.clustering.divergence import js_bits
from ldatransforms.clustering.online.compiling import kernel_part
from ldatransforms.clustering.online.postings import withdraw
from ldatransforms.clustering.online.records import CANDIDATES, Level, Record
from ldatransforms.clustering.online.search import offer_active, offer_dormant
from ldatransforms.clustering.online.vectors import absorb, conflict, load
from ldatransforms.clustering.score import story_score

_UNKNOWN_DIVERGENCE = 0.3  # where there is no mixture: about what a story's members have
_CONTENDERS = 3  # the nearest stories may be the article's own in pieces, so they are no crowd


@kernel_part
def score_pair(
    rules: Record, probe: Record, evidence: Record, stories: Level, asker: int, story: int, bar: float
) -> float:
    """The score of `story` for the article in hand (`asker` 0) or for another story; exact if over `bar`.

    `probe` is the asker's, and `evidence` already has the cosine and the crowd.
    """
    if not rules.hybrid:
        return evidence.cosine
    query, other = stories.clusters[asker], stories.clusters[story]
    evidence.gap = math.nan
    if not math.isnan(query.first + other.first):
        evidence.gap = max(0.0, max(query.first - other.last, other.first - query.last))
    evidence.novelty, evidence.members = query.novelty, other.members
    evidence.coherence = query.norm / query.members * other.norm / other.members
    evidence.divergence = evidence.conflict = 0.0
    if story_score(rules, evidence, asker > 0) <= bar:
        return bar
    divergence = js_bits(stories.mixtures[asker], stories.mixtures[story])
    evidence.divergence = _UNKNOWN_DIVERGENCE if math.isnan(divergence) else divergence
    evidence.conflict = conflict(probe, query, other)
    return story_score(rules, evidence, asker > 0)


@kernel_part
def best_story(
    rules: Record,
    totals: Record,
    index: Record,
    keys: np.ndarray,
    probe: Record,
    nearest: Record,
    evidence: Record,
    stories: Level,
    asker: int,
    skip: int,
) -> tuple[int, float]:
    """The story but `skip` that scores best and over the threshold, or 0, and the score to beat."""
    query = stories.clusters[asker]
    load(probe, query)
    offer_active(nearest, index, query, skip)
    if totals.retirements:
        offer_dormant(nearest, probe, keys, stories.clusters, query, skip)
    evidence.crowd = 0.0
    for rank in range(_CONTENDERS, CANDIDATES):
        evidence.crowd += nearest.cosines[rank] / (CANDIDATES - _CONTENDERS)
    best, bar = 0, rules.threshold
    for rank in range(CANDIDATES):
        story, evidence.cosine = nearest.stories[rank], nearest.cosines[rank]
        if story:
            score = score_pair(rules, probe, evidence, stories, asker, story, bar)
            if score > bar:
                best, bar = story, score
    return best, bar


@kernel_part
def merge_stories(index: Record, probe: Record, stories: Level, one: int, other: int) -> tuple[int, int]:
    """Merge the smaller into the larger, or the younger into the older, and give (gone, kept)."""
    clusters = stories.clusters
    lead = clusters[one].members - clusters[other].members
    gone, kept = (other, one) if lead > 0 or (lead == 0 and one < other) else (one, other)
    withdraw(index, clusters[gone])
    absorb(probe, clusters, stories.mixtures, gone, kept)
    clusters[gone].merged_into = kept
    return gone, kept
