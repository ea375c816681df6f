"""JSON Lines in UTF-8, parsed by Arrow wherever that gives what the record-by-record reader would.

Arrow's parser makes reading half again as fast and releases the GIL, but takes only flat records of steady
types and fails a whole block for one fault. Any such block goes to `json.read_lines` instead.
"""

import io
import json
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import TYPE_CHECKING, Any, BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.json as pajson

from ldatransforms.articles import limits
from ldatransforms.articles.ahead import map_ahead
from ldatransforms.articles.encodings import decoding_errors
from ldatransforms.articles.formats.json import read_lines
from ldatransforms.articles.formats.objects import Unwrapper
from ldatransforms.articles.records import Block, Origin, Piece, Record
from ldatransforms.articles.streams import bounded_lines

if TYPE_CHECKING:
    from ldatransforms.articles.source import Source

_TYPES = {str: pa.string(), int: pa.int64(), bool: pa.bool_(), type(None): pa.null()}
_LINES_SAMPLED = 16
# Fewer bytes than this are parsed record by record, so that they can share a block with other files.
_LEAST_BYTES = 1 << 16


def _blocks_of_lines(stream: BinaryIO) -> Iterator[bytes]:
    """Whole lines, about a chunk at a time. Of a line past the size limit, only the start is given."""
    longest = 4 * limits.MAX_RECORD_CHARACTERS + 8
    while data := stream.read(limits.CHUNK_BYTES * 3 // 4):
        rest = stream.readline(longest)
        yield data + rest
        while len(rest) == longest and not rest.endswith(b"\n"):
            rest = stream.readline(longest)


def _numbered_blocks(stream: BinaryIO, first: int) -> Iterator[tuple[bytes, np.ndarray, int]]:
    """For each block: bytes that hold it, the bounds of its lines in them, and the first line's number."""
    for data in _blocks_of_lines(stream):
        breaks = np.flatnonzero(np.frombuffer(data, np.uint8)[:-1] == ord("\n"))
        bounds = np.concatenate([[0], breaks + 1, [len(data)]])
        for row in range(0, len(bounds) - 1, limits.CHUNK_ROWS):
            yield data, bounds[row : row + limits.CHUNK_ROWS + 1], first + row
        first += len(bounds) - 1


def _are_in_braces(data: bytes, bounds: np.ndarray) -> bool:
    """Whether each line starts with { and has } just before its line ending."""
    utf8 = np.frombuffer(data, np.uint8)
    if (utf8[bounds[:-1]] != ord("{")).any():
        return False
    lasts = bounds[1:] - 1
    has_ending = utf8[lasts] == ord("\n")
    lasts -= has_ending
    lasts -= has_ending & (utf8[lasts] == ord("\r"))
    return bool((utf8[lasts] == ord("}")).all())


def _schema(samples: list[dict[str, Any]]) -> pa.Schema:
    """Types are stated, since Arrow would infer timestamps from strings and round long integers."""
    types: dict[str, pa.DataType] = {}
    for sample in samples:
        for name, value in sample.items():
            if value is not None or name not in types:
                types[name] = _TYPES[type(value)]
    return pa.schema({name: pa.string() if pa.types.is_null(type) else type for name, type in types.items()})


def _parse(data: bytes, bounds: np.ndarray) -> pa.Table | None:
    """A row for each line, or None unless each line is one flat object."""
    if len(data) > limits.MAX_RECORD_CHARACTERS or not _are_in_braces(data, bounds):
        return None
    lines = len(bounds) - 1
    try:
        sampled = range(0, lines, lines // _LINES_SAMPLED + 1)
        schema = _schema([json.loads(data[bounds[row] : bounds[row + 1]]) for row in sampled])
        table = pajson.read_json(
            pa.BufferReader(pa.py_buffer(data).slice(bounds[0], bounds[-1] - bounds[0])),
            pajson.ReadOptions(use_threads=False, block_size=len(data) + 1),
            pajson.ParseOptions(schema, unexpected_field_behavior="error"),
        )
        table.validate(full=True)
    except (ValueError, KeyError, RecursionError, pa.ArrowException):
        return None
    return table if len(table) == lines and table.num_columns <= limits.MAX_COLUMNS else None


def _pieces(
    data: bytes, bounds: np.ndarray, first: int, origin: Origin, unwrapper: Unwrapper
) -> Iterable[Piece]:
    """A block, or else records. Those are parsed as they are taken, as threads cannot share `unwrapper`."""

    def records(start: int, stop: int) -> Iterator[Record]:
        piece = io.BytesIO(data[bounds[start] : bounds[stop]])
        text = io.TextIOWrapper(piece, "utf-8", "surrogateescape", newline="\n")
        return read_lines(bounded_lines(text), origin, unwrapper, first + start)

    if len(data) < _LEAST_BYTES or (table := _parse(data, bounds)) is None:
        return records(0, len(bounds) - 1)
    columns = {name: table[name].chunk(0) for name in table.column_names}
    return [Block(len(table), columns, lambda row: next(records(row, row + 1)))]


def read_pieces(
    stream: BinaryIO, origin: Origin, unwrapper: Unwrapper, first: int, threads: int | None = 1
) -> Iterator[Piece]:
    """The records of a stream that starts at line `first`, in the encoding of `origin`."""
    if origin.encoding != "utf-8":
        text = io.TextIOWrapper(stream, origin.encoding, decoding_errors(origin.encoding), newline="")
        yield from read_lines(bounded_lines(text), origin, unwrapper, first)
        return
    blocks = _numbered_blocks(stream, first)
    yield from chain.from_iterable(
        map_ahead(lambda block: _pieces(*block, origin, unwrapper), blocks, threads)
    )


def read_json_lines(source: "Source") -> Iterator[Piece]:
    """The records of a file, or of the source's range of it."""
    with source.stream() as stream:
        unwrapper = Unwrapper(source.settings.fields)
        yield from read_pieces(stream, source.origin, unwrapper, source.line or 1, source.threads)
