"""Stories, sub-topics and articles as an Excel workbook, in which text is never taken for a formula."""

import os
import tempfile
from collections.abc import Iterable, Iterator
from datetime import datetime
from urllib.parse import quote

import numpy as np
import pyarrow as pa
import xlsxwriter
from xlsxwriter.exceptions import FileCreateError

from ldatransforms import progress
from ldatransforms.errors import UserError
from ldatransforms.results.briefing.briefing import Briefing
from ldatransforms.results.briefing.digest import checked_limit
from ldatransforms.store import files
from pipelines.report.write_errors import writing_to

MAX_ROWS = 1_048_575
_MAX_LINKS, _MAX_LINK_LENGTH = 65_530, 2079
_FIRST_DATE = datetime(1900, 3, 1)
_ROWS_AT_ONCE = 50_000
_WIDTHS = {"headline": 60, "story": 45, "keywords": 40, "url": 40, "source": 18, "watched": 18}


def write_workbook(
    path: files.StrPath, briefing: Briefing, order: str, limit: int | None = None, story_id: int | None = None
) -> dict[str, int]:
    """Write the window's stories, or one story, and give the number of rows on each sheet."""
    index, limit = briefing.index, checked_limit(limit)
    if story_id is not None:
        places = np.array([briefing.find_story(story_id)])
    elif order == "rising" or limit is not None:
        places = briefing.ranked(order)[:limit]
    else:
        places = np.concatenate([briefing.ranked(order), briefing.ranked(order, recurring=True)])
    is_everything = story_id is None and order != "rising" and limit is None
    rows = np.flatnonzero(briefing.inside & (np.isin(index.stories.of, places) | is_everything))
    if len(rows) > MAX_ROWS:
        raise UserError(
            f"Excel opens {MAX_ROWS:,} rows, not {len(rows):,}. Narrow it with --since or --limit."
        )

    stories, _ = briefing.story_table(places)
    stories = stories.append_column("watched", pa.array(briefing.watched(places), pa.list_(pa.string())))
    subtopics = briefing.subtopics_of(places)
    subtopics = subtopics[briefing.subtopic_counts.articles[subtopics] > 0]
    sheets = {
        "Stories": [stories],
        "Sub-topics": [briefing.subtopic_table(subtopics)],
        "Articles": _articles(briefing, rows, places, stories["headline"]),
    }
    with writing_to(f"a draft in {tempfile.gettempdir()}"), tempfile.TemporaryDirectory() as folder:
        spool = os.path.join(folder, "workbook.xlsx")
        try:
            with xlsxwriter.Workbook(spool, {"constant_memory": True, "tmpdir": folder}) as book:
                counts = {name: _Sheet(book, name).fill(tables) for name, tables in sheets.items()}
        except FileCreateError as error:
            raise error.args[0] from None  # the OSError that it wraps
        with writing_to(path):
            files.upload(spool, path)
    return counts


def _articles(
    briefing: Briefing, rows: np.ndarray, places: np.ndarray, names: pa.ChunkedArray
) -> Iterator[pa.Table]:
    """Story by story, and in each by time."""
    turns = np.full(len(briefing.index.stories.ids) + 1, len(places))
    turns[places] = np.arange(len(places))
    rows = briefing.by_time(rows)
    rows = rows[np.argsort(turns[briefing.index.stories.of[rows]], kind="stable")]
    first = ["story_id", "subtopic_id", "story", "headline", "published", "source", "url"]
    with progress.task("Writing the workbook", len(rows)) as advance:
        for piece in np.array_split(rows, 1 + len(rows) // _ROWS_AT_ONCE):
            turn = turns[briefing.index.stories.of[piece]]
            table = briefing.article_table(piece)
            table = table.append_column("story", names.take(pa.array(turn, mask=turn == len(places))))
            yield table.select(first + [name for name in table.column_names if name not in first])
            advance(len(piece))


def _excel_opens(url: str) -> bool:
    """A link that is too long once escaped would make Excel call the whole workbook damaged."""
    return url.startswith(("http://", "https://")) and len(quote(url, "%/:?#&=")) <= _MAX_LINK_LENGTH


class _Sheet:
    def __init__(self, book: xlsxwriter.Workbook, name: str) -> None:
        self._sheet = book.add_worksheet(name)
        self._heading = book.add_format({"bold": True, "bottom": 1, "bg_color": "#EEF1F5"})
        self._time = book.add_format({"num_format": "yyyy-mm-dd hh:mm"})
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
                        self._write(row, column, value, is_link=names[column] == "url")
        self._sheet.autofilter(0, 0, row, len(names) - 1)
        return row

    def _write_headings(self, names: list[str]) -> None:
        self._sheet.freeze_panes(1, 0)
        for column, name in enumerate(names):
            self._sheet.set_column(
                column, column, _WIDTHS.get(name, 18 if "published" in name else len(name) + 4)
            )
            self._sheet.write_string(0, column, name, self._heading)

    def _write(self, row: int, column: int, value: object, is_link: bool) -> None:
        if isinstance(value, datetime) and (local := value.replace(tzinfo=None)) >= _FIRST_DATE:
            self._sheet.write_datetime(row, column, local, self._time)
        elif isinstance(value, bool):
            self._sheet.write_boolean(row, column, value)
        elif isinstance(value, int | float):
            self._sheet.write_number(row, column, value)
        elif is_link and self._links < _MAX_LINKS and _excel_opens(str(value)):
            self._links += 1
            self._sheet.write_url(row, column, value)
        elif text := ", ".join(value) if isinstance(value, list) else str(value):
            self._sheet.write_string(row, column, text, self._text)
