"""Delimited text: CSV, TSV and their relatives."""

import csv
import io
import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any

from ldatransforms.articles import limits
from ldatransforms.articles.formats.header import (
    ROWS_SEARCHED,
    column_names,
    find_header,
    known_names,
    no_header,
)
from ldatransforms.articles.garbled import is_garbled
from ldatransforms.articles.names import field_of
from ldatransforms.articles.records import Origin, Record
from ldatransforms.articles.settings import ReadSettings
from ldatransforms.articles.values import valid_text
from ldatransforms.errors import UserError

BROKEN_QUOTES = "a quote is not closed"
TOO_MANY_CELLS = "more cells than the header has; a separator in the text may lack quotes"
TOO_FEW_CELLS = "fewer cells than the header has; a line break in the text may lack quotes"

_DELIMITERS = ",\t;|"
# Ways in which rows are written by hand or by databases, tried on a line that is not standard CSV.
_LOOSE_QUOTING: list[dict[str, Any]] = [{"quoting": csv.QUOTE_NONE}, {"escapechar": "\\", "strict": True}, {}]
_ANCHORS = {"url": r"https?://", "published": r"\d{4}[-/年]\d"}

csv.field_size_limit(max(csv.field_size_limit(), 2 * limits.MAX_RECORD_CHARACTERS))


@dataclass(frozen=True)
class Layout:
    """How a file is delimited. `header` is the header row's text, and `body_line` the first line below it."""

    delimiter: str
    names: list[str]
    header: str = ""
    body_line: int = 1
    quoted: bool = True

    @property
    def spaced(self) -> bool:
        """Whether a space follows each delimiter."""
        return self.header.count(self.delimiter + " ") == len(self.names) - 1 > 0


def _first_rows(head: str, delimiter: str) -> tuple[list[list[str]], list[int]]:
    """The first rows that are not blank, and the line on which each ends."""
    reader = csv.reader(io.StringIO(head, newline=""), delimiter=delimiter, skipinitialspace=True)
    found = [(row, reader.line_num) for row in islice(filter(_has_cells, reader), ROWS_SEARCHED)]
    return [row for row, _ in found], [line for _, line in found]


def _has_cells(row: list[str]) -> bool:
    return any(map(str.strip, row))


def _fit(head: str, delimiter: str, settings: ReadSettings) -> tuple[int, int]:
    """How well a delimiter suits a file: the fields that its header names, then its rows of equal width."""
    rows, _ = _first_rows(head, delimiter)
    widths = Counter(len(row) for row in rows if len(row) > 1)
    even = widths[len(settings.columns)] if settings.columns else max(widths.values(), default=0)
    header = find_header(rows, settings)
    return 0 if header is None else known_names(rows[header], settings) * (1 + (len(rows[header]) > 1)), even


def named_fields(head: str, settings: ReadSettings) -> int:
    """How many fields the best header in `head` names among several columns."""
    return max(_fit(head, delimiter, settings)[0] for delimiter in _DELIMITERS) // 2


def find_layout(head: str, name: str, settings: ReadSettings) -> Layout:
    """The delimiter and header of a file that starts with `head`."""
    delimiter = max(_DELIMITERS, key=lambda delimiter: _fit(head, delimiter, settings))
    rows, ends = _first_rows(head, delimiter)
    index = find_header(rows, settings)
    # Files with a header may be among those that the columns are given for.
    if settings.columns and (index is None or known_names(rows[index], ReadSettings()) <= (index > 0)):
        names = column_names(settings.columns)
        quoted = len(names) > 1 or ".csv" in name.lower()
        return Layout(delimiter, names, delimiter.join(names) + "\n", quoted=quoted)
    if not rows:
        return Layout(delimiter, [])
    cells = "".join(rows[index or 0])
    if valid_text(cells) != cells or (not known_names(rows[index or 0], settings) and is_garbled(cells)):
        raise UserError(f"The first row of {name} is garbled. Set its encoding, as in --encoding gb18030.")
    if index is None:
        raise no_header(name, rows[0])
    lines = list(islice(io.StringIO(head, newline=""), ends[index - 1] if index else 0, ends[index]))
    return Layout(delimiter, column_names(rows[index]), "".join(lines).lstrip("\r\n"), ends[index] + 1)


