import numpy as np
import pytest
from scipy.special import digamma

from ldatransforms.lda import inference
from ldatransforms.lda.counts import TopicCounts
from ldatransforms.lda.inference import WordTable, assign_topics, infer_mixtures
from ldatransforms.text.bags import count_bags
from ldatransforms.text.tokens import offsets_of, take_rows

WORDS = 400


def problem(topics, prior, seed=0, lengths=(0, 1, 2, 15, 16, 17, 33, 100, 700, 0)):
    random = np.random.default_rng(seed)
    word_topic = (random.dirichlet(np.full(WORDS, 0.03), topics).T * 1000).astype(np.float32)
    counts = TopicCounts(word_topic, prior * random.uniform(0.5, 2, topics), 0.01, 0, 0.0)
    phi = counts.word_probabilities().astype(float)
    word_ids = []
    for length in lengths:
        chances = phi @ random.dirichlet(np.full(topics, 2 / topics))
        word_ids.extend(random.choice(WORDS, length, p=chances / chances.sum()))
    return offsets_of(lengths), np.array(word_ids, np.int32), counts


def reference(word_ids, counts, mean_field):
    rows, prior = counts.word_probabilities()[word_ids].astype(float), counts.doc_topic_prior
    weights = prior + len(word_ids) / counts.topics
    for _ in range(500):
        found = weights * (rows / (rows @ weights)[:, None]).sum(axis=0)
        weights = np.exp(digamma(found + prior)) if mean_field else found + prior
    return found


@pytest.mark.parametrize("mean_field", [False, True])
@pytest.mark.parametrize(
    ("topics", "prior"), [(1, 1.0), (5, 0.5), (16, 0.1), (17, 3.0), (60, 0.8), (130, 0.05)]
)
def test_counts_match_a_plain_reference(topics, prior, mean_field):
    offsets, word_ids, counts = problem(topics, prior)
    bags = count_bags(offsets, word_ids)
    found = assign_topics(bags, WordTable.of(counts), mean_field=mean_field, tolerance=1e-5).topic_counts
    for row, article in zip(found, np.split(word_ids, offsets[1:-1]), strict=True):
        assert row.sum() == pytest.approx(len(article), rel=1e-4)
        moved = np.abs(row[:topics] - reference(article, counts, mean_field)).sum() / 2
        assert moved <= 0.3 + 0.02 * len(article)


def test_mean_field_weights_are_exp_digamma():
    values = np.geomspace(0.03, 1e5, 64)
    counts = TopicCounts(np.ones((1, 64), np.float32), values, 0.01, 0, 0.0)
    empty = count_bags(np.zeros(2, np.int64), np.empty(0, np.int32))
    start = np.zeros((1, 64), np.float32)
    weights = assign_topics(empty, WordTable.of(counts), mean_field=True, start=start).weights[0]
    np.testing.assert_allclose(weights, np.exp(digamma(values)), rtol=1e-4)


@pytest.mark.parametrize("seed", range(5))
def test_a_mixture_is_the_same_bits_alone_in_any_batch_and_on_any_threads(seed, monkeypatch):
    monkeypatch.setattr(inference, "_WORK_PER_THREAD", 1)
    random = np.random.default_rng(seed)
    offsets, word_ids, counts = problem(random.integers(2, 200), 0.05, seed, random.integers(200, size=30))
    table = WordTable.of(counts)
    whole = infer_mixtures(count_bags(offsets, word_ids), table, 1)
    np.testing.assert_allclose(whole.sum(axis=1), 1, rtol=1e-5)
    for rows, threads in [([7], 1), ([29], 2), (random.permutation(30), 2), (random.permutation(30)[:11], 8)]:
        taken, places = take_rows(offsets, np.array(rows))
        assert (
            infer_mixtures(count_bags(taken, word_ids[places]), table, threads).tobytes()
            == whole[rows].tobytes()
        )


@pytest.mark.parametrize("mean_field", [False, True])
@pytest.mark.parametrize("prior", [1e-6, 1e4])
def test_extreme_priors_stay_finite(prior, mean_field):
    offsets, word_ids, counts = problem(300, prior)
    found = assign_topics(count_bags(offsets, word_ids), WordTable.of(counts), mean_field=mean_field)
    np.testing.assert_allclose(found.topic_counts.sum(axis=1), np.diff(offsets), rtol=1e-4)
