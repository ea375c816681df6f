"""The data that is embedded in a page: JSON, in which long columns are replaced by their bytes.

The format, compressed with zlib: the JSON's size in 8 bytes, the JSON, then the arrays, each at a multiple
of 8 bytes. The JSON has `{"$array": [type, start, length]}` for a NumPy array, and
`{"$texts": [sizes, UTF-8]}` for Arrow strings. A datetime becomes the seconds since 1970 on its own clock.
assets/frame/unpack.js reads it.
"""

import json
from datetime import UTC, datetime
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from isal import isal_zlib

_ALIGNMENT = 8


def pack(content: dict[str, Any]) -> bytes:
    """`content` in the page's format. Integers must fit 32 bits, and a null string becomes an empty one."""
    arrays: list[np.ndarray] = []
    end = 0

    def stored(column: np.ndarray | pa.Array | pa.ChunkedArray | datetime) -> object:
        nonlocal end
        if isinstance(column, datetime):
            return int(column.replace(tzinfo=UTC).timestamp())
        if not isinstance(column, np.ndarray):
            return {"$texts": _sizes_and_bytes(column)}
        array = np.ascontiguousarray(column, _type_for(column))
        start, end = end, end + array.nbytes + -array.nbytes % _ALIGNMENT
        arrays.append(array)
        return {"$array": [array.dtype.name, start, len(array)]}

    header = json.dumps(content, ensure_ascii=False, separators=(",", ":"), allow_nan=False, default=stored)
    encoded = header.encode(errors="replace")
    encoded += b" " * (-len(encoded) % _ALIGNMENT)
    compressor = isal_zlib.compressobj(2)
    pieces = [compressor.compress(len(encoded).to_bytes(8, "little") + encoded)]
    for array in arrays:
        pieces += [compressor.compress(array.data), compressor.compress(bytes(-array.nbytes % _ALIGNMENT))]
    return b"".join([*pieces, compressor.flush()])


def _type_for(column: np.ndarray) -> str:
    """The narrowest of JavaScript's array types that holds the column exactly."""
    if column.dtype.kind == "f":
        return "<f8"
    if column.dtype in (np.bool_, np.uint8):
        return "u1"
    return "<i2" if np.abs(column).max(initial=0) < 1 << 15 else "<i4"


def _sizes_and_bytes(column: pa.Array | pa.ChunkedArray) -> list[np.ndarray]:
    strings = pc.fill_null(column, "").cast(pa.string())
    strings = strings.combine_chunks() if isinstance(strings, pa.ChunkedArray) else strings
    _, offsets, data = strings.buffers()
    bounds = np.frombuffer(offsets or bytes(4), np.int32)[strings.offset : strings.offset + len(strings) + 1]
    return [np.diff(bounds), np.frombuffer(data or b"", np.uint8)[bounds[0] : bounds[-1]]]
