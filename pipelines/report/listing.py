"""Choosing what a page lists when a result is too large to list it all."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ldatransforms.results.briefing.briefing import Briefing
from ldatransforms.results.briefing.index import ranks_within
from ldatransforms.results.briefing.window import DAY, HOUR

ARTICLES_PER_STORY = 4
_MAX_UNLISTED_CELLS = 100_000


class Listing(NamedTuple):
    """The sorted places of the stories and sub-topics, and the rows of the articles by time."""

    stories: np.ndarray
    subtopics: np.ndarray
    rows: np.ndarray


def choose_listing(periods: Sequence[Briefing], most: int) -> Listing:
    """At most `most` articles. The last of `periods` is the whole, and each gets its share of the stories."""
    whole, index = periods[-1], periods[-1].index
    known = np.flatnonzero(whole.known)
    if len(known) <= most:
        stories, rows = np.flatnonzero(whole.counts.total), known
    else:
        stories = _stories(periods, max(1, most // ARTICLES_PER_STORY))
        rows = _articles(periods, known[np.isin(index.stories.of[known], stories)], most)
    subtopics = np.flatnonzero(index.subtopics.count(rows[index.subtopics.of[rows] >= 0]))
    return Listing(stories, subtopics, whole.by_time(rows))


def _stories(periods: Sequence[Briefing], most: int) -> np.ndarray:
    """Take from the head of every list in turn."""
    best_rank = np.full(len(periods[-1].index.stories.ids), np.inf)
    for period in periods:
        # The number slows a list down: the 1,000th newest story counts as much as the 4,000th largest.
        lists: list[tuple[np.ndarray, float]] = [
            (period.ranked("top"), 1),
            (period.ranked("rising"), 1),
            (period.ranked("latest"), 4),
        ]
        lists += [(period.ranked(recurring=True), 4)]
        lists += [(period.stories_of(rows), 0.01) for rows in period.mentions]
        for places, pace in lists:
            best_rank[places] = np.minimum(best_rank[places], pace * np.arange(len(places)))
    chosen = np.argsort(best_rank, kind="stable")[:most]
    return np.sort(chosen[np.isfinite(best_rank[chosen])])


def _articles(periods: Sequence[Briefing], rows: np.ndarray, most: int) -> np.ndarray:
    """Each story's earliest and newest report and the watched ones, then an even share of each sub-topic."""
    whole, index = periods[-1], periods[-1].index
    newest_first = rows[np.argsort(-whole.window.credible(index.time[rows]), kind="stable")]
    rows = newest_first[np.argsort(index.is_reprint[newest_first], kind="stable")]
    cost = np.sqrt(1.0 + _ranks(index.stories.of[rows])) * (1 + _ranks(index.subtopics.of[rows]))
    cost[index.is_reprint[rows]] *= 4
    for period in periods[:-1]:
        cost[period.inside[rows]] /= 4
    for mentions in whole.mentions:
        cost[np.isin(rows, mentions)] /= 1000
    cost[whole.is_earliest[rows] | (_ranks(index.stories.of[rows]) == 0)] = 0
    return np.sort(rows[np.argsort(cost, kind="stable")[:most]])


def _ranks(groups: np.ndarray) -> np.ndarray:
    """How many equal values come before each."""
    order = np.argsort(groups, kind="stable")
    ranks = np.empty(len(groups), int)
    ranks[order] = ranks_within(groups[order])
    return ranks


def count_unlisted(whole: Briefing, listing: Listing, times: np.ndarray) -> tuple[np.ndarray, ...]:
    """The story, the time and the number of the listed stories' other articles, by the hour or coarser."""
    stories = whole.index.stories.of
    wanted = (
        whole.known & np.isin(stories, listing.stories) & ~np.isnan(whole.window.credible(whole.index.time))
    )
    wanted[listing.rows] = False
    stories, times = stories[wanted].astype(np.int64), times[wanted]
    first = times.min() // DAY * DAY if len(times) else 0
    for step in (HOUR, DAY, 7 * DAY, 30 * DAY, 365 * DAY):
        cells, counts = np.unique(
            stories << 32 | ((times - first) // step).astype(np.int64), return_counts=True
        )
        if len(cells) <= _MAX_UNLISTED_CELLS:
            break
    return cells >> 32, first + (cells & 0xFFFFFFFF) * step, counts
