"""The single pass of "hybrid" and "vsm": an article joins the best story over a threshold, or starts one."""

from typing import NamedTuple

import numpy as np

from ldatransforms.clustering.online.compiling import kernel_entry, kernel_part, wide
from ldatransforms.clustering.online.dormancy import activate
from ldatransforms.clustering.online.frequencies import count_terms, take_article
from ldatransforms.clustering.online.records import Articles, Level, Record
from ldatransforms.clustering.online.stories import best_story, merge_stories
from ldatransforms.clustering.online.subtopics import (
    best_subtopic,
    fold_lone_subtopic,
    keep_open,
    place_article,
)
from ldatransforms.clustering.online.vectors import cosine, live

_NOVELTY_WINDOW = 300.0
_NOVELTY_PRIOR = 100.0  # articles; the first few of any stream are all novel
_GROWTH_BETWEEN_CHECKS = 1.2


class Memory(NamedTuple):
    """A `ClusterState` as kernels see it. `rules` has the settings, with the fields of `Weights`."""

    rules: Record
    totals: Record
    index: Record
    probe: Record
    nearest: Record
    evidence: Record
    frequencies: np.ndarray
    keys: np.ndarray
    stories: Level
    subtopics: Level
    placements: np.ndarray
    merges: np.ndarray


@kernel_part
def _log_merge(totals: Record, merges: np.ndarray, is_story: int, gone: int, kept: int) -> None:
    entry = merges[totals.merges]
    entry.is_story, entry.id, entry.merged_into = is_story, gone, kept
    totals.merges += 1


@kernel_part
def follow_original(
    placements: np.ndarray, stories: np.ndarray, subtopics: np.ndarray, article: int, outcome: Record
) -> None:
    """Fill `outcome` with the live clusters of an article, which for a reprint are its original's."""
    placement = placements[article]
    if placement.original >= 0:
        original = placements[placement.original]
        placement.subtopic, placement.distance = original.subtopic, original.distance
    outcome.subtopic = live(subtopics, wide(placement.subtopic))
    outcome.story = live(stories, wide(subtopics[outcome.subtopic].story))


@kernel_entry
def single_pass(memory: Memory, articles: Articles, start: int, stop: int, outcomes: np.ndarray) -> None:
    """Cluster rows `start` to `stop`. Their placements already say which are reprints."""
    (
        rules,
        totals,
        index,
        probe,
        nearest,
        evidence,
        frequencies,
        keys,
        stories,
        subtopics,
        placements,
        merges,
    ) = memory
    in_hand = wide(0)
    for row in range(start, stop):
        placement = placements[totals.articles]
        if placement.original < 0 and articles.offsets[row] < articles.offsets[row + 1]:
            take_article(rules, totals, frequencies, stories, subtopics, articles, row)
            article = stories.clusters[0]
            story, _ = best_story(
                rules, totals, index, keys, probe, nearest, evidence, stories, in_hand, in_hand
            )
            is_novel = nearest.cosines[0] < rules.familiar
            totals.novelty += (is_novel - totals.novelty) / min(
                _NOVELTY_WINDOW, totals.articles + _NOVELTY_PRIOR
            )

            subtopic = story
            if not story:
                totals.stories += 1
                story = totals.stories
            elif rules.hybrid:
                bar = rules.subtopic_bar * cosine(probe, article, stories.clusters[story])
                subtopic = best_subtopic(
                    rules, probe, stories.clusters[story], subtopics.clusters, in_hand, bar
                )
            if not subtopic:
                totals.subtopics += 1
                subtopic = totals.subtopics
            placement.subtopic = subtopic
            placement.distance = place_article(rules, probe, stories, subtopics, story, subtopic)
            activate(rules, totals, index, keys, stories.clusters, story, outcomes[row])

            grown = stories.clusters[story]
            if rules.hybrid:
                # Later articles count for less, so that a big story does not make its own words common.
                count_terms(totals, frequencies, article, np.float64(grown.members) ** -rules.story_damping)
                lone = fold_lone_subtopic(rules, probe, grown, subtopics)
                if lone:
                    _log_merge(totals, merges, wide(0), lone, live(subtopics.clusters, lone))
            if rules.merging and grown.members > 1 and grown.members >= grown.due:
                grown.due = grown.members * _GROWTH_BETWEEN_CHECKS
                other, _ = best_story(
                    rules, totals, index, keys, probe, nearest, evidence, stories, story, story
                )
                if other:
                    gone, kept = merge_stories(index, probe, stories, story, other)
                    for at in range(stories.clusters[gone].open_count):
                        keep_open(
                            stories.clusters[kept],
                            subtopics.clusters,
                            wide(stories.clusters[gone].open[at]),
                        )
                    stories.clusters[kept].due = 0
                    activate(rules, totals, index, keys, stories.clusters, kept, outcomes[row])
                    _log_merge(totals, merges, wide(1), gone, kept)
        follow_original(placements, stories.clusters, subtopics.clusters, totals.articles, outcomes[row])
        totals.articles += 1
