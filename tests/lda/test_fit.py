import numpy as np
import pytest

from ldatransforms.lda.model import TopicModel
from ldatransforms.text.tokens import Tokens
from tests.lda.corpora import fitted, planted, sources

WAYS = [{}, {"topics": 30}]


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


def test_planted_topics_are_found():
    assert set(sources(fitted(planted(5), topics=5))) == set(range(5))
