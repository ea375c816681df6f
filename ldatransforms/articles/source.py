"""One input file, or the bytes of one, read in whatever format it has."""

import io
import posixpath
from collections.abc import Iterator
from functools import cached_property
from typing import BinaryIO, TextIO

import pyarrow.parquet as pq

from ldatransforms.articles import limits
from ldatransforms.articles.formats import csv, json, json_lines
from ldatransforms.articles.formats.objects import Unwrapper
from ldatransforms.articles.formats.sheets import Sheet
from ldatransforms.articles.formats.tables import open_parquet
from ldatransforms.articles.records import Block, Origin, Record, blocks_of
from ldatransforms.articles.settings import ReadSettings
from ldatransforms.articles.sniff import Format, binary_format, sentences, text_format
from ldatransforms.articles.streams import (
    BLOCK_BYTES,
    ByteStream,
    bounded_lines,
    choose_encoding,
    decoding_errors,
    open_text,
    text_sample,
)
from ldatransforms.errors import UserError
from ldatransforms.store import files

BROKEN_OFF = "the compressed file is cut short or damaged here, and the rest is unread"

# A text file is one article. One this long is far more likely to hold an article on each line.
_LONGEST_TEXT_FILE = 200_000


def open_input(path: str) -> BinaryIO:
    try:
        file: BinaryIO = files.open_file(path) if files.is_remote(path) else open(path, "rb")  # noqa: SIM115
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror or error}.") from error
    return file


def _unread(stream: ByteStream, origin: Origin) -> list[Record]:
    return [Record(origin, "the end", "", {}, BROKEN_OFF)] if stream.damage else []


class Source:
    """A file or its `data`, with its format and encoding. Text is read from byte `start` up to `stop`."""

    def __init__(
        self,
        path: str,
        settings: ReadSettings,
        *,
        name: str = "",
        data: bytes | None = None,
        start: int = 0,
        stop: int | None = None,
        one_of_many: bool = False,
    ) -> None:
        self.path, self.name, self.settings, self.data = path, name or path, settings, data
        self.start, self.stop, self.one_of_many = start, stop, one_of_many
        with self._bytes() as stream:
            self.compressed, self.head = stream.compressed, stream.buffered().read(BLOCK_BYTES)

    def open(self) -> BinaryIO:
        return open_input(self.path) if self.data is None else io.BytesIO(self.data)

    def _bytes(self, start: int = 0, stop: int | None = None) -> ByteStream:
        return ByteStream(self.open(), self.name, start, stop)

    def head_encoding(self) -> str:
        return choose_encoding(text_sample(io.BytesIO(self.head)), self.settings.encoding)

    @cached_property
    def encoding(self) -> str:
        if (
            self.settings.encoding
            or len(self.head) < BLOCK_BYTES
            or not self.head.isascii()
            or 0 in self.head
        ):
            return self.head_encoding()
        with self._bytes(self.start, self.stop) as stream:
            return choose_encoding(text_sample(stream.buffered()), None)

    @cached_property
    def head_text(self) -> str:
        encoding = "ascii" if self.head.isascii() and 0 not in self.head else self.encoding
        return self.head.decode(encoding, decoding_errors(encoding)).lstrip("\ufeff")

    @cached_property
    def format(self) -> Format:
        found = binary_format(self.head)
        return found or text_format(self.head_text, self.name, self.settings, self.one_of_many)

    @property
    def is_structured(self) -> bool:
        """Whether this is text that is made of records."""
        return self.format not in (Format.TEXT, Format.PARQUET, Format.WORKBOOK)

    @cached_property
    def layout(self) -> csv.Layout:
        return csv.find_layout(self.head_text, self.name, self.settings)

    def whole(self) -> bytes:
        """All of a file whose format cannot be streamed."""
        with self._bytes() as stream:
            data = bytearray()
            while block := stream.read(BLOCK_BYTES):
                data += block
                if len(data) > limits.MAX_WORKBOOK_BYTES:
                    raise UserError(f"{self.name} is too large to hold in memory. Save it as Parquet or CSV.")
        return bytes(data)

    def parquet(self) -> pq.ParquetFile:
        return open_parquet(io.BytesIO(self.whole()) if self.compressed else self.open(), self.name)

    def records(self, first_line: int | None = 1) -> Iterator[Record]:
        """The records of a text format. Where `first_line` is unknown, lines count from `start`."""
        origin = self._origin(first_line)
        with self._bytes(self.start, self.stop) as stream:
            text = open_text(stream, self.encoding)
            yield from self._parse(text, origin, first_line or 1)
            yield from _unread(stream, origin)

    def blocks(self, first_line: int | None = 1) -> Iterator[Block]:
        """`records` in blocks, by the fastest way that the format has."""
        if self.format is not Format.JSON_LINES or self.encoding != "utf-8":
            yield from blocks_of(self.records(first_line))
            return
        origin, unwrapper = self._origin(first_line), Unwrapper(self.settings.fields)
        with self._bytes(self.start, self.stop) as stream:
            buffered = stream.buffered()
            yield from json_lines.read_blocks(buffered, origin, unwrapper, first_line or 1)
            yield from blocks_of(_unread(stream, origin))

    def _origin(self, first_line: int | None) -> Origin:
        return Origin(
            self.name, self.encoding, counted_from="" if first_line else f" after byte {self.start}"
        )

    def _parse(self, text: TextIO, origin: Origin, first_line: int) -> Iterator[Record]:
        unwrapper = Unwrapper(self.settings.fields)
        if self.format is Format.CSV:
            return csv.read_rows(bounded_lines(text), origin, self.layout, first_line, self.start > 0)
        if self.format is Format.JSON_LINES or self.start:
            return json.read_lines(bounded_lines(text), origin, unwrapper, first_line)
        if self.format is Format.JSON:
            return json.read_document(text, origin, unwrapper)
        if self.format is Format.JSON_ROWS:
            return Sheet(json.read_arrays(text, origin), self.settings).records(origin)
        if self.format is Format.HTML_TABLE:
            from ldatransforms.articles.formats.html import table_rows

            page = self.whole().decode(self.encoding, decoding_errors(self.encoding))
            return Sheet(table_rows(page), self.settings).records(origin)
        if self.format is Format.TEXT:
            return iter([self._article(text.read(limits.MAX_RECORD_CHARACTERS + 2), origin)])
        from ldatransforms.articles.formats import xml

        return xml.read_feed(text, origin) if self.format is Format.FEED else xml.read_docs(text, origin)

    def _article(self, text: str, origin: Origin) -> Record:
        if not self.one_of_many and "</" not in text:
            lines = sum(bool(line.strip()) for line in text.splitlines())
            if (len(text) > _LONGEST_TEXT_FILE and lines > 100) or lines > 4 + 8 * sentences(text):
                raise UserError(
                    f"{self.name} does not look like one article. If each of its {lines:,} lines is one, "
                    "add --columns text."
                )
        body = text.removeprefix("\ufeff").replace("\r\n", "\n")
        return Record(origin, "", text, {"id": posixpath.basename(self.name), "text": body})
