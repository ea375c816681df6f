"""Counting bits inside kernels."""

import numpy as np

from ldatransforms.kernels.llvm import inlined


@inlined
def bit_count(bits: np.uint64) -> int:
    """`np.bitwise_count(bits)`. LLVM turns this loop into one instruction."""
    count = 0
    while bits:
        bits &= bits - np.uint64(1)
        count += 1
    return count
