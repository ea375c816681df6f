"""How each cluster's articles are spread over the days."""

from typing import NamedTuple

import numpy as np

from ldatransforms.naming.members import UNDATED

DAY = 86_400_000_000
_PEAK_DAYS = 3
_BURST_SHARE, _BURST_HEIGHT = 0.12, 2
_MONTH = 28
_STEADY_PEAK_SHARE, _STEADY_MONTH_SHARE = 0.08, 0.25
_TRICKLE = 1.5


class Rhythm(NamedTuple):
    """An entry for each cluster.

    Attributes:
        days: On how many days it has articles.
        pace: The mean gap between those days, or 0.
        has_burst: Whether three days in a row hold a large share of it, and far more than three usual ones.
        is_steady: Whether no three days and no month hold much of it.
        is_trickle: Whether it has little more than one article on a day that has any.
    """

    days: np.ndarray
    pace: np.ndarray
    has_burst: np.ndarray
    is_steady: np.ndarray
    is_trickle: np.ndarray


def rhythm_of(clusters: np.ndarray, times: np.ndarray, count: int) -> Rhythm:
    """From the cluster, below `count`, and the time in microseconds of each article."""
    is_dated = times != UNDATED
    keys = np.sort(clusters[is_dated] << 32 | times[is_dated] // DAY + 2**31)
    owners = keys >> 32
    sizes = np.bincount(owners, minlength=count)
    is_new_day = np.diff(keys, prepend=-1) > 0
    days = np.bincount(owners[is_new_day], minlength=count)

    def most_within(width: int) -> np.ndarray:
        peaks = np.zeros(count, np.int64)
        np.maximum.at(peaks, owners, np.searchsorted(keys, keys + width) - np.arange(len(keys)))
        return peaks

    gaps = np.diff(keys, prepend=0) * (np.diff(owners, prepend=-1) == 0)
    pace = np.bincount(owners, gaps, count) / np.maximum(days - 1, 1)
    usual, peaks = sizes / np.maximum(days, 1), most_within(_PEAK_DAYS)
    has_burst = (peaks > _BURST_SHARE * sizes) & (peaks > _BURST_HEIGHT * _PEAK_DAYS * usual)
    is_steady = peaks <= np.maximum(_STEADY_PEAK_SHARE * sizes, _PEAK_DAYS)
    is_steady &= most_within(_MONTH) <= np.maximum(_STEADY_MONTH_SHARE * sizes, 2)
    return Rhythm(days, pace, has_burst, is_steady, usual <= _TRICKLE)
