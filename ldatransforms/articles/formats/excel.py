"""Workbooks: xlsx, xls, xlsb and ods."""

import io
import re
import zipfile
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from python_calamine import CalamineSheet, CalamineWorkbook

from ldatransforms.articles import limits
from ldatransforms.articles.formats.sheets import Sheet
from ldatransforms.articles.names import is_class
from ldatransforms.articles.records import Origin, Record, with_label
from ldatransforms.errors import UserError

if TYPE_CHECKING:
    from ldatransforms.articles.source import Source

_CELL = re.compile(rb'<(?:\w+:)?c [^>]*?r="([A-Z]{1,3})(\d{1,9})"[^>/]*>')
# A script that writes a formula stores no result for it, or 0.
_LINK = re.compile(
    rb'<c (r="\w+")[^>]*><f>(HYPERLINK\("[^<"]*", ?"(?:[^<"]|"")*"\))</f>(?:<v>0?</v>|<v ?/>)?</c>'
)
_AS_TEXT = rb'<c \1 t="inlineStr"><is><t>=\2</t></is></c>'


def _check_size(data: bytes, name: str) -> None:
    """Refuse a workbook that would fill the memory, since a sheet is held as a full rectangle of cells."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        members = archive.infolist()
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


def _with_links_as_text(data: bytes) -> bytes:
    """The workbook with uncalculated HYPERLINK formulas as text, since calamine gives no formulas."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        sheets = (name for name in archive.namelist() if name.startswith("xl/worksheets/"))
        if not any(b"<f>HYPERLINK(" in archive.read(name) for name in sheets):
            return data
        with zipfile.ZipFile(copy := io.BytesIO(), "w") as changed:
            for name in archive.namelist():
                changed.writestr(name, _LINK.sub(_AS_TEXT, archive.read(name)))
    return copy.getvalue()


def _cell(value: Any) -> Any:
    if isinstance(value, float) and value.is_integer():
        return int(value)
    return None if value == "" else value


def _rows(sheet: CalamineSheet) -> Iterator[list[Any]]:
    return ([_cell(cell) for cell in cells] for cells in (sheet.iter_rows() if sheet.start else ()))


def _records(sheet: Sheet, origin: Origin, one_of_many: bool) -> Iterator[Record]:
    records = sheet.records(origin)
    if one_of_many and is_class(sheet.name):
        return (record._replace(values=with_label(record.values, sheet.name)) for record in records)
    return records


def read_workbook(source: "Source") -> Iterator[Record]:
    """The records of each sheet of articles. Other sheets, such as notes and totals, count as skipped."""
    data, name, settings = source.whole(), source.name, source.settings
    try:
        if data.startswith(b"PK"):
            _check_size(data, name)
            data = _with_links_as_text(data)
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))
        tables = [
            Sheet(_rows(workbook.get_sheet_by_name(sheet, load_merged_cells=False)), settings, sheet)
            for sheet in workbook.sheet_names
        ]
    except UserError:
        raise
    except BaseException as error:
        # On some damaged files calamine panics, which raises no ordinary exception.
        if not isinstance(error, Exception) and type(error).__name__ != "PanicException":
            raise
        again = "docx" if name.lower().endswith(".doc") else "xlsx"
        raise UserError(
            f"{name} cannot be opened as a workbook ({error}). Save it again as {again}."
        ) from error
    tables = [table for table in tables if table.head]
    chosen = [table for table in tables if table.known] or tables
    source.skipped += [f"{name}, sheet {table.name}" for table in tables if table not in chosen]
    for table in chosen:
        yield from _records(table, source.origin, len(chosen) > 1)
