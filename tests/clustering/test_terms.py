import numpy as np
import pyarrow as pa
import pytest

from ldatransforms.clustering.online.records import TERMS
from ldatransforms.clustering.settings import Weights
from ldatransforms.clustering.terms import hybrid_terms, vsm_terms
from ldatransforms.kernels.hashing import hash_strings
from ldatransforms.text.tokens import Tokens
from ldatransforms.text.vocabulary import Vocabulary
from tests.clustering.streams import stream, word


def test_vsm_weights_are_the_papers():
    vocabulary = Vocabulary(pa.array(["航班", "搜救"]), np.array([50, 5]), 100)
    _, terms = vsm_terms(Tokens.from_lists([["航班", "搜救", "7", "航班", "黑匣子"]], [1]), vocabulary)
    assert terms["for_story"] == pytest.approx([2 * np.log(2.1), np.log(20.1), np.log(100.1)])


def test_titles_leads_and_names_weigh_more():
    words = ["铁路", "桥梁", *["公路"] * 200, "隧道", "成都"]
    _, terms = hybrid_terms(Tokens.from_lists([words], [1]), Weights())
    title, lead, _, late, name = terms["for_story"]
    assert title > lead > late < name
    assert terms["in_title"].tolist() == [1, 0, 0, 0, 0]


def test_everyday_english_has_a_background_in_its_regular_forms():
    _, terms = hybrid_terms(Tokens.from_lists([["announce", "announced", "planning", "zyxcorp"]]), Weights())
    assert (terms["background"] > 0).tolist() == [True, True, True, False]


@pytest.mark.parametrize("title_length", [0, 300])
def test_a_long_article_keeps_its_heaviest_words_even_among_ties(title_length):
    words = [word("filler", n) for n in range(300)] + ["needle"] * 40
    _, terms = hybrid_terms(Tokens.from_lists([words], [title_length]), Weights())
    assert len(terms) == TERMS
    assert hash_strings(pa.array(["needle"]))[0] >> np.uint64(32) in terms["hash"]


def test_an_articles_terms_are_the_same_alone():
    lists = [article["words"] for article in stream(30)]
    offsets, terms = hybrid_terms(Tokens.from_lists(lists), Weights())
    for row, words in enumerate(lists):
        alone = hybrid_terms(Tokens.from_lists([words]), Weights())[1]
        assert np.array_equal(alone, terms[offsets[row] : offsets[row + 1]])
