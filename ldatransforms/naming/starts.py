"""When a story or sub-topic starts, given that crawlers get some dates wrong.

This module needs only NumPy, so that every reader of a result can apply the same rule.
"""

import numpy as np

from ldatransforms.kernels.sorting import stable_order

_DAY = 86_400
_LEAST_SILENCE = 30 * _DAY
_SILENCE_IN_USUAL_GAPS = 10
_MOST_SHARE, _LEAST_KEPT = 0.1, 3
_BURST_TIMES, _BURST_SHARE, _BURST_SPAN = 3, 0.02, 7 * _DAY


def set_aside_dates(story_ids: np.ndarray, subtopic_ids: np.ndarray, seconds: np.ndarray) -> np.ndarray:
    """A mask of the articles whose dates are too early to be believed.

    A cluster starts with its earliest article outside this mask. `seconds` is NaN for an undated article,
    and ids are negative for an unclustered one. Give every article of a story, reprints included.

    Each sub-topic is checked, and then each story. So a report of a verdict that is dated on the day of the
    crime is set aside, although the story did start on that day.
    """
    aside = np.zeros(len(seconds), bool)
    by_time = np.argsort(seconds, kind="stable")[: np.count_nonzero(~np.isnan(seconds))]
    for ids in subtopic_ids, story_ids:
        rows = by_time[((ids >= 0) & ~aside)[by_time]]
        rows = rows[stable_order(ids[rows])]
        # Few clusters have a long silence at all, and only those are examined.
        owners = ids[rows]
        is_silence = (np.diff(seconds[rows]) > _LEAST_SILENCE) & (owners[1:] == owners[:-1])
        rows = rows[np.isin(owners, owners[1:][is_silence])]
        if len(rows):
            aside[rows] = _before_a_silence(ids[rows], seconds[rows])
    return aside


def _before_a_silence(ids: np.ndarray, times: np.ndarray) -> np.ndarray:
    """For rows sorted by id and time: the few at the start of each cluster that a long silence cuts off.

    Reports at several different times in one week bear each other out, so nothing after those is cut off.
    """
    _, starts, clusters, sizes = np.unique(ids, return_index=True, return_inverse=True, return_counts=True)
    ranks = np.arange(len(ids)) - starts[clusters]
    gaps = np.where(ranks > 0, np.diff(times, prepend=0), 0)
    # The mean gap in the middle half, which keeps the first issue of a monthly series from being cut off.
    low, high = starts + (sizes + 2) // 4, starts + 3 * sizes // 4
    usual = (times[high] - times[low]) / np.maximum(high - low, 1)

    distinct = np.flatnonzero((ranks == 0) | (gaps > 0))
    needed = np.maximum(_BURST_TIMES, _BURST_SHARE * sizes).astype(int)[clusters[distinct]]
    ends = np.arange(len(distinct)) + needed - 1
    firsts, lasts = distinct[ends < len(distinct)], distinct[ends[ends < len(distinct)]]
    bursts = firsts[(ids[firsts] == ids[lasts]) & (times[lasts] - times[firsts] <= _BURST_SPAN)]
    most = np.minimum(np.maximum(_MOST_SHARE * sizes, 1), sizes - _LEAST_KEPT)
    np.minimum.at(most, clusters[bursts], ranks[bursts])

    is_silence = gaps > np.maximum(_LEAST_SILENCE, _SILENCE_IN_USUAL_GAPS * usual)[clusters]
    cuts = np.maximum.reduceat(np.where(is_silence & (ranks <= most[clusters]), ranks, 0), starts)
    return ranks < cuts[clusters]
