"""Arrays whose rows never change once they are added, and the blocks in which they are saved.

A block is a run of an array's raw bytes, named by its place and its checksum. All but the last are full, and
stay as they are while the array grows. So a snapshot adds only the new blocks, and a restored array maps the
full ones from where they are stored, without copying them.
"""

import ctypes
import mmap
import os
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import DTypeLike
from xxhash import xxh3_64

from ldatransforms.clustering.disk import DiskArray
from ldatransforms.kernels.threads import map_threads

BLOCK_BYTES = 16 << 20  # part of the saved format, and a whole number of pages on every system
BLOCK_SUFFIX = ".block"
_MAP_FIXED = 0x10  # on Linux, macOS and the BSDs

Content = bytes | memoryview | Path


class BlockArray(DiskArray):
    """A `DiskArray` whose `rows` are only read. It is filled in order, by `load` and `write`."""

    def __init__(self, folder: str, name: str, dtype: DTypeLike, width: int | None = None) -> None:
        super().__init__(folder, dtype, width)
        self._name = name
        self._full_names: list[str] = []
        self._mapped_paths: dict[int, Path] = {}

    def _extend_file(self, size: int) -> None:
        # A hole will do, since nothing is written through the mapping.
        self._file.truncate(size)

    def _map_file(self, size: int) -> None:
        super()._map_file(size)
        for number, path in self._mapped_paths.items():
            self._map_block(number, path)

    def _map_block(self, number: int, path: Path) -> None:
        """Put a stored block in the place of that part of the mapping. Python's `mmap` cannot do this."""
        address, flags = self.rows.ctypes.data + number * BLOCK_BYTES, mmap.MAP_SHARED | _MAP_FIXED
        with path.open("rb") as file:
            if _system_mmap()(address, BLOCK_BYTES, mmap.PROT_READ, flags, file.fileno(), 0) != address:
                raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()), str(path))

    def write(self, first: int, rows: np.ndarray) -> None:
        """Store `rows` from row `first` on, in reserved room. Narrower rows are padded with zeros."""
        if rows.shape[1:] != self.rows.shape[1:]:
            rows = np.pad(rows, [(0, 0), (0, self.rows.shape[1] - rows.shape[1])])
        self._write_bytes(first * self._row_bytes, np.ascontiguousarray(rows).reshape(-1).view(np.uint8).data)

    def _write_bytes(self, offset: int, data: bytes | memoryview) -> None:
        view, done = memoryview(data), 0
        while done < len(view):
            done += os.pwrite(self._file.fileno(), view[done:], offset + done)

    def widened(self, width: int, count: int) -> "BlockArray":
        """A copy of the first `count` rows of a two-dimensional array, with more columns. Closes this one."""
        wider = BlockArray(self._folder, self._name, self.rows.dtype, width)
        wider.reserve(count)
        for part in self.slices(count):
            wider.write(part.start, self.rows[part])
        self.close()
        return wider

    def block(self, number: int, count: int) -> memoryview:
        """One block of the first `count` rows. The memory that earlier blocks took is given back."""
        self.release()
        return self.rows[:count].reshape(-1).view(np.uint8)[number * BLOCK_BYTES :][:BLOCK_BYTES].data

    def block_names(self, count: int) -> list[str]:
        """The file names of the blocks of the first `count` rows."""

        def name_of(number: int) -> str:
            return f"{self._name}-{number:06d}-{xxh3_64(self.block(number, count)).hexdigest()}{BLOCK_SUFFIX}"

        full, rest = divmod(count * self._row_bytes, BLOCK_BYTES)
        names = self._full_names + map_threads(name_of, range(len(self._full_names), full + bool(rest)))
        self._full_names = names[:full]
        return names

    def load(self, names: Sequence[str], count: int, stored: Mapping[str, Content]) -> bool:
        """Fill the first `count` rows from the blocks called `names`, and tell whether they were sound.

        A path must stay as it is until the array is closed.
        """
        for number, name in enumerate(names):
            content = stored[name]
            size = content.stat().st_size if isinstance(content, Path) else len(content)
            if size != min(BLOCK_BYTES, count * self._row_bytes - number * BLOCK_BYTES):
                return False
            if isinstance(content, Path) and size == BLOCK_BYTES:
                self._mapped_paths[number] = content
                self._map_block(number, content)
            else:
                self._write_bytes(number * BLOCK_BYTES, bytes_of(content))
        return self.block_names(count) == list(names)


def bytes_of(content: Content) -> bytes | memoryview:
    """What a saved file holds. A path is mapped, not read."""
    if not isinstance(content, Path):
        return content
    return np.memmap(content, mode="r").data if content.stat().st_size else b""


@cache
def _system_mmap() -> Any:
    function = ctypes.CDLL(None, use_errno=True).mmap
    function.restype = ctypes.c_void_p
    function.argtypes = [ctypes.c_void_p, ctypes.c_size_t, *[ctypes.c_int] * 3, ctypes.c_long]
    return function
