"""A fixed number of the latest records, and their saved form."""

import struct
from collections.abc import Iterator
from typing import BinaryIO

import numpy as np
from isal.isal_zlib import crc32

from ldatransforms.errors import UserError

_HEADER = struct.Struct("<IIQ")  # format, CRC-32 of the records, the first one's serial number
_PACKED_AT_ONCE = 2048


class Ring:
    """An array for each field of `dtype`. Record n is at `n % window`, until a later one replaces it."""

    def __init__(self, dtype: np.dtype, window: int) -> None:
        self.dtype, self.window, self.total = dtype, window, 0
        self._fields = {name: np.zeros(window, dtype[name]) for name in dtype.names or ()}

    def __getitem__(self, name: str) -> np.ndarray:
        return self._fields[name]

    def set_latest(self, **fields: np.ndarray) -> None:
        """Write these fields of the latest records, which `total` must already count."""
        for name, values in fields.items():
            latest = _opaque(values[-self.window :])
            for places, rows in self._stretches(self.total - len(latest), self.total):
                _opaque(self[name])[places] = latest[rows]

    def packed_size(self, count: int) -> int:
        """How many bytes `pack` writes."""
        return _HEADER.size + min(count, self.window) * self.dtype.itemsize

    def pack(self, out: BinaryIO, count: int, format_number: int) -> None:
        """Write the latest `count` records, as far as the ring holds them, without copying all at once."""
        first, checksum, header_place = self.total - min(count, self.window), 0, out.tell()
        out.write(bytes(_HEADER.size))
        for start in range(first, self.total, _PACKED_AT_ONCE):
            stored = np.empty(min(_PACKED_AT_ONCE, self.total - start), self.dtype)
            for places, rows in self._stretches(start, start + len(stored)):
                for name, values in self._fields.items():
                    _opaque(stored[name])[rows] = _opaque(values)[places]
            data = stored.view(np.uint8).data
            checksum = crc32(data, checksum)
            out.write(data)
        end = out.tell()
        out.seek(header_place)
        out.write(_HEADER.pack(format_number, checksum, first))
        out.seek(end)

    def unpack(self, data: memoryview, must_follow: bool) -> np.ndarray:
        """The records that `pack` saved, for the caller to add. `total` becomes the first one's number."""
        if len(data) < _HEADER.size:
            raise damaged("it is cut short")
        _, checksum, first = _HEADER.unpack_from(data)
        if crc32(data[_HEADER.size :]) != checksum:
            raise damaged("its checksum is wrong")
        stored = np.frombuffer(data[_HEADER.size :], self.dtype)
        # A change that fills the whole window leaves out what it has already pushed out.
        if must_follow and first != self.total and not (first > self.total and len(stored) == self.window):
            raise damaged("a change is missing or out of order")
        self.total = first
        return stored

    def _stretches(self, first: int, stop: int) -> Iterator[tuple[slice, slice]]:
        """These records' places in the ring and among themselves, before and after the ring wraps round."""
        start, count = first % self.window, stop - first
        before_end = min(count, self.window - start)
        yield slice(start, start + before_end), slice(before_end)
        yield slice(count - before_end), slice(before_end, count)


def copied(records: np.ndarray, rows: np.ndarray | None = None) -> np.ndarray:
    """A contiguous copy of `records`, or of these `rows` of them."""
    whole = _opaque(records)
    return (whole.copy() if rows is None else whole.take(rows)).view(records.dtype)


def _opaque(values: np.ndarray) -> np.ndarray:
    """A view of records as plain bytes, which NumPy copies many times faster than it does field by field."""
    return values.view(f"V{values.itemsize}") if values.dtype.names else values


def damaged(cause: str) -> UserError:
    """The error for a saved index that cannot be read."""
    return UserError(f"The saved reprint index is damaged: {cause}. Restore the folder, or start a new one.")
