"""Sorting by small integers. This module needs only NumPy."""

import numpy as np


def stable_order(keys: np.ndarray) -> np.ndarray:
    """`np.argsort(keys, kind="stable")`, several times quicker, for integers such as ids.

    Each key is packed with its position, so that NumPy can use its vectorised sort, which is not stable.
    """
    bits = len(keys).bit_length()
    if np.abs(keys).max(initial=0) >= 1 << 63 - bits:
        return np.argsort(keys, kind="stable")
    packed = keys.astype(np.int64) << bits
    packed |= np.arange(len(keys))
    packed.sort()
    packed &= (1 << bits) - 1
    return packed
