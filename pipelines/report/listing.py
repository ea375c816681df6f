"""Choosing what a page lists when a result is too large to list it all."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ldatransforms.kernels.sorting import stable_order
from ldatransforms.results.briefing.briefing import Briefing
from ldatransforms.results.briefing.index import ranks_within
from ldatransforms.results.briefing.window import DAY, HOUR

ARTICLES_PER_STORY = 6
_MAX_UNLISTED_CELLS = 100_000
_NO_HOUR = -(1 << 30)


class Listing(NamedTuple):
    """The places of the listed stories and sub-topics, and the rows of the listed articles, all sorted."""

    stories: np.ndarray
    subtopics: np.ndarray
    rows: np.ndarray


def choose_listing(periods: Sequence[Briefing], most: int, rows: np.ndarray) -> Listing:
    """At most `most` of the articles at the sorted `rows`.

    The last of `periods` is the whole, and each gets its share of the stories.
    """
    whole, index = periods[-1], periods[-1].index
    if len(rows) > most:
        stories = _stories(periods, max(1, most // ARTICLES_PER_STORY))
        rows = _articles(periods, rows[whole.known[rows] & np.isin(index.stories.of[rows], stories)], most)
    levels = (index.stories, index.subtopics)
    stories, subtopics = (np.flatnonzero(level.count(rows[level.of[rows] >= 0])) for level in levels)
    return Listing(stories, subtopics, rows)


def positions_of(chosen: np.ndarray, count: int) -> np.ndarray:
    """For each of `count` things, its position among the `chosen`, or -1. Index -1 also gives -1."""
    positions = np.full(count + 1, -1)
    positions[chosen] = np.arange(len(chosen))
    return positions


def _stories(periods: Sequence[Briefing], most: int) -> np.ndarray:
    """The `most` stories that stand highest in any list of any period."""
    best_rank = np.full(len(periods[-1].index.stories.ids), np.inf)
    for period in periods:
        # A rank is multiplied by its list's number: the 1,000th newest story ties with the 4,000th largest.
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
    """Each story's earliest and newest report and the watched ones, then a sample of each sub-topic.

    The cheapest articles are taken. A larger sub-topic gets more of them, though a smaller share, and a
    sub-topic that gets any gets its first report.
    """
    whole, index = periods[-1], periods[-1].index
    newest_first = whole.newest_first(rows)
    newest = newest_first[_ranks(index.stories.of[newest_first]) == 0]
    # Multiples of the golden ratio spread the sample evenly over time.
    rows = rows[stable_order(rows * 618_034 % 1_000_000 + 1_000_000 * index.is_reprint[rows])]
    subtopics = index.subtopics.of[rows]
    cost = (1.0 + _ranks(subtopics)) / whole.subtopic_counts.total[subtopics] ** 0.75
    for period in periods[:-1]:
        cost[period.inside[rows]] /= 4
    cost[np.isin(rows, np.concatenate([rows[:0], *whole.mentions]))] /= 1000
    cost[whole.is_earliest[rows] | np.isin(rows, newest)] = 0
    cheapest = np.full(len(index.subtopics.ids), np.inf)
    np.minimum.at(cheapest, subtopics, cost)
    is_first = np.isin(rows, whole.subtopic_counts.first_report)
    cost[is_first] = cheapest[subtopics[is_first]]
    cheap = np.flatnonzero(cost <= (np.partition(cost, most)[most] if len(cost) > most else np.inf))
    return np.sort(rows[cheap[np.lexsort([~is_first[cheap], cost[cheap]])[:most]]])


def _ranks(groups: np.ndarray) -> np.ndarray:
    """For each value, how many times it has occurred before."""
    order = stable_order(groups)
    ranks = np.empty(len(groups), int)
    ranks[order] = ranks_within(groups[order])
    return ranks


def count_unlisted(whole: Briefing, listing: Listing) -> dict[str, np.ndarray]:
    """How many articles are not listed, for each listed story (or -1) and each hour or longer step."""
    index = whole.index
    wanted = whole.known & ~index.is_hidden
    wanted[listing.rows] = False
    positions = positions_of(listing.stories, len(index.stories.ids))
    # Steps follow the articles' own clock, so that a day's count is exact while the step is a day or less.
    hours = np.nan_to_num((whole.times + index.zone_offset) // HOUR, nan=_NO_HOUR, copy=False).astype(
        np.int32
    )
    rows = np.flatnonzero(wanted)
    rows = rows[stable_order(hours[rows])]
    rows = rows[stable_order(positions[index.stories.of[rows]])]
    stories, hours = positions[index.stories.of[rows]], hours[rows]
    is_new_story = np.diff(stories, prepend=-2) != 0
    for step in (HOUR, DAY, 7 * DAY, 30 * DAY, 365 * DAY):
        starts = np.flatnonzero(is_new_story | (np.diff(hours // (step // HOUR), prepend=hours[:1]) != 0))
        if len(starts) <= _MAX_UNLISTED_CELLS:
            break
    firsts = np.minimum.reduceat(rows, starts)
    return {
        "story": stories[starts],
        "time": whole.times[firsts],
        "offset": index.zone_offset[firsts],
        "count": np.diff(starts, append=len(rows)),
    }
