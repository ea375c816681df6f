"""Variational EM over shards that no one process holds.

fit = ShardedFit.start(model_of_a_sample, vocabulary_of_all_shards)
while not fit.finished:
    fit = fit.maximise(reduce(add, [fit.expected_statistics(shard) for shard in shards]))
model = fit.model(sample)
"""

from dataclasses import dataclass, replace

import numpy as np

from ldatransforms.lda.coherence import npmi_coherence
from ldatransforms.lda.model import TopicModel
from ldatransforms.lda.variational.fit import EmState, Stage
from ldatransforms.lda.variational.steps import Statistics
from ldatransforms.text.tokens import Tokens
from ldatransforms.text.vocabulary import Vocabulary


@dataclass(frozen=True, eq=False)
class ShardedFit:
    """A fit between two passes. It and its statistics can be pickled."""

    latest: TopicModel  # shares its counts with `state`; its coherence is stale
    state: EmState

    @staticmethod
    def start(
        model: TopicModel, vocabulary: Vocabulary | None = None, sweeps: int | None = None
    ) -> "ShardedFit":
        """Continue from the topics of `model`, over its own words or those of `vocabulary`.

        `sweeps` is the most passes to make; by default they go on until the bound levels off.
        """
        vocabulary = model.vocabulary if vocabulary is None else vocabulary
        counts = replace(
            model.counts, word_topic=_first_counts(model, vocabulary), sweeps=0, log_likelihood=-np.inf
        )
        state = EmState(
            counts, model.settings.paper_priors, sweeps, Stage.MEAN_FIELD, finished=not vocabulary
        )
        return ShardedFit(replace(model, vocabulary=vocabulary, counts=counts), state)

    @property
    def finished(self) -> bool:
        """Whether no further pass is needed."""
        return self.state.finished

    def expected_statistics(self, tokens: Tokens, threads: int | None = None) -> Statistics:
        """The E-step on one shard, whose boilerplate is already dropped."""
        return self.state.expect(self.latest.vocabulary.bags(tokens), threads)[0]

    def maximise(self, statistics: Statistics) -> "ShardedFit":
        """The M-step, given the sum of every shard's statistics."""
        state = self.state.maximise(statistics)
        return ShardedFit(replace(self.latest, counts=state.counts), state)

    def model(self, sample: Tokens) -> TopicModel:
        """The model so far, with its coherence measured on `sample`."""
        counts = self.state.result()
        coherence = npmi_coherence(counts.word_topic, *self.latest.vocabulary.encode(sample))
        return replace(self.latest, counts=counts, coherence=coherence)


def _first_counts(model: TopicModel, vocabulary: Vocabulary) -> np.ndarray:
    """The model's counts, with each word that it lacks as likely in one topic as in another.

    With no counts at all, such words would be likeliest in the smallest topic, and would all gather there.
    """
    word_topic, smoothing = model.counts_of(vocabulary), model.counts.topic_word_prior
    sizes = word_topic.sum(axis=0, dtype=np.float64) + smoothing * max(len(vocabulary), 1)
    word_topic[~word_topic.any(axis=1)] = smoothing * (sizes / sizes.min() - 1)
    return word_topic
