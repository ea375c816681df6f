"""Articles as bags of words."""

from typing import NamedTuple

import numpy as np

from ldatransforms.text.tokens import rows_of


class Bags(NamedTuple):
    """A CSR matrix of articles by words: int64 `offsets`, int32 `word_ids` rising in each row, float32 values."""

    offsets: np.ndarray
    word_ids: np.ndarray
    counts: np.ndarray


def count_bags(offsets: np.ndarray, word_ids: np.ndarray) -> Bags:
    """Count how often each word occurs in each row of a CSR array of tokens."""
    pairs = rows_of(offsets)
    pairs <<= 32
    pairs |= word_ids
    pairs.sort()
    is_first = np.ones(len(pairs), bool)
    np.not_equal(pairs[1:], pairs[:-1], out=is_first[1:])
    firsts = np.flatnonzero(is_first)
    counts = np.diff(firsts, append=len(pairs)).astype(np.float32)
    return Bags(np.searchsorted(firsts, offsets), pairs[firsts].astype(np.int32), counts)
