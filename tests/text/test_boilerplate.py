import random

import numpy as np
import pytest

from ldatransforms.text.boilerplate import learn_boilerplate, without_boilerplate
from ldatransforms.text.salient import TITLE_COUNT, salient_words
from ldatransforms.text.tokens import Tokens
from tests.editing import prose, story, tokenized

NONE = np.empty(0, np.uint64)
ADVERT = "Seaside apartments now selling near Lighthouse Square."
QUOTE = "We grieve deeply and shall rebuild everything, vowed the mayor."


def words_left(articles, boilerplate=None):
    _, tokens = tokenized(articles)
    return without_boilerplate(
        tokens, learn_boilerplate(tokens) if boilerplate is None else boilerplate
    ).to_lists()


def one_story(count):
    rng = random.Random(0)
    return [(f"Harbour flood {prose(rng, 1)}", prose(rng, 4, ["harbour", "flood"])) for _ in range(count)]


def test_a_sentence_that_unrelated_articles_share_goes_and_nothing_else():
    plain = [story(seed) for seed in range(12)]
    marked = [(title, f"{ADVERT}\n{text}" if row % 3 else text) for row, (title, text) in enumerate(plain)]
    assert words_left(marked) == tokenized(plain)[1].to_lists()


def test_it_goes_from_articles_that_came_after_the_learning():
    learnt = learn_boilerplate(
        tokenized([(title, f"{text}\n{ADVERT}") for title, text in map(story, range(5))])[1]
    )
    assert words_left([("Storm", f"Wind rose.\n{ADVERT}")], learnt) == words_left(
        [("Storm", "Wind rose.")], NONE
    )
    assert "seaside" in words_left([(ADVERT, "")], learnt)[0]


@pytest.mark.parametrize("others", [0, 40])
def test_a_statement_that_one_story_quotes_stays(others):
    articles = [(title, f"{text}\n{QUOTE}") for title, text in one_story(15)] + [*map(story, range(others))]
    assert all("grieve" in words for words in words_left(articles)[:15])


def test_a_notice_goes_even_where_all_articles_are_of_one_story():
    notice = "Download our app from any store for quick local weather, traffic and football scores."
    assert not any(
        "football" in words for words in words_left([(t, f"{x}\n{notice}") for t, x in one_story(15)])
    )


@pytest.mark.parametrize(
    "credit",
    [
        "责任编辑：夜班",
        "（来源：青岚日报）",
        "本文版权归望潮晚报所有，未经授权不得转载。",
        "Copyright 2025. All rights reserved.",
    ],
)
def test_plain_credits_go_without_learning(credit):
    assert words_left([("大桥通车", f"桥墩已经加固。\n{credit}")], NONE) == words_left(
        [("大桥通车", "桥墩已经加固。")], NONE
    )


def test_news_about_copyright_is_no_credit():
    article = ("网站未经授权转载小说被判侵权", "法院认定，网站未经授权转载小说，侵犯版权。")
    assert words_left([article], NONE) == tokenized([article])[1].to_lists()


def test_sentence_ends_follow_the_tokens():
    _, tokens = tokenized(
        [("大桥通车", "来源：青岚日报\n桥墩加固。编辑：夜班"), ("", ""), ("台风", "编辑：早班")]
    )
    credit_words = np.flatnonzero(
        ~np.isin(tokens.words.to_pylist(), ["大桥", "通车", "桥墩", "加固", "台风"])
    )
    cleaned, expected = without_boilerplate(tokens, NONE), tokens.keep(~np.isin(tokens.ids, credit_words))
    for name in ("offsets", "ids", "sentence_offsets", "sentence_ends"):
        np.testing.assert_array_equal(getattr(cleaned, name), getattr(expected, name), strict=True)


@pytest.mark.parametrize("articles", [[], [("", "")], [("的", "了")] * 4, [("", "台风。台风。台风。台风。")]])
def test_next_to_nothing_teaches_nothing(articles):
    assert len(learn_boilerplate(tokenized(articles)[1])) == 0


@pytest.mark.parametrize("seed", range(5))
def test_salient_words_equal_a_plain_count(seed):
    rng = np.random.default_rng(seed)
    articles = [[f"w{word}" for word in rng.integers(15, size=rng.integers(30))] for _ in range(20)]
    tokens = Tokens.from_lists(articles, [len(words) // 4 for words in articles])
    weights = rng.random(len(tokens.words)) * (rng.random(len(tokens.words)) > 0.2)
    weight = dict(zip(tokens.words.to_pylist(), weights, strict=True))
    for words, best in zip(articles, salient_words(tokens, weights, 4), strict=True):
        counted = words + words[: len(words) // 4] * (TITLE_COUNT - 1)
        ranked = sorted({w for w in words if weight[w]}, key=lambda w: -weight[w] * counted.count(w) ** 0.5)
        assert tokens.words.take(best[best >= 0]).to_pylist() == ranked[:4]
