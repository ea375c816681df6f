"""The bytes of an input, decompressed and decoded."""

import bz2
import codecs
import gzip
import io
import lzma
import re
import zlib
from collections.abc import Callable, Iterator
from typing import Any, BinaryIO, TextIO

import pyarrow as pa
from isal import igzip
from isal.igzip_lib import IsalError

from ldatransforms.articles import limits
from ldatransforms.errors import UserError

BLOCK_BYTES = 1 << 18
_SAMPLE_BYTES = 1 << 14
_NOT_ASCII = re.compile(rb"[\x80-\xff]")
_DECLARATION = re.compile(rb"charset|coding|\x00", re.IGNORECASE)

_DECOMPRESSORS: dict[bytes, Callable[[Any], Any]] = {
    b"\x1f\x8b": igzip.open,
    b"BZh91AY": bz2.open,
    b"\xfd7zXZ\x00": lzma.open,
    b"\x28\xb5\x2f\xfd": lambda file: pa.CompressedInputStream(file, "zstd"),
}
_DAMAGE: tuple[Any, ...] = (EOFError, OSError, IsalError, zlib.error, lzma.LZMAError)
COMPRESSED_SUFFIXES = (".gz", ".gzip", ".bz2", ".xz", ".zst")

_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "gb18030", "big5hkscs", "cp1252"]
# Files that claim one of these commonly use the characters of its superset.
_SUPERSETS = {"gb2312": "gb18030", "gbk": "gb18030", "big5": "cp950", "utf-8-sig": "utf-8"}


class ByteStream(io.RawIOBase):
    """A file's decompressed bytes, or a range of its plain ones.

    A compressed file that breaks off ends early, with `damage` saying why, so that what came before is kept.
    """

    def __init__(self, file: BinaryIO, name: str, start: int = 0, stop: int | None = None) -> None:
        self._file, self._name, self.damage = file, name, ""
        magic = file.read(8)
        file.seek(start)
        opener = next((opener for mark, opener in _DECOMPRESSORS.items() if magic.startswith(mark)), None)
        self._opener, self.compressed = opener, opener is not None
        source = opener(file) if opener else file
        self._read = getattr(source, "read1", source.read)
        self._left = None if stop is None or opener else stop - start
        self._given = 0

    def readable(self) -> bool:
        return True

    def _next(self, size: int) -> bytes:
        try:
            return bytes(self._read(size))
        except _DAMAGE as error:
            if not self.compressed:
                raise
            if self._opener is not igzip.open:
                self.damage = str(error)
                return b""
        # ISA-L is much faster, but drops what it had decoded since the last read. zlib gives it.
        self._file.seek(0)
        self._opener, careful = gzip.open, gzip.open(self._file)  # noqa: SIM115

        def read_on(size: int) -> bytes:
            careful.seek(self._given)
            return careful.read1(size)

        self._read = read_on
        return self._next(size)

    def readinto(self, buffer: Any) -> int:
        wanted = min(len(buffer), BLOCK_BYTES if self._left is None else self._left - self._given)
        data = b"" if self.damage else self._next(wanted)
        self._given += len(data)
        if self._given > limits.FREE_EXPANSION_BYTES and self.compressed:
            self._check_expansion()
        buffer[: len(data)] = data
        return len(data)

    def _check_expansion(self) -> None:
        if self._given > limits.MAX_EXPANSION * self._file.tell():
            raise UserError(
                f"{self._name} expands to more than {limits.MAX_EXPANSION} times its size, which no crawl "
                "does. If you trust it, decompress it first."
            )

    def close(self) -> None:
        self._file.close()
        super().close()

    def buffered(self) -> io.BufferedReader:
        return io.BufferedReader(self, BLOCK_BYTES)


def text_sample(stream: BinaryIO) -> bytes:
    """Bytes that show the encoding: a stretch from the first that are not plain ASCII, if there are any."""
    block = stream.read(BLOCK_BYTES)
    if block.count(0, 0, 64) > 1 or block.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return block[:_SAMPLE_BYTES]
    while block and block.isascii():
        block = stream.read(BLOCK_BYTES)
    first = _NOT_ASCII.search(block)
    if first is None:
        return b""
    # A page's declaration says nothing of the file it was saved in, and a NUL would mark it as binary.
    sample = _DECLARATION.sub(
        b"", (block[max(first.start() - 40, 0) :] + stream.read(_SAMPLE_BYTES))[:_SAMPLE_BYTES]
    )
    # A byte below "0" is never part of a longer character, so the sample can end after one.
    whole = sample.rstrip(bytes(range(0x30, 0x100)))
    return whole if 2 * len(whole) > len(sample) and not whole.isascii() else sample


def choose_encoding(sample: bytes, stated: str | None) -> str:
    """The codec for a file: the one stated, or the one that chardet finds, or UTF-8."""
    if stated is None and sample:
        import chardet

        stated = chardet.detect(sample, include_encodings=_ENCODINGS, no_match_encoding="utf-8")["encoding"]
    name = codecs.lookup(stated or "utf-8").name
    if name == "utf-16":
        return "utf-16-be" if sample.startswith(codecs.BOM_UTF16_BE) else "utf-16-le"
    return _SUPERSETS.get(name, name)


def is_wide(encoding: str) -> bool:
    return encoding.startswith(("utf-16", "utf-32"))


def decoding_errors(encoding: str) -> str:
    """Invalid bytes are kept as surrogates where the codec allows, so that a rejected record is exact."""
    return "replace" if is_wide(encoding) else "surrogateescape"


def open_text(stream: ByteStream, encoding: str) -> TextIO:
    text = io.TextIOWrapper(stream.buffered(), encoding, decoding_errors(encoding), newline="")
    text._CHUNK_SIZE = BLOCK_BYTES  # type: ignore[attr-defined]
    return text


def bounded_lines(text: TextIO) -> Iterator[str]:
    """Each line with its ending and without a BOM. Of a line past the size limit, only the start is given."""
    longest = limits.MAX_RECORD_CHARACTERS + 2
    while line := text.readline(longest):
        rest = line
        while len(rest) == longest and not rest.endswith(("\n", "\r")):
            rest = text.readline(longest)
        yield line.removeprefix("\ufeff")
