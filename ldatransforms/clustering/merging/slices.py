"""Finding the stories of any number of articles in bounded memory.

The articles are cut into slices by their order. Each slice is merged into groups by itself, on any thread or
worker. The groups then join the stories so far, one slice after another, which is much less work.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from ldatransforms import progress
from ldatransforms.clustering.merging.climate import measure_climate
from ldatransforms.clustering.merging.pooling import (
    groups_of,
    store,
    stories_around,
    taken,
    unseat,
    with_stories,
)
from ldatransforms.clustering.merging.rounds import Pool, Rule, merge_in_rounds
from ldatransforms.clustering.records import Articles, Groups
from ldatransforms.clustering.tables import Tables
from ldatransforms.kernels.threads import thread_count
from ldatransforms.kernels.together import side_by_side

SLICE = 8192  # the most articles that are merged at once
_WAKERS = 3  # so many of a group's articles look for dormant stories


class Slice(NamedTuple):
    """The `groups` that the articles at `numbers` form among themselves, and each one's row of those."""

    numbers: np.ndarray
    owners: np.ndarray
    groups: Groups
    climate: np.ndarray


def cut_slices(numbers: np.ndarray, size: int | None = None) -> list[np.ndarray]:
    """`numbers` in equal pieces of at most `size`, by default `SLICE`."""
    return np.array_split(numbers, -(-len(numbers) // (size or SLICE))) if len(numbers) else []


def merge_slice(
    articles: Articles,
    numbers: np.ndarray,
    rule: Rule,
    bar: float,
    threads: int | None,
    *,
    first: int = 0,
    climate: np.ndarray | None = None,
) -> Slice:
    """Merge the originals at `numbers` with each other. Row 0 of `articles` has the number `first`.

    With no `climate`, that of these articles is taken.
    """
    pool = Pool(groups_of(articles, numbers - first, threads, first))
    climate = merge_in_rounds(pool, pool.live, climate, rule, bar, threads)
    live, owners = np.unique(pool.owners, return_inverse=True)
    return Slice(numbers, owners, taken(pool.groups, live), climate)


def join_slice(tables: Tables, merged: Slice, rule: Rule, bar: float, threads: int | None) -> np.ndarray:
    """Merge a slice's groups with the stories so far into drafts, and give the stories that those took in.

    A draft is a story with an id above all the real ones and no list of its articles. A story or a draft
    that it takes in gets a `merged_into`.
    """
    rows, tables.totals["climate"] = merged.groups.rows, merged.climate
    wakers = rows["sample"][:, :_WAKERS][np.arange(_WAKERS) < rows["members"][:, None]]
    around = stories_around(tables, wakers.astype(np.int64), threads)
    pool, count = Pool(with_stories(tables, around, merged.groups, threads)), len(around)
    if count:
        merge_in_rounds(pool, pool.live[count:], merged.climate, rule, bar, threads)

    is_new = np.bincount(pool.owners, minlength=len(pool.owners)) > 1
    is_new[pool.owners[count:]] = True
    drafts = (tables.totals["stories"] + np.cumsum(is_new)) * is_new
    tables.totals["stories"] += np.count_nonzero(is_new)
    tables.reserve()
    fates = drafts[pool.owners[:count]]
    unseat(tables, around[fates > 0])
    tables["stories"]["merged_into"][around] = fates
    tables["articles"]["story"][merged.numbers] = drafts[pool.owners[count + merged.owners]]
    store(tables, pool.groups, np.flatnonzero(is_new), drafts[is_new])
    tables.release()
    return around[fates > 0]


def find_drafts(
    tables: Tables, numbers: np.ndarray, rule: Rule, bar: float, threads: int | None, size: int | None = None
) -> np.ndarray:
    """Merge and join each slice of the originals at `numbers`. Give the earlier stories that were joined."""
    slices, last_real, gone = cut_slices(numbers, size), int(tables.totals["stories"]), [numbers[:0]]

    def merge(some: np.ndarray) -> Slice:
        # A feed revises only the stories that grew, whose articles are not a fair sample of its news.
        climate = measure_climate(tables, int(some[-1]) + 1, threads) if tables.totals["placed"] else None
        merged = merge_slice(tables.articles, some, rule, bar, threads, climate=climate)
        advance(len(some))
        return merged

    def join(ready: list[Slice]) -> None:
        gone.extend(join_slice(tables, merged, rule, bar, threads) for merged in ready)

    # While one thread joins the last few slices, the others merge the next few.
    ready: list[Slice] = []
    at_once = 2 * thread_count(threads)
    with progress.task("Clustering", len(numbers)) as advance:
        for start in range(0, len(slices), at_once):
            merges = (partial(merge, some) for some in slices[start : start + at_once])
            ready = side_by_side(partial(join, ready), *merges, threads=threads)[1:]
        join(ready)
    stories = np.concatenate(gone)
    return stories[stories <= last_real]
