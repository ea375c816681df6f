"""Records as the format readers give them, and blocks of records held by column."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import Any, NamedTuple

from ldatransforms.articles import limits
from ldatransforms.articles.names import field_of, recognise
from ldatransforms.articles.values import Column, to_json, valid_text

UNDECODABLE = "not valid in the file's encoding; set --encoding"


class Origin(NamedTuple):
    """The input that records came from. `header` is what a record's text needs before it to be read again."""

    name: str
    encoding: str = "utf-8"
    header: str = ""
    counted_from: str = ""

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

    `overflow` holds, by row, the values of rare columns past the limit on their number. In a block that
    was `read_before`, the fields are in the columns of their own names and no others. `encodings` has those
    that its records were decoded from, though it may leave out UTF-8.
    """

    rows: int
    columns: dict[str, Column]
    record: Callable[[int], Record]
    unparsed: Sequence[Record] = ()
    overflow: dict[int, dict[str, Any]] = field(default_factory=dict)
    read_before: bool = False
    encodings: frozenset[str] = frozenset()

    def where(self, row: int) -> str:
        return self.record(row).where

    @property
    def name(self) -> str:
        return valid_text(self.record(0).origin.name)


def block_of(records: Sequence[Record]) -> Block:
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
    encodings = frozenset(record.origin.encoding for record in parsed)
    return Block(len(parsed), columns, parsed.__getitem__, unparsed, overflow, encodings=encodings)


def blocks_of(records: Iterable[Record]) -> Iterator[Block]:
    """Group records into blocks of bounded size, and refuse those that are too large."""
    pending: list[Record] = []
    characters = 0
    for record in records:
        size = record.size()
        if size > limits.MAX_RECORD_CHARACTERS:
            record = record._replace(reason=limits.TOO_LARGE)
        pending.append(record)
        characters += size
        # A Chinese character takes three bytes.
        if 3 * characters >= limits.CHUNK_BYTES or len(pending) >= limits.CHUNK_ROWS:
            yield block_of(pending)
            pending, characters = [], 0
    if pending:
        yield block_of(pending)
