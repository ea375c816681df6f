"""SQLite databases, which are only ever opened for reading."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ldatransforms.articles.fields import listing
from ldatransforms.articles.formats.header import column_names, named_fields
from ldatransforms.articles.records import Record
from ldatransforms.articles.values import to_text
from ldatransforms.errors import UserError

if TYPE_CHECKING:
    from ldatransforms.articles.source import Source

_ROWS_AT_ONCE = 1000


def _connect(path: str, head: bytes) -> sqlite3.Connection:
    # Opening a closed database in WAL mode would create two files beside it, unless it is called immutable.
    closed_wal = head[18:19] == b"\x02" and not os.path.exists(f"{path}-wal")
    address = Path(path).absolute().as_uri() + ("?immutable=1" if closed_wal else "?mode=ro")
    database = sqlite3.connect(address, uri=True, timeout=30, check_same_thread=False)
    database.text_factory = to_text
    return database


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def _choose_table(database: sqlite3.Connection, source: "Source") -> str | None:
    """The table that --table names, or else the one that has the most of a title and a text."""
    listed = database.execute("SELECT name, sql FROM sqlite_master WHERE type = 'table'").fetchall()
    # A search index is a virtual table, and keeps its data in tables that are named after it.
    indexes = [name for name, sql in listed if (sql or "").upper().startswith("CREATE VIRTUAL")]
    internal = ("sqlite_", *(f"{name}_" for name in indexes))
    tables = [name for name, _ in listed if not name.startswith(internal)]
    if wanted := source.settings.table:
        if wanted not in tables:
            raise UserError(f"{source.name} has no table {wanted!r}. Its tables are {listing(tables)}.")
        return wanted
    scores = {}
    for table in [name for name in tables if name not in indexes] or tables:
        rows = database.execute(f"SELECT * FROM {_quoted(table)} LIMIT 1")
        if rows.fetchall():
            fields = named_fields([column[0] for column in rows.description], source.settings)
            scores[table] = len(fields & {"title", "text"})
    likely = [table for table, score in scores.items() if score == max(1, *scores.values())]
    if len(likely) > 1:
        raise UserError(
            f"{source.name}: the tables {listing(likely)} could each hold the articles. "
            "Choose one with --table NAME."
        )
    hint = "" if likely else ", which has no title or text column; see --table and --field"
    source.skipped += [f"{source.name}, table {table}{hint}" for table in scores if table not in likely]
    return likely[0] if likely else None


def _rows(database: sqlite3.Connection, table: str) -> Iterator[tuple[Any, ...]]:
    """A table's rows, fetched a few at a time, since a query that stays open locks a crawler out."""
    try:
        last = database.execute(f"SELECT min(_rowid_) - 1 FROM {_quoted(table)}").fetchone()[0]
    except sqlite3.OperationalError:  # a table WITHOUT ROWID
        yield from database.execute(f"SELECT * FROM {_quoted(table)}")
        return
    query = (
        f"SELECT _rowid_, * FROM {_quoted(table)} WHERE _rowid_ > ? ORDER BY _rowid_ LIMIT {_ROWS_AT_ONCE}"
    )
    while (rows := database.execute(query, [last]).fetchall()) and rows[-1][0] > last:
        last = rows[-1][0]
        yield from (row[1:] for row in rows)


def read_database(source: "Source") -> Iterator[Record]:
    """A record for each row of the table of articles. The other tables are counted as skipped."""
    try:
        with source.local_path() as path, closing(_connect(path, source.head)) as database:
            # SQLite would fill a page that is cut short with zeros. Its pages have 512 bytes or a multiple.
            source.damaged |= os.path.getsize(path) % 512 > 0
            if source.damaged or (table := _choose_table(database, source)) is None:
                return
            described = database.execute(f"SELECT * FROM {_quoted(table)} LIMIT 0").description
            names = column_names([column[0] for column in described])
            for number, row in enumerate(_rows(database, table), 1):
                values = dict(zip(names, row, strict=True))
                yield Record(source.origin, f"table {table}, row {number}", "", values)
    except (sqlite3.DatabaseError, UnicodeError) as error:
        if getattr(error, "sqlite_errorname", "").startswith(
            ("SQLITE_BUSY", "SQLITE_CANTOPEN", "SQLITE_READONLY")
        ):
            raise UserError(f"Cannot read {source.name}: {error}. Try again, or give a copy.") from error
        source.damaged = True
