import numpy as np
import pyarrow as pa
import pytest

from ldatransforms.clustering.records import FULL, GRAM, KIND_SHIFT, WORDS
from ldatransforms.clustering.terms import hybrid_terms, vsm_terms
from ldatransforms.text.tokens import Tokens
from ldatransforms.text.vocabulary import Vocabulary
from tests.clustering.streams import stream, word


def terms_of(words, title_length=0):
    """An article's words and its grams."""
    terms = hybrid_terms(Tokens.from_lists([words], [title_length]))[1]
    is_gram = terms["hash"] >> KIND_SHIFT == GRAM
    return terms[~is_gram], terms[is_gram]


def test_vsm_weights_are_the_papers():
    vocabulary = Vocabulary(pa.array(["航班", "搜救"]), np.array([50, 5]), 100)
    _, terms = vsm_terms(Tokens.from_lists([["航班", "搜救", "7", "航班", "黑匣子"]], [1]), vocabulary)
    weights = np.array([2 * np.log(2.1), np.log(20.1), np.log(100.1)])
    assert terms["weight"] / FULL == pytest.approx(weights / np.linalg.norm(weights), abs=1e-4)


def test_titles_and_leads_weigh_more_and_each_view_is_a_unit_vector():
    words, grams = terms_of([word("w", 0), word("w", 1), *["公路"] * 200, word("w", 2)], 1)
    title, lead, _, late = words["weight"]
    assert title > lead > late
    assert (words["lead"] > 0).tolist() == [True, True, True, False]
    for weights in words["weight"] / FULL, words["lead"] / 255, words["detail"] / 255, grams["weight"] / FULL:
        assert np.linalg.norm(weights) == pytest.approx(1, abs=0.01)


def test_forms_of_an_english_word_are_one_term_and_everyday_words_weigh_less():
    assert len(terms_of(["announce", "announced", "announces", "announcing"])[0]) == 1
    everyday, name = terms_of(["announced", "zyxcorp"], 2)[0]["weight"]
    assert everyday < name


def test_grams_match_however_a_name_is_segmented():
    one, other = terms_of(["泽", "连斯基", "访美"], 3)[1], terms_of(["泽连斯基", "访", "美"], 3)[1]
    assert len(one) == 6 + 5
    assert np.array_equal(one, other)


@pytest.mark.parametrize("title_length", [0, 300])
def test_a_long_article_keeps_its_heaviest_words_even_among_ties(title_length):
    words = terms_of([word("filler", n) for n in range(300)] + ["needle"] * 40, title_length)[0]
    assert len(words) == WORDS
    assert terms_of(["needle"])[0]["hash"][0] in words["hash"]


def test_an_articles_terms_are_the_same_alone():
    lists = [article["words"] for article in stream(30)]
    offsets, terms = hybrid_terms(Tokens.from_lists(lists))
    for row, words in enumerate(lists):
        assert np.array_equal(
            hybrid_terms(Tokens.from_lists([words]))[1], terms[offsets[row] : offsets[row + 1]]
        )
