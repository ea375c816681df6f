"""Reading the files of one commit while a writer goes on committing."""

import posixpath
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from ldatransforms.errors import UserError
from ldatransforms.store import files
from ldatransforms.store.manifest import (
    ARTICLES,
    OVERWRITTEN,
    PRIVATE,
    TABLES,
    Manifest,
    latest_manifest,
    manifest_numbers,
)
from ldatransforms.store.moves import OVERWRITTEN_SCHEMA, REWRITTEN_COLUMNS, one_for_each_row, with_values


def is_result(folder: files.StrPath) -> bool:
    """Whether `folder` holds a committed result."""
    return not files.info(folder).is_file and bool(latest_manifest(files.absolute(folder)).entries)


def open_committed(folder: str, manifest: Manifest, name: str) -> pa.NativeFile:
    """Open a file of `manifest`, whether or not it has been published yet."""
    *staged, published = manifest.places(folder, name)
    for path in staged:
        try:
            return files.open_file(path)
        except FileNotFoundError:
            pass
    return files.open_file(published)


class _Layout(NamedTuple):
    """A table's files in order. File n holds the rows from `bounds[n]` up to `bounds[n + 1]`."""

    names: list[str]
    bounds: list[int]

    @staticmethod
    def of(manifest: Manifest, table: str) -> "_Layout":
        entries = manifest.under(table)
        return _Layout(list(entries), [0, *accumulate(entry.rows for entry in entries.values())])


class Snapshot:
    """A result exactly as one commit left it.

    The summaries and the model are read at once, since later commits replace them. The `TABLES` are read on
    demand: rows keep their order, so this commit's rows are the first of any later commit's.
    """

    def __init__(self, folder: files.StrPath) -> None:
        self.folder = files.absolute(folder)
        self.manifest = Manifest() if files.info(folder).is_file else latest_manifest(self.folder)
        if not self.manifest.entries:
            raise UserError(f"{self.folder} holds no finished result. Make one with `newstopics run`.")
        self.contents: dict[str, bytes] = {}
        while not self._read_replaceable_files():
            pass
        # The latest commit seen so far, and the ids that have been overwritten between ours and that one.
        self._later = self.manifest, OVERWRITTEN_SCHEMA.empty_table()

    def _read_replaceable_files(self) -> bool:
        """Fill `contents`, or move on to a newer commit that has replaced any of them and give False."""
        wanted = {
            name: entry
            for name, entry in self.manifest.entries.items()
            if posixpath.dirname(name) not in TABLES
            and not name.startswith(PRIVATE)
            and name != "report.html"
        }
        failure = None
        try:
            self.contents = {name: self._read(name) for name in wanted}
        except OSError as error:
            failure = error
        latest = latest_manifest(self.folder)
        if any(latest.entries.get(name) != entry for name, entry in wanted.items()):
            self.manifest = latest
            return False
        if failure is not None:
            raise self.damaged(failure) if isinstance(failure, FileNotFoundError) else failure
        return True

    def _read(self, name: str) -> bytes:
        with open_committed(self.folder, self.manifest, name) as file:
            return bytes(file.read())

    def bounds(self, table: str) -> list[int]:
        """The first row of each file of one of the `TABLES`, and then the number of its rows."""
        return self._layouts[table].bounds

    @cached_property
    def _layouts(self) -> dict[str, _Layout]:
        return {table: _Layout.of(self.manifest, table) for table in TABLES}

    def schema(self, table: str) -> pa.Schema:
        """The columns of one of the `TABLES`, which are the same in all its files."""
        manifest = self.manifest
        while True:
            name = next(iter(manifest.under(table)))
            try:
                with open_committed(self.folder, manifest, name) as file:
                    return pq.read_schema(file)
            except (OSError, pa.ArrowInvalid) as error:
                manifest = self._successor(manifest, name, error)

    def parts(self, table: str, columns: Sequence[str] | None = None, start: int = 0) -> Iterator[pa.Table]:
        """The rows of one of the `TABLES` from row `start`, a file at a time, as they were stored."""
        has_ids = table == ARTICLES and (columns is None or not set(columns).isdisjoint(REWRITTEN_COLUMNS))
        for part in self._parts(self.manifest, table, columns, start):
            yield with_values(part, start, self._overwritten_since()) if has_ids else part
            start += len(part)

    def table(self, table: str, schema: pa.Schema, start: int = 0) -> pa.Table:
        """The columns of `schema` from row `start` of one of the `TABLES`, which need not have any file."""
        return pa.concat_tables([schema.empty_table(), *self.parts(table, schema.names, start)])

    def _parts(
        self, manifest: Manifest, table: str, columns: Sequence[str] | None, start: int
    ) -> Iterator[pa.Table]:
        """The rows that `manifest` has, from its own files or from those that have taken their place."""
        names, bounds = self._layouts[table] if manifest is self.manifest else _Layout.of(manifest, table)
        stop, wanted = bounds[-1], None if columns is None else list(columns)
        # An empty table still gives its first file, for the sake of its schema.
        while start < stop or (names and not stop):
            index = bisect_right(bounds, start) - 1 if stop else 0
            try:
                with open_committed(self.folder, manifest, names[index]) as file:
                    part = pq.ParquetFile(file, pre_buffer=files.is_remote(self.folder)).read(
                        wanted, use_threads=False
                    )
                if len(part) < bounds[index + 1] - bounds[index]:
                    raise pa.ArrowInvalid("it has lost rows")
            except (OSError, pa.ArrowInvalid) as error:
                manifest = self._successor(manifest, names[index], error)
                names, bounds = _Layout.of(manifest, table)
                continue
            # The last file of a table may have grown since.
            end = min(bounds[index + 1], stop)
            yield part.slice(start - bounds[index], end - start)
            if (start := end) == stop:
                return

    def _successor(self, manifest: Manifest, name: str, error: Exception) -> Manifest:
        """The later manifest that removed or replaced a file while it was being read. Raises if none did."""
        latest = latest_manifest(self.folder)
        if latest.lineage != manifest.lineage:
            raise UserError(f"{self.folder} was replaced while it was being read.") from error
        if latest.entries.get(name) != manifest.entries[name]:
            return latest
        if isinstance(error, FileNotFoundError | pa.ArrowInvalid):
            raise self.damaged(f"{name}: {error}") from error
        raise error

    def _overwritten_since(self) -> pa.Table:
        """What this commit's files held wherever a later commit has rewritten them."""
        seen, values = self._later
        if manifest_numbers(self.folder)[-1:] != [seen.number]:
            latest = latest_manifest(self.folder)
            if latest.lineage == seen.lineage:
                further = self._parts(latest, OVERWRITTEN, None, seen.rows(OVERWRITTEN))
                values = one_for_each_row(pa.concat_tables([values, *further]), latest=False)
                self._later = latest, values
        return values

    def damaged(self, cause: object) -> UserError:
        """The error for a file of the result that is missing or unreadable."""
        return UserError(f"{self.folder} is damaged ({cause}). Restore the file, or run the input again.")
