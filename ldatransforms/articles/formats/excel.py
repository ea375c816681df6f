"""Workbooks: xlsx, xls, xlsb and ods."""

import io
import re
import zipfile
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any

from python_calamine import CalamineSheet, CalamineWorkbook

from ldatransforms.articles import limits
from ldatransforms.articles.formats.header import (
    ROWS_SEARCHED,
    column_names,
    find_header,
    known_names,
    no_header,
)
from ldatransforms.articles.records import Origin, Record
from ldatransforms.articles.settings import ReadSettings
from ldatransforms.articles.values import to_text
from ldatransforms.errors import UserError

Row = tuple[int, list[Any]]
_CELL = re.compile(rb'<(?:\w+:)?c [^>]*?r="([A-Z]{1,3})(\d{1,9})"[^>/]*>')


def _check_size(data: bytes, name: str) -> None:
    """Refuse a workbook that would fill the memory, since a sheet is held as a full rectangle of cells."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        members = archive.infolist()
        if not any(member.filename.startswith(("xl/", "content.xml")) for member in members):
            raise UserError(f"{name} is a zip archive but no workbook. Unpack it, and give the folder.")
        allowed = max(limits.FREE_EXPANSION_BYTES, limits.MAX_EXPANSION * len(data))
        too_large = sum(member.file_size for member in members) > min(allowed, limits.MAX_WORKBOOK_BYTES)
        for member in members:
            if not too_large and member.filename.startswith("xl/worksheets/"):
                too_large = _rectangle(archive, member) > limits.MAX_SHEET_CELLS
    if too_large:
        raise UserError(f"{name} is too large to open as a workbook. Save its articles as CSV.")


def _rectangle(archive: zipfile.ZipFile, sheet: zipfile.ZipInfo) -> int:
    rows = columns = 0
    with archive.open(sheet) as xml:
        while block := xml.read(1 << 22):
            cells = _CELL.findall(block)
            rows = max([rows, *(int(row) for _, row in cells[-1:])])
            for letters in {letters for letters, _ in cells}:
                columns = max(columns, sum((code - 64) * 26**at for at, code in enumerate(letters[::-1])))
    return rows * columns


def _cell(value: Any) -> Any:
    if isinstance(value, float) and value.is_integer():
        return int(value)
    return None if value == "" else value


def _rows(sheet: CalamineSheet) -> Iterator[Row]:
    """The rows that are not blank, with their numbers."""
    for number, cells in enumerate(sheet.iter_rows() if sheet.start else (), 1):
        if any(str(cell).strip() for cell in cells):
            yield number, [_cell(cell) for cell in cells]


def _texts(cells: list[Any]) -> list[str]:
    return [to_text(cell) or "" for cell in cells]


class _Table:
    """A sheet, and where its header is."""

    def __init__(self, sheet: CalamineSheet, settings: ReadSettings) -> None:
        self.name, self.rows, self.settings = sheet.name, _rows(sheet), settings
        self.head = list(islice(self.rows, ROWS_SEARCHED))
        self.texts = [_texts(cells) for _, cells in self.head]
        self.header = find_header(self.texts, settings)
        self.known = self.header is not None and known_names(self.texts[self.header], settings) > 0

    def records(self, origin: Origin) -> Iterator[Record]:
        if self.settings.columns and not self.known:
            header, body = list(self.settings.columns), self.head
            header += [""] * (len(self.texts[0]) - len(header))
        elif self.header is None:
            raise no_header(f"{origin.name}, sheet {self.name!r},", self.texts[0])
        else:
            header, body = self.texts[self.header], self.head[self.header + 1 :]
        names = column_names(header)
        for number, cells in chain(body, self.rows):
            if [cell or "" for cell in cells] != header:
                columns = zip(names, header, cells, strict=False)
                values = {name: cell for name, stated, cell in columns if stated or cell is not None}
                yield Record(origin, f"sheet {self.name}, row {number}", "", values)


def read_workbook(data: bytes, name: str, settings: ReadSettings) -> tuple[list[Iterator[Record]], list[str]]:
    """The records of each sheet of articles, and the names of the other sheets, such as notes and totals."""
    try:
        if data.startswith(b"PK"):
            _check_size(data, name)
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))
        tables = [
            _Table(workbook.get_sheet_by_name(sheet, load_merged_cells=False), settings)
            for sheet in workbook.sheet_names
        ]
    except UserError:
        raise
    except BaseException as error:
        # On some damaged files calamine panics, which raises no ordinary exception.
        if not isinstance(error, Exception) and type(error).__name__ != "PanicException":
            raise
        raise UserError(f"{name} cannot be opened as a workbook ({error}). Save it again as xlsx.") from error
    tables = [table for table in tables if table.head]
    chosen = [table for table in tables if table.known] or tables
    others = [f"{name}, sheet {table.name}" for table in tables if table not in chosen]
    return [table.records(Origin(name)) for table in chosen], others
