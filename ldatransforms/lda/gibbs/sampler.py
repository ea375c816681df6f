"""A Markov chain over the topics of a corpus's tokens."""

from math import lgamma

import numpy as np

from ldatransforms.kernels import simd
from ldatransforms.kernels.jit import kernel
from ldatransforms.kernels.random import uniform
from ldatransforms.lda.counts import TopicCounts


@kernel
def _sweep(
    offsets, word_ids, assigned, doc_topic, word_topic, totals, alpha, beta, scale, factor, sums, stream
):  # type: ignore[no-untyped-def]
    width, mass = word_topic.shape[1], beta * np.float32(len(word_topic))
    for doc in range(len(offsets) - 1):
        for topic in range(width):
            factor[topic] = (doc_topic[doc, topic] + alpha[topic]) / (totals[topic] + mass)
        for at in range(offsets[doc], offsets[doc + 1]):
            word, topic = word_ids[at], np.intp(assigned[at])
            for step in (-1, 1):
                doc_topic[doc, topic] += step
                word_topic[word, topic] += step
                totals[topic] += step
                factor[topic] = (doc_topic[doc, topic] + alpha[topic]) / (totals[topic] + mass)
                if step < 0:
                    below = np.float32(0)
                    for first in range(0, width, 16):
                        weights = simd.load(word_topic, word * width + first) + simd.splat(beta)
                        rising = simd.running_sums(weights * simd.load(factor, first)) + simd.splat(below)
                        simd.store(sums, first, rising)
                        below = simd.last(rising)
                    target, topic = uniform(stream, at) * below, 0
                    for first in range(0, width, 16):
                        topic += simd.count_up_to(simd.load(sums, first), target)
                    topic = min(topic, scale - 1)
            assigned[at] = topic


def _tails(counts: np.ndarray) -> np.ndarray:
    return np.cumsum(np.bincount(counts.ravel(), minlength=2)[::-1])[::-1][1:]


def _slope(tails: np.ndarray, prior: float) -> float:
    return float((tails / (prior + np.arange(len(tails)))).sum())


def _rise(tails: np.ndarray, prior: float) -> float:
    return float((tails * np.log(prior + np.arange(len(tails)))).sum())


class GibbsSampler:
    """A collapsed Gibbs sampler that is advanced step by step."""

    def __init__(
        self,
        offsets: np.ndarray,
        word_ids: np.ndarray,
        words: int,
        topics: int,
        *,
        seed: int = 0,
        threads: int | None = None,
        paper_priors: bool = False,
        start: TopicCounts | None = None,
    ) -> None:
        self._random = np.random.default_rng(seed)
        self._offsets = np.array(offsets - offsets[0], np.int64)
        self._word_ids = np.array(word_ids[offsets[0] : offsets[-1]], np.int32)
        self._topics, self._words, self._fixed, self.sweeps = topics, words, paper_priors, 0
        self.doc_topic_prior = np.full(topics, (50 if paper_priors else 5) / topics)
        self.topic_word_prior = 0.01
        self._assigned = self._random.integers(topics, size=len(self._word_ids), dtype=np.int32)
        self._doc_topic = np.zeros((len(offsets) - 1, simd.padded(topics)), np.int32)
        self._word_topic = np.zeros((words, simd.padded(topics)), np.int32)
        rows = np.repeat(np.arange(len(offsets) - 1), np.diff(offsets))
        np.add.at(self._doc_topic, (rows, self._assigned), np.int32(1))
        np.add.at(self._word_topic, (self._word_ids, self._assigned), np.int32(1))
        if start is not None:
            self._word_topic[:, :topics] += np.rint(start.word_topic).astype(np.int32)
        self._totals = self._word_topic.sum(axis=0)

    def sweep(self, count: int = 1) -> None:
        """Resample every token `count` times. Priors that are not the paper's are optimised on the way."""
        for _ in range(count):
            alpha, factor, sums = np.zeros((3, len(self._totals)), np.float32)
            alpha[: self._topics] = self.doc_topic_prior
            _sweep(self._offsets, self._word_ids, self._assigned, self._doc_topic, self._word_topic,
                   self._totals, alpha, np.float32(self.topic_word_prior), self._topics, factor, sums,
                   self._random.integers(2**64, dtype=np.uint64))  # fmt: skip
            self.sweeps += 1
            if not self._fixed and self.sweeps % 10 == 0 and len(self._word_ids):
                tails, lengths = [_tails(c) for c in self.doc_topic().T], _tails(np.diff(self._offsets))
                for _ in range(5):
                    alpha = self.doc_topic_prior
                    alpha = alpha * [_slope(*pair) for pair in zip(tails, alpha, strict=True)]
                    self.doc_topic_prior = np.clip(
                        alpha / _slope(lengths, self.doc_topic_prior.sum()), 1e-4, 50
                    )

    def doc_topic(self) -> np.ndarray:
        """How many tokens of each document have each topic, as int32[documents, topics]."""
        return self._doc_topic[:, : self._topics].copy()

    def word_log_likelihood(self) -> float:
        """log P(w | z)."""
        mass = self.topic_word_prior * max(self._words, 1)
        spread = sum(lgamma(total + mass) - lgamma(mass) for total in self._totals.tolist())
        return _rise(_tails(self._word_topic), self.topic_word_prior) - spread

    def log_likelihood(self) -> float:
        """log P(w, z)."""
        alpha = self.doc_topic_prior
        rises = sum(
            _rise(_tails(column), prior) for column, prior in zip(self.doc_topic().T, alpha, strict=True)
        )
        return self.word_log_likelihood() + rises - _rise(_tails(np.diff(self._offsets)), alpha.sum())

    def counts(self) -> TopicCounts:
        """The model that the chain now stands for."""
        word_topic = self._word_topic[:, : self._topics].astype(np.float32)
        return TopicCounts(
            word_topic, self.doc_topic_prior, self.topic_word_prior, self.sweeps, self.log_likelihood()
        )
