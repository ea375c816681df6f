"""The single pass of "lda-js": each article joins the centroid of least JS divergence under a threshold."""

import math

import numpy as np

from ldatransforms.clustering.divergence import js_bits
from ldatransforms.clustering.online.compiling import kernel_entry, kernel_part, wide
from ldatransforms.clustering.online.dormancy import activate
from ldatransforms.clustering.online.frequencies import take_article
from ldatransforms.clustering.online.records import Articles, Record
from ldatransforms.clustering.online.single_pass import Memory, follow_original
from ldatransforms.clustering.online.subtopics import place_article

_ROUNDING = 1e-3  # more than float32 sums can be out by


@kernel_part
def _set_roots(mixture: np.ndarray, roots: np.ndarray, slot: int) -> bool:
    total = 0.0
    for topic in range(len(mixture)):
        total += mixture[topic]
    for topic in range(len(mixture)):
        roots[topic, slot] = math.sqrt(mixture[topic] / total)
    return total > 0


@kernel_part
def _nearest(index: Record, mixtures: np.ndarray, roots: np.ndarray, threshold: float) -> int:
    """With H = 1 - sum(sqrt(p * q)), H <= JS <= H / ln 2, so few centroids need logarithms."""
    slots = index.used_slots + 1
    for topic in range(len(roots)):
        root = roots[topic, 0]
        for slot in range(slots):
            index.dot[slot] += root * roots[topic, slot]
    ceiling = threshold
    for slot in range(1, slots):
        ceiling = min(ceiling, (1.0 - index.dot[slot] + _ROUNDING) / math.log(2))
    best, least = 0, threshold
    for slot in range(slots):
        story = wide(index.story[slot])
        if story and 1.0 - index.dot[slot] - _ROUNDING <= min(ceiling, least):
            divergence = js_bits(mixtures[0], mixtures[story])
            if divergence < least or (divergence == least and story < best):
                best, least = story, divergence
        index.dot[slot] = 0
    return best


@kernel_entry
def paper_pass(
    memory: Memory, articles: Articles, start: int, stop: int, outcomes: np.ndarray, roots: np.ndarray
) -> None:
    """As `single_pass`. `roots[topic, slot]` is room for the square roots of the centroids."""
    rules, totals, index, probe, _, _, frequencies, keys, stories, subtopics, placements, _ = memory
    for slot in range(1, index.used_slots + 1):
        _set_roots(stories.mixtures[index.story[slot]], roots, slot)
    for row in range(start, stop):
        placement = placements[totals.articles]
        if placement.original < 0 and _set_roots(articles.mixtures[row], roots, wide(0)):
            take_article(rules, totals, frequencies, stories, subtopics, articles, row)
            story = _nearest(index, stories.mixtures, roots, rules.threshold)
            if not story:
                story = totals.stories = totals.subtopics = totals.stories + 1
            placement.subtopic = story
            placement.distance = place_article(rules, probe, stories, subtopics, story, story)
            activate(rules, totals, index, keys, stories.clusters, story, outcomes[row])
            _set_roots(stories.mixtures[story], roots, wide(stories.clusters[story].slot))
        follow_original(placements, stories.clusters, subtopics.clusters, totals.articles, outcomes[row])
        totals.articles += 1
