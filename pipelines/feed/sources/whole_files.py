"""Reading a file that has no lines to resume from, such as a JSON array, a table or an archive."""

import os
from collections import deque
from collections.abc import Iterator

from ldatransforms.articles import limits
from ldatransforms.articles.chunks import Chunk
from ldatransforms.articles.read import read_split, text_files
from ldatransforms.articles.records import Origin, Record
from ldatransforms.articles.sniff import Format
from ldatransforms.articles.source import BROKEN_OFF, Source
from ldatransforms.articles.splits import Split
from pipelines.feed.sources.intake import weight

# A cut through JSON, XML, Parquet or a CSV quote shows, so such a file need only pause. A cut through
# prose or a plain CSV cell would pass for a shorter article.
SETTLE_SECONDS = 0.3
PROSE_SETTLE_SECONDS = 5.0

# Each piece of a file, with the number of records up to its end.
Items = Iterator[tuple[int, Record | Chunk]]


class Unfinished(Exception):
    """The file seems to be half written."""


def settle_seconds(source: Source) -> float:
    """How long a file must have been left alone before it is read."""
    if source.compressed or source.format not in (Format.TEXT, Format.CSV):
        return SETTLE_SECONDS
    with source.open() as file:
        file.seek(max(file.seek(0, os.SEEK_END) - 2, 0))
        ends_a_row = source.format is Format.CSV and b"\n" in file.read()
    return SETTLE_SECONDS if ends_a_row else PROSE_SETTLE_SECONDS


def read_whole(source: Source, skipped: int, labelled: bool, abandoned: bool) -> Items:
    """What follows the first `skipped` records. Raises `Unfinished` at a broken end, unless `abandoned`."""
    items: Iterator[Record | Chunk]
    if source.format in (Format.PARQUET, Format.WORKBOOK):
        items = read_split(Split(source.path), source.settings)
    else:
        records = text_files([source], labelled) if source.format is Format.TEXT else source.records()
        items = records if abandoned else _without_broken_end(records, source.format)
    passed = 0
    for item in items:
        passed += weight(item)[0]
        if passed > skipped:
            yield passed, item


def _without_broken_end(records: Iterator[Record], kind: Format) -> Iterator[Record]:
    held: deque[Record] = deque()
    for record in records:
        held.append(record)
        if len(held) > 2:
            yield held.popleft()
    reason = held[-1].reason if held else ""
    if held and kind is Format.CSV and not reason and held[-1].text.count('"') % 2:
        reason = "a quote is not closed"
    if not reason:
        yield from held
        return
    # Where an archive breaks off, the record before may be cut too.
    if reason != BROKEN_OFF and len(held) == 2:
        yield held[0]
    raise Unfinished(f"its end is broken ({reason})")


def rejected_file(path: str, reason: str) -> Record:
    """A whole file as one rejected record, with its bytes if they are not too many."""
    with open(path, "rb") as file:
        data = file.read(limits.MAX_RECORD_CHARACTERS + 1)
    text = data.decode("utf-8", "surrogateescape") if len(data) <= limits.MAX_RECORD_CHARACTERS else ""
    return Record(Origin(path), "the whole file", text, {}, reason)
