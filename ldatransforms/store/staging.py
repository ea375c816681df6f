"""The files of one commit, before they are committed."""

import os
import uuid
from dataclasses import dataclass, field

import pyarrow as pa

from ldatransforms.store import files
from ldatransforms.store.manifest import STAGING, latest_manifest


@dataclass(frozen=True)
class Staging:
    """A private folder, laid out like the result, whose every file joins the result at the commit.

    It is only a path, so any worker can stage files. Staging the same name twice is harmless.
    """

    folder: str
    token: str = field(default_factory=lambda: uuid.uuid4().hex[:12])
    # The size of each file that this process staged. The commit checks that they are all there.
    written: dict[str, int] = field(default_factory=dict, compare=False, repr=False)

    def __reduce__(self) -> tuple[type["Staging"], tuple[str, str]]:
        """A copy that is sent to a worker is only the path."""
        return Staging, (self.folder, self.token)

    def path(self, *names: str) -> str:
        """Where the file that will be committed under this name is staged."""
        return files.join(self.folder, STAGING, self.token, *names)

    def scratch(self, *names: str) -> str:
        """A path for working files, which are deleted with the staging folder and never committed."""
        return files.join(self.folder, STAGING, f"{self.token}-scratch", *names)

    def is_committed(self) -> bool:
        """Whether the folder's result was made from these files, in place of any earlier one."""
        return latest_manifest(self.folder).lineage == self.token

    def write_bytes(self, name: str, data: bytes | pa.Buffer) -> None:
        """Stage `data` as the file `name`."""
        files.write_bytes(self.path(name), data)
        self.written[name] = len(data)

    def write_table(self, name: str, table: pa.Table) -> None:
        """Stage `table` as the Parquet file `name`."""
        self.write_bytes(name, files.parquet_bytes(table))

    def upload(self, name: str, local: files.StrPath) -> None:
        """Stage a copy of a local file, without holding it in memory."""
        files.upload(local, self.path(name))
        self.written[name] = os.path.getsize(local)

    def part_name(self, table: str, part: str = "0") -> str:
        """A name in one of the `TABLES` that no other commit uses. Parts are appended in `part` order."""
        return f"{table}/{part}-{self.token}.parquet"

    def append(self, table: str, rows: pa.Table, part: str = "0") -> None:
        """Stage `rows` as a further file of one of the `TABLES`."""
        self.write_table(self.part_name(table, part), rows)

    def rows(self, table: str) -> int:
        """How many rows of `table` are staged, by any worker."""
        return sum(files.count_rows(self.path(table, name)) for name in files.list_files(self.path(table)))

    def sync(self) -> None:
        """Flush the files that are staged so far to the disk. A commit does so again, and is then quicker."""
        if not files.is_remote(self.folder):
            files.sync(map(self.path, files.list_files(self.path())))
