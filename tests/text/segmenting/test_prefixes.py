import random

import numpy as np
import pytest

from ldatransforms.kernels.jit import kernel
from ldatransforms.text.segmenting.prefixes import build_table, hash_of, look_up, without_words


@kernel
def _find(table, characters):
    return look_up(table, hash_of(characters, np.int64(0), len(characters)))


def find(table, word):
    return _find(table, np.array([ord(character) for character in word], np.uint32))


@pytest.mark.parametrize("size", [0, 1, 2, 7, 60, 3000])
def test_a_table_equals_a_dict(size):
    draw = random.Random(size)
    drawn = ["".join(draw.choices("abc中国😀", k=draw.randint(1, 6))) for _ in range(2 * size + 5)]
    values = {word: draw.randint(1, 32767) for word in drawn[:size]}
    prefixes = {word[:length] for word in values for length in range(1, len(word))}
    table = build_table(list(values), np.array(list(values.values()), np.int64))
    removed = set(drawn[::3])
    smaller = without_words(table, list(removed))
    for word in {*drawn, *prefixes}:
        assert find(table, word) == (values.get(word, 0), word in prefixes)
        assert find(smaller, word) == (0 if word in removed else values.get(word, 0), word in prefixes)
