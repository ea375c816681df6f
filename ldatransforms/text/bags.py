"""Articles as bags of words."""

from typing import Any, NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from ldatransforms.kernels.jit import kernel
from ldatransforms.text.tokens import as_kernel_array, id_at

_lowest_bit: Any = trailing_zeros


class Bags(NamedTuple):
    """Articles by words, as CSR: int64 `offsets`, int32 `word_ids` rising in each row, float32 values."""

    offsets: np.ndarray
    word_ids: np.ndarray
    counts: np.ndarray


def count_bags(offsets: np.ndarray, word_ids: np.ndarray) -> Bags:
    """Count how often each word occurs in each row of a CSR array of tokens.

    Memory grows with the highest id, so ids must be places in a list, not hashes.
    """
    offsets, word_ids = as_kernel_array(offsets, np.int64), as_kernel_array(word_ids, np.int32)
    groups = int(word_ids.max(initial=0)) // 4096 + 1
    tallies, word_bits, group_bits = np.zeros(4096 * groups, np.int32), *np.zeros((2, 64 * groups), np.uint64)
    bags = Bags(
        np.zeros(len(offsets), np.int64), np.empty_like(word_ids), np.empty(len(word_ids), np.float32)
    )
    _count(offsets, word_ids, tallies, word_bits, group_bits[:groups], *bags)
    for array in bags[1:]:
        array.resize(bags.offsets[-1], refcheck=False)
    return bags


@kernel
def _count(
    offsets: np.ndarray,
    word_ids: np.ndarray,
    tallies: np.ndarray,
    word_bits: np.ndarray,
    group_bits: np.ndarray,
    bag_offsets: np.ndarray,
    bag_words: np.ndarray,
    bag_counts: np.ndarray,
) -> None:
    """`np.unique(row, return_counts=True)` for each row.

    A bit for each word, and one for each 64 of those, give a row's words in order without sorting.
    """
    one = np.uint64(1)
    filled = 0
    for row in range(len(offsets) - 1):
        for at in range(offsets[row], offsets[row + 1]):
            word = id_at(word_ids, at)
            tallies[word] += 1
            word_bits[word >> 6] |= one << np.uint64(word & 63)
            group_bits[word >> 12] |= one << np.uint64(word >> 6 & 63)
        for group in range(len(group_bits)):
            while group_bits[group]:
                block = group << 6 | np.int64(_lowest_bit(group_bits[group]))
                word = np.uint32(block << 6 | np.int64(_lowest_bit(word_bits[block])))
                bag_words[filled], bag_counts[filled] = word, tallies[word]
                filled += 1
                tallies[word] = 0
                word_bits[block] &= word_bits[block] - one
                group_bits[group] &= group_bits[group] - np.uint64(word_bits[block] == 0)
        bag_offsets[row + 1] = filled
