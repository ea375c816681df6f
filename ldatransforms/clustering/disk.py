"""Arrays that grow with the archive, and so live in files."""

import mmap
import tempfile
from collections.abc import Iterator

import numpy as np
from numpy.typing import DTypeLike

_RESIDENT_BYTES = 24 << 20
_BYTES_AT_ONCE = 4 << 20


class DiskArray:
    """Zero-filled `rows`, mapped from a nameless file in `folder`. Only those used lately take memory."""

    def __init__(self, folder: str, dtype: DTypeLike, width: int | None = None) -> None:
        self._folder = folder
        self._file = tempfile.TemporaryFile(dir=folder, buffering=0)  # noqa: SIM115 - see close
        self._map: mmap.mmap | None = None
        self.rows = np.zeros((0,) if width is None else (0, width), dtype)

    @property
    def _row_bytes(self) -> int:
        return self.rows.itemsize * (self.rows.shape[1] if self.rows.ndim > 1 else 1)

    def reserve(self, count: int) -> None:
        """Have at least `count` rows. `rows` may then be another array."""
        if count <= len(self.rows):
            return
        count = max(count, len(self.rows) * 5 // 4, 64)
        self._extend_file(count * self._row_bytes)
        self._map_file(count * self._row_bytes)

    def _extend_file(self, size: int) -> None:
        # Real zeros, not a hole: a full disk is then an error here, and not a bus error in a kernel.
        while (missing := size - self._file.seek(0, 2)) > 0:
            self._file.write(bytes(min(missing, _BYTES_AT_ONCE)))

    def _map_file(self, size: int) -> None:
        self._map = mmap.mmap(self._file.fileno(), size)
        self.rows = np.frombuffer(self._map, self.rows.dtype).reshape(-1, *self.rows.shape[1:])

    def slices(self, count: int, start: int = 0) -> Iterator[slice]:
        """Rows `start` to `count`, a few megabytes at a time, letting go of each in turn."""
        at_once = max(1, _BYTES_AT_ONCE // self._row_bytes)
        for first in range(start, count, at_once):
            yield slice(first, min(first + at_once, count))
            self.release()

    def release(self) -> None:
        """Hand a large array's pages back to the system. They return from the file when they are used."""
        if self._map is not None and len(self._map) > _RESIDENT_BYTES and hasattr(mmap, "MADV_DONTNEED"):
            self._map.madvise(mmap.MADV_DONTNEED)

    def close(self) -> None:
        self.rows, self._map = self.rows[:0].copy(), None
        self._file.close()
