"""Arrow's strings as NumPy arrays. This module does not load numba."""

import numpy as np
import pyarrow as pa


def utf8_buffers(strings: pa.StringArray) -> tuple[np.ndarray, np.ndarray]:
    """Read-only views of an array's bytes, and of the int32 offsets of its rows in them."""
    _, offsets, data = strings.buffers()
    views = (
        np.frombuffer(data or b"", np.uint8),
        np.frombuffer(offsets or bytes(4), np.int32)[strings.offset : strings.offset + len(strings) + 1],
    )
    for view in views:
        view.flags.writeable = False  # numba compiles separately for read-only and writable arrays
    return views
