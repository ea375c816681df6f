"""One input file, with its format and encoding, and the ways in which a reader can open it."""

import io
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from typing import IO, BinaryIO, TextIO

from ldatransforms.articles import limits
from ldatransforms.articles.encodings import choose_encoding, decoding_errors, text_sample
from ldatransforms.articles.formats import TEXT_SUFFIXES, Format
from ldatransforms.articles.partitions import with_partitions
from ldatransforms.articles.paths import suffix
from ldatransforms.articles.published import order_shown
from ldatransforms.articles.records import DateOrder, Origin, Piece, Record, blocks_of
from ldatransforms.articles.settings import ReadSettings
from ldatransforms.articles.sniff import find_format
from ldatransforms.articles.streams import (
    BLOCK_BYTES,
    BROKEN_OFF,
    ByteStream,
    check_expansion,
    temporary_copy,
)
from ldatransforms.errors import UserError
from ldatransforms.store import files

_BINARY = (Format.PARQUET, Format.WORKBOOK, Format.SQLITE, Format.WORD)


def open_input(path: str) -> BinaryIO:
    """Open a local or remote file for reading, or raise a `UserError` that says why it cannot be."""
    try:
        file: BinaryIO = files.open_file(path) if files.is_remote(path) else open(path, "rb")  # noqa: SIM115
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror or error}.") from error
    return file


def is_small_text(path: str, size: int, settings: ReadSettings) -> bool:
    """Whether a file could be one article among many."""
    return size < limits.SMALL_FILE_BYTES and not settings.columns and suffix(path) in TEXT_SUFFIXES


