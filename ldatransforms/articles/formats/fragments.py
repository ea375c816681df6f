"""Rows of delimited text that a line break without quotes has cut into pieces."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from ldatransforms.articles import limits
from ldatransforms.articles.names import field_of
from ldatransforms.articles.prose import is_sentence

TOO_FEW_CELLS = "fewer cells than the header has; a line break in the text may lack quotes"

_DATE = r"\s*\d{4}[-/年]\d[\d\s\-/年月日:.TZ+]*$"
# A cell that matches its field's pattern cannot be a value of that field.
_MISFITS = {
    field: re.compile(pattern)
    for field, pattern in {
        "id": r".*[，。！？]|\s*(?:\S+\s+){2}\S|.*[\u4e00-\u9fff]{8}|.*[a-z][.!?]$",
        "title": rf"{_DATE}|https?://|.*(?:。|[a-z]{{2}}\.)[\"”」]?\s*$|.{{200}}",
        "text": rf"{_DATE}|\s*\d+\s*$|https?://\S+$",
        "published": r"\D{12,}$| [a-z]\D*$|.*[。！？]|.{80}",
        "url": r"\s*\S+\s+\S|[^/]*[\u4e00-\u9fff]",
    }.items()
}


class Row(NamedTuple):
    """A row's first line, its text and its cells, or with `reason` why these cannot be trusted."""

    line: int
    text: str
    cells: list[str]
    reason: str = ""


class Mender:
    """Joins the pieces of a row where that gives the header's width and cells that suit their columns."""

    def __init__(self, names: Sequence[str], quoted: bool = True) -> None:
        self._quoted, self._has_joined = quoted, False
        self._fields, self._width = list(map(field_of, names)), len(names)
        self._text_is_last = self._fields[-1:] == ["text"]

    def fits(self, cells: list[str], but: Sequence[str] = ()) -> bool:
        """Whether each cell could be a value of its column, not counting the fields in `but`."""
        pairs = zip(self._fields, cells, strict=False)
        checked = ((field, cell) for field, cell in pairs if field in _MISFITS and field not in but)
        return len(cells) > 1 and not any(_MISFITS[field].match(cell) for field, cell in checked)

    def _continues(self, first: Row, row: Row) -> bool:
        """Whether `row` is a piece of the row that starts with `first`, rather than a row itself."""
        if len(row.cells) >= self._width:
            # A piece of text is this wide only through its own commas, which have a space after them.
            if not row.cells[1].startswith(" ") or "".join(first.cells[1:2]).startswith(" "):
                return False
            no_id = self._fields[0] == "id" and bool(_MISFITS["id"].match(row.cells[0]))
            return no_id if self._text_is_last else not self._is_whole(first.cells)
        unquoted = not first.reason and not (self._quoted and first.text.rstrip().endswith('"'))
        return (
            unquoted and not self.fits(row.cells) and (self._text_is_last or not self._is_whole(first.cells))
        )

    def _is_whole(self, cells: list[str]) -> bool:
        return len(cells) == self._width and self.fits(cells, but=("title", "text"))

    def _joined(self, pieces: list[Row]) -> Row:
        first, cells = pieces[0], list(pieces[0].cells)
        if len(pieces) == 1:
            cut = len(cells) < self._width and not first.reason and not self.fits(cells)
            return first._replace(reason=TOO_FEW_CELLS) if cut else first
        for before, piece in pairwise(pieces):
            in_last_text = self._text_is_last and len(cells) >= self._width
            start, *rest = [piece.text.rstrip("\r\n")] if in_last_text else piece.cells or [""]
            cells[-1:] = [cells[-1] + before.text[len(before.text.rstrip("\r\n")) :] + start, *rest]
        if self._text_is_last and len(cells) > self._width and len(first.cells) >= self._width:
            return first._replace(text="".join(piece.text for piece in pieces), cells=cells)
        reason = "" if self._is_whole(cells) else TOO_FEW_CELLS
        return Row(first.line, "".join(piece.text for piece in pieces), cells, reason)

    def _finished(self, pieces: list[Row]) -> list[Row]:
        if len(pieces) > 1:
            is_text = self._has_joined or any(is_sentence(row.text) for row in pieces[1:])
            if self._is_whole(pieces[0].cells) and not is_text:
                # Unless this file is known to break its texts over lines, these are headings or a footer.
                return [self._joined([piece]) for piece in pieces if any(map(str.strip, piece.cells))]
            self._has_joined = True
        return [self._joined(pieces)] if pieces else []

    def mend(self, rows: Iterable[Row]) -> Iterator[Row]:
        """The rows that are not blank, with their pieces joined. What cannot be mended has a reason."""
        pieces: list[Row] = []
        blanks: list[Row] = []
        size = 0
        for row in rows:
            if not any(map(str.strip, row.cells)):
                if len(blanks) < limits.CHUNK_ROWS:
                    blanks.append(row)
                continue
            if pieces and size <= limits.MAX_RECORD_CHARACTERS and self._continues(pieces[0], row):
                pieces += [*blanks, row]
                size += len(row.text)
            else:
                yield from self._finished(pieces)
                pieces, size = [row], 0
            blanks.clear()
        yield from self._finished(pieces)
