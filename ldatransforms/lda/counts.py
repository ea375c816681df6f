"""The result of fitting LDA, by either method."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False)
class TopicCounts:
    """How often each word was given each topic, and the Dirichlet priors that go with the counts."""

    word_topic: np.ndarray  # float32[words, topics]
    doc_topic_prior: np.ndarray  # alpha, float64[topics]
    topic_word_prior: float  # beta
    sweeps: int
    log_likelihood: float  # of the whole corpus; from Gibbs sampling, log P(w, z)

    @property
    def topics(self) -> int:
        """The number of topics, K."""
        return self.word_topic.shape[1]

    def word_probabilities(self) -> np.ndarray:
        """phi as float32[words, topics]. Each column sums to 1."""
        smoothed = self.word_topic + np.float32(self.topic_word_prior)
        smoothed /= smoothed.sum(axis=0, dtype=np.float64).astype(np.float32)
        return smoothed
