"""The single pass within a story."""

import numpy as np

from ldatransforms.clustering.divergence import js_bits
from ldatransforms.clustering.online.compiling import kernel_part, wide
from ldatransforms.clustering.online.records import OPEN_SUBTOPICS, Level, Record
from ldatransforms.clustering.online.vectors import absorb, cosine, load
from ldatransforms.clustering.score import subtopic_score


@kernel_part
def best_subtopic(
    rules: Record, probe: Record, story: Record, subtopics: np.ndarray, asker: int, bar: float
) -> int:
    """The story's open sub-topic that scores best and over `bar` for sub-topic `asker`, or 0."""
    query, best = subtopics[asker], 0
    load(probe, query)
    for at in range(story.open_count):
        subtopic = wide(story.open[at])
        other = subtopics[subtopic]
        gap = abs(query.centre - other.centre)
        if subtopic != asker:
            score = subtopic_score(rules, cosine(probe, query, other), gap)
            if score > bar:
                best, bar = subtopic, score
    return best


@kernel_part
def keep_open(story: Record, subtopics: np.ndarray, subtopic: int) -> None:
    """Put a sub-topic among the story's open ones, if need be in place of one that has been quiet longer."""
    quietest = 0
    for at in range(story.open_count):
        if story.open[at] == subtopic:
            return
        if subtopics[story.open[at]].touched < subtopics[story.open[quietest]].touched:
            quietest = at
    if story.open_count < OPEN_SUBTOPICS:
        story.open[story.open_count] = subtopic
        story.open_count += 1
    elif subtopics[story.open[quietest]].touched < subtopics[subtopic].touched:
        story.open[quietest] = subtopic


@kernel_part
def place_article(
    rules: Record, probe: Record, stories: Level, subtopics: Level, story: int, subtopic: int
) -> float:
    """Add the article in hand to both clusters, and give its JS divergence from the sub-topic before."""
    joined = subtopics.clusters[subtopic]
    distance = js_bits(subtopics.mixtures[0], subtopics.mixtures[subtopic if joined.members else 0])
    if not joined.members:
        joined.story, joined.due = story, stories.clusters[story].members + rules.patience
    in_hand = wide(0)
    absorb(probe, stories.clusters, stories.mixtures, in_hand, story)
    absorb(probe, subtopics.clusters, subtopics.mixtures, in_hand, subtopic)
    keep_open(stories.clusters[story], subtopics.clusters, subtopic)
    return distance


@kernel_part
def fold_lone_subtopic(rules: Record, probe: Record, story: Record, subtopics: Level) -> int:
    """Merge an article that nothing has joined for a while into its nearest sibling. Give its id, or 0."""
    for at in range(story.open_count):
        lone = wide(story.open[at])
        if subtopics.clusters[lone].members == 1 and subtopics.clusters[lone].due < story.members:
            sibling = best_subtopic(rules, probe, story, subtopics.clusters, lone, np.float64(0))
            if sibling:
                absorb(probe, subtopics.clusters, subtopics.mixtures, lone, sibling)
                subtopics.clusters[lone].merged_into = sibling
                story.open_count -= 1
                story.open[at] = story.open[story.open_count]
                return lone
    return 0
