"""The bytes of an input, decompressed and decoded."""

import bz2
import codecs
import io
import lzma
import re
from collections.abc import Callable, Iterator
from typing import Any, BinaryIO, TextIO

import pyarrow as pa
from isal import igzip, isal_zlib

from ldatransforms.articles import limits
from ldatransforms.errors import UserError

BLOCK_BYTES = 1 << 18
_SAMPLE_BYTES = 1 << 14
_NOT_ASCII = re.compile(rb"[\x80-\xff]")

_DECOMPRESSORS: dict[bytes, Callable[[Any], Any]] = {
    b"\x1f\x8b": igzip.open,
    b"BZh91AY": bz2.open,
    b"\xfd7zXZ\x00": lzma.open,
    b"\x28\xb5\x2f\xfd": lambda file: pa.CompressedInputStream(file, "zstd"),
}
COMPRESSED_SUFFIXES = (".gz", ".gzip", ".bz2", ".xz", ".zst")

_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "gb18030", "cp950", "cp1252"]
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
        self.compressed = opener is not None
        source = opener(file) if opener else file
        self._read = getattr(source, "read1", source.read)
        self._left = None if stop is None or opener else stop - start
        self._given = 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        wanted = len(buffer) if self._left is None else min(len(buffer), self._left - self._given)
        try:
            data = b"" if self.damage else self._read(wanted)
        except (EOFError, OSError, isal_zlib.error, lzma.LZMAError) as error:
            if not self.compressed:
                raise
            self.damage, data = str(error), b""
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
    sample = (block[max(first.start() - 40, 0) :] + stream.read(_SAMPLE_BYTES) if first else b"")[
        :_SAMPLE_BYTES
    ]
    # A byte below "0" is never part of a longer character, so the sample can end after one.
    whole = sample.rstrip(bytes(range(0x30, 0x100)))
    return sample if whole.isascii() else whole


def choose_encoding(sample: bytes, stated: str | None) -> str:
    """The codec for a file: the one stated, or the one that charset-normalizer finds, or UTF-8."""
    if stated is None and not (sample.isascii() and 0 not in sample):
        from charset_normalizer import from_bytes

        # A page's own declaration says nothing about the file that a crawler saved it in.
        best = from_bytes(sample, cp_isolation=_ENCODINGS, threshold=0.5, preemptive_behaviour=False).best()
        stated = best.encoding if best else None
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
