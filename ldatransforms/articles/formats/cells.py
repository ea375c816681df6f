"""Lines of delimited text cut into cells, however their quotes were written."""

import csv
import re
from collections import deque
from collections.abc import Iterable, Iterator
from typing import Any

from ldatransforms.articles import limits
from ldatransforms.articles.formats.fragments import Row
from ldatransforms.articles.formats.quoting import Quoting

BROKEN_QUOTES = "a quote is not closed"

# Ways in which rows are written by hand, tried on a line that is not standard CSV.
_LOOSE_QUOTING: list[dict[str, Any]] = [{"quoting": csv.QUOTE_NONE}, {}]
_DATABASE_ESCAPE = re.compile(r'\\["\r\n,;|\t]')
_ESCAPE = re.compile(r"\\(\r\n|.)", re.DOTALL)
# The csv module would drop the backslash of "\n" and of "C:\dir", and keep the letter.
_ESCAPES = {"n": "\\\n", "r": "\\\r", "t": "\\\t", "N": "", "\r\n": "\\\r\\\n"}

csv.field_size_limit(max(csv.field_size_limit(), 2 * limits.MAX_RECORD_CHARACTERS))


class Lines:
    """Feeds lines to `csv.reader`. It remembers those of the current `row`, and can give them out again."""

    def __init__(self, lines: Iterable[str], number: int) -> None:
        self._lines, self._again = iter(lines), deque[str]()
        self.row: list[str] = []
        self.number, self._size = number, 0

    def __iter__(self) -> "Lines":
        return self

    def __next__(self) -> str:
        if self._size > limits.MAX_RECORD_CHARACTERS:
            raise csv.Error
        self.row.append(line := self._again.popleft() if self._again else next(self._lines))
        self._size += len(line)
        return line

    def keep(self, count: int) -> None:
        """Make the current row `count` lines long. Any lines after those will be given out again."""
        self._again.extendleft(reversed(self.row[count:]))
        del self.row[count:]
        self._size = 0
        self.row += [self._again.popleft() for _ in range(count - len(self.row))]

    def finish(self, cells: list[str], reason: str = "") -> Row:
        """End the current row."""
        row = Row(self.number, "".join(self.row), cells, reason)
        self.number, self.row, self._size = self.number + len(self.row), [], 0
        return row


def _for_csv(escape: re.Match[str]) -> str:
    return _ESCAPES.get(escape[1], "\\" + escape[0] if escape[1].isalnum() else escape[0])


def _may_be_escaped(lines: list[str], cells: list[str] | None, width: int) -> bool:
    if cells is None or len(cells) != width:
        return any(map(_DATABASE_ESCAPE.search, lines))
    return "\\" in lines[0] and any(cell.endswith("\\") for cell in cells)


def _escaped_row(lines: Lines, delimiter: str, width: int) -> list[str] | None:
    """The current row, read again with backslashes as escapes, as databases write them."""
    length = len(lines.row)
    lines.keep(0)
    translated = (_ESCAPE.sub(_for_csv, line) for line in lines)
    try:
        cells = next(csv.reader(translated, delimiter=delimiter, escapechar="\\", strict=True))
    except csv.Error:
        cells = []
    if len(cells) == width:
        return cells
    lines.keep(length)
    return None


def _loose_row(line: str, delimiter: str, width: int) -> list[str] | None:
    quoted_throughout = line.startswith('"') and line.rstrip().endswith('"')
    for options in _LOOSE_QUOTING[quoted_throughout:]:
        try:
            cells = next(csv.reader([line.rstrip("\r\n")], delimiter=delimiter, **options))
        except csv.Error:
            continue
        if len(cells) == width:
            return cells
    return None


def plain_rows(lines: Lines, delimiter: str | None) -> Iterator[Row]:
    """A row for each line, where quotes mean nothing."""
    for line in lines:
        text = line.rstrip("\r\n")
        yield lines.finish(text.split(delimiter) if delimiter else [text])


def quoted_rows(lines: Lines, delimiter: str, width: int, spaced: bool, quoting: Quoting) -> Iterator[Row]:
    """The rows of CSV. A stray quote affects only its own line, never the rows after it."""
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=spaced, strict=True)
    while True:
        cells: list[str] | None
        try:
            if quoting.is_unused:
                cells = next(lines).rstrip("\r\n").split(delimiter)
                # A writer that never escapes quotes may still put them round a cell that has a delimiter.
                if len(cells) <= width and not _DATABASE_ESCAPE.search(lines.row[0]):
                    yield lines.finish(cells)
                    continue
                lines.keep(0)
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error:
            cells = None
        if _may_be_escaped(lines.row, cells, width):
            cells = _escaped_row(lines, delimiter, width) or cells
        if (
            cells is not None
            and len(lines.row) > 1
            and quoting.swallows_rows(lines.row, lines.number, len(cells))
        ):
            cells = None
        if cells is None:
            lines.keep(1)
            cells = _loose_row(lines.row[0], delimiter, width)
        if cells is None:
            yield lines.finish(lines.row[0].rstrip("\r\n").split(delimiter), BROKEN_QUOTES)
        else:
            yield lines.finish(cells)
