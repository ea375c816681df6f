"""Which topics an article's words come from, given the topics: fold-in, and the variational E-step.

Both repeat one update. With a weight for each topic, word w gives topic k the share
`weight[k] * table[w, k] / (weight @ table[w])` of its count; the weights then follow from the topics'
new counts. Each article is worked alone and in a fixed order, so its result depends on nothing else.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ldatransforms.kernels.jit import kernel
from ldatransforms.kernels.simd import (
    LANES,
    aligned_zeros,
    load,
    maximum,
    padded,
    prefetch,
    splat,
    store,
    total,
)
from ldatransforms.kernels.threads import even_ranges, map_threads, thread_count
from ldatransforms.lda.counts import TopicCounts
from ldatransforms.lda.vector_math import exp_digamma, transpose_rows
from ldatransforms.text.bags import Bags

LEAST_ENTRY = np.float32(1e-10)

_MAX_ITERATIONS = 100
# A topic is settled once it has fewer tokens than this and has almost stopped changing. Its weight is then
# frozen. Most topics of most articles settle within a few iterations, and cost nothing afterwards.
_MINOR_COUNT = 0.25
_WORK_PER_THREAD = 500_000  # words times topics; less work than this does not pay for starting a thread


@dataclass(frozen=True, eq=False)
class WordTable:
    """Topics as the kernel reads them.

    `table` is float32[words, padded topics]. Each row is in proportion to the word's probability in each
    topic, at any scale near 1, and no entry is below `LEAST_ENTRY`.
    """

    table: np.ndarray
    doc_topic_prior: np.ndarray

    @staticmethod
    def blank(words: int, doc_topic_prior: np.ndarray) -> "WordTable":
        """A table of zeros, for the caller to fill."""
        return WordTable(aligned_zeros((words, padded(len(doc_topic_prior))), np.float32), doc_topic_prior)

    @staticmethod
    def of(counts: TopicCounts) -> "WordTable":
        """The table of `counts.word_probabilities()`."""
        words = WordTable.blank(len(counts.word_topic), counts.doc_topic_prior)
        smoothed = words.table[:, : counts.topics]
        np.add(counts.word_topic, np.float32(counts.topic_word_prior), out=smoothed)
        if len(smoothed):
            scales = np.zeros(words.table.shape[1], np.float32)
            scales[: counts.topics] = 1 / smoothed.sum(axis=0, dtype=np.float64)
            normalise_rows(words.table, scales)
        return words


class Assignments(NamedTuple):
    """How each article's words are shared among the topics.

    Entry i of the bags, for word w in article d, gives topic k `ratios[i] * weights[d, k] * table[w, k]`
    tokens. `topic_counts[d, k]` is the sum of those. Both matrices are float32[articles, padded topics].
    """

    topic_counts: np.ndarray
    weights: np.ndarray
    ratios: np.ndarray


def assign_topics(
    bags: Bags,
    words: WordTable,
    *,
    mean_field: bool = False,
    start: np.ndarray | None = None,
    tolerance: float = 0.01,
    threads: int | None = None,
) -> Assignments:
    """Iterate each article until less than `tolerance` of its tokens change topic.

    A topic's weight is count + alpha, or with `mean_field` exp(digamma(count + alpha)), which climbs the
    variational bound. `start` is the `topic_counts` to continue from; by default all are equal.
    """
    topics, stride = len(words.doc_topic_prior), words.table.shape[1]
    prior = np.ones(stride, np.float32)
    prior[:topics] = words.doc_topic_prior
    shape = (len(bags.offsets) - 1, stride)
    found = Assignments(
        np.zeros(shape, np.float32) if start is None else start.copy(),
        np.zeros(shape, np.float32),
        np.empty(len(bags.counts), np.float32),
    )

    def assign(articles: tuple[int, int]) -> None:
        first, last = articles
        offsets = bags.offsets[first : last + 1]
        width = padded(int(np.diff(offsets).max()))
        scratch = aligned_zeros((stride + 3) * width, np.float32)
        _assign_articles(
            *(offsets, bags.word_ids, bags.counts, words.table, prior),
            *(mean_field, start is not None, tolerance),
            *(found.topic_counts[first:last], found.weights[first:last], found.ratios),
            *(scratch, np.empty(topics, np.int64), np.empty(LANES, np.int64)),
        )

    workers = min(thread_count(threads), 1 + len(bags.counts) * stride // _WORK_PER_THREAD)
    map_threads(assign, even_ranges(bags.offsets, 1 if workers == 1 else 4 * workers), workers)
    return found


def infer_mixtures(bags: Bags, words: WordTable, threads: int | None = None) -> np.ndarray:
    """Each article's share of each topic, as float32[articles, topics]. An empty bag gets the prior."""
    prior = words.doc_topic_prior.astype(np.float32)
    mixtures = assign_topics(bags, words, threads=threads).topic_counts[:, : len(prior)] + prior
    mixtures /= mixtures.sum(axis=1, keepdims=True)
    return mixtures


