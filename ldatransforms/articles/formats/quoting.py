"""Whether the quotes in delimited text enclose cells, or are part of the text.

A file that was written with "\\t".join(cells) has no quoting. Read as CSV, a quote that happens to open one
of its cells would swallow every row up to the next quote.
"""

import csv
import io
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from ldatransforms.articles.formats.fragments import Mender
from ldatransforms.articles.names import field_of
from ldatransforms.errors import UserError

# What a cell of these fields starts with.
ANCHORS = {"url": r"https?://", "published": r"\d{4}[-/年]\d"}
# Quotes round a delimiter or a line break are seldom chance, so such a row counts as this many.
_NEEDED_QUOTES = 4
# This many rows with proper quoting, and none without, show that a CSV writer made the file.
_ENOUGH_ROWS = 4


@dataclass(frozen=True)
class Quoting:
    """How a file's first rows use quotes: in `proper` rows as CSV does, and in `literal` rows as text."""

    name: str
    delimiter: str
    names: Sequence[str]
    stated: str | None = None
    proper: int = 0
    literal: int = 0

    @property
    def is_unused(self) -> bool:
        """Whether quotes are plain text in this file."""
        return self.stated == "text" if self.stated else self.literal > self.proper

    def _is_row(self, line: str) -> bool:
        """Whether a line could be a row by itself. In prose, a space follows each comma or semicolon."""
        cells = re.split(
            re.escape(self.delimiter) + ("(?! )" if self.delimiter in ",;" else ""), line.rstrip("\r\n")
        )
        return len(cells) == len(self.names) and bool(cells[0].strip()) and Mender(self.names).fits(cells)

    def _rows_inside(self, lines: Sequence[str]) -> list[str]:
        """The later lines of a row, if its first line is complete and most of them could be rows too."""
        later = [line for line in lines[1:] if line.strip()]
        rows = (
            list(filter(self._is_row, later)) if lines[0].count(self.delimiter) >= len(self.names) - 1 else []
        )
        return rows if 2 * len(rows) > len(later) else []

    def _has_anchor(self, row: str) -> bool:
        cells = zip(map(field_of, self.names), row.split(self.delimiter), strict=False)
        return any(field in ANCHORS and re.match(ANCHORS[field], cell) for field, cell in cells)

    def swallows_rows(self, lines: Sequence[str], number: int, width: int) -> bool:
        """Whether a quoted cell that runs over `lines` really is a stray quote and the rows after it.

        `number` is the first line's, and `width` the row's as CSV. Raises `UserError` if it could be either.
        """
        if self.stated or not (rows := self._rows_inside(lines)):
            return False
        if width != len(self.names) or self.is_unused:
            return True
        if self.proper >= _ENOUGH_ROWS and not self.literal and not all(map(self._has_anchor, rows)):
            return False
        if not self.proper and (len(rows) > 1 or self._has_anchor(rows[0])):
            return True
        raise UserError(
            f"{self.name}, line {number}: a quote opens a cell that closes on line "
            f"{number + len(lines) - 1}, but the lines between look like rows. If they are rows, "
            "remove the quote or add --quotes text; if they are one cell, add --quotes csv."
        )

    def judged_by(self, head: str) -> "Quoting":
        """This, with the counts for the rows of `head`."""
        delimiter = re.escape(self.delimiter)
        cell = rf'''(?: ?"(?:[^"]|"")*+"|[^"{delimiter}\r\n]*+)'''
        well_formed = re.compile(rf"{cell}(?:{delimiter}{cell})*+(?:\r?\n|\r|\Z)")
        # The last row may be cut inside its quotes, and would then pass for text.
        unclosed = re.compile(rf"""(?:{cell}{delimiter})*+ ?"(?:[^"]|"")*+\Z""")
        proper = literal = at = 0
        while at < len(head) and not unclosed.match(head, at):
            row = well_formed.match(head, at)
            lines = io.StringIO(row[0], newline="").readlines() if row and '"' in row[0] else []
            if row and (len(lines) < 2 or self._is_whole(lines)):
                if lines and not self._rows_inside(lines):
                    needed = len(lines) > 1 or row[0].count(self.delimiter) >= len(self.names)
                    proper += _NEEDED_QUOTES if needed else 1
                at = row.end()
                continue
            line = head[at : head.find("\n", at) + 1 or len(head)]
            cells, at = line.rstrip("\r\n").split(self.delimiter), at + len(line)
            # Quotes round a cell are meant as quoting, even if the writer did not double those inside it.
            enclosed = [len(cell) > 1 and cell[0] == cell[-1] == '"' for cell in cells if '"' in cell]
            if enclosed and all(enclosed):
                proper += 1
            elif enclosed and len(cells) == len(self.names) and '\\"' not in line:
                literal += 1
        return replace(self, proper=proper, literal=literal)

    def _is_whole(self, lines: list[str]) -> bool:
        cells = next(csv.reader(lines, delimiter=self.delimiter, skipinitialspace=True))
        return len(cells) == len(self.names)
