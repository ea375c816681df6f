"""A cluster's keywords, counted from those of its articles."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ldatransforms.kernels.hashing import utf8_buffers
from ldatransforms.text.tokens import offsets_of, rows_of, take_rows

KEYWORDS = 8
_CANDIDATES = 12
_LONGEST_COMPARED = 12
_SMALL_CLUSTER = 4


class ArticleTerms(NamedTuple):
    """Articles' keywords as a CSR array. Word ids are in alphabetical order, which settles ties."""

    offsets: np.ndarray
    word_ids: np.ndarray
    words: pa.StringArray

    @staticmethod
    def of(keywords: pa.ChunkedArray) -> "ArticleTerms":
        """From the stored `keywords` column."""
        encoded = pc.list_flatten(keywords).combine_chunks().dictionary_encode()
        order = pc.sort_indices(encoded.dictionary).to_numpy()
        word_ids = np.argsort(order).astype(np.int32)[encoded.indices.to_numpy()]
        lengths = pc.list_value_length(keywords).fill_null(0).to_numpy()
        return ArticleTerms(offsets_of(lengths), word_ids, encoded.dictionary.take(order))

    def leading(self, rows: np.ndarray, count: int) -> np.ndarray:
        """The ids of the first `count` keywords of each of `rows`, padded with -1."""
        places = self.offsets[rows, None] + np.arange(count)
        return np.append(self.word_ids, -1)[np.where(places < self.offsets[rows + 1, None], places, -1)]


class Profiles(NamedTuple):
    """The share of each cluster's articles that have each keyword, with later keywords counting for less.

    `pairs` are cluster << 32 | word id, rising. `is_shared` is false for a word that only one article has,
    unless the cluster is small.
    """

    pairs: np.ndarray
    shares: np.ndarray
    is_shared: np.ndarray

    @property
    def clusters(self) -> np.ndarray:
        """The cluster of each pair."""
        return self.pairs >> 32

    @property
    def word_ids(self) -> np.ndarray:
        """The word of each pair."""
        return self.pairs & 0xFFFFFFFF


def profiles_of(terms: ArticleTerms, offsets: np.ndarray, rows: np.ndarray) -> tuple[Profiles, np.ndarray]:
    """The profiles of the clusters `rows[offsets[i]:offsets[i + 1]]`, and how typical each row is."""
    taken, places = take_rows(terms.offsets, rows)
    articles = rows_of(taken)
    clusters = rows_of(offsets)[articles]
    weights = 1 / (1 + 0.15 * (np.arange(len(articles)) - taken[articles]))
    pairs, which = np.unique(clusters << 32 | terms.word_ids[places], return_inverse=True)
    sizes = np.diff(offsets)[pairs >> 32]
    shares = np.bincount(which, weights, len(pairs)) / sizes
    is_shared = (np.bincount(which, minlength=len(pairs)) > 1) | (sizes <= _SMALL_CLUSTER)
    return Profiles(pairs, shares, is_shared), np.bincount(articles, weights * shares[which], len(rows))


def subtopic_scores(subtopics: Profiles, parents: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Each word's share in its sub-topic, lowered by its share in the rest of the story."""
    clusters, shares = subtopics.clusters, subtopics.shares
    _, which = np.unique(parents[clusters] << 32 | subtopics.word_ids, return_inverse=True)
    uses = shares * sizes[clusters]
    others = (np.bincount(parents, sizes)[parents] - sizes)[clusters]
    elsewhere = (np.bincount(which, uses)[which] - uses) / np.maximum(others, 1)
    return shares * np.maximum((shares - elsewhere) / (shares + elsewhere), 0.01) ** 1.5


def best_keywords(profiles: Profiles, scores: np.ndarray, words: pa.StringArray, count: int) -> pa.ListArray:
    """Up to `KEYWORDS` words for each of `count` clusters, best first."""
    clusters, word_ids = profiles.clusters[profiles.is_shared], profiles.word_ids[profiles.is_shared]
    # Positive floats sort as their bits do, so one sort orders by cluster and then by falling score.
    falling = ~scores[profiles.is_shared].astype(np.float32).view(np.uint32)
    order = np.argsort(clusters << 32 | falling, kind="stable")
    ranks = np.arange(len(order)) - np.searchsorted(clusters, np.arange(count))[clusters]
    best = np.full((count, _CANDIDATES), -1, np.int32)
    is_candidate = ranks < _CANDIDATES
    best[clusters[is_candidate], ranks[is_candidate]] = word_ids[order[is_candidate]]
    kept = _is_new(best, words)
    kept &= kept.cumsum(axis=1) <= KEYWORDS
    return pa.ListArray.from_arrays(offsets_of(kept.sum(axis=1)).astype(np.int32), words.take(best[kept]))


def _is_new(best: np.ndarray, words: pa.StringArray) -> np.ndarray:
    """Which words neither hold an earlier one of their row nor are part of it, as 幼儿 is of 幼儿园."""
    is_new = best >= 0
    if not is_new.any():
        return is_new
    spellings = _spellings(words)
    # Words can nest only if one's characters are among the other's, which a mask of 64 bits mostly rules out.
    codes = spellings.view(np.uint32).reshape(len(words), -1).astype(np.uint64)
    masks = np.bitwise_or.reduce((codes > 0).astype(np.uint64) << codes % 64, axis=1)[best]
    # English words nest by chance: "day" and "holiday".
    is_chinese = (codes.max(axis=1) >= 0x3400)[best]
    for later in range(1, best.shape[1]):
        both = masks[:, :later] & masks[:, later, None]
        may_nest = (both == masks[:, :later]) | (both == masks[:, later, None])
        rows, earlier = np.nonzero(
            may_nest & is_new[:, :later] & is_chinese[:, :later] & is_chinese[:, later, None]
        )
        first, second = spellings[best[rows, earlier]], spellings[best[rows, later]]
        is_new[rows[(np.strings.find(first, second) >= 0) | (np.strings.find(second, first) >= 0)], later] = (
            False
        )
    return is_new


def _spellings(words: pa.StringArray) -> np.ndarray:
    """The starts of the words as NumPy strings. A Python string for each word would hold the GIL too long."""
    starts = pc.utf8_slice_codeunits(words, 0, _LONGEST_COMPARED)
    data, offsets = utf8_buffers(pc.utf8_rpad(starts, _LONGEST_COMPARED, "\0"))
    text = data[offsets[0] : offsets[-1]].tobytes().decode()
    return np.frombuffer(text.encode("utf-32-le"), f"<U{_LONGEST_COMPARED}")
