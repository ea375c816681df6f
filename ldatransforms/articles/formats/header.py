"""The header row of a table, in a CSV file or a sheet."""

import re
from collections.abc import Sequence

from ldatransforms.articles.names import field_of, plain_name
from ldatransforms.articles.settings import ReadSettings
from ldatransforms.errors import UserError

ROWS_SEARCHED = 50
_LONGEST_NAME = 40
_VALUE = re.compile(r"[，。！？“”]|://|^[\d\s:./-]{4,}$")


def named_fields(row: Sequence[str], settings: ReadSettings) -> set[str]:
    """The fields that a row's cells are names for."""
    named = {plain_name(column): field for field, column in settings.fields.items() if column}
    cells = [cell for cell in row if len(cell) <= _LONGEST_NAME * 4]
    return {named.get(plain_name(cell)) or field_of(cell) for cell in cells} - {""}


def known_names(row: Sequence[str], settings: ReadSettings) -> int:
    """How many fields a row names, or 0 unless the title or the text is among them."""
    fields = named_fields(row, settings)
    return len(fields) if fields & {"title", "text"} else 0


def _looks_like_names(row: Sequence[str]) -> bool:
    return all(
        len(cell.encode(errors="replace")) <= _LONGEST_NAME and not _VALUE.search(cell) for cell in row
    )


def _width(row: Sequence[str]) -> int:
    return sum(bool(cell.strip()) for cell in row)


def find_header(rows: Sequence[Sequence[str]], settings: ReadSettings) -> int | None:
    """The index of the header among a table's first rows. The rows above it are titles and notes."""
    widest = max(map(_width, rows), default=0)
    # A row of data can hold a word such as "news", so no header is sought below the first full row of data.
    data = (index for index, row in enumerate(rows) if _width(row) > 2 and not _looks_like_names(row))
    last = next((index for index in data if _width(rows[index]) == widest), len(rows))
    scores = [known_names(row, settings) for row in rows[: last + 1]]
    # One known name alone may be chance, unless no cell beside it is plainly a value.
    scores = [
        0
        if score == 1 and any(len(cell) > 2 * _LONGEST_NAME or _VALUE.search(cell) for cell in row)
        else score
        for score, row in zip(scores, rows, strict=False)
    ]
    if any(scores):
        return scores.index(max(scores))
    first = next((index for index, row in enumerate(rows) if 2 * _width(row) > widest), None)
    return first if first is not None and _looks_like_names(rows[first]) else None


def is_header(row: Sequence[str], names: Sequence[str]) -> bool:
    """Whether a row is a second header for a table of `names`, perhaps with other or reordered columns."""
    shared = set(row) & set(names)
    return len(shared) > 1 and (len(shared) == len(names) or _looks_like_names(row))


def column_names(row: Sequence[str]) -> list[str]:
    """A distinct name for each cell of a header."""
    names: dict[str, None] = {}
    for number, cell in enumerate(row, 1):
        name = cell.strip(" \t\r\n\ufeff\xa0\u3000") or f"column_{number}"
        # Field names ignore "_", so both columns still count as the field and the user is asked to choose.
        while name in names:
            name += "_"
        names[name] = None
    return list(names)


def no_header(where: str, row: Sequence[str]) -> UserError:
    """The error for a table whose first `row` is data."""
    example = ",".join(["title", "text", *(f"column_{n}" for n in range(3, min(len(row), 6) + 1))])
    cells = ", ".join(repr(cell[:16]) for cell in row[:6])
    return UserError(
        f"{where} has no header row: it starts with {cells}. Name its {len(row)} column(s) in order, "
        f"as in --columns {example if len(row) > 1 else 'text'}."
    )
