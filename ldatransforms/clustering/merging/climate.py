"""What kind of news this is, measured on its latest articles.

A loose match is seldom the same event in a portal's feed, and usually is in a crawl of a few events. The two
differ in how alike an article's further neighbours are, so the rule is told that.
"""

import numpy as np

from ldatransforms.clustering.groups.times import apart
from ldatransforms.clustering.merging.pooling import groups_of
from ldatransforms.clustering.merging.search import Search
from ldatransforms.clustering.records import CLIMATE, WORDS, Groups
from ldatransforms.clustering.tables import Tables

_WINDOW = 8192  # articles, so that a week is measured alike in an archive and on its own
_SAMPLE = 600
_SLIGHT = 0.02
# As for articles with no neighbours.
_UNKNOWN = np.array([name == "near_divergence" for name in CLIMATE], np.float32)


def measure_climate(tables: Tables, stop: int, threads: int | None) -> np.ndarray:
    """The `CLIMATE` of the articles just before number `stop`."""
    start = max(0, stop - _WINDOW)
    numbers = start + np.flatnonzero(tables["articles"]["words"][start:stop])
    if not len(numbers):
        return _UNKNOWN
    groups = groups_of(tables.articles, numbers, threads)
    Search(groups, np.arange(len(numbers)), threads).find_neighbours(_sample(groups))
    return climate_of(groups)


def _sample(groups: Groups) -> np.ndarray:
    return np.unique(np.arange(_SAMPLE) * len(groups.rows) // _SAMPLE)


def climate_of(groups: Groups) -> np.ndarray:
    """The `CLIMATE` of some groups of one article each, in order, that have searched for their neighbours."""
    if len(groups.rows) < 2:
        return _UNKNOWN
    sample = _sample(groups)
    rows, centroids, count = groups.rows[sample], groups.centroids, len(sample)
    first, _, fifth, twelfth = rows["cosines"].T
    is_word = np.arange(WORDS) < centroids["lengths"][sample, :1]
    words = np.unique(centroids["terms"][sample, :WORDS][is_word], return_inverse=True)[1]
    sums = np.bincount(words, centroids["sums"][sample, :WORDS][is_word])
    nearest = np.searchsorted(groups.rows["oldest"], rows["nearest"])
    days = np.abs(rows["median"] - groups.rows["median"][nearest])[rows["nearest"] >= 0]
    gaps = [apart(each) for each in days[~np.isnan(days)].tolist()]
    figures = {
        "first": first.mean(),
        "gap": np.mean(gaps or 0),
        "fifth_over_first": np.mean(fifth / (first + _SLIGHT)),
        "twelfth_over_first": np.mean(twelfth / (first + _SLIGHT)),
        "twelfth": twelfth.mean(),
        "near_divergence": rows["near_divergence"].mean(),
        "tightness": (np.square(sums).sum() - count) / (count * (count - 1)),
    }
    return np.array([figures[name] for name in CLIMATE], np.float32)
