import random

import numpy as np
import pyarrow as pa
import pytest

from ldatransforms.kernels.strings import rows_holding
from ldatransforms.text.index import WordIndex, is_among
from ldatransforms.text.spellings import Spellings


def random_words(seed):
    rng = random.Random(seed)
    return [
        "".join(rng.choices("a7'\x7f\x80é\u07ff\u0800港\ufffd😀", k=rng.randrange(4))) for _ in range(300)
    ]


@pytest.mark.parametrize("words", [random_words(0), ["a", ""], ["a", "é"], []])
def test_spellings_are_those_of_python_strings(words):
    strings, words = pa.array(words, pa.string())[1:], words[1:]
    spellings = Spellings(strings)
    assert spellings.initials.tolist() == [min(ord(word[0]), 0xFFFF) if word else 0 for word in words]
    assert spellings.start_with("7é港").tolist() == [word.startswith(tuple("7é港")) for word in words]
    assert rows_holding(strings, b"'7").tolist() == [
        row for row, word in enumerate(words) if {*word} & {*"'7"}
    ]


@pytest.mark.parametrize("count", [0, 1, 2, 1000, 70_000])
def test_the_index_finds_the_first_place_of_each_hash(count):
    rng = np.random.default_rng(count)
    pool = np.append(rng.integers(2**64, size=count, dtype=np.uint64), np.array([0, 2**64 - 1], np.uint64))
    known, wanted = rng.choice(pool, count), np.append(pool, pool + np.uint64(1))
    places = {value: place for place, value in reversed(list(enumerate(known.tolist())))}
    assert WordIndex.of_hashes(known).find(wanted).tolist() == [
        places.get(value, -1) for value in wanted.tolist()
    ]
    assert (is_among(wanted, known) == np.isin(wanted, known)).all()
