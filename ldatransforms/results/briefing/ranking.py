"""Counting the stories of a window, and putting them in order."""

from dataclasses import dataclass

import numpy as np

from ldatransforms.results.briefing.index import ArticleIndex, Level, ranks_within
from ldatransforms.results.briefing.rising import Rising
from ldatransforms.results.briefing.window import DAY, Window

ORDERS = ("top", "rising", "latest")
# A story is revived after a silence of this long, or of the window's length if that is more.
SILENCE = 3 * DAY
# Up to this share of a story's articles are taken to be misdated if a year's silence follows them.
_MISDATED_SHARE, _MISDATED_GAP = 0.05, 365 * DAY


@dataclass(frozen=True)
class Counts:
    """An entry for each cluster of a level. `articles`, `reprints` and `sources` are of the window.

    `total` and `first` go back to the cluster's start. `status` is "new", "continuing" or "revived", and
    empty if the window has no start or the cluster has nothing in it.
    """

    articles: np.ndarray
    reprints: np.ndarray
    sources: np.ndarray
    total: np.ndarray
    first: np.ndarray
    latest: np.ndarray
    status: np.ndarray
    recurring: np.ndarray


def count_clusters(index: ArticleIndex, level: Level, window: Window) -> Counts:
    clustered, times = level.of >= 0, window.credible(index.time)
    known = np.flatnonzero(clustered & window.known(index.time))
    inside = np.flatnonzero(clustered & window.holds(index.time))
    articles = level.count(inside)

    sourced = inside[index.source[inside] >= 0]
    pairs = np.sort(level.of[sourced].astype(np.int64) << 32 | index.source[sourced])
    sources = np.bincount(pairs[np.diff(pairs, prepend=-1) > 0] >> 32, minlength=len(level.ids))

    status = np.full(len(level.ids), "", object)
    if window.since is not None and window.length is not None:
        previous = level.extreme(np.fmax, np.flatnonzero(clustered & (times < window.since)), times)
        silence = level.extreme(np.fmin, inside, times) - previous
        status[:] = "continuing"
        status[silence >= max(SILENCE, window.length)] = "revived"
        status[np.isnan(previous)] = "new"
        status[articles == 0] = ""
    return Counts(
        articles=articles,
        reprints=level.count(inside[index.is_reprint[inside]]),
        sources=sources,
        total=level.count(known),
        first=level.extreme(np.fmin, known, times),
        latest=level.extreme(np.fmax, inside, times),
        status=status,
        recurring=level.stored["recurring"].fill_null(False).to_numpy(),
    )


def earliest_reports(index: ArticleIndex, window: Window) -> np.ndarray:
    """Whether each article is the first of its story to have a date that can be believed."""
    times, stories = window.credible(index.time), index.stories.of
    rows = np.flatnonzero((stories >= 0) & ~np.isnan(times))
    rows = rows[np.lexsort([index.is_reprint[rows], times[rows], stories[rows]])]
    ranks = ranks_within(stories[rows])
    follows_silence = np.diff(times[rows], prepend=0) > _MISDATED_GAP
    is_early = ranks <= _MISDATED_SHARE * index.stories.count(rows)[stories[rows]]
    starts = rows[(ranks == 0) | (follows_silence & is_early)]
    marked = np.zeros(len(times), bool)
    marked[starts[np.diff(stories[starts], append=-1) != 0]] = True
    return marked


def in_order(places: np.ndarray, order: str, counts: Counts, rising: Rising) -> np.ndarray:
    """The stories at `places` in one of the `ORDERS`. "rising" leaves out those that are not."""
    newest = np.nan_to_num(counts.latest, nan=-np.inf)
    keys = [counts.articles, counts.sources, -counts.reprints, newest]
    if order == "rising":
        places, keys = places[~np.isnan(rising.score[places])], [rising.score, *keys]
    elif order == "latest":
        keys = [newest, *keys]
    return places[np.lexsort([-key[places] for key in reversed(keys)])]
