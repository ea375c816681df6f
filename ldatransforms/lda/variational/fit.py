"""Fitting LDA by variational EM."""

from dataclasses import dataclass, replace
from enum import IntEnum
from functools import cached_property
from typing import Any

import numpy as np

from ldatransforms.lda.counts import TopicCounts
from ldatransforms.lda.inference import Assignments, WordTable, assign_topics
from ldatransforms.lda.variational.steps import Statistics, maximise, mean_field_table, summarise
from ldatransforms.progress import task
from ldatransforms.text.bags import Bags

_MAX_PASSES = 100
_LEAST_GAIN = 5e-4  # of the bound, in a pass
_LEAST_STORED_COUNT = 1e-3


class Stage(IntEnum):
    """The kinds of pass, in the order they are used. Each is used until it stops raising the bound."""

    # The topics' mean word probabilities. exp(E[log phi]) is almost 0 for a word that a topic lacks, so
    # starting with it would fix rare words wherever they first fell.
    POINT_ESTIMATES = 0
    # exp(E[log phi]), with every article's mixture found afresh, so that it can still change topics.
    MEAN_FIELD = 1
    # Each article continues from its last mixture. This is coordinate ascent: the bound cannot fall.
    ASCENT = 2


@dataclass(frozen=True, eq=False)
class EmState:
    """A fit between two passes. It can be pickled and sent to the workers.

    `sweeps` asks for exactly so many passes. `last_stage` is `MEAN_FIELD` where articles' mixtures are not
    kept between passes; such a fit also ends when a pass fails to raise the bound.
    """

    counts: TopicCounts
    fixed_prior: bool = False
    sweeps: int | None = None
    last_stage: Stage = Stage.ASCENT
    stage: Stage = Stage.POINT_ESTIMATES
    finished: bool = False

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "words"}

    @cached_property
    def words(self) -> WordTable:
        """The word table that this stage's E-step uses."""
        return (
            WordTable.of(self.counts)
            if self.stage == Stage.POINT_ESTIMATES
            else mean_field_table(self.counts)
        )

    def expect(
        self, bags: Bags, threads: int | None = None, previous: Assignments | None = None
    ) -> tuple[Statistics, Assignments]:
        """The E-step."""
        start = previous.topic_counts if previous is not None and self.stage == Stage.ASCENT else None
        found = assign_topics(bags, self.words, mean_field=True, start=start, threads=threads)
        return summarise(bags, self.words, found, threads), found

    def maximise(self, statistics: Statistics) -> "EmState":
        """The M-step. Before `ASCENT`, a pass that lowers the bound is dropped and the next stage begins."""
        counts = maximise(self.counts, self.words, statistics, self.fixed_prior)
        gain = counts.log_likelihood - self.counts.log_likelihood
        dropped = gain < 0 and self.stage != Stage.ASCENT
        stalled = gain <= _LEAST_GAIN * abs(counts.log_likelihood)
        ended = self.stage == self.last_stage and (dropped or (stalled and self.sweeps is None))
        counts = self.counts if dropped else counts
        return replace(
            self,
            counts=counts,
            stage=Stage(min(self.stage + stalled, self.last_stage)),
            finished=ended or counts.sweeps >= (self.sweeps or _MAX_PASSES),
        )

    def result(self) -> TopicCounts:
        """The fitted topics, with tiny counts set to zero to keep the model's file small."""
        word_topic = self.counts.word_topic
        return replace(self.counts, word_topic=word_topic * (word_topic >= _LEAST_STORED_COUNT))


def random_start(words: int, topics: int, seed: int = 0, paper_priors: bool = False) -> TopicCounts:
    """Topics that differ only by noise."""
    noise = np.random.default_rng(seed).random((words, topics), np.float32) + np.float32(1)
    return TopicCounts(noise, np.full(topics, (50 if paper_priors else 1) / topics), 0.01, 0, -np.inf)


def run_em(bags: Bags, state: EmState, threads: int | None = None) -> EmState:
    """Make passes over `bags` until `state` is finished."""
    kept = None
    with task("Fitting topics", state.sweeps) as advance:
        while not state.finished:
            statistics, found = state.expect(bags, threads, kept)
            before, state = state, state.maximise(statistics)
            if state.counts is not before.counts:
                kept = found
                advance(1)
    return state


def fit_variational(
    bags: Bags,
    words: int,
    topics: int,
    *,
    sweeps: int | None = None,
    seed: int = 0,
    threads: int | None = None,
    paper_priors: bool = False,
) -> TopicCounts:
    """Fit `topics` topics to bags of word ids below `words`. The result's `log_likelihood` is the bound."""
    start = EmState(random_start(words, topics, seed, paper_priors), paper_priors, sweeps)
    return run_em(bags, start, threads).result()
