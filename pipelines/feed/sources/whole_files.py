"""Reading a file that has no lines to resume from, such as a JSON array, a table or an archive."""

import os
import re
from collections import deque
from collections.abc import Iterator

from ldatransforms.articles import limits
from ldatransforms.articles.formats import Format
from ldatransforms.articles.formats.cells import BROKEN_QUOTES
from ldatransforms.articles.records import Origin, Piece, Record
from ldatransforms.articles.source import Source
from ldatransforms.articles.streams import BROKEN_OFF
from pipelines.feed.sources.intake import record_count

# How long a file must be unchanged before it is read. Half-written JSON, XML or Parquet is recognised as
# such, so a short pause is enough. Half-written prose would pass for a shorter article, so it waits longer.
SETTLE_SECONDS = 0.3
PROSE_SETTLE_SECONDS = 5.0

# For each format that can be prose, what a finished file ends with, if anything shows that.
_PROSE_ENDS = {
    Format.TEXT: None,
    Format.PRESS: None,
    Format.LABELLED: None,
    Format.MHTML: None,
    Format.CSV: b"\n",
    Format.PAGE: b"</html>",
}

_OPEN_QUOTE = re.compile(r'(?:^|[,;\t|])"(?:[^"]|"")*+\Z')

# Each piece of a file, with the number of records up to its end.
Items = Iterator[tuple[int, Piece]]


class Unfinished(Exception):
    """The file seems to be half written."""


def settle_seconds(source: Source) -> float:
    """How long a file must have been left alone before it is read."""
    if source.compressed or source.format not in _PROSE_ENDS:
        return SETTLE_SECONDS
    if (ending := _PROSE_ENDS[source.format]) is None:
        return PROSE_SETTLE_SECONDS
    with source.open() as file:
        file.seek(max(file.seek(0, os.SEEK_END) - 2 * len(ending), 0))
        return SETTLE_SECONDS if ending in file.read().lower() else PROSE_SETTLE_SECONDS


def read_whole(source: Source, skipped: int, abandoned: bool) -> Items:
    """What follows the first `skipped` records. Raises `Unfinished` at a broken end, unless `abandoned`."""
    passed = 0
    for piece in source.pieces() if abandoned else _without_broken_end(source):
        passed += record_count(piece)
        if passed > skipped:
            yield passed, piece


def _without_broken_end(source: Source) -> Iterator[Piece]:
    held: deque[Piece] = deque()
    for piece in source.pieces():
        held.append(piece)
        if len(held) > 2:
            yield held.popleft()
    last = held[-1] if held and isinstance(held[-1], Record) else Record(source.origin, "", "", {})
    reason = last.reason
    if (
        source.format is Format.CSV
        and not reason
        and _OPEN_QUOTE.search(last.text)
        and last.text.count('"') % 2
    ):
        reason = BROKEN_QUOTES
    if not reason:
        yield from held
        return
    # Where a compressed file breaks off, the record before the break may be cut too.
    if len(held) == 2 and reason != BROKEN_OFF:
        yield held[0]
    raise Unfinished(f"its end is broken ({reason})")


def rejected_file(path: str, reason: str) -> Record:
    """A whole file as one rejected record, with its bytes if they are not too many."""
    with open(path, "rb") as file:
        data = file.read(limits.MAX_RECORD_CHARACTERS + 1)
    text = data.decode("utf-8", "surrogateescape") if len(data) <= limits.MAX_RECORD_CHARACTERS else ""
    return Record(Origin(path), "the whole file", text, {}, reason)
