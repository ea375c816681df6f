import numpy as np
import pytest
from scipy import sparse, stats
from sklearn.metrics import mutual_info_score

from ldatransforms.classify.selection import select_words, word_scores
from ldatransforms.text.tokens import Tokens


def chi2(has, is_class):
    return stats.chi2_contingency(stats.contingency.crosstab(has, is_class).count, correction=False).statistic


REFERENCES = {
    "df": lambda has, classes: has.mean(),
    "mi": mutual_info_score,
    "chi2": lambda has, classes: max(chi2(has, classes == each) for each in set(classes)),
    "pmi": lambda has, classes: np.log(
        max(has[classes == each].mean() for each in set(classes)) / has.mean()
    ),
}


@pytest.mark.parametrize("selector", REFERENCES)
def test_scores_equal_their_definitions(selector):
    rng = np.random.default_rng(0)
    classes = rng.integers(4, size=200)
    counts = rng.poisson(rng.random((4, 12))[classes] ** 3).astype(np.float32)
    expected = [REFERENCES[selector](column > 0, classes) for column in counts.T]
    assert word_scores(sparse.csr_array(counts), classes, selector) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("selector", ["mi", "pmi", "chi2"])
def test_a_word_in_every_article_ranks_last(selector):
    tokens = Tokens.from_lists([["记者", "球队"], ["记者", "银行"]] * 3)
    assert set(select_words(tokens, np.array([0, 1] * 3), selector, 2).to_pylist()) == {"球队", "银行"}
