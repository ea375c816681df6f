"""Random numbers inside kernels, by SplitMix64 from explicit state."""

import numpy as np

from ldatransforms.kernels.hashing import mix
from ldatransforms.kernels.jit import kernel_with

_STEP = np.uint64(0x9E3779B97F4A7C15)


@kernel_with(_nrt=False, forceinline=True)
def fill_uniform(numbers: np.ndarray, state: np.uint64) -> np.uint64:
    """Fill a float32 array of even length with uniform numbers in [0, 1), and return the new state."""
    half = len(numbers) // 2
    for at in range(half):
        state += _STEP
        bits = mix(state)
        numbers[at] = np.float32(np.int32(bits >> np.uint64(40))) * np.float32(2.0**-24)
        numbers[half + at] = np.float32(np.int32(bits & np.uint64(0xFFFFFF))) * np.float32(2.0**-24)
    return state
