"""A fixed number of the latest records, and their saved form."""

import struct
from collections.abc import Iterator

import numpy as np
from isal.isal_zlib import crc32

from ldatransforms.errors import UserError

_HEADER = struct.Struct("<IIQ")  # format, CRC-32 of the records, the first one's serial number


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

    def serials(self, count: int | None = None) -> range:
        """The numbers of the latest `count` records, or of all, as far as the ring holds them."""
        return range(self.total - min(self.total if count is None else count, self.window), self.total)

    def pack(self, serials: range, format_number: int) -> list[bytes | memoryview]:
        """The saved form of some of the ring's `serials`, in pieces."""
        stored = np.empty(len(serials), self.dtype)
        for places, rows in self._stretches(serials.start, serials.stop):
            for name, values in self._fields.items():
                _opaque(stored[name])[rows] = _opaque(values)[places]
        data = stored.view(np.uint8).data
        return [_HEADER.pack(format_number, crc32(data), serials.start), data]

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
