"""Second thoughts about stories, and rebuilding the state from the final answer."""

import math

import numpy as np

from ldatransforms.clustering.online.compiling import kernel_entry, kernel_part, wide
from ldatransforms.clustering.online.dormancy import activate
from ldatransforms.clustering.online.frequencies import take_article
from ldatransforms.clustering.online.records import Articles, Record
from ldatransforms.clustering.online.single_pass import Memory, follow_original
from ldatransforms.clustering.online.stories import best_story, merge_stories, score_pair
from ldatransforms.clustering.online.subtopics import place_article
from ldatransforms.clustering.online.vectors import live, load, place_of


@kernel_entry
def merge_active(memory: Memory, ids: np.ndarray, outcome: Record) -> None:
    """Give each of these stories a last look for merges, since the pass only looks as a story grows."""
    rules, totals, index, probe, nearest, evidence, _, keys, stories, _, _, _ = memory
    for at in range(len(ids)):
        story = ids[at]
        while rules.merging and stories.clusters[story].slot and stories.clusters[story].members > 1:
            other, _ = best_story(rules, totals, index, keys, probe, nearest, evidence, stories, story, story)
            if not other:
                break
            _, story = merge_stories(index, probe, stories, story, other)
            activate(rules, totals, index, keys, stories.clusters, story, outcome)


@kernel_part
def _cosine_with_the_rest(probe: Record, article: Record, story: Record) -> float:
    """The cosine of an article with its own story's other members."""
    load(probe, article)
    dot = squares = 0.0
    for at in range(story.length):
        place = place_of(probe, article, story.terms[at])
        own = np.float64(article.weights[place]) if place >= 0 else 0.0
        rest = max(0.0, story.weights[at] - own)
        dot += rest * own
        squares += rest * rest
    return dot / math.sqrt(squares) if story.members > 1 and dot > 0 else 0.0


@kernel_entry
def reassign(
    memory: Memory, articles: Articles, first: int, start: int, stop: int, chosen: np.ndarray
) -> None:
    """Set `chosen[first + row]` to each original's best story, now that the later ones are known too.

    No story changes meanwhile, so the answers do not depend on one another.
    """
    rules, totals, index, probe, nearest, evidence, frequencies, keys, stories, subtopics, placements, _ = (
        memory
    )
    in_hand = wide(0)
    for row in range(start, stop):
        placement = placements[first + row]
        if placement.original >= 0 or not placement.subtopic:
            continue
        own = live(stories.clusters, wide(subtopics.clusters[placement.subtopic].story))
        chosen[first + row] = own
        take_article(rules, totals, frequencies, stories, subtopics, articles, row)
        stories.clusters[0].novelty = stories.clusters[own].novelty
        cosine = _cosine_with_the_rest(probe, stories.clusters[0], stories.clusters[own])
        if cosine < rules.reassign_below:
            rival, score = best_story(
                rules, totals, index, keys, probe, nearest, evidence, stories, in_hand, own
            )
            evidence.cosine = cosine
            if rival and score > score_pair(rules, probe, evidence, stories, in_hand, own, np.float64(0)):
                chosen[first + row] = rival


@kernel_entry
def replay(memory: Memory, articles: Articles, start: int, stop: int, outcomes: np.ndarray) -> None:
    """Add rows to the clusters that `outcomes` names, without searching or indexing."""
    rules, totals, _, probe, _, _, frequencies, _, stories, subtopics, placements, _ = memory
    for row in range(start, stop):
        story, subtopic = wide(outcomes[row].story), wide(outcomes[row].subtopic)
        if story:
            take_article(rules, totals, frequencies, stories, subtopics, articles, row)
            placement = placements[totals.articles]
            placement.subtopic = subtopic
            placement.distance = place_article(rules, probe, stories, subtopics, story, subtopic)
            totals.stories = story if story > totals.stories else totals.stories
            totals.subtopics = subtopic if subtopic > totals.subtopics else totals.subtopics
        follow_original(placements, stories.clusters, subtopics.clusters, totals.articles, outcomes[row])
        totals.articles += 1
