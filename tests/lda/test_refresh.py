import numpy as np
import pyarrow as pa
import pytest

from ldatransforms.lda import refresh
from ldatransforms.lda.model import TopicModel
from ldatransforms.lda.refresh import refresh_topics
from ldatransforms.text.tokens import Tokens
from ldatransforms.text.vocabulary import count_words
from tests.lda.corpora import NO_BOILERPLATE, fitted, planted, sources, true_model


def refreshed(model, tokens, threads=None):
    return refresh_topics(model, tokens, NO_BOILERPLATE, threads)


def leading_topics(model, planted_topics):
    articles = Tokens.from_lists([[f"t{topic}w{word}" for word in range(4)] for topic in planted_topics])
    return model.infer(articles)[0].argmax(axis=1).tolist()


def test_new_words_join_their_topics_and_ids_keep_their_meaning():
    old, new = planted(5, words=4), planted(5, words=8, seed=1)
    first = true_model(old, 5, topics=5)
    model = refreshed(first, new)
    assert model.topics == 5
    assert leading_topics(model, range(5)) == leading_topics(first, range(5))
    mixtures, known = model.infer(Tokens.from_lists([["t2w6", "t2w7"]]))
    assert (known[0], sources(model, 1)[mixtures[0].argmax()]) == (2, 2)

    both = count_words(Tokens.concat([old, new]))
    assert model.vocabulary.documents == 600
    assert (
        model.vocabulary.document_frequency == both.document_frequency[both.lookup(model.vocabulary.words)]
    ).all()


@pytest.mark.parametrize("topics", [None, "auto"])
@pytest.mark.parametrize("first", [[], [[]], [["t0w0", "t0w1", "t0w2", "t0w3"] * 5]], ids=len)
def test_a_model_of_the_first_article_grows_more_topics(first, topics):
    model = refreshed(fitted(Tokens.from_lists(first), topics=topics), planted(6))
    assert model.topics == 18
    assert len(set(leading_topics(model, range(6)))) == 6


def test_new_subjects_take_the_new_topics():
    first = true_model(planted(4, articles=16, length=200), 4)
    model = refreshed(first, planted(8, articles=400))
    assert leading_topics(model, range(4)) == leading_topics(first, range(4))
    assert min(leading_topics(model, range(4, 8))) >= first.topics


def test_words_and_counts_stay_bounded_while_the_words_drift(monkeypatch):
    for name, value in {"_MAX_WORDS": 100, "_MEMORY": 20_000, "_LEAST_MEMORY": 200}.items():
        monkeypatch.setattr(refresh, name, value)
    model = first = true_model(planted(8), 8, topics=8)
    for day in range(1, 21):
        model = refreshed(model, planted([0, 1, 10 * day, 10 * day + 1], articles=100, seed=day))
        assert len(model.vocabulary) <= 100
        assert model.counts.word_topic.sum() < 23_000
        assert model.vocabulary.lookup(pa.array([f"t{10 * day}w0", "t0w0"])).min() >= 0
    assert leading_topics(model, [0, 1]) == leading_topics(first, [0, 1])
    assert np.abs(model.coherence).max() <= 1


def test_a_refresh_is_the_same_after_a_restart_and_on_any_threads():
    first, tokens = fitted(planted(4, articles=30)), planted(6, seed=1)
    reloaded = TopicModel.from_files(first.files(), "memory")
    assert refreshed(first, tokens, 1).files() == refreshed(reloaded, tokens, 3).files()


@pytest.mark.parametrize("articles", [[], [[]], [["7"]]], ids=str)
def test_a_refresh_with_no_words_keeps_the_topics(articles):
    first = fitted(planted(4), topics=4)
    assert refreshed(first, Tokens.from_lists(articles)).topics_table() == first.topics_table()
