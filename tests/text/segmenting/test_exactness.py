"""Raw tokens against jieba itself."""

import json
import random

import jieba
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ldatransforms.text.segmenting.route import LONGEST_WORD
from ldatransforms.text.settings import TokenizerSettings
from ldatransforms.text.tokenizer import tokenize

ODD = [
    *"+#&._%-\r\n\t \0\x1c\x85\xa0\u2028\u3000\u200b\ufeff\u0301，。ＡÉßγ٣",
    *"\u4dff\u4e00\u9fd5\u9fd6\uf900\U00020000😀\U000e0100\U0010ffff",
    *[
        "\r\n",
        "3.5%",
        "1.2.3",
        "a.b",
        "5%%",
        "C++",
        "c#",
        "AT&T",
        "γ射线",
        "T恤衫",
        "江南Style",
        "<p>",
        "&amp;",
    ],
]


@pytest.fixture(scope="module")
def reference():
    tokenizer = jieba.Tokenizer()
    # Built directly, since jieba would read and write a cache in the shared temporary folder.
    tokenizer.FREQ, tokenizer.total = tokenizer.gen_pfdict(tokenizer.get_dict_file())
    tokenizer.initialized = True
    return tokenizer


@pytest.fixture(scope="module")
def words(reference):
    return [word for word, frequency in reference.FREQ.items() if frequency]


def check(reference, articles):
    titles, texts = (pa.array(column, pa.string()) for column in zip(*articles, strict=True))
    found = tokenize(titles, texts, TokenizerSettings(raw=True)).to_lists()
    for tokens, (title, text) in zip(found, articles, strict=True):
        assert tokens == reference.lcut(title + "\n" + text)


def test_the_sample(reference, sample_path):
    records = map(json.loads, sample_path.read_text("utf-8").splitlines())
    check(reference, [(record["title"], record["text"]) for record in records])


def test_words_and_their_pieces_among_odd_characters(reference, words):
    draw = random.Random(0)
    pieces = [
        lambda: draw.choice(words),
        lambda: draw.choice(words)[: draw.randint(1, 3)],
        lambda: chr(draw.randint(0x4E00, 0x9FD5)),
        lambda: draw.choice(ODD),
        lambda: draw.choice("aZ09的了在人"),
    ]

    def text(size):
        return "".join(draw.choice(pieces)() for _ in range(draw.randrange(size)))

    check(reference, [(text(5), text(60)) for _ in range(1500)])


def test_the_longest_words(reference, words):
    assert max(map(len, words)) == LONGEST_WORD
    check(reference, [(word, word + word[:-1]) for word in words if len(word) > 10])


def test_the_words_without_chinese(reference, words):
    check(reference, [("", f"x {word}.") for word in words if word.isascii()])


def test_ties_in_repeated_characters(reference):
    check(reference, [("", character * size) for character in "哈一好研丂龘" for size in range(1, 40)])


def test_a_carriage_return_that_ends_the_title(reference):
    check(reference, [("标题\r", "正文"), ("\r", ""), ("", ""), ("", "\n")])


@settings(max_examples=150, deadline=None, derandomize=True, database=None)
@given(st.text(), st.text() | st.text("ab1.%+-_#& 中国人\r\n"))
def test_any_text(reference, title, text):
    check(reference, [(title, text)])
