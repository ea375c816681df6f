"""Rows of cells under a header: a workbook's sheet, an HTML table or a JSON array of arrays."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any

from ldatransforms.articles.formats.header import (
    ROWS_SEARCHED,
    column_names,
    find_header,
    is_header,
    known_names,
    no_header,
)
from ldatransforms.articles.records import Origin, Record
from ldatransforms.articles.settings import ReadSettings
from ldatransforms.articles.values import to_text


def _texts(cells: list[Any]) -> list[str]:
    return [to_text(cell) or "" for cell in cells]


class Sheet:
    """Rows, and where their header is. `name` is the sheet's, and `known` counts the fields that it has."""

    def __init__(self, rows: Iterable[list[Any]], settings: ReadSettings, name: str = "") -> None:
        self.name, self._settings = name, settings
        numbered = enumerate(rows, 1)
        self._rows = (
            row for row in numbered if any(cell is not None and str(cell).strip() for cell in row[1])
        )
        self.head = list(islice(self._rows, ROWS_SEARCHED))
        self._texts = [_texts(cells) for _, cells in self.head]
        self._header = find_header(self._texts, settings)
        self.known = 0 if self._header is None else known_names(self._texts[self._header], settings)

    def records(self, origin: Origin) -> Iterator[Record]:
        """A record for each row below the header. A repeated header renames the columns below it."""
        origin = origin._replace(sheet=self.name)
        sheet = f"sheet {self.name}, " if self.name else ""
        if not self.head:
            return
        if self._settings.columns and not self.known:
            header, body = list(self._settings.columns), self.head
            header += [""] * (len(self._texts[0]) - len(header))
        elif self._header is None:
            raise no_header(f"{origin.name}, {sheet}".strip() if sheet else origin.name, self._texts[0])
        else:
            header, body = self._texts[self._header], self.head[self._header + 1 :]
        names = column_names(header)
        for number, cells in chain(body, self._rows):
            words = [cell.strip() for cell in cells if isinstance(cell, str)]
            if [cell or "" for cell in cells] == header or is_header(words, names):
                header = _texts(cells)
                names = column_names(header)
            else:
                columns = zip(names, header, cells, strict=False)
                values = {name: cell for name, stated, cell in columns if stated or cell is not None}
                yield Record(origin, f"{sheet}row {number}", "", values)
