"""Which ids the clusters get when articles are clustered afresh."""

from typing import NamedTuple

import numpy as np


class Inheritance(NamedTuple):
    """`ids` has each article's. `merges` and `splits` have a row of two ids each: the other, then the new."""

    ids: np.ndarray
    merges: np.ndarray  # an old id that is gone, and the id that holds most of its articles
    splits: np.ndarray  # the id that most of a new part's articles had, and that part's id
    highest: int


def inherit(old: np.ndarray, clusters: np.ndarray, highest: int) -> Inheritance:
    """Ids for `clusters`, a label for each article, given the articles' `old` ids, where 0 means none.

    An id stays with the larger part of what it held, and where several ids meet, the one that brings most
    articles survives. Other clusters get ids above `highest`, in the order of their first articles.
    """
    _, firsts, parts = np.unique(clusters, return_index=True, return_inverse=True)
    cells, counts = np.unique((old.astype(np.int64) << 32 | firsts[parts])[old > 0], return_counts=True)
    cells = cells[np.argsort(-counts, kind="stable")]
    olds, news = cells >> 32, parts[cells & 0xFFFFFFFF]
    heirs = np.sort(np.unique(olds, return_index=True)[1])
    winners = heirs[np.unique(news[heirs], return_index=True)[1]]

    ids = np.zeros(len(firsts), np.int64)
    ids[news[winners]] = olds[winners]
    fresh = np.flatnonzero(ids == 0)
    ids[fresh[np.argsort(firsts[fresh])]] = highest + 1 + np.arange(len(fresh))

    sources = np.unique(news, return_index=True)[1]
    merged, split = np.setdiff1d(heirs, winners), sources[ids[news[sources]] > highest]
    merges, splits = (np.column_stack([olds[some], ids[news[some]]]) for some in (merged, split))
    return Inheritance(ids[parts], merges, splits, highest + len(fresh))
