"""SQLite databases, which are only ever opened for reading."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ldatransforms.articles.fields import listing
from ldatransforms.articles.formats.header import column_names, named_fields
from ldatransforms.articles.names import holds_words
from ldatransforms.articles.records import Record
from ldatransforms.errors import UserError

if TYPE_CHECKING:
    from ldatransforms.articles.source import Source

_ROWS_AT_ONCE = 1000


def _connect(path: str, source: "Source") -> sqlite3.Connection:
    # Opening a closed database in WAL mode would create two files beside it, unless it is called immutable.
    closed_wal = source.head[18:19] == b"\x02" and not os.path.exists(f"{path}-wal")
    address = Path(path).absolute().as_uri() + ("?immutable=1" if closed_wal else "?mode=ro")
    database = sqlite3.connect(address, uri=True, timeout=30, check_same_thread=False)
    # Old crawlers put GBK into columns that SQLite takes for UTF-8.
    database.text_factory = lambda data: data.decode(source.settings.encoding or "utf-8", "surrogateescape")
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
    views = [name for (name,) in database.execute("SELECT name FROM sqlite_master WHERE type = 'view'")]
    if wanted := source.settings.table:
        if wanted not in tables + views:
            raise UserError(f"{source.name} has no table {wanted!r}. It has {listing(tables + views)}.")
        return wanted
    scores = {}
    for table in [name for name in tables if name not in indexes] or tables:
        rows = database.execute(f"SELECT * FROM {_quoted(table)} LIMIT 1")
        if rows.fetchall():
            fields = named_fields([column[0] for column in rows.description], source.settings)
            scores[table] = len(fields & {"title", "text"}), len(fields)
    # Comments may have a title and a text, beside news that has a title, an address and a time.
    most_words, most_fields = max(scores.values(), default=(0, 0))
    likely = [
        table
        for table, (words, known) in scores.items()
        if words and (words == most_words or known > most_fields)
    ]
    if len(likely) > 1:
        raise UserError(
            f"{source.name}: the tables {listing(likely + views)} could each hold the articles. "
            "Choose one with --table NAME."
        )
    hint = "" if likely else ", which has no title or text column; see --table and --field"
    source.skipped += [f"{source.name}, table {table}{hint}" for table in scores if table not in likely]
    return likely[0] if likely else None


def _rows(database: sqlite3.Connection, table: str) -> Iterator[tuple[Any, ...]]:
    """A table's rows, fetched a few at a time, since a query that stays open locks a crawler out."""
    try:
        last = database.execute(f"SELECT min(_rowid_) - 1 FROM {_quoted(table)}").fetchone()[0]
    except sqlite3.OperationalError:
        last = None
    if last is None:  # a view, or a table WITHOUT ROWID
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
        with source.local_path() as path, closing(_connect(path, source)) as database:
            # SQLite would fill a page that is cut short with zeros. Its pages have 512 bytes or a multiple.
            source.damaged |= os.path.getsize(path) % 512 > 0
            if source.damaged or (table := _choose_table(database, source)) is None:
                return
            described = database.execute(f"SELECT * FROM {_quoted(table)} LIMIT 0").description
            names = column_names([column[0] for column in described])
            for number, row in enumerate(_rows(database, table), 1):
                # A page that was stored as it was fetched has an encoding of its own.
                values = {
                    name: source.decode(value)[0] if isinstance(value, bytes) and holds_words(name) else value
                    for name, value in zip(names, row, strict=True)
                }
                yield Record(source.origin, f"table {table}, row {number}", "", values)
    except (sqlite3.DatabaseError, UnicodeError) as error:
        if getattr(error, "sqlite_errorname", "").startswith(
            ("SQLITE_BUSY", "SQLITE_CANTOPEN", "SQLITE_READONLY")
        ):
            raise UserError(f"Cannot read {source.name}: {error}. Try again, or give a copy.") from error
        source.damaged = True
