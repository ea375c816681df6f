"""A Markov chain over the topics of a corpus's tokens."""

import math
from functools import cached_property

import numpy as np

from ldatransforms.kernels.simd import aligned_zeros
from ldatransforms.lda.counts import TopicCounts
from ldatransforms.lda.gibbs.dense import DenseChain
from ldatransforms.lda.gibbs.grid import choose_parts, cut_grid
from ldatransforms.lda.gibbs.groups import group_tokens
from ldatransforms.lda.gibbs.likelihood import Draws, Tally
from ldatransforms.lda.gibbs.rounds import new_rounds
from ldatransforms.lda.gibbs.sparse import SparseChain
from ldatransforms.lda.gibbs.start import random_start

PRIOR_INTERVAL = 10  # sweeps between updates of the priors
MOST_DENSE_TOPICS = 256
# The samplers are about equally fast when there are this many topics, and this many more for each topic in a
# word's list. That is with AVX2, but one rule for every CPU keeps the results the same on all of them.
_EVEN_TOPICS, _TOPICS_PER_ENTRY = 112, 6

_PAPER_ALPHA_SUM, _PAPER_BETA = 50.0, 0.01
_USUAL_ALPHA = 0.1


class GibbsSampler:
    """A collapsed Gibbs sampler that is advanced step by step. The arguments are those of `fit_gibbs`.

    The priors are first optimised after more than `held_sweeps` sweeps.
    The state after so many sweeps depends neither on `threads` nor on how they were split among calls.
    """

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
        held_sweeps: int = 0,
    ) -> None:
        word_ids, offsets = word_ids[offsets[0] : offsets[-1]], offsets.astype(np.int64) - offsets[0]
        lengths = np.diff(offsets)
        # The kernels check no index.
        if (
            topics < 1
            or topics >= 2**16
            or (len(word_ids) and not 0 <= word_ids.min() <= word_ids.max() < words)
        ):
            raise ValueError(f"Need 1 to 65,535 topics, not {topics}, and word ids from 0 to {words - 1}.")
        if start is not None and start.word_topic.shape != (words, topics):
            raise ValueError(f"The start has counts of shape {start.word_topic.shape}, not {words, topics}.")
        self.topics, self.tokens, self.sweeps = topics, len(word_ids), 0
        self.doc_topic_prior, self.topic_word_prior = _first_priors(self.tokens, words, topics, paper_priors)
        if start is not None and not paper_priors:
            self.doc_topic_prior, self.topic_word_prior = start.doc_topic_prior, start.topic_word_prior
        self._threads, self._lengths = threads, Tally.of_values(lengths)
        self._held_sweeps = math.inf if paper_priors else held_sweeps

        # The dense sampler indexes its matrices with 32 bits, and holds documents' counts as float32.
        fits_dense = max(words, len(lengths)) * MOST_DENSE_TOPICS < 2**31 and lengths.max(initial=0) < 2**22
        parts = choose_parts(self.tokens, len(lengths))
        grid = cut_grid(offsets, word_ids, words, parts, threads)
        random = np.random.default_rng(seed)
        earlier = None if start is None else start.word_topic
        first = random_start(grid, lengths.max(initial=0), topics, earlier, random)
        begin = DenseChain if topics <= MOST_DENSE_TOPICS and fits_dense else SparseChain.of
        self._chain = begin(grid, group_tokens(grid, first.assigned, threads), first)
        self._rounds = new_rounds(parts, first.totals, random.integers(2**64, dtype=np.uint64))
        self._row_of_doc, self._row_of_word = grid.row_of_doc, grid.row_of_word
        # A warm start lacks the earlier documents, so optimising would fit alpha to the new ones alone. It is
        # therefore averaged with the earlier alpha, weighted by each side's share of the tokens.
        self._earlier_alpha = self.doc_topic_prior.astype(np.float64)
        self._earlier_share = 1 - self.tokens / max(first.totals.sum(), 1)

    def sweep(self, count: int = 1) -> None:
        """Resample every token `count` times. Priors that are not the paper's are optimised on the way."""
        end = self.sweeps + count
        while self.sweeps < end:
            step = min(end - self.sweeps, PRIOR_INTERVAL - self.sweeps % PRIOR_INTERVAL)
            alpha = aligned_zeros(len(self._rounds.totals), np.float32)
            alpha[: self.topics] = self.doc_topic_prior
            self._chain.sweep(self._rounds, step, alpha, float(self.topic_word_prior), self._threads)
            self.sweeps += step
            vars(self).pop("_draws", None)
            if self.sweeps % PRIOR_INTERVAL == 0:
                if self.sweeps > self._held_sweeps:
                    self._optimise_priors()
                self._choose_sampler()

    def doc_topic(self) -> np.ndarray:
        """How many tokens of each document have each topic, as int32[documents, topics]."""
        return self._chain.doc_topic()[self._row_of_doc, : self.topics].astype(np.int32)

    def word_log_likelihood(self) -> float:
        """log P(w | z)."""
        return self._draws[1].log_likelihood(np.array([self.topic_word_prior]))

    def log_likelihood(self) -> float:
        """log P(w, z)."""
        return self.word_log_likelihood() + self._draws[0].log_likelihood(self.doc_topic_prior)

    def counts(self) -> TopicCounts:
        """The word-topic counts and the priors at the current sweep."""
        word_topic = self._chain.word_topic(self._row_of_word, self.topics)
        priors = self.doc_topic_prior, self.topic_word_prior
        return TopicCounts(word_topic, *priors, self.sweeps, self.log_likelihood())

    @cached_property
    def _draws(self) -> tuple[Draws, Draws]:
        """Histograms of the document-topic counts and of the topic-word counts."""
        word_cells = Tally.of_columns(self._chain.word_counts()).pooled()
        return (
            Draws(Tally.of_columns(self._chain.doc_topic()), self._lengths, 1),
            Draws(word_cells, Tally.of_values(self._rounds.totals), len(self._row_of_word)),
        )

    def _choose_sampler(self) -> None:
        """Change to the sparse sampler once words have settled on so few topics that it is the faster."""
        longest = (self.topics - _EVEN_TOPICS) / _TOPICS_PER_ENTRY
        if isinstance(self._chain, DenseChain) and longest > 1 and self._chain.list_length() < longest:
            self._chain = self._chain.to_sparse()

    def _optimise_priors(self) -> None:
        of_documents, of_topics = self._draws
        alpha = of_documents.optimise(self.doc_topic_prior, _USUAL_ALPHA)
        self.doc_topic_prior = alpha + self._earlier_share * (self._earlier_alpha - alpha)
        self.topic_word_prior = float(of_topics.optimise(np.array([self.topic_word_prior]), _PAPER_BETA)[0])


def _first_priors(tokens: int, words: int, topics: int, paper_priors: bool) -> tuple[np.ndarray, float]:
    if paper_priors:
        return np.full(topics, _PAPER_ALPHA_SUM / topics), _PAPER_BETA
    # A beta near the mean count lets rare words follow their documents, instead of sticking to the topics
    # that chance gave them. It saves about a third of the sweeps, and optimising soon brings it down.
    return np.full(topics, 5 / topics), float(np.clip(tokens / max(2 * words * topics, 1), _PAPER_BETA, 0.5))
