"""A fixed number of the latest records, and their saved form."""

import struct
import zlib

import numpy as np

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
            self[name][self._latest(len(values))] = values[-self.window :]

    def pack(self, count: int, format_number: int) -> bytes:
        """The latest `count` records, as far as the ring holds them."""
        places = self._latest(count)
        stored = np.empty(len(places), self.dtype)
        for name, values in self._fields.items():
            values.take(places, out=stored[name], mode="clip")
        data = stored.view(np.uint8).data
        return _HEADER.pack(format_number, zlib.crc32(data), self.total - len(places)) + data

    def unpack(self, data: memoryview, must_follow: bool) -> np.ndarray:
        """The records that `pack` saved, for the caller to add. `total` becomes the first one's number."""
        if len(data) < _HEADER.size:
            raise damaged("it is cut short")
        _, checksum, first = _HEADER.unpack_from(data)
        if zlib.crc32(data[_HEADER.size :]) != checksum:
            raise damaged("its checksum is wrong")
        stored = np.frombuffer(data[_HEADER.size :], self.dtype)
        # A change that fills the whole window leaves out what it has already pushed out.
        if must_follow and first != self.total and not (first > self.total and len(stored) == self.window):
            raise damaged("a change is missing or out of order")
        self.total = first
        return stored

    def _latest(self, count: int) -> np.ndarray:
        return np.arange(self.total - min(count, self.window), self.total) % self.window


def damaged(cause: str) -> UserError:
    """The error for a saved index that cannot be read."""
    return UserError(f"The saved reprint index is damaged: {cause}. Restore the folder, or start a new one.")
