"""The bytes of an input, decompressed under a limit on their expansion."""

import bz2
import io
import lzma
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, BinaryIO, TextIO

import pyarrow as pa
from isal import isal_zlib

from ldatransforms.articles import limits
from ldatransforms.errors import UserError
from ldatransforms.store.temporary import temporary_folder

BLOCK_BYTES = 1 << 18
COMPRESSED_SUFFIXES = (".gz", ".gzip", ".bz2", ".xz", ".zst")
_DAMAGE: tuple[Any, ...] = (EOFError, OSError, isal_zlib.error, lzma.LZMAError)
BROKEN_OFF = "the file is cut short or damaged here, and the rest is unread"


def _gzip_blocks(file: BinaryIO) -> Iterator[bytes]:
    """Unlike `igzip.open`, this gives everything before the cut in a file that was never closed."""
    while data := file.read(BLOCK_BYTES >> 2):
        while data := data.lstrip(b"\0"):
            member = isal_zlib.decompressobj(wbits=31)
            while not member.eof:
                yield (block := member.decompress(data, BLOCK_BYTES))
                data = member.unused_data if member.eof else member.unconsumed_tail
                if not (member.eof or data or len(block) == BLOCK_BYTES or (data := file.read(1 << 16))):
                    raise EOFError


def _blocks(file: Any) -> Iterator[bytes]:
    return iter(partial(file.read1 if isinstance(file, io.BufferedIOBase) else file.read, BLOCK_BYTES), b"")


_DECOMPRESSORS: dict[bytes, Callable[[BinaryIO], Iterator[bytes]]] = {
    b"\x1f\x8b": _gzip_blocks,
    b"BZh91AY": lambda file: _blocks(bz2.open(file)),  # noqa: SIM115
    b"\xfd7zXZ\x00": lambda file: _blocks(lzma.open(file)),  # noqa: SIM115
    b"\x28\xb5\x2f\xfd": lambda file: _blocks(pa.CompressedInputStream(file, "zstd")),
}


def check_expansion(name: str, packed: int, unpacked: int) -> None:
    """Refuse a compressed file or an archive that would fill the memory or the disk."""
    if unpacked > max(limits.FREE_EXPANSION_BYTES, limits.MAX_EXPANSION * packed):
        raise UserError(
            f"{name} expands to more than {limits.MAX_EXPANSION} times its size, which no crawl does. "
            "If you trust it, unpack it first."
        )


class ByteStream(io.RawIOBase):
    """A compressed file's bytes, or a plain file's from `start` to `stop`.

    A compressed file that breaks off ends early and is marked `damaged`, so that what came before is kept.
    """

    def __init__(self, file: BinaryIO, name: str, start: int = 0, stop: int | None = None) -> None:
        self._file, self._name, self.damaged = file, name, False
        magic = file.read(8)
        file.seek(start)
        unpack = next((unpack for mark, unpack in _DECOMPRESSORS.items() if magic.startswith(mark)), None)
        self.compressed = unpack is not None
        self._blocks = filter(None, unpack(file)) if unpack else _blocks(file)
        self._length = None if stop is None or unpack else stop - start
        self._unread, self._given = memoryview(b""), 0

    def readable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._given

    def _next_block(self) -> bytes:
        try:
            return b"" if self.damaged else next(self._blocks, b"")
        except _DAMAGE:
            if not self.compressed:
                raise
            self.damaged = True
            return b""

    def readinto(self, buffer: Any) -> int:
        unread = self._unread or memoryview(self._next_block())
        count = min(
            len(buffer), len(unread), len(unread) if self._length is None else self._length - self._given
        )
        buffer[:count], self._unread = unread[:count], unread[count:]
        self._given += count
        if self.compressed and self._given > limits.FREE_EXPANSION_BYTES:
            check_expansion(self._name, self._file.tell(), self._given)
        return count

    def close(self) -> None:
        self._file.close()
        super().close()


@contextmanager
def temporary_copy() -> Iterator[BinaryIO]:
    """An empty file for unpacked bytes, which can be opened again by its `name` until the block ends."""
    with temporary_folder() as folder, open(os.path.join(folder, "copy"), "w+b") as file:
        yield file


def bounded_lines(text: TextIO) -> Iterator[str]:
    """Each line with its ending and without a BOM. Of a line past the size limit, only the start is given."""
    longest = limits.MAX_RECORD_CHARACTERS + 2
    while line := text.readline(longest):
        rest = line
        while len(rest) == longest and not rest.endswith(("\n", "\r")):
            rest = text.readline(longest)
        yield line.removeprefix("\ufeff")
