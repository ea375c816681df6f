"""Each sampler, on one block, against a posterior worked out by enumeration."""

from collections import Counter
from itertools import product
from math import lgamma

import numpy as np
import pytest

from ldatransforms.lda.counts import TopicCounts
from ldatransforms.lda.gibbs.sampler import GibbsSampler

pytestmark = pytest.mark.usefixtures("either_sampler")

log_gamma = np.vectorize(lgamma)


def log_evidence(counts, prior):
    prior = np.broadcast_to(prior, counts.shape[1:])
    cells = log_gamma(counts + prior) - log_gamma(prior)
    return cells.sum() - (log_gamma(counts.sum(axis=1) + prior.sum()) - lgamma(prior.sum())).sum()


def enumerate_posterior(documents, fixed, alpha, beta):
    """The probability of each document-topic matrix."""
    docs, words = np.repeat(range(len(documents)), list(map(len, documents))), np.concatenate(documents)
    states, logs = [], []
    for topics in product(range(len(alpha)), repeat=len(words)):
        doc_topic, word_topic = np.zeros((len(documents), len(alpha)), np.int32), fixed.copy()
        np.add.at(doc_topic, (docs, topics), 1)
        np.add.at(word_topic, (words, topics), 1)
        states.append(doc_topic)
        logs.append(log_evidence(doc_topic, alpha) + log_evidence(word_topic.T, beta))
    return np.array(states), np.exp(logs - np.logaddexp.reduce(logs))


def sample(documents, fixed, alpha, beta, count, sweeps=1):
    sampler = GibbsSampler(
        np.cumsum([0, *map(len, documents)]),
        np.concatenate(documents),
        *fixed.shape,
        paper_priors=True,
        start=TopicCounts(fixed.astype(np.float32), alpha, beta, 0, 0.0),
    )
    sampler.doc_topic_prior, sampler.topic_word_prior = alpha, beta
    states = []
    for _ in range(count):
        sampler.sweep(sweeps)
        states.append(sampler.doc_topic())
    return np.array(states)


def test_visits_states_as_often_as_the_posterior_says():
    # So few tokens that each matters to the totals, which is where drawing in groups could go wrong.
    case = [[0, 1], [1, 2], [2, 3], [4]], np.zeros((5, 2), int), np.array([0.6, 1.3]), 0.25
    expected = Counter()
    for state, chance in zip(*enumerate_posterior(*case), strict=True):
        expected[state.tobytes()] += chance
    seen = Counter(state.tobytes() for state in sample(*case, 20_000))

    assert set(seen) <= set(expected)
    assert sum(abs(seen[state] / 20_000 - chance) for state, chance in expected.items()) / 2 < 0.03


# With small totals most draws are rejected and made again; with large ones hardly any.
@pytest.mark.parametrize("total", [0, 150, 5000])
@pytest.mark.parametrize(
    ("documents", "topics"), [([[0], [1]], 37), ([[0, 0]], 37), ([[2, 2, 2]], 9), ([[0]], 100), ([[1]], 530)]
)
def test_reaches_topics_in_every_vector(documents, topics, total):
    random = np.random.default_rng(0)
    fixed = random.integers(1, 5, (3, topics)) * (random.random((3, topics)) < [[0.9], [0.3], [0.5]])
    fixed = np.vstack([fixed, random.integers(total // 2, total + 1, topics)])
    case = documents, fixed, random.uniform(0.05, 1, topics), 0.3
    states, chances = enumerate_posterior(*case)
    expected, count = np.tensordot(chances, states, 1), 5_000
    variances = (np.tensordot(chances, states**2, 1) - expected**2) / count

    chi_squares = (sample(*case, count, sweeps=10).mean(axis=0) - expected) ** 2 / variances
    assert chi_squares.mean() < 1 + 4 * (2 / chi_squares.size) ** 0.5


def test_likelihoods_equal_the_formula():
    random = np.random.default_rng(1)
    offsets = np.cumsum([0, *random.integers(0, 40, 30)])
    sampler = GibbsSampler(offsets, random.integers(50, size=offsets[-1]), 55, 19)
    sampler.sweep(23)
    counts = sampler.counts()
    of_words = log_evidence(counts.word_topic.T.astype(float), counts.topic_word_prior)

    assert sampler.word_log_likelihood() == pytest.approx(of_words)
    assert counts.log_likelihood == pytest.approx(
        of_words + log_evidence(sampler.doc_topic(), counts.doc_topic_prior)
    )
