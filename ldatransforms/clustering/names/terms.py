"""The keywords that tell a cluster from its siblings."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ldatransforms.text.tokens import offsets_of, rows_of, take_rows

KEYWORDS = 8


class ArticleTerms(NamedTuple):
    """Articles' keywords as a CSR array. Word ids are in alphabetical order, which settles ties."""

    offsets: np.ndarray
    word_ids: np.ndarray
    words: pa.StringArray

    @staticmethod
    def of(keywords: pa.ChunkedArray) -> "ArticleTerms":
        encoded = pc.list_flatten(keywords).combine_chunks().dictionary_encode()
        order = pc.sort_indices(encoded.dictionary).to_numpy()
        word_ids = np.argsort(order).astype(np.int32)[encoded.indices.to_numpy()]
        lengths = pc.list_value_length(keywords).fill_null(0).to_numpy()
        return ArticleTerms(offsets_of(lengths), word_ids, encoded.dictionary.take(order))


class Profiles(NamedTuple):
    """The share of each cluster's articles that have each keyword, with later keywords counting for less.

    `pairs` are cluster << 32 | word id, rising.
    """

    pairs: np.ndarray
    shares: np.ndarray

    @property
    def clusters(self) -> np.ndarray:
        return self.pairs >> 32

    @property
    def word_ids(self) -> np.ndarray:
        return self.pairs & 0xFFFFFFFF


def profiles_of(terms: ArticleTerms, offsets: np.ndarray, rows: np.ndarray) -> tuple[Profiles, np.ndarray]:
    """The profiles of the clusters `rows[offsets[i]:offsets[i + 1]]`, and how typical each row is of its own."""
    taken, places = take_rows(terms.offsets, rows)
    articles = rows_of(taken)
    clusters = rows_of(offsets)[articles]
    weights = 1 / (1 + 0.15 * (np.arange(len(articles)) - taken[articles]))
    pairs, which = np.unique(clusters << 32 | terms.word_ids[places], return_inverse=True)
    shares = np.bincount(which, weights, len(pairs)) / np.diff(offsets)[pairs >> 32]
    return Profiles(pairs, shares), np.bincount(articles, weights * shares[which], len(rows))


def story_scores(stories: Profiles, count: int) -> np.ndarray:
    """A word counts for less the more stories it leads."""
    spread = np.bincount(stories.word_ids, stories.shares)[stories.word_ids] - stories.shares
    return stories.shares * np.log1p((count + 20) / (1 + spread))


def subtopic_scores(subtopics: Profiles, parents: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """A word counts for its share here, less most of its share in the rest of the story."""
    clusters = subtopics.clusters
    _, which = np.unique(parents[clusters] << 32 | subtopics.word_ids, return_inverse=True)
    uses = subtopics.shares * sizes[clusters]
    others = (np.bincount(parents, sizes)[parents] - sizes)[clusters]
    elsewhere = (np.bincount(which, uses)[which] - uses) / np.maximum(others, 1)
    return subtopics.shares * (subtopics.shares / (subtopics.shares + 2 * elsewhere)) ** 2


def best_keywords(profiles: Profiles, scores: np.ndarray, words: pa.StringArray, count: int) -> pa.ListArray:
    """The `KEYWORDS` best words of each of `count` clusters."""
    # Positive floats sort as their bits do, so one sort orders by cluster and then by falling score.
    order = np.argsort(profiles.clusters << 32 | ~scores.astype(np.float32).view(np.uint32), kind="stable")
    offsets = offsets_of(np.bincount(profiles.clusters, minlength=count))
    is_best = np.arange(len(order)) - offsets[profiles.clusters] < KEYWORDS
    best_offsets = offsets_of(np.minimum(np.diff(offsets), KEYWORDS)).astype(np.int32)
    return pa.ListArray.from_arrays(best_offsets, words.take(profiles.word_ids[order[is_best]]))
