import numpy as np
import pytest

from ldatransforms.errors import UserError
from ldatransforms.lda.model import TopicModel
from ldatransforms.lda.settings import FITTERS, K_METHODS, LdaSettings, default_topics
from ldatransforms.text.tokens import Tokens
from tests.lda.corpora import fitted, planted, sources

WAYS = [{"topics": topics, "fitter": fitter} for topics in (None, 30, *K_METHODS) for fitter in FITTERS]


@pytest.mark.parametrize("settings", WAYS, ids=str)
@pytest.mark.parametrize(
    "articles",
    [[], [[]], [["1", "的"], []], [["alone"]], [["storm", "coast", "storm"], [], ["vote", "poll"]]],
    ids=str,
)
def test_tiny_corpora_give_a_usable_model(articles, settings):
    tokens = Tokens.from_lists(articles)
    model = TopicModel.from_files(fitted(tokens, **settings).files(), "memory")
    mixtures, known = model.infer(tokens)
    assert known.tolist() == [sum(len(word) > 1 for word in words) for words in articles]
    np.testing.assert_allclose(mixtures.sum(axis=1), 1, rtol=1e-5)
    assert np.isfinite(model.topics_table()["coherence"]).all()


@pytest.mark.parametrize("fitter", FITTERS)
def test_planted_topics_are_found(fitter):
    model = fitted(planted(5), topics=8, fitter=fitter)
    assert set(sources(model)) >= set(range(5))
    assert np.sort(model.coherence)[-5] > 0.5


@pytest.mark.parametrize("fitter", FITTERS)
def test_sweeps_and_the_papers_priors_are_obeyed(fitter):
    counts = fitted(planted(5), topics=5, fitter=fitter, sweeps=37, paper_priors=True).counts
    assert (counts.sweeps, counts.doc_topic_prior.tolist(), counts.topic_word_prior) == (37, [10] * 5, 0.01)


def test_the_default_number_of_topics_follows_the_corpus():
    assert [default_topics(n) for n in (0, 1, 2, 5, 100, 3800, 10**8)] == [1, 1, 2, 4, 10, 62, 64]
    assert fitted(planted(5, articles=50)).topics == 8


@pytest.mark.parametrize(
    "wrong",
    [{"topics": 0}, {"topics": "many"}, {"topics": 2.5}, {"sweeps": 0}, {"candidates": [3]}, {"folds": 1}],
)
def test_wrong_settings_name_their_option(wrong):
    with pytest.raises(UserError, match=f"--{next(iter(wrong))}"):
        LdaSettings(**wrong)
