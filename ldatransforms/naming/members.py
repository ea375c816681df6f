"""Counting each cluster's articles, and choosing the few that its name and keywords come from."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ldatransforms.articles.publishers import publishers
from ldatransforms.kernels.hashing import hash_strings
from ldatransforms.naming.starts import set_aside_dates
from ldatransforms.reprints.newest import is_outdated
from ldatransforms.text.tokens import offsets_of, places_of, rows_of

SAMPLE = 200
UNDATED = np.iinfo(np.int64).min
_NEVER = np.iinfo(np.int64).max


class Articles(NamedTuple):
    """An entry for each article, which its newest version stands for.

    Attributes:
        row: That version's row in the table that was given.
        time: Its time in microseconds, or `UNDATED` if it has none or that was set aside.
        first_time: The earliest such time of any of its versions, or the largest int64.
        source: A hash of its publisher, or 0.
        lot: A hash that decides whether it is sampled.
    """

    row: np.ndarray
    story_id: np.ndarray
    subtopic_id: np.ndarray
    time: np.ndarray
    first_time: np.ndarray
    source: np.ndarray
    lot: np.ndarray
    is_reprint: np.ndarray

    @staticmethod
    def of(table: pa.Table) -> "Articles":
        """From the `SUMMARY_COLUMNS` of all the rows of some stories."""
        stories, subtopics = table["story_id"].to_numpy(), table["subtopic_id"].to_numpy()
        times = table["published"].cast(pa.int64()).fill_null(UNDATED).to_numpy()
        seconds = np.where(times == UNDATED, np.nan, times // 1_000_000)
        times = np.where(set_aside_dates(stories, subtopics, seconds), UNDATED, times)

        # A version that an edit has moved away from the first counts as an article of its own.
        firsts = np.arange(len(table))
        if table["version_of"].null_count < len(table):
            found = pc.index_in(table["version_of"], table["key"].combine_chunks()).fill_null(-1).to_numpy()
            firsts = np.where((found >= 0) & (subtopics[found] == subtopics), found, firsts)
        rows = np.flatnonzero(~is_outdated(firsts, seconds))
        first_times = np.full(len(table), _NEVER)
        np.minimum.at(first_times, firsts[times != UNDATED], times[times != UNDATED])

        sources = publishers(table)
        return Articles(
            rows,
            stories[rows],
            subtopics[rows],
            times[rows],
            first_times[firsts[rows]],
            ((hash_strings(sources).astype(np.uint32) | 1) * np.asarray(pc.not_equal(sources, "")))[rows],
            # By headline and not by key, so that names do not change with the user's ids.
            hash_strings(table["headline"].combine_chunks().fill_null("")).astype(np.uint32)[rows],
            table["duplicate_of"].is_valid().to_numpy()[firsts[rows]],
        )

    def where(self, mask: np.ndarray) -> "Articles":
        """The entries that `mask` marks."""
        return Articles(*(column[mask] for column in self))


class Members(NamedTuple):
    """An entry for each cluster of one level, in the order of `ids`. Articles are places in `Articles`.

    `sample[offsets[i]:offsets[i + 1]]` are up to `SAMPLE` of cluster i's originals, drawn by lot, or of its
    reprints if it has nothing else. `latest` is the newest of all that could have been drawn. `of` is the
    place of each article's cluster.
    """

    ids: np.ndarray
    of: np.ndarray
    size: np.ndarray
    reprints: np.ndarray
    sources: np.ndarray
    first: np.ndarray
    last: np.ndarray
    latest: np.ndarray
    offsets: np.ndarray
    sample: np.ndarray

    @property
    def rivals(self) -> np.ndarray:
        """The sampled articles that are not alone in their sample, and so compete to give the name."""
        sizes = np.diff(self.offsets)
        return self.sample[np.repeat(sizes > 1, sizes)]


def members_of(cluster_ids: np.ndarray, articles: Articles) -> Members:
    """Count and sample the clusters that `cluster_ids` puts the articles in."""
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
    first = np.minimum.reduceat(articles.first_time[order], starts[:-1])
    first[first == _NEVER] = UNDATED
    # A late reprint of old news is not the latest headline.
    own_times = np.where(rank < eligible[sorted_clusters], times, UNDATED)
    latest = np.flatnonzero(own_times == np.maximum.reduceat(own_times, starts[:-1])[sorted_clusters])

    has_source = articles.source > 0
    pairs = np.sort(clusters[has_source] << 32 | articles.source[has_source])
    return Members(
        ids=ids,
        of=clusters,
        size=size,
        reprints=reprints,
        sources=np.bincount(pairs[np.diff(pairs, prepend=-1) > 0] >> 32, minlength=len(ids)),
        first=first,
        last=np.maximum(np.maximum.reduceat(times, starts[:-1]), first),
        latest=order[latest[np.searchsorted(latest, starts[:-1])]],
        offsets=offsets_of(sampled),
        sample=order[rank < sampled[sorted_clusters]],
    )
