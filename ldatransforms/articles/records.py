"""Records as the format readers give them, and blocks of records held by column."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import Any, NamedTuple, TypeAlias

from ldatransforms.articles import limits
from ldatransforms.articles.names import field_of, recognise
from ldatransforms.articles.values import Column, to_json, valid_text

UNDECODABLE = "not valid in the file's encoding; set --encoding"


# Gives the order of day and month that a whole input shows for a column, if it shows one.
DateOrder: TypeAlias = Callable[[str], str | None]


class Origin(NamedTuple):
    """The input that records came from.

    `header` must precede a record's text for that to be read again, as a CSV file's header does.
    `sheet` names the part of a workbook.
    `counted_from` follows each line number, where lines are not counted from the top of the file.
    """

    name: str
    encoding: str = "utf-8"
    header: str = ""
    sheet: str = ""
    counted_from: str = ""
    date_order: DateOrder | None = None

    def line(self, number: int) -> str:
        return f"line {number}{self.counted_from}"


class Record(NamedTuple):
    """One record's values by column, or with `reason` a piece of input that could not be parsed."""

    origin: Origin
    place: str
    text: str
    values: dict[str, Any]
    reason: str = ""

    def raw(self) -> bytes:
        """The record's bytes, or its values as JSON where the format gives it no bytes of its own."""
        if not self.text:
            return to_json(self.values).encode() if self.values else b""
        text = self.origin.header + self.text
        try:
            return text.encode(self.origin.encoding, "surrogateescape")
        except UnicodeError:
            return valid_text(text).encode()

    def size(self) -> int:
        """About how many characters the record has."""
        return len(self.text) or sum(len(value) for value in self.values.values() if isinstance(value, str))

    @property
    def where(self) -> str:
        return valid_text(f"{self.origin.name}, {self.place}" if self.place else self.origin.name)


def with_label(values: dict[str, Any], label: str) -> dict[str, Any]:
    """A record's values with the name of the sheet or list that held it, as `group` if it has a label."""
    return {"group" if "label" in map(field_of, values) else "label": label} | values if label else values


@dataclass(frozen=True)
class Block:
    """Up to a chunk's worth of parsed records by column, and the `unparsed` ones found among them.

    `record` gives a row as a record. `overflow` holds, by row, the values of rare columns past the limit
    on their number. A block that was `read_before` comes from a result folder, so each field is in the
    column of its own name. `starts` has the first row of each input that shares the block.
    """

    rows: int
    columns: dict[str, Column]
    record: Callable[[int], Record]
    unparsed: Sequence[Record] = ()
    overflow: dict[int, dict[str, Any]] = field(default_factory=dict)
    read_before: bool = False
    starts: Sequence[int] = (0,)

    def where(self, row: int) -> str:
        return self.record(row).where

    @property
    def name(self) -> str:
        return valid_text(self.record(0).origin.name)


# What a format's reader yields.
Piece: TypeAlias = Record | Block


def records_of(pieces: Iterable[Piece]) -> Iterator[Record]:
    """The records of `pieces`, one at a time."""
    for piece in pieces:
        if isinstance(piece, Block):
            yield from chain(map(piece.record, range(piece.rows)), piece.unparsed)
        else:
            yield piece


def block_of(records: Sequence[Record]) -> Block:
    """`records` by column."""
    counts = Counter(chain.from_iterable(record.values for record in records if not record.reason))
    if undecoded := {name for name in counts if valid_text(name) != name}:
        faulty = [not record.reason and not undecoded.isdisjoint(record.values) for record in records]
        marked = zip(records, faulty, strict=True)
        return block_of([record._replace(reason=UNDECODABLE) if bad else record for record, bad in marked])
    parsed = [record for record in records if not record.reason]
    kept = set(sorted(counts, key=lambda name: (not recognise(name), -counts[name]))[: limits.MAX_COLUMNS])
    columns: dict[str, Column] = {
        name: [record.values.get(name) for record in parsed] for name in counts if name in kept
    }
    overflow = {
        row: {name: value for name, value in record.values.items() if name not in kept}
        for row, record in enumerate(parsed if len(kept) < len(counts) else ())
    }
    unparsed = [record for record in records if record.reason]
    starts = [
        row for row, record in enumerate(parsed) if not row or record.origin[:2] != parsed[row - 1].origin[:2]
    ]
    return Block(len(parsed), columns, parsed.__getitem__, unparsed, overflow, starts=starts)


def _kind(record: Record) -> frozenset[str]:
    """The columns that decide where a record's fields are. Inputs that differ in them get separate blocks."""
    fields = {name: field_of(name) for name in record.values}
    all_named = {"title", "published"} <= set(fields.values())
    return frozenset(name for name, field in fields.items() if field or not all_named)


def blocks_of(pieces: Iterable[Piece]) -> Iterator[Block]:
    """Group records into blocks of bounded size, and mark those that are too large as rejected.

    Small inputs of the same kind share a block, since a block costs as much as a hundred records do.
    """
    pending: dict[frozenset[str], list[Record]] = {}
    name, kind, rows, characters = None, frozenset[str](), 0, 0
    for piece in pieces:
        if isinstance(piece, Record):
            if (piece.origin.name, piece.origin.sheet) != name:
                name, kind = (piece.origin.name, piece.origin.sheet), _kind(piece)
            size = piece.size()
            too_large = size > limits.MAX_RECORD_CHARACTERS
            pending.setdefault(kind, []).append(
                piece._replace(reason=limits.TOO_LARGE) if too_large else piece
            )
            rows, characters = rows + 1, characters + size
        # A Chinese character takes three bytes.
        if isinstance(piece, Block) or 3 * characters >= limits.CHUNK_BYTES or rows >= limits.CHUNK_ROWS:
            yield from map(block_of, pending.values())
            pending, rows, characters = {}, 0, 0
        if isinstance(piece, Block):
            yield piece
    yield from map(block_of, pending.values())