@kernel
def normalise_rows(table: np.ndarray, scales: np.ndarray) -> None:
    """`table *= scales`, and then each row scaled to a sum of 1 and clipped at `LEAST_ENTRY`."""
    stride = len(scales)
    for row in range(0, table.size, stride):
        sums = splat(0.0)
        for topic in range(0, stride, LANES):
            sums += load(table, row + topic) * load(scales, topic)
        whole = splat(total(sums))
        for topic in range(0, stride, LANES):
            share = load(table, row + topic) * load(scales, topic) / whole
            store(table, row + topic, maximum(share, splat(LEAST_ENTRY)))


@kernel
def _assign_articles(
    offsets: np.ndarray,
    word_ids: np.ndarray,
    word_counts: np.ndarray,
    table: np.ndarray,
    prior: np.ndarray,
    mean_field: bool,
    warm: bool,
    tolerance: float,
    topic_counts: np.ndarray,
    weights: np.ndarray,
    ratios: np.ndarray,
    scratch: np.ndarray,
    moving: np.ndarray,
    starts: np.ndarray,
) -> None:
    """Fill the arrays of `Assignments`.

    `scratch` holds `table[article's words].T`, so that a vector spans 16 words of one topic and settled
    topics can be skipped. Three more rows follow: the words' counts, the settled topics' part of
    `weights @ table.T`, and the counts divided by the whole of that product.
    """
    topics, stride = len(moving), len(prior)
    for article in range(len(offsets) - 1):
        first, size = offsets[article], offsets[article + 1] - offsets[article]
        width = (size + LANES - 1) // LANES * LANES
        counts_at, settled_at, ratios_at = stride * width, (stride + 1) * width, (stride + 2) * width
        length = 0.0
        for at in range(0, width, LANES):
            for lane in range(LANES):
                entry = first + at + lane
                uses = word_counts[entry] if at + lane < size else np.float32(0)
                starts[lane] = word_ids[entry if at + lane < size else first] * stride
                scratch[counts_at + at + lane] = uses
                length += float(uses)
                if entry + LANES < len(word_ids):
                    for topic in range(0, stride, LANES):
                        prefetch(table, word_ids[entry + LANES] * stride + topic)
            store(scratch, settled_at + at, splat(0.0))
            for topic in range(0, stride, LANES):
                transpose_rows(table, starts, topic, scratch, topic * width + at, width)

        for topic in range(topics):
            moving[topic] = topic
            if not warm:
                topic_counts[article, topic] = length / topics
        still_moving, change, slight = topics, np.inf, tolerance * length / 10
        for iteration in range(_MAX_ITERATIONS):
            for topic in range(0, stride, LANES):
                weight = load(topic_counts, article * stride + topic) + load(prior, topic)
                # From even counts, exp(digamma) would let small differences in alpha decide everything.
                if mean_field and (warm or iteration > 0):
                    weight = exp_digamma(weight)
                store(weights, article * stride + topic, weight)
            for at in range(0, width, LANES):
                sums = load(scratch, settled_at + at)
                for slot in range(still_moving):
                    topic = moving[slot]
                    sums += splat(weights[article, topic]) * load(scratch, topic * width + at)
                store(scratch, ratios_at + at, load(scratch, counts_at + at) / sums)

            # The last iteration counts every topic, so that the counts agree exactly with the ratios.
            is_last = change <= 2 * tolerance * length or iteration == _MAX_ITERATIONS - 1
            counted, still_moving, change = topics if is_last else still_moving, 0, 0.0
            for slot in range(counted):
                topic = slot if is_last else moving[slot]
                sums = splat(0.0)
                for at in range(0, width, LANES):
                    sums += load(scratch, topic * width + at) * load(scratch, ratios_at + at)
                count = weights[article, topic] * total(sums)
                step = count - topic_counts[article, topic]
                is_settled = count < _MINOR_COUNT and -slight < step < slight / 10
                if is_settled and iteration > 0 and not is_last:
                    weight = splat(weights[article, topic])
                    for at in range(0, width, LANES):
                        part = weight * load(scratch, topic * width + at)
                        store(scratch, settled_at + at, load(scratch, settled_at + at) + part)
                else:
                    topic_counts[article, topic] = count
                    moving[still_moving] = topic
                    still_moving += 1
                    change += abs(step)
            if is_last:
                break
        for at in range(size):
            ratios[first + at] = scratch[ratios_at + at]
