"""How well a model predicts words that it was not shown."""

import numpy as np

from ldatransforms.lda.corpus import Corpus
from ldatransforms.lda.counts import TopicCounts
from ldatransforms.text.bags import Bags
from ldatransforms.text.tokens import rows_of

_CELLS_AT_ONCE = 1 << 20


def halves(corpus: Corpus, random: np.random.Generator) -> tuple[Corpus, Corpus]:
    """Split each article's tokens at random into two halves, and return a corpus of each."""
    is_shown = random.random(len(corpus.word_ids)) < 0.5
    return corpus.keep(is_shown), corpus.keep(~is_shown)


def word_chances(counts: TopicCounts, mixtures: np.ndarray, bags: Bags) -> np.ndarray:
    """For each entry of `bags`, the probability of its word under its article's mixture."""
    probabilities, rows = counts.word_probabilities(), rows_of(bags.offsets)
    chances, step = np.empty(len(rows)), _CELLS_AT_ONCE // counts.topics
    for first in range(0, len(rows), step):
        part = slice(first, first + step)
        chances[part] = np.einsum("ik,ik->i", mixtures[rows[part]], probabilities[bags.word_ids[part]])
    return chances


def predictive_log_likelihood(counts: TopicCounts, mixtures: np.ndarray, bags: Bags) -> float:
    """The log probability of all the words in `bags`."""
    return float((bags.counts * np.log(word_chances(counts, mixtures, bags))).sum())
