"""The E-step and M-step of variational EM.

With the topics and mixtures at their best for some soft assignment q(z) of tokens to topics, the bound on
log P(w) is log P(w, z) at the expected counts, plus the entropy of q(z). That holds whichever word table
gave q(z), so all kinds of pass are scored on one scale.
"""

from dataclasses import dataclass

import numpy as np

from ldatransforms.kernels.jit import kernel
from ldatransforms.kernels.simd import LANES, aligned_zeros, load, prefetch, splat, store
from ldatransforms.kernels.threads import map_threads, thread_count
from ldatransforms.lda.counts import TopicCounts
from ldatransforms.lda.inference import LEAST_ENTRY, Assignments, WordTable, normalise_rows
from ldatransforms.lda.variational.dirichlet import (
    NEGLIGIBLE,
    cell_terms,
    digamma,
    fit_dirichlet,
    summed_log_shares,
    total_terms,
)
from ldatransforms.lda.vector_math import exp_digamma
from ldatransforms.text.bags import Bags

_ENTRIES_PER_THREAD = 100_000


@dataclass(frozen=True, eq=False)
class Statistics:
    """What the M-step needs. Add the shards' statistics in a fixed order for a reproducible result."""

    word_topic: np.ndarray  # expected counts, [words, padded topics]
    log_shares: np.ndarray  # the sum of the articles' E[log theta]
    articles: int  # those with any word
    bound: float  # the terms that are sums over articles

    def __add__(self, other: "Statistics") -> "Statistics":
        return Statistics(
            np.add(self.word_topic, other.word_topic, dtype=np.float64),
            self.log_shares + other.log_shares,
            self.articles + other.articles,
            self.bound + other.bound,
        )


def mean_field_table(counts: TopicCounts) -> WordTable:
    """exp(E[log phi]), the table whose E-step is sure to raise the bound."""
    words, topics = counts.word_topic.shape
    table = WordTable.blank(words, counts.doc_topic_prior)
    np.add(counts.word_topic, np.float32(counts.topic_word_prior), out=table.table[:, :topics])
    table.table[:, topics:] = 1
    sizes = counts.word_topic.sum(axis=0, dtype=np.float64) + words * counts.topic_word_prior
    logs = np.array([digamma(size) for size in sizes])
    scales = np.zeros(table.table.shape[1], np.float32)
    scales[:topics] = np.maximum(np.exp(logs.min() - logs), LEAST_ENTRY)
    _exp_digamma_in_place(table.table)
    normalise_rows(table.table, scales)
    return table


def summarise(bags: Bags, words: WordTable, found: Assignments, threads: int | None = None) -> Statistics:
    """The statistics of what `assign_topics` found."""
    prior = words.doc_topic_prior
    word_topic = aligned_zeros(words.table.shape, np.float32)
    # A thread owns a range of words and takes the articles in order, so the sums do not depend on threads.
    workers = min(thread_count(threads), 1 + len(bags.counts) // _ENTRIES_PER_THREAD)
    cuts = np.quantile(bags.word_ids[::97], np.arange(1, workers) / workers) if workers > 1 else []
    edges = [0, *map(int, cuts), len(word_topic)]

    def add_range(part: int) -> None:
        _add_expected_counts(
            *(bags.offsets, bags.word_ids, found.ratios, found.weights, words.table),
            *(edges[part], edges[part + 1], word_topic),
        )

    map_threads(add_range, range(workers), workers)
    lengths = found.topic_counts.sum(axis=1, dtype=np.float64)
    bound = float((bags.counts * np.log(bags.counts / found.ratios)).sum(dtype=np.float64))
    bound += cell_terms(found.topic_counts, found.weights, prior) + total_terms(lengths, prior.sum())
    return Statistics(
        word_topic, summed_log_shares(found.topic_counts, prior), int((lengths > 0).sum()), bound
    )


def maximise(counts: TopicCounts, words: WordTable, statistics: Statistics, fixed_prior: bool) -> TopicCounts:
    """The M-step, from `statistics` gathered with `words`. The result's `log_likelihood` is the bound."""
    smoothing, prior = counts.topic_word_prior, counts.doc_topic_prior
    expected = statistics.word_topic.astype(np.float32, copy=False)
    word_topic = np.ascontiguousarray(expected[:, : counts.topics])
    bound = statistics.bound + cell_terms(expected, words.table, np.full(counts.topics, smoothing))
    bound += total_terms(word_topic.sum(axis=0, dtype=np.float64), smoothing * max(len(word_topic), 1))
    if statistics.articles and not fixed_prior:
        prior = fit_dirichlet(prior, statistics.log_shares / statistics.articles)
    return TopicCounts(word_topic, prior, smoothing, counts.sweeps + 1, bound)


@kernel
def _exp_digamma_in_place(values: np.ndarray) -> None:
    for at in range(0, values.size, LANES):
        store(values, at, exp_digamma(load(values, at)))


@kernel
def _add_expected_counts(
    offsets: np.ndarray,
    word_ids: np.ndarray,
    ratios: np.ndarray,
    weights: np.ndarray,
    table: np.ndarray,
    first_word: int,
    last_word: int,
    word_topic: np.ndarray,
) -> None:
    """Rows `first_word:last_word` of `(csr_matrix((ratios, word_ids, offsets)).T @ weights) * table`."""
    stride = table.shape[1]
    for article in range(len(offsets) - 1):
        for entry in range(offsets[article], offsets[article + 1]):
            word, coming = word_ids[entry], word_ids[min(entry + 8, len(word_ids) - 1)]
            if first_word <= word < last_word:
                ratio = splat(ratios[entry])
                for topic in range(0, stride, LANES):
                    prefetch(word_topic, coming * stride + topic)
                    part = ratio * load(weights, article * stride + topic)
                    store(word_topic, word * stride + topic, load(word_topic, word * stride + topic) + part)
    for word in range(first_word, last_word):
        for topic in range(stride):
            count = word_topic[word, topic] * table[word, topic]
            word_topic[word, topic] = count if count > NEGLIGIBLE else 0
