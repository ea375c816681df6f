"""Random numbers inside kernels, from explicit state (SplitMix64)."""

import numpy as np

from ldatransforms.kernels.hashing import mix
from ldatransforms.kernels.jit import kernel


@kernel
def uniform(stream: np.uint64, position: int) -> np.float32:
    """Number `position` of a stream, in [0, 1). Numbers can be drawn in any order, on any thread."""
    bits = mix(stream + np.uint64(position) * np.uint64(0x9E3779B97F4A7C15))
    return np.float32(np.int32(bits >> np.uint64(40))) * np.float32(2.0**-24)
