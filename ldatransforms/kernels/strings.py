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


def rows_holding(strings: pa.StringArray, marks: bytes) -> np.ndarray:
    """The rows with any of these bytes. For rare ones, this is far faster than a regular expression."""
    data, offsets = utf8_buffers(strings)
    used = data[offsets[0] : offsets[-1]]
    places = np.concatenate([np.flatnonzero(used == mark) for mark in marks]) + offsets[0]
    return np.flatnonzero(np.bincount(np.searchsorted(offsets, places, "right") - 1))


def replace_rows(strings: pa.StringArray, rows: np.ndarray, values: pa.StringArray) -> pa.StringArray:
    """`strings` with `values` in these rows. For short strings it is faster than `pc.replace_with_mask`."""
    places = np.arange(len(strings))
    places[rows] = len(strings) + np.arange(len(rows))
    return pa.concat_arrays([strings, values]).take(places)
