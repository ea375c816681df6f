import numpy as np
import pytest

from benchmarks.planted import dirichlet_topics, five_word_topics
from ldatransforms.lda.choosing import spectrum
from ldatransforms.lda.choosing.candidates import log_harmonic_mean
from ldatransforms.lda.choosing.growth import by_growth, word_entropy
from ldatransforms.lda.settings import K_METHODS, LdaSettings
from ldatransforms.text.tokens import rows_of
from tests.lda.corpora import fitted, planted


@pytest.mark.parametrize("topics", [5, 20, 50])
@pytest.mark.parametrize("draw", [five_word_topics, dirichlet_topics])
def test_auto_lands_within_a_tenth_of_the_planted_number(draw, topics):
    assert abs(spectrum.by_spectrum(draw(topics, seed=7), LdaSettings()).topics - topics) <= topics / 10


@pytest.mark.parametrize("articles", [3, 40, 2000])
def test_lanczos_matches_a_dense_solver(articles):
    corpus = dirichlet_topics(10, seed=0).take(np.arange(articles))
    table, words = spectrum._balanced(corpus.bags, corpus.words)
    dense = np.zeros((articles, words), np.float32)
    dense[rows_of(table.offsets), table.word_ids] = table.counts
    expected = np.linalg.svd(dense, compute_uv=False)[:10] ** 2
    found, errors = spectrum._top_eigenvalues(table, words, expected[-1], np.random.default_rng(0))
    np.testing.assert_allclose(found[: len(expected)], expected, rtol=1e-3, atol=1e-4)
    assert errors[: len(expected)].max() < 0.01 * expected[0]


def test_a_plain_gap_under_the_edge_counts_and_an_even_slope_does_not():
    values = np.array([3, 1.1, 0.98, 0.95, 0.9, *np.linspace(0.6, 0.5, 20)])
    assert spectrum._count_signals(values, np.zeros(25)) == 5
    assert spectrum._count_signals(values, np.full(25, 0.2)) == 2
    assert spectrum._count_signals(np.array([9, 1.2, 0.65, *np.linspace(0.3, 0.1, 9)]), np.zeros(12)) == 2
    assert spectrum._count_signals(np.linspace(1.25, 0.05, 13), np.zeros(13)) == 3


@pytest.mark.parametrize(("topics", "least"), [(20, 18), (50, 40)])
def test_growth_from_ten_ends_near_the_planted_number(topics, least):
    assert least <= by_growth(five_word_topics(topics, seed=1), LdaSettings()).topics <= topics


def test_growth_as_published_adds_topics_only_for_uncertain_words():
    corpus = five_word_topics(30, seed=0)
    assert by_growth(corpus, LdaSettings(growth_as_published=True)).topics > 10
    assert by_growth(corpus, LdaSettings(growth_as_published=True, growth_entropy=5)).topics == 10


def test_word_entropy_is_in_nats():
    found = word_entropy(np.array([[5, 0], [2, 2], [0, 0]], np.float32))
    np.testing.assert_allclose(found, [0, np.log(2), 0], atol=1e-6)


def test_the_harmonic_mean_is_taken_in_logs():
    assert log_harmonic_mean(np.log([1, 2, 4]) - 1e6) + 1e6 == pytest.approx(np.log(3 / 1.75))


@pytest.mark.parametrize("method", K_METHODS)
def test_each_method_finds_planted_topics_and_keeps_its_curve(method):
    candidates = (2, 3, 8) if method in ("harmonic-mean", "perplexity") else ()
    model = fitted(planted(8), topics=method, candidates=candidates, folds=2)
    curve = model.k_curve.to_pylist()
    assert model.topics == 8
    assert [row["topics"] for row in curve if row["chosen"]] == [8]
    assert len(curve) >= 3
    assert all(np.isfinite(row["score"]) and row["method"] == method for row in curve)


def test_perplexity_is_near_the_true_one():
    # Each article is even over 16 words.
    curve = fitted(planted(4, length=200), topics="perplexity", candidates=(1, 6), folds=2).k_curve
    assert curve["score"].to_pylist() == pytest.approx([32, 16], rel=0.06)
