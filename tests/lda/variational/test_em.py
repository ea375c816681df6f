import pickle
from dataclasses import replace
from functools import reduce
from operator import add

import numpy as np
import pytest
from scipy.special import digamma, gammaln

from ldatransforms.lda import inference
from ldatransforms.lda.variational import steps
from ldatransforms.lda.variational.dirichlet import fit_dirichlet
from ldatransforms.lda.variational.fit import EmState, Stage, fit_variational, random_start
from ldatransforms.lda.variational.shards import ShardedFit
from ldatransforms.text.tokens import Tokens, rows_of
from ldatransforms.text.vocabulary import build_vocabulary
from tests.lda.corpora import fitted, planted, sources, true_model


def bags_of(tokens):
    vocabulary = build_vocabulary(tokens)
    return vocabulary.bags(tokens), len(vocabulary)


def expected_logs(parameters):
    return digamma(parameters) - digamma(parameters.sum(axis=1, keepdims=True))


def minus_divergence(parameters, prior):
    """-KL(Dirichlet(row) || Dirichlet(prior)), summed over rows."""
    result = ((prior - parameters) * expected_logs(parameters) + gammaln(parameters) - gammaln(prior)).sum()
    return result + (gammaln(prior.sum()) - gammaln(parameters.sum(axis=1))).sum()


@pytest.mark.parametrize("stage", [Stage.POINT_ESTIMATES, Stage.MEAN_FIELD])
def test_a_pass_matches_the_textbook(stage):
    bags, words = bags_of(Tokens.concat([planted(6, articles=40), Tokens.from_lists([[]])]))
    state = EmState(replace(fit_variational(bags, words, 7, sweeps=2), log_likelihood=-np.inf), stage=stage)
    statistics, found = state.expect(bags)
    counts, rows = state.maximise(statistics).counts, rows_of(bags.offsets)

    old = state.counts.word_topic.T.astype(float) + 0.01
    table = np.exp(expected_logs(old)) if stage == Stage.MEAN_FIELD else old / old.sum(axis=1, keepdims=True)
    np.testing.assert_allclose(state.words.table[:, :7], (table / table.sum(axis=0)).T, rtol=1e-3, atol=1e-9)
    shares = found.weights[rows, :7].astype(float) * state.words.table[bags.word_ids, :7]
    shares /= shares.sum(axis=1, keepdims=True)
    assigned = shares * bags.counts[:, None]
    word_topic, doc_topic = np.zeros((words, 7)), np.zeros((41, 7))
    np.add.at(word_topic, bags.word_ids, assigned)
    np.add.at(doc_topic, rows, assigned)
    np.testing.assert_allclose(counts.word_topic, word_topic, rtol=1e-4, atol=1e-5)

    alpha = state.counts.doc_topic_prior
    gamma, lambdas = doc_topic + alpha, word_topic.T + 0.01
    logs = expected_logs(gamma)[rows] + expected_logs(lambdas).T[bags.word_ids] - np.log(shares)
    bound = (assigned * logs).sum() + minus_divergence(gamma, alpha)
    assert counts.log_likelihood == pytest.approx(
        bound + minus_divergence(lambdas, np.full(words, 0.01)), rel=1e-5
    )
    np.testing.assert_allclose(statistics.log_shares, expected_logs(gamma[:40]).sum(axis=0), rtol=1e-4)


@pytest.mark.parametrize("first_stage", [Stage.POINT_ESTIMATES, Stage.ASCENT])
@pytest.mark.parametrize("seed", range(4))
def test_the_bound_never_falls(seed, first_stage):
    # No pass is ever dropped in the last stage, so starting there tests the updates themselves.
    bags, words = bags_of(planted(8, articles=100, length=30, mixed=3, seed=seed))
    state = EmState(random_start(words, 3 + 6 * seed, seed), sweeps=40, stage=first_stage)
    bounds, kept = [], None
    while not state.finished:
        statistics, found = state.expect(bags, 1, kept)
        state = state.maximise(statistics)
        if state.counts.sweeps > len(bounds):
            bounds.append(state.counts.log_likelihood)
            kept = found
    assert len(bounds) == 40
    assert np.diff(bounds).min() > 1e-6 * bounds[-1]
    assert bounds[-1] > 0.97 * bounds[0]


@pytest.mark.parametrize("start", [1e-3, 1.0, 100.0])
def test_newton_finds_an_asymmetric_prior(start):
    prior = np.array([0.02, 0.3, 1.0, 7.0])
    mean_logs = digamma(prior) - digamma(prior.sum())
    np.testing.assert_allclose(fit_dirichlet(np.full(4, start), mean_logs), prior, rtol=1e-3)


def test_threads_do_not_change_the_fit(monkeypatch):
    monkeypatch.setattr(inference, "_WORK_PER_THREAD", 1)
    monkeypatch.setattr(steps, "_ENTRIES_PER_THREAD", 1)
    tokens = planted(6)
    versions = {
        fitted(tokens, threads, topics=20, fitter="variational", sweeps=5).version for threads in (1, 2, 8)
    }
    assert len(versions) == 1


def test_statistics_of_shards_add_up_to_those_of_the_whole():
    tokens = planted(6)
    fit = ShardedFit.start(fitted(tokens.take(range(20)), topics=6), build_vocabulary(tokens))
    parts = [fit.expected_statistics(tokens.take(rows)) for rows in (range(100), [], range(100, 300))]
    summed, whole = reduce(add, parts), fit.expected_statistics(tokens)
    for name, value in vars(whole).items():
        np.testing.assert_allclose(getattr(summed, name), value, rtol=1e-4, atol=1e-5)


def test_a_sharded_fit_survives_pickling_and_learns_what_its_sample_lacked():
    shards = [planted(5, articles=100, words=words, seed=words) for words in (4, 8, 8)]
    first = true_model(shards[0], 6)  # with an empty topic, which new words must not fall into
    fit = ShardedFit.start(first, build_vocabulary(Tokens.concat(shards)))
    while not fit.finished:
        sent = pickle.loads(pickle.dumps(fit))
        fit = fit.maximise(
            reduce(add, [pickle.loads(pickle.dumps(sent.expected_statistics(s))) for s in shards])
        )
    model = fit.model(shards[1])
    assert model.counts.word_topic.sum() == pytest.approx(300 * 60, rel=1e-3)
    assert set(sources(model)) >= set(range(5))
    mixtures, _ = model.infer(Tokens.from_lists([["t3w6", "t3w7"]]))
    assert mixtures[0].argmax() == 3


def test_a_sharded_fit_of_no_words_is_finished_at_once():
    nothing = Tokens.from_lists([[]])
    fit = ShardedFit.start(fitted(nothing))
    assert fit.finished
    assert len(fit.model(nothing).vocabulary) == 0
