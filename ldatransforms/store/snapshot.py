"""Reading the files of one commit while a writer goes on committing."""

import posixpath
from collections.abc import Iterator, Sequence

import pyarrow as pa
import pyarrow.parquet as pq

from ldatransforms.errors import UserError
from ldatransforms.store import files
from ldatransforms.store.manifest import PRIVATE, TABLES, Manifest, latest_manifest


def is_result(folder: files.StrPath) -> bool:
    return not files.info(folder).is_file and bool(latest_manifest(files.absolute(folder)).entries)


def open_committed(folder: str, manifest: Manifest, name: str) -> pa.NativeFile:
    """Open a file of `manifest`, published or not yet."""
    *staged, published = manifest.places(folder, name)
    for path in staged:
        try:
            return files.open_file(path)
        except FileNotFoundError:
            pass
    return files.open_file(published)


class Snapshot:
    """A result exactly as one commit left it.

    Files that later commits replace (summaries and the model) are read at once. Tables are read on demand:
    they only grow, and compaction keeps row order, so this commit's rows are the first of any later one's.
    """

    def __init__(self, folder: files.StrPath) -> None:
        self.folder = files.absolute(folder)
        self.manifest = Manifest() if files.info(folder).is_file else latest_manifest(self.folder)
        if not self.manifest.entries:
            raise UserError(f"{self.folder} holds no finished result. Make one with `newstopics run`.")
        self.contents: dict[str, bytes] = {}
        while not self._read_replaceable_files():
            pass

    def _read_replaceable_files(self) -> bool:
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
        except FileNotFoundError as error:
            failure = error
        latest = latest_manifest(self.folder)
        if any(latest.entries.get(name) != entry for name, entry in wanted.items()):
            self.manifest = latest
            return False
        if failure is not None:
            raise self.damaged(failure)
        return True

    def schema(self, table: str) -> pa.Schema:
        """The columns of one of the `TABLES`, which are the same in all its files."""
        manifest = self.manifest
        while True:
            try:
                with open_committed(self.folder, manifest, next(iter(manifest.under(table)))) as file:
                    return pq.read_schema(file)
            except FileNotFoundError as error:
                manifest = self._successor(manifest, error)
            except pa.ArrowInvalid as error:
                raise self.damaged(f"{table}: {error}") from error

    def _successor(self, manifest: Manifest, missing: FileNotFoundError) -> Manifest:
        """The manifest that compacted a missing file away."""
        latest = latest_manifest(self.folder)
        if latest.lineage != manifest.lineage:
            raise UserError(f"{self.folder} was replaced while it was being read.") from missing
        if latest.number == manifest.number:
            raise self.damaged(missing) from missing
        return latest

    def _read(self, name: str) -> bytes:
        with open_committed(self.folder, self.manifest, name) as file:
            return bytes(file.read())

    def parts(self, table: str, columns: Sequence[str] | None = None, start: int = 0) -> Iterator[pa.Table]:
        """The rows of one of the `TABLES` from row `start`, a file at a time."""
        manifest, stop = self.manifest, self.manifest.rows(table)
        while True:
            try:
                for part in self._parts_of(manifest, table, columns, start, stop):
                    start += part.num_rows
                    yield part
                return
            except FileNotFoundError as error:
                manifest = self._successor(manifest, error)

    def _parts_of(
        self, manifest: Manifest, table: str, columns: Sequence[str] | None, start: int, stop: int
    ) -> Iterator[pa.Table]:
        end = 0
        for index, (name, entry) in enumerate(manifest.under(table).items()):
            first, end = end, end + entry.rows
            # An empty table still gives its first file, for the sake of its schema.
            if max(first, start) < min(end, stop) or (stop == 0 and index == 0):
                with open_committed(self.folder, manifest, name) as file:
                    try:
                        part = pq.ParquetFile(file).read(None if columns is None else list(columns))
                    except pa.ArrowInvalid as error:
                        raise self.damaged(f"{name}: {error}") from error
                yield part.slice(0, stop - first).slice(max(start - first, 0))

    def damaged(self, cause: object) -> UserError:
        return UserError(f"{self.folder} is damaged ({cause}). Restore the file, or run the input again.")
