from collections import Counter
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pytest

from ldatransforms.text import lexicon
from ldatransforms.text.bags import count_bags
from ldatransforms.text.tokens import Tokens, offsets_of
from ldatransforms.text.vocabulary import build_vocabulary, count_words
from ldatransforms.text.weights import inverse_document_frequency, tf_idf

ARTICLES = [["飞机", "飞机", "猫", "3.5%"], [], ["火车", "飞机", "轮船"], ["轮船", "飞机", "汽车"]]


def frequencies(vocabulary):
    return dict(zip(vocabulary.words.to_pylist(), vocabulary.document_frequency.tolist(), strict=True))


@pytest.mark.parametrize("words", [1, 64, 65, 4096, 4097, 300_000])
def test_bags_equal_unique(words):
    draw = np.random.default_rng(words)
    offsets = offsets_of([0, *draw.integers(0, 200, 30), 0])
    word_ids = np.append(draw.integers(0, words, offsets[-1] - 1), words - 1).astype(np.int32)
    bags = count_bags(offsets, word_ids)
    assert len(bags.word_ids) == len(bags.counts) == bags.offsets[-1]
    for (start, stop), (first, last) in zip(pairwise(offsets), pairwise(bags.offsets), strict=True):
        unique, counts = np.unique(word_ids[start:stop], return_counts=True)
        np.testing.assert_array_equal(bags.word_ids[first:last], unique)
        np.testing.assert_array_equal(bags.counts[first:last], counts)


def test_counts_of_shards_add_up():
    total = count_words(Tokens.from_lists(ARTICLES[:3])) + count_words(Tokens.from_lists(ARTICLES[3:]))
    assert frequencies(total) == Counter(word for article in ARTICLES for word in set(article))
    assert total.documents == 4


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, ["飞机", "轮船", "汽车", "火车"]),
        ({"min_documents": 2}, ["飞机", "轮船"]),
        ({"max_share": 0.5, "max_words": 2}, ["轮船", "汽车"]),
    ],
)
def test_choosing_words(options, expected):
    assert build_vocabulary(Tokens.from_lists(ARTICLES), **options).words.to_pylist() == expected


@pytest.mark.parametrize("articles", [[], [[]], [["猫"]]])
def test_no_words(articles):
    vocabulary = build_vocabulary(Tokens.from_lists(articles))
    assert len(vocabulary) == 0
    assert vocabulary.bags(Tokens.from_lists(ARTICLES)).offsets.tolist() == [0] * 5


def test_encoding_drops_unknown_words():
    vocabulary = build_vocabulary(Tokens.from_lists(ARTICLES), min_documents=2)
    offsets, word_ids = vocabulary.encode(Tokens.from_lists([["大桥"], ["轮船", "大桥", "飞机", "轮船"]]))
    assert (offsets.tolist(), word_ids.tolist()) == ([0, 0, 3], [1, 0, 1])
    assert vocabulary.lookup(pa.array(["大桥", "轮船"])).tolist() == [-1, 1]


def test_tf_idf():
    tokens = Tokens.from_lists([["飞机", "飞机", "轮船"], [], ["轮船"], []])
    vocabulary = build_vocabulary(tokens)
    idf = inverse_document_frequency(vocabulary.document_frequency, vocabulary.documents)
    first = np.array([np.log(4 / 2 + 0.1), 2 * np.log(4 / 1 + 0.1)])
    np.testing.assert_allclose(
        tf_idf(vocabulary.bags(tokens), idf).counts, [*first / np.hypot(*first), 1], 1e-6
    )


def test_lexicon():
    facts = lexicon.describe(pa.array(["北京", "飞机", "杭研", "3.5%", "a股"]))
    assert [lexicon.TAGS[code] for code in facts.part_of_speech] == ["ns", "n", "", "", "n"]
    assert facts.is_name.tolist() == [True, False, False, False, False]
    assert facts.is_number.tolist() == [False, False, False, True, False]
    assert facts.frequency[1:3].tolist() == [9091, 0]
