"""Counting each cluster's articles, and choosing the few that its name and keywords come from."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ldatransforms.articles.publishers import publishers
from ldatransforms.kernels.hashing import hash_strings
from ldatransforms.text.tokens import offsets_of, places_of, rows_of

SAMPLE = 200
UNDATED = np.iinfo(np.int64).min


class Articles(NamedTuple):
    """The numbers that are held for every clustered article. A `source` of 0 is unknown."""

    story_id: np.ndarray
    subtopic_id: np.ndarray
    time: np.ndarray
    source: np.ndarray
    lot: np.ndarray
    is_reprint: np.ndarray

    @staticmethod
    def of(parts: Iterable[pa.Table]) -> "Articles":
        none = Articles(*(np.empty(0, dtype) for dtype in (np.int64,) * 3 + (np.uint32,) * 2 + (bool,)))
        columns = zip(none, *map(_numbers, parts), strict=True)
        return Articles(*map(np.concatenate, columns))


class Members(NamedTuple):
    """An entry for each cluster of one level, in the order of `ids`. Rows are places in `Articles`.

    `sample[offsets[i]:offsets[i + 1]]` are up to `SAMPLE` of cluster i's originals, drawn by lot, or of its
    reprints if it has nothing else.
    """

    ids: np.ndarray
    size: np.ndarray
    reprints: np.ndarray
    sources: np.ndarray
    first: np.ndarray
    last: np.ndarray
    latest_row: np.ndarray
    offsets: np.ndarray
    sample: np.ndarray


def members_of(cluster_ids: np.ndarray, articles: Articles) -> Members:
    ids, clusters, size = np.unique(cluster_ids, return_inverse=True, return_counts=True)
    starts = offsets_of(size)
    reprints = np.bincount(clusters[articles.is_reprint], minlength=len(ids))
    # One sort by cluster, then originals first, then lot.
    keys = clusters.astype(np.uint64) << 33 | articles.is_reprint.astype(np.uint64) << 32 | articles.lot
    order = np.argsort(keys, kind="stable")
    eligible = np.where(reprints < size, size - reprints, size)
    sorted_clusters = rows_of(starts)
    rank = places_of(starts)
    sampled = np.minimum(eligible, SAMPLE)

    times = articles.time[order]
    first = np.minimum.reduceat(np.where(times == UNDATED, np.iinfo(np.int64).max, times), starts[:-1])
    last = np.maximum.reduceat(times, starts[:-1])
    # A late reprint of old news is not the latest headline.
    own_times = np.where(rank < eligible[sorted_clusters], times, UNDATED)
    latest = np.flatnonzero(own_times == np.maximum.reduceat(own_times, starts[:-1])[sorted_clusters])

    has_source = articles.source > 0
    pairs = np.sort(clusters[has_source] << 32 | articles.source[has_source])
    return Members(
        ids=ids,
        size=size,
        reprints=reprints,
        sources=np.bincount(pairs[np.diff(pairs, prepend=-1) > 0] >> 32, minlength=len(ids)),
        first=np.where(last == UNDATED, UNDATED, first),
        last=last,
        latest_row=order[latest[np.searchsorted(latest, starts[:-1])]],
        offsets=offsets_of(sampled),
        sample=order[rank < sampled[sorted_clusters]],
    )


def _numbers(part: pa.Table) -> Articles:
    sources = publishers(part)
    is_known = pc.not_equal(sources, "").to_numpy(zero_copy_only=False)
    return Articles(
        part["story_id"].to_numpy(),
        part["subtopic_id"].to_numpy(),
        part["published"].cast(pa.int64()).fill_null(UNDATED).to_numpy(),
        (hash_strings(sources).astype(np.uint32) | 1) * is_known,
        # By headline, not key, so that names do not change with the user's ids.
        hash_strings(part["headline"].combine_chunks().fill_null("")).astype(np.uint32),
        part["duplicate_of"].is_valid().to_numpy(),
    )
