from itertools import combinations

import numpy as np
import pytest

from ldatransforms.lda import coherence
from ldatransforms.lda.coherence import npmi_coherence
from ldatransforms.text.tokens import offsets_of


def score(word_topic, articles):
    word_ids = np.array([word for article in articles for word in article], np.int32)
    return npmi_coherence(np.array(word_topic, np.float32), offsets_of(list(map(len, articles))), word_ids)


@pytest.mark.parametrize("step", [1, 3])
def test_npmi_matches_counting_sets(step, monkeypatch):
    monkeypatch.setattr(coherence, "_MAX_ARTICLES", 300 // step)
    random = np.random.default_rng(0)
    word_topic = random.random((30, 4))
    articles = [random.integers(30, size=random.integers(25)).tolist() for _ in range(300)]

    def share(*words):
        return np.mean([set(words) <= set(article) for article in articles[::step]])

    for found, column in zip(score(word_topic, articles), word_topic.T, strict=True):
        pairs = combinations(np.argsort(-column)[:10], 2)
        npmi = [np.log(share(a, b) / share(a) / share(b)) / -np.log(share(a, b)) for a, b in pairs]
        assert found == pytest.approx(np.mean(npmi), abs=1e-6)


def test_npmi_is_never_nan():
    pair_single_and_empty = [[1, 1, 0], [1, 0, 0]]
    assert score(pair_single_and_empty, [[0, 1]]).tolist() == [1, 0, 0]
    assert score(pair_single_and_empty, [[0], [1]]).tolist() == [-1, 0, 0]
    assert score(pair_single_and_empty, [[0], []]).tolist() == [0, 0, 0]
    assert score(pair_single_and_empty, []).tolist() == [0, 0, 0]
    assert score(np.zeros((0, 2)), [[]]).tolist() == [0, 0]
