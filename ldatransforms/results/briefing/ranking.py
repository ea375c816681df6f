"""Counting the stories of a window, and putting them in order."""

from dataclasses import dataclass

import numpy as np

from ldatransforms.kernels.sorting import stable_order
from ldatransforms.results.briefing.index import ArticleIndex, Level, ranks_within
from ldatransforms.results.briefing.rising import Rising
from ldatransforms.results.briefing.window import DAY, Window

ORDERS = ("top", "rising", "latest")
# Of outlets, sub-topics, earlier articles and articles in related stories: see `story_scores`.
WEIGHTS = (0.5, 0.5, 0.25, 0.25)
# A story is revived after a silence of this long, or of the window's length if that is more.
SILENCE = 3 * DAY


@dataclass(frozen=True)
class Counts:
    """An entry for each cluster of a level. `articles`, `reprints` and `sources` are of the window.

    `total` goes back to the cluster's start. `first` is the time of that start, and `first_report` the row
    of the article that made it, or -1. `status` is "new", "continuing" or "revived", and
    empty if the window has no start or the cluster has nothing in it.
    """

    articles: np.ndarray
    reprints: np.ndarray
    sources: np.ndarray
    total: np.ndarray
    first_report: np.ndarray
    first: np.ndarray
    latest: np.ndarray
    status: np.ndarray
    recurring: np.ndarray


def count_clusters(
    index: ArticleIndex,
    level: Level,
    window: Window,
    is_known: np.ndarray,
    is_inside: np.ndarray,
    is_earlier: np.ndarray | None,
) -> Counts:
    """The masks mark the articles up to the window's end, those in it, and those from before its start."""
    clustered, times = level.of >= 0, window.credible(index.time)
    known = np.flatnonzero(clustered & is_known)
    inside = np.flatnonzero(clustered & is_inside)
    articles = level.count(inside)

    status = np.full(len(level.ids), "", object)
    if is_earlier is not None:
        earlier = np.flatnonzero(clustered & is_earlier)
        silence = level.extreme(np.fmin, inside, times) - level.extreme(np.fmax, earlier, times)
        status[:] = "continuing"
        status[silence >= max(SILENCE, window.length or 0)] = "revived"
        status[level.count(earlier) == 0] = "new"
        status[articles == 0] = ""
    first, first_report = _starts(index, level, times, known)
    return Counts(
        articles=articles,
        reprints=level.count(inside[index.is_reprint[inside]]),
        sources=_count_distinct(level, inside, index.source),
        total=level.count(known),
        first_report=first_report,
        first=first,
        latest=level.extreme(np.fmax, inside, times),
        status=status,
        recurring=level.flag("recurring"),
    )


def _count_distinct(level: Level, rows: np.ndarray, values: np.ndarray) -> np.ndarray:
    """How many different values, other than -1, each cluster has at `rows`."""
    rows = rows[values[rows] >= 0]
    pairs = np.sort(level.of[rows].astype(np.int64) << 32 | values[rows])
    return np.bincount(pairs[np.diff(pairs, prepend=-1) > 0] >> 32, minlength=len(level.ids))


def _starts(
    index: ArticleIndex, level: Level, times: np.ndarray, known: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """When each cluster started, and the row of its first report. An article dates from its first version."""
    born, firsts = np.where(index.is_misdated, np.nan, times), index.first_version
    later = np.flatnonzero(firsts != np.arange(len(firsts), dtype=firsts.dtype))
    np.fmin.at(born, firsts[later], born[later])
    born[later] = born[firsts[later]]
    starts = level.extreme(np.fmin, known, born)
    rows = known[born[known] == starts[level.of[known]]]
    rows = rows[stable_order(2 * level.of[rows].astype(np.int64) + index.is_reprint[rows])]
    rows = rows[ranks_within(level.of[rows]) == 0]
    reports = np.full(len(level.ids), -1)
    reports[level.of[rows]] = rows
    return starts, reports


def story_scores(index: ArticleIndex, counts: Counts, is_inside: np.ndarray) -> np.ndarray:
    """A story's articles in the window, plus a part of an article for each doubling of four signs of weight.

    The signs are its outlets, its sub-topics, its articles before the window, and the window's articles in
    related stories. They decide between stories of a few articles, and hardly move large ones.
    """
    stories = index.stories
    subtopics = _count_distinct(stories, np.flatnonzero(is_inside & (stories.of >= 0)), index.subtopics.of)
    owners, others = index.related
    nearby = np.bincount(owners, (counts.articles * ~counts.recurring)[others], len(stories.ids))
    signs = [counts.sources, subtopics, 1 + counts.total - counts.articles, 1 + nearby]
    bonus = sum(weight * np.log2(np.maximum(sign, 1)) for weight, sign in zip(WEIGHTS, signs, strict=True))
    return np.round(counts.articles + bonus, 6)


def in_order(
    places: np.ndarray, order: str, scores: np.ndarray, counts: Counts, rising: Rising
) -> np.ndarray:
    """The stories at `places` in one of the `ORDERS`. "rising" leaves out those that are not."""
    newest = np.nan_to_num(counts.latest, nan=-np.inf)
    keys = [scores, -counts.reprints, newest]
    if order == "rising":
        places, keys = places[~np.isnan(rising.score[places])], [rising.score, *keys]
    elif order == "latest":
        keys = [newest, *keys]
    return places[np.lexsort([-key[places] for key in reversed(keys)])]
