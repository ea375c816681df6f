"""Choosing the story, and the sub-topic, that an article joins when it arrives."""

import numpy as np

from ldatransforms.clustering.compiling import kernel_part, wide
from ldatransforms.clustering.divergence import js_bits
from ldatransforms.clustering.evidence import gather
from ldatransforms.clustering.groups.building import may_merge
from ldatransforms.clustering.groups.mixtures import divergence
from ldatransforms.clustering.groups.neighbours import CANDIDATES, note_neighbours
from ldatransforms.clustering.groups.vectors import load
from ldatransforms.clustering.online.memory import VSM, Memory
from ldatransforms.clustering.online.postings import search
from ldatransforms.clustering.records import Articles, Groups, Record
from ldatransforms.clustering.score import score_evidence
from ldatransforms.clustering.subtopics.dividing import FEWEST
from ldatransforms.clustering.subtopics.following import pull

_ROUNDING = 1e-3  # more than the vector form of the divergence can be out by
_RECENT = 64  # a story's latest articles, whose sub-topics a new one can join
_NEW_SUBTOPIC = 0.65  # of the story's usual pull: an article that is pulled less starts its own
_USUAL_RATE = 0.1


@kernel_part
def best_story(memory: Memory, asker: int, bar: float) -> int:
    """The other story that scores best and over `bar` for story `asker`, or for the article in hand; or 0."""
    stories, nearest = memory.stories, memory.nearest
    query = stories.centroids[stories.rows[asker].slot]
    search(memory.index, memory.seats.rows, query, asker, nearest)
    note_neighbours(stories, asker, nearest)
    if memory.rules.method == VSM:
        return nearest.rows[0] if nearest.count and nearest.cosines[0] > bar else 0
    best, count = 0, min(nearest.count, CANDIDATES)
    load(memory.probe, query, wide(2))
    for rank in range(count):
        gather(memory.probe, stories, asker, nearest.rows[rank], memory.evidence, rank)
    score_evidence(memory.weights, memory.evidence, memory.scores)
    for rank in range(count):
        if memory.scores[rank] > bar and may_merge(stories.rows[asker], stories.rows[nearest.rows[rank]]):
            best, bar = nearest.rows[rank], memory.scores[rank]
    return best


@kernel_part
def least_divergent(stories: Groups, seats: np.ndarray, slots: int, bar: float) -> int:
    """Tan and Wang's choice: the active story of least JS divergence from the article, under `bar`; or 0."""
    best = 0
    for slot in range(1, slots + 1):
        story = seats[slot].story
        if story and divergence(stories, wide(0), slot) < bar + _ROUNDING:
            exact = js_bits(stories.mixtures[0], stories.mixtures[slot])
            if exact < bar or (exact == bar and story < best):
                best, bar = story, exact
    return best


@kernel_part
def join_subtopic(
    probe: Record, articles: Articles, stories: Groups, number: int, story: int, sums: np.ndarray
) -> tuple[int, float]:
    """The sub-topic of the story's recent article that pulls hardest, or 0 for a new one, and the JS from it.

    This stands until the story is next revised. `probe` holds the article, and `sums` is room for a mixture.
    """
    group, time = stories.rows[story], np.float64(articles.rows[number].time)
    subtopic, best, other = 0, -1.0, wide(group.head)
    seen = 0
    while other >= 0 and seen < _RECENT:
        strength = pull(probe, stories.centroids[0], time, articles, other)
        if strength > best:
            subtopic, best = articles.rows[other].subtopic, strength
        other, seen = wide(articles.rows[other].previous), seen + 1
    if group.members >= FEWEST and best < _NEW_SUBTOPIC * group.usual_pull:
        subtopic = 0
    group.usual_pull += (best - group.usual_pull) * (_USUAL_RATE if group.usual_pull else 1)
    for topic in range(len(sums)):
        sums[topic] = 0
    other = wide(group.head)
    for _ in range(seen):
        if articles.rows[other].subtopic == subtopic:
            for topic in range(len(sums)):
                sums[topic] += articles.mixtures[other, topic]
        other = wide(articles.rows[other].previous)
    return subtopic, js_bits(stories.mixtures[0], sums)