class _Lines:
    """Lines for `csv.reader` that remembers those of the current row, and can take some back."""

    def __init__(self, lines: Iterable[str]) -> None:
        self.lines, self.again = iter(lines), deque[str]()
        self.row: list[str] = []
        self.size = 0

    def __iter__(self) -> "_Lines":
        return self

    def __next__(self) -> str:
        if self.size > limits.MAX_RECORD_CHARACTERS:
            raise csv.Error
        self.row.append(line := self.again.popleft() if self.again else next(self.lines))
        self.size += len(line)
        return line


def _loose_row(line: str, layout: Layout) -> list[str] | None:
    quoted_throughout = line.startswith('"') and line.rstrip().endswith('"')
    for options in _LOOSE_QUOTING[quoted_throughout:] if '\\"' not in line else _LOOSE_QUOTING[1:]:
        try:
            row = next(csv.reader([line.rstrip("\r\n")], delimiter=layout.delimiter, **options))
        except csv.Error:
            continue
        if len(row) == len(layout.names):
            return row
    return None


def _rows(lines: Iterable[str], layout: Layout, number: int) -> Iterator[tuple[int, str, list[str] | None]]:
    """Each row's line number, text and cells. A stray quote costs its own line, never the rows after it."""
    if not layout.quoted:
        yield from ((number, line, [line.rstrip("\r\n")]) for number, line in enumerate(lines, number))
        return
    source = _Lines(lines)
    reader = csv.reader(source, delimiter=layout.delimiter, skipinitialspace=layout.spaced, strict=True)
    while True:
        source.row, source.size = [], 0
        row: list[str] | None
        try:
            row = next(reader)
        except StopIteration:
            return
        except csv.Error:
            source.again.extendleft(reversed(source.row[1:]))
            del source.row[1:]
            row = _loose_row(source.row[0], layout)
        yield number, "".join(source.row), row
        number += len(source.row)


def _only_the_text_spills(row: list[str], names: list[str]) -> bool:
    """Whether surplus cells are the rest of an unquoted text: it is last, and the cell before is in place."""
    anchor = _ANCHORS.get(field_of(names[-2]))
    return field_of(names[-1]) == "text" and bool(anchor and re.match(anchor, row[len(names) - 2]))


def read_rows(
    lines: Iterable[str], origin: Origin, layout: Layout, first: int, in_body: bool
) -> Iterator[Record]:
    """A record for each row below the header, but for blank rows and the header's repeats.

    `lines` start at line `first`, which is the top of the file unless they are `in_body`.
    """
    skipped = 0 if in_body else layout.body_line - 1
    origin = origin._replace(header=layout.header)
    names, header = layout.names, layout.header.strip("\r\n\t ") if layout.body_line > 1 else ""
    longest = len(header) + 256
    for number, text, row in _rows(islice(lines, skipped, None), layout, first + skipped):
        reason = ""
        if row is None:
            reason = BROKEN_QUOTES
        elif not _has_cells(row) or (len(text) < longest and text.strip("\x1a\x00\r\n\t ") in (header, "")):
            continue
        elif len(names) == 1:
            row = [layout.delimiter.join(row)]
        elif len(row) > len(names) and _has_cells(row[len(names) :]):
            if _only_the_text_spills(row, names):
                row = [*row[: len(names) - 1], layout.delimiter.join(row[len(names) - 1 :])]
            else:
                reason = TOO_MANY_CELLS
        elif len(row) == 1:
            reason = TOO_FEW_CELLS
        values = {name: cell or None for name, cell in zip(names, row or (), strict=False)}
        yield Record(origin, origin.line(number), text, values, reason)
