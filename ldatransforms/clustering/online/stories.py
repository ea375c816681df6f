"""Choosing an article's story, and merging stories that have grown together."""

import math

import numpy as np

from ldatransforms.clustering.divergence import js_bits
from ldatransforms.clustering.online.compiling import kernel_part
from ldatransforms.clustering.online.postings import withdraw
from ldatransforms.clustering.online.records import CANDIDATES, Level, Record
from ldatransforms.clustering.online.search import offer_active, offer_dormant
from ldatransforms.clustering.online.vectors import absorb
from ldatransforms.clustering.score import merge_score, story_score

_CONTENDERS = 3  # the nearest stories may be the article's own in pieces, so they are no crowd


@kernel_part
def crowd_of(nearest: Record) -> float:
    total = 0.0
    for rank in range(_CONTENDERS, CANDIDATES):
        total += nearest.cosines[rank]
    return total / (CANDIDATES - _CONTENDERS)


@kernel_part
def score_pair(
    rules: Record, stories: Level, asker: int, story: int, cosine: float, crowd: float, bar: float
) -> float:
    """The score of `story` for the article in hand (`asker` 0) or for another story; exact if over `bar`."""
    if not rules.hybrid:
        return cosine
    query, other = stories.clusters[asker], stories.clusters[story]
    gap = math.nan
    if not math.isnan(query.first + other.first):
        gap = max(0.0, max(query.first - other.last, other.first - query.last))
    novelty, divergence, score = np.float64(query.novelty), 0.0, 0.0
    for exact in range(2):
        if asker:
            coherence = np.float64(query.norm / query.mass * other.norm / other.mass)
            score = merge_score(rules, cosine, crowd, gap, divergence, novelty, coherence)
        else:
            score = story_score(rules, cosine, crowd, gap, divergence, novelty, np.float64(other.members))
        if exact or score <= bar:
            break
        divergence = js_bits(stories.mixtures[asker], stories.mixtures[story])
        if math.isnan(divergence):
            divergence = 0.5
    return score


@kernel_part
def best_story(
    rules: Record,
    totals: Record,
    index: Record,
    keys: np.ndarray,
    probe: Record,
    nearest: Record,
    stories: Level,
    asker: int,
    skip: int,
) -> tuple[int, float]:
    """The story but `skip` that scores best and over the threshold, or 0, and the score to beat."""
    query = stories.clusters[asker]
    offer_active(nearest, index, query, skip)
    if totals.retirements:
        offer_dormant(nearest, probe, keys, stories.clusters, query, skip)
    best, bar, crowd = 0, rules.threshold, crowd_of(nearest)
    for rank in range(CANDIDATES):
        story = nearest.stories[rank]
        if story:
            score = score_pair(rules, stories, asker, story, nearest.cosines[rank], crowd, bar)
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
