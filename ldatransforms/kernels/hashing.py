"""64-bit hashes that are the same on every machine. Stored state depends on their values."""

import numpy as np
import pyarrow as pa

from ldatransforms.kernels.jit import kernel
from ldatransforms.kernels.strings import utf8_buffers


@kernel
def mix(value: np.uint64) -> np.uint64:
    """Scramble 64 bits one to one, by the SplitMix64 finaliser."""
    value = (value ^ (value >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    value = (value ^ (value >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return value ^ (value >> np.uint64(31))


@kernel
def _hash_slices(data: np.ndarray, offsets: np.ndarray, hashes: np.ndarray) -> None:
    for row in range(len(hashes)):
        value = np.uint64(0xCBF29CE484222325)
        for at in range(offsets[row], offsets[row + 1]):
            value = (value ^ np.uint64(data[at])) * np.uint64(0x100000001B3)
        hashes[row] = mix(value)


def hash_strings(strings: pa.StringArray) -> np.ndarray:
    """A uint64 for each string: FNV-1a over its UTF-8 bytes, then `mix`."""
    hashes = np.empty(len(strings), np.uint64)
    _hash_slices(*utf8_buffers(strings), hashes)
    return hashes
