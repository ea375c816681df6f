"""Finding the stories of any number of articles in bounded memory, one slice of them after another."""

import numpy as np

from ldatransforms import progress
from ldatransforms.clustering.merging.climate import measure_climate
from ldatransforms.clustering.merging.pooling import pool_of, store, stories_around, unseat
from ldatransforms.clustering.merging.rounds import Rule, merge_in_rounds
from ldatransforms.clustering.tables import Tables

SLICE = 8192  # the most articles that are merged at once


def find_drafts(
    tables: Tables, numbers: np.ndarray, rule: Rule, bar: float, threads: int | None, slice_size: int = SLICE
) -> np.ndarray:
    """Put the originals at `numbers` in draft stories, and give the earlier stories that those took in.

    A draft is a story with an id above all the real ones and no list of its articles. Each slice is merged
    with itself and with the stories and drafts so far. One that it takes in gets a `merged_into`.
    """
    taken, last_real = [np.empty(0, np.int64)], int(tables.totals["stories"])
    slices = np.array_split(numbers, -(-len(numbers) // slice_size)) if len(numbers) else []
    with progress.task("Clustering", len(numbers)) as advance:
        for some in slices:
            climate = measure_climate(tables, int(some[-1]) + 1, threads)
            tables.totals["climate"] = climate
            around = stories_around(tables, some, threads)
            pool = pool_of(tables, around, some, threads)
            merge_in_rounds(pool, np.arange(len(around), len(pool.owners)), climate, rule, bar, threads)

            is_new = np.bincount(pool.owners, minlength=len(pool.owners)) > 1
            is_new[pool.owners[len(around) :]] = True
            drafts = (tables.totals["stories"] + np.cumsum(is_new)) * is_new
            tables.totals["stories"] += np.count_nonzero(is_new)
            tables.reserve()
            fates = drafts[pool.owners[: len(around)]]
            unseat(tables, around[fates > 0])
            tables["stories"]["merged_into"][around] = fates
            tables["articles"]["story"][some] = drafts[pool.owners[len(around) :]]
            store(tables, pool.groups, np.flatnonzero(is_new), drafts[is_new])
            taken.append(around[(fates > 0) & (around <= last_real)])
            del pool
            tables.release()
            advance(len(some))
    return np.concatenate(taken)
