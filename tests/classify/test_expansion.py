import numpy as np
import pytest
from scipy import sparse

from ldatransforms.articles.read import read_data
from ldatransforms.classify import expansion
from ldatransforms.classify.neighbours import topic_similarities
from ldatransforms.classify.settings import ClassifierSettings
from ldatransforms.classify.texts import labelled_examples
from ldatransforms.classify.training import fit_classifier
from ldatransforms.stages import add_tokens
from tests.classify.test_classifier import SETTINGS, records


def test_a_topic_spread_over_the_classes_is_noise():
    mixtures = np.array([[0.5, 0.5, 0], [0.5, 0, 0.5]], np.float32)
    assert expansion.clean_topics(mixtures, np.array([0, 1]), 0.6).tolist() == [1, 2]


def test_summed_loans_equal_lending_one_by_one():
    (chunk,) = read_data(records(60, 0), SETTINGS.reading)
    examples = labelled_examples([add_tokens(chunk.articles, SETTINGS.words)])
    classifier = fit_classifier(examples, ClassifierSettings("expansion"), SETTINGS.words, SETTINGS.lda, 1)
    context, offers = classifier.context, classifier.arrays
    terms, mixtures = context.term_vectors(examples.texts).toarray(), context.mixtures(examples.texts)
    expected = terms.copy()
    for topic, words, loans in zip(offers["topics"], offers["words"], offers["loans"], strict=True):
        for row in np.flatnonzero(mixtures[:, topic] >= 0.3):
            for lacked in np.flatnonzero(terms[row, words] == 0)[:1]:
                expected[row, words[lacked]] += loans[lacked]
    assert (expected != terms).sum() > len(terms) and (offers["loans"] < 0).any()
    assert expansion._expanded(offers, examples.texts, context).toarray() == pytest.approx(expected, abs=1e-5)


def test_pairwise_similarity_equals_the_cosine_of_the_expanded_pair():
    rng = np.random.default_rng(0)
    rows = (rng.random((14, 9)) * (rng.random((14, 9)) < 0.5) + np.eye(14, 9, 0) + np.eye(14, 9, -9)).astype(
        np.float32
    )
    rows /= np.linalg.norm(rows, axis=1, keepdims=True)
    topics, probabilities = rng.integers(2, size=14), rng.random((9, 2), np.float32)

    def borrowing(row, lender):
        offered = (
            probabilities[:, topics[row]]
            * (rows[lender] > 0)
            * (rows[row] == 0)
            * (topics[row] == topics[lender])
        )
        expanded = rows[row] + rows[lender] * offered * (offered == offered.max())
        return expanded / np.linalg.norm(expanded)

    expected = [[borrowing(a, b) @ borrowing(b, a) for b in range(5, 14)] for a in range(5)]
    matrix, strong = sparse.csr_array(rows), np.eye(2, dtype=bool)[topics]
    found = topic_similarities(matrix[:5], strong[:5], matrix[5:], strong[5:], probabilities)
    assert found == pytest.approx(np.array(expected), abs=1e-5)
