"""Delimited text: CSV, TSV and their relatives."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice
from typing import TYPE_CHECKING

from ldatransforms.articles.formats.cells import Lines, plain_rows, quoted_rows
from ldatransforms.articles.formats.fragments import Mender, Row
from ldatransforms.articles.formats.header import (
    ROWS_SEARCHED,
    column_names,
    find_header,
    is_header,
    known_names,
    no_header,
)
from ldatransforms.articles.formats.quoting import ANCHORS, Quoting
from ldatransforms.articles.garbled import is_garbled
from ldatransforms.articles.names import field_of, holds_words
from ldatransforms.articles.records import Origin, Record
from ldatransforms.articles.settings import ReadSettings
from ldatransforms.articles.streams import BLOCK_BYTES, bounded_lines
from ldatransforms.articles.values import valid_text
from ldatransforms.errors import UserError

if TYPE_CHECKING:
    from ldatransforms.articles.source import Source

TOO_MANY_CELLS = "more cells than the header has; a separator in the text may lack quotes"

_DELIMITERS = ",\t;|"
# Toutiao's corpora have this between their cells, and no quotes.
LONG_DELIMITER = "_!_"


@dataclass(frozen=True)
class Layout:
    """How a file is delimited. `header` is the header row's text, and `body_line` the first line below it.

    In a `ragged` file, some of the first rows are not as wide as the header.
    """

    delimiter: str
    names: list[str]
    header: str = ""
    body_line: int = 1
    quoted: bool = True
    ragged: bool = False

    @property
    def spaced(self) -> bool:
        """Whether a space follows each delimiter."""
        return self.header.count(self.delimiter + " ") == len(self.names) - 1 > 0

    @property
    def landmark(self) -> str:
        """The column name to look for when checking whether a later row is a second header."""
        return next(filter(holds_words, self.names), self.names[0]) if self.names else ""


def _first_rows(head: str, delimiter: str) -> tuple[list[list[str]], list[int]]:
    """The first rows that are not blank, and the line on which each ends."""
    if len(delimiter) > 1:
        head, delimiter = head.replace('"', "'").replace(delimiter, "\x1f"), "\x1f"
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
    known = 0 if header is None else known_names(rows[header], settings)
    # Any delimiter finds a header of one cell, so a wider one counts double.
    return (2 * known if header is not None and len(rows[header]) > 1 else known), even


def fields_in_header(head: str, settings: ReadSettings) -> int:
    """How many fields the best header in `head` names among several columns."""
    return max(_fit(head, delimiter, settings)[0] for delimiter in _DELIMITERS) // 2


def find_layout(head: str, name: str, settings: ReadSettings) -> Layout:
    """The delimiter and header of a file that starts with `head`."""
    delimiters = [LONG_DELIMITER] if LONG_DELIMITER in head.partition("\n")[0] else list(_DELIMITERS)
    delimiter = max(delimiters, key=lambda delimiter: _fit(head, delimiter, settings))
    rows, ends = _first_rows(head, delimiter)
    index = find_header(rows, settings)
    # Files with a header may be among those that the columns are given for.
    if settings.columns and (index is None or known_names(rows[index], ReadSettings()) <= (index > 0)):
        names = column_names(settings.columns)
        quoted = len(names) > 1 or ".csv" in name.lower()
        return Layout(delimiter, names, delimiter.join(names) + "\n", 1, quoted, _is_ragged(rows))
    if not rows:
        return Layout(delimiter, [])
    cells = "".join(rows[index or 0])
    if valid_text(cells) != cells or (not known_names(rows[index or 0], settings) and is_garbled(cells)):
        raise UserError(f"The first row of {name} is garbled. Set its encoding, as in --encoding gb18030.")
    if index is None:
        raise no_header(name, rows[0])
    lines = list(islice(io.StringIO(head, newline=""), ends[index - 1] if index else 0, ends[index]))
    header = "".join(lines).lstrip("\r\n")
    return Layout(
        delimiter, column_names(rows[index]), header, ends[index] + 1, True, _is_ragged(rows[index:])
    )


def _is_ragged(rows: list[list[str]]) -> bool:
    return len(set(map(len, rows))) > 1


class _Sections:
    """The rows of a file up to each header that differs, as when exports were appended to one another."""

    def __init__(self, lines: Lines, layout: Layout, quoting: Quoting) -> None:
        self._lines, self._quoting = lines, quoting
        self.following: Layout | None = layout

    def rows(self, layout: Layout) -> Iterator[Row]:
        self.following, width, landmark = None, len(layout.names), layout.landmark
        header = layout.header.strip("\r\n\t ") if layout.body_line > 1 else ""
        longest = len(header) + 256
        if layout.quoted and len(layout.delimiter) == 1 and self._quoting.stated != "text":
            quoting = replace(self._quoting, names=layout.names)
            rows = quoted_rows(self._lines, layout.delimiter, width, layout.spaced, quoting)
        else:
            rows = plain_rows(self._lines, layout.delimiter if width > 1 else None)
        for row in rows:
            if len(row.text) < longest:
                if (text := row.text.strip("\x1a\x00\r\n\t ")) in (header, ""):
                    row = row._replace(cells=[])
                elif landmark in text and is_header(names := column_names(row.cells), layout.names):
                    self.following = replace(layout, names=names, header=row.text)
                    return
            yield row


def _only_the_text_spills(row: list[str], names: list[str]) -> bool:
    """Whether surplus cells are the rest of an unquoted text: the text is the last column, and the
    column before it holds its own date or address."""
    anchor = ANCHORS.get(field_of(names[-2]))
    return field_of(names[-1]) == "text" and bool(anchor and re.match(anchor, row[len(names) - 2]))


def _first_quotes(source: "Source") -> str:
    """The first stretch of a file that has quotes, from the start of a row."""
    if '"' in source.head_text:
        return source.head_text
    with source.text() as text:
        while block := text.read(BLOCK_BYTES) + text.readline(BLOCK_BYTES):
            if (quote := block.find('"')) >= 0:
                return block[block.rfind("\n", 0, quote) + 1 :] + text.read(BLOCK_BYTES)
    return ""


def read_csv(source: "Source") -> Iterator[Record]:
    """A record for each row below the header, except for blank rows and repeats of the header."""
    layout = find_layout(source.head_text, source.name, source.settings)
    quoting = Quoting(source.name, layout.delimiter, layout.names, source.settings.quotes)
    if len(layout.delimiter) == 1:
        quoting = quoting.judged_by(_first_quotes(source))
    skipped = 0 if source.start else layout.body_line - 1
    with source.text() as text:
        lines = Lines(islice(bounded_lines(text), skipped, None), (source.line or 1) + skipped)
        sections = _Sections(lines, layout, quoting)
        while section := sections.following:
            yield from _records(
                sections.rows(section), source.origin._replace(header=section.header), section, quoting
            )


def _records(rows: Iterator[Row], origin: Origin, layout: Layout, quoting: Quoting) -> Iterator[Record]:
    names, last = layout.names, len(layout.names) - 1
    whole = (
        Mender(names, not quoting.is_unused).mend(rows)
        if last
        else (row for row in rows if _has_cells(row.cells))
    )
    for number, text, cells, reason in whole:
        if len(cells) > len(names) and not reason and (not last or _has_cells(cells[len(names) :])):
            if not last or _only_the_text_spills(cells, names):
                cells = [*cells[:last], layout.delimiter.join(cells[last:])]
            else:
                reason = TOO_MANY_CELLS
        values = {name: cell or None for name, cell in zip(names, cells, strict=False)}
        yield Record(origin, origin.line(number), text, values, reason)
