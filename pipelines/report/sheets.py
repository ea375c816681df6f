"""Writing Arrow tables to an Excel workbook, in which text is never taken for a formula."""

import os
import tempfile
from collections.abc import Iterable
from datetime import datetime
from urllib.parse import quote

import pyarrow as pa
import xlsxwriter
from xlsxwriter.exceptions import FileCreateError

from ldatransforms.store import files
from ldatransforms.store.temporary import temporary_folder
from pipelines.outputs import AUTHOR
from pipelines.report.write_errors import writing_to

# Each sheet's name, and its rows as one or more tables with the same columns.
Sheets = dict[str, Iterable[pa.Table]]

_MAX_LINKS, _MAX_LINK_LENGTH = 65_530, 2079
_FIRST_DATE = datetime(1900, 3, 1)
_WIDTHS = {"headline": 60, "sentence": 80, "story": 45, "keywords": 40, "url": 40, "query": 40}
_WIDTHS |= dict.fromkeys(["source", "watched", "section", "client", "name", "start", "since", "as_of"], 18)


def write_sheets(path: files.StrPath, sheets: Sheets, charted: str | None = None) -> dict[str, int]:
    """Write a workbook, and give each sheet's number of rows.

    The sheet named `charted` also gets a bar chart of its second column against its first.
    """
    with writing_to(f"a draft in {tempfile.gettempdir()}"), temporary_folder() as folder:
        spool = os.path.join(folder, "workbook.xlsx")
        try:
            with xlsxwriter.Workbook(spool, {"constant_memory": True, "tmpdir": folder}) as book:
                book.set_properties({"author": AUTHOR})
                counts = {name: _Sheet(book, name).fill(tables) for name, tables in sheets.items()}
                if charted is not None and counts[charted]:
                    _add_chart(book, charted, counts[charted])
        except FileCreateError as error:
            raise error.args[0] from None  # the OSError that it wraps
        with writing_to(path):
            files.upload(spool, path)
    return counts


def _add_chart(book: xlsxwriter.Workbook, sheet: str, rows: int) -> None:
    chart = book.add_chart({"type": "column"})
    chart.add_series({"categories": [sheet, 1, 0, rows, 0], "values": [sheet, 1, 1, rows, 1], "gap": 30})
    chart.set_x_axis({"text_axis": True, "num_format": "yyyy-mm-dd"})
    chart.set_legend({"none": True})
    chart.set_size({"width": 800, "height": 360})
    book.get_worksheet_by_name(sheet).insert_chart(1, 5, chart)


def _excel_opens(url: str) -> bool:
    """A link that is too long once escaped would make Excel call the whole workbook damaged."""
    return url.startswith(("http://", "https://")) and len(quote(url, "%/:?#&=")) <= _MAX_LINK_LENGTH


class _Sheet:
    def __init__(self, book: xlsxwriter.Workbook, name: str) -> None:
        self._sheet = book.add_worksheet(name)
        self._heading = book.add_format({"bold": True, "bottom": 1, "bg_color": "#EEF1F5"})
        self._time = book.add_format({"num_format": "yyyy-mm-dd hh:mm"})
        self._share = book.add_format({"num_format": "0.0%"})
        # Without the text format, Excel would make a formula of "=SUM(A1)" once the cell was edited.
        self._text = book.add_format({"num_format": "@"})
        self._links = 0

    def fill(self, tables: Iterable[pa.Table]) -> int:
        row = 0
        for table in tables:
            names = table.column_names
            if not row:
                self._write_headings(names)
            for values in zip(*(column.to_pylist() for column in table.columns), strict=True):
                row += 1
                for column, value in enumerate(values):
                    if value is not None:
                        self._write(row, column, value, names[column])
        self._sheet.autofilter(0, 0, row, len(names) - 1)
        return row

    def _write_headings(self, names: list[str]) -> None:
        self._sheet.freeze_panes(1, 0)
        for column, name in enumerate(names):
            self._sheet.set_column(
                column, column, _WIDTHS.get(name, 18 if "published" in name else len(name) + 4)
            )
            self._sheet.write_string(0, column, name, self._heading)

    def _write(self, row: int, column: int, value: object, name: str) -> None:
        if isinstance(value, datetime) and (local := value.replace(tzinfo=None)) >= _FIRST_DATE:
            self._sheet.write_datetime(row, column, local, self._time)
        elif isinstance(value, bool):
            self._sheet.write_boolean(row, column, value)
        elif isinstance(value, int | float):
            self._sheet.write_number(row, column, value, self._share if name == "share" else None)
        elif name == "url" and self._links < _MAX_LINKS and _excel_opens(str(value)):
            self._links += 1
            self._sheet.write_url(row, column, value)
        elif text := ", ".join(value) if isinstance(value, list) else str(value):
            self._sheet.write_string(row, column, text, self._text)