@dataclass(eq=False)
class Source:
    """A file at `path`, or its `data`. `name` is what messages call it.

    Text is read from byte `start`, which is on `line` if that is known, up to `stop`. A text file that is
    `one_of_many` is taken for an article more readily, and one that is `labelled` has its folder's name as
    its label. `archive` is the source that this one is a member of. A reader may parse on `threads`.

    A reader adds the members, sheets or tables that hold no articles to `skipped`, and sets `damaged` if
    it could not reach the end.
    """

    path: str
    settings: ReadSettings
    name: str = ""
    data: bytes | None = None
    start: int = 0
    stop: int | None = None
    line: int | None = 1
    one_of_many: bool = False
    labelled: bool = False
    archive: "Source | None" = None
    skipped: list[str] = field(default_factory=list)
    threads: int | None = 1

    def __post_init__(self) -> None:
        self.name, self.damaged, self._unpacked = self.name or self.path, False, 0
        with ByteStream(self.open(), self.name) as stream:
            self.compressed, self.head = stream.compressed, io.BufferedReader(stream).read(BLOCK_BYTES)
        self._is_all_head = len(self.head) < BLOCK_BYTES and not self.compressed

    def pieces(self) -> Iterator[Piece]:
        """The file's records, singly or in blocks. Damage that ends it early is one more rejected record."""
        yield from with_partitions(self.format.reader(self), self.name)
        if self.damaged:
            yield self.broken_off()

    def broken_off(self, reason: str = BROKEN_OFF, place: str = "the end") -> Record:
        """The rejected record that stands for a part of the file that cannot be read."""
        return Record(Origin(self.name), place, "", {}, reason)

    @cached_property
    def format(self) -> Format:
        return find_format(self)

    @cached_property
    def head_encoding(self) -> str:
        """The encoding as far as the file's first block shows it."""
        heading = self.head if suffix(self.name) in Format.PAGE.suffixes else b""
        return choose_encoding(text_sample(io.BytesIO(self.head)), self.settings.encoding, heading)

    @cached_property
    def encoding(self) -> str:
        if self.settings.encoding or self._is_all_head or not self.head.isascii() or 0 in self.head:
            return self.head_encoding
        with self.stream() as stream:
            return choose_encoding(text_sample(stream), None)

    @cached_property
    def head_text(self) -> str:
        return self.head.decode(self.head_encoding, decoding_errors(self.head_encoding)).lstrip("\ufeff")

    @cached_property
    def date_order(self) -> DateOrder:
        """Reads the whole file again to find the order of day and month that it shows for a column."""
        return cache(
            lambda column: order_shown(
                blocks_of(replace(self, start=0, stop=None, line=1, skipped=[], threads=1).pieces()), column
            )
        )

    @cached_property
    def origin(self) -> Origin:
        """What the file's records say of where they came from."""
        encoding = "utf-8" if self.format in _BINARY else self.encoding
        counted_from = "" if self.line else f" after byte {self.start}"
        return Origin(self.name, encoding, counted_from=counted_from, date_order=self.date_order)

    def decode(self, data: bytes, content_type: str = "") -> tuple[str, Origin]:
        """The text of a part of the file that has an encoding of its own, and its origin."""
        heading = content_type.encode(errors="replace") + b"\n" + data[:4096]
        encoding = choose_encoding(text_sample(io.BytesIO(data)), self.settings.encoding, heading)
        return data.decode(encoding, decoding_errors(encoding)).lstrip("\ufeff"), Origin(self.name, encoding)

    def open(self) -> BinaryIO:
        """The file as it is stored."""
        return open_input(self.path) if self.data is None else io.BytesIO(self.data)

    @contextmanager
    def stream(self) -> Iterator[BinaryIO]:
        """The decompressed bytes from `start` to `stop`, as a stream."""
        if self._is_all_head:
            yield io.BytesIO(self.head[self.start : self.stop])
            return
        with ByteStream(self.open(), self.name, self.start, self.stop) as stream:
            yield io.BufferedReader(stream, BLOCK_BYTES)
            self.damaged |= stream.damaged
            if self.archive and self.compressed:
                self.count_unpacked(stream.tell())

    @contextmanager
    def text(self) -> Iterator[TextIO]:
        """`stream`, decoded. Line endings are left as they are."""
        encoding = self.encoding
        with self.stream() as stream:
            text = io.TextIOWrapper(stream, encoding, decoding_errors(encoding), newline="")
            text._CHUNK_SIZE = BLOCK_BYTES  # type: ignore[attr-defined]
            yield text

    def read_text(self, most: int | None = None) -> str:
        """The first `most` characters, or all of a file that cannot be parsed as a stream."""
        if most is None or self._is_all_head:
            return self.whole().decode(self.encoding, decoding_errors(self.encoding))
        with self.text() as text:
            return text.read(most)

    def whole(self) -> bytes:
        """All of a file that cannot be parsed as a stream."""
        data = bytearray()
        with self.stream() as stream:
            while block := stream.read(BLOCK_BYTES):
                data += block
                if len(data) > limits.MAX_WORKBOOK_BYTES:
                    raise UserError(f"{self.name} is too large to hold in memory. Save it as Parquet or CSV.")
        return bytes(data)

    def seekable(self) -> BinaryIO:
        """The decompressed bytes, for a reader that jumps about in them."""
        return io.BytesIO(self.whole()) if self.compressed else self.open()

    @contextmanager
    def local_path(self) -> Iterator[str]:
        """The path of the decompressed file on this machine, which may be that of a temporary copy."""
        if self.data is None and not self.compressed and not files.is_remote(self.path):
            yield self.path
            return
        with temporary_copy() as copy, self.stream() as stream:
            shutil.copyfileobj(stream, copy)
            copy.flush()
            yield copy.name

    @property
    def depth(self) -> int:
        """How many archives this file lies in."""
        return self.archive.depth + 1 if self.archive else 0

    def member(self, name: str, copy: IO[bytes], size: int, labelled: bool) -> "Source":
        """The source for a member of this archive, which has been unpacked into `copy`."""
        path, data = (name, copy.getvalue()) if isinstance(copy, io.BytesIO) else (copy.name, None)
        small = is_small_text(name, size, self.settings)
        return Source(
            path,
            self.settings,
            name,
            data,
            one_of_many=small,
            labelled=labelled,
            archive=self,
            skipped=self.skipped,
        )

    def count_unpacked(self, size: int) -> None:
        """Add to what the outermost archive has expanded to, and raise if that passes the limit."""
        if self.archive:
            self.archive.count_unpacked(size)
            return
        self._unpacked += size
        if self._unpacked > limits.FREE_EXPANSION_BYTES:
            check_expansion(self.name, self._stored_size, self._unpacked)

    @cached_property
    def _stored_size(self) -> int:
        with self.open() as file:
            return file.seek(0, io.SEEK_END)
