"""The files of one commit, before they are committed."""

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

    def path(self, *names: str) -> str:
        return files.join(self.folder, STAGING, self.token, *names)

    def scratch(self, *names: str) -> str:
        """A path for working files, which are deleted with the staging folder and never committed."""
        return files.join(self.folder, STAGING, f"{self.token}-scratch", *names)

    def is_committed(self) -> bool:
        """Whether the folder's result was made from these files, in place of any earlier one."""
        return latest_manifest(self.folder).lineage == self.token

    def write_bytes(self, name: str, data: bytes | pa.Buffer) -> None:
        files.write_bytes(self.path(name), data)

    def write_table(self, name: str, table: pa.Table) -> None:
        files.write_table(self.path(name), table)

    def part_name(self, table: str, part: str = "0") -> str:
        """A name in one of the `TABLES` that no other commit uses. Parts are appended in `part` order."""
        return f"{table}/{part}-{self.token}.parquet"

    def append(self, table: str, rows: pa.Table, part: str = "0") -> None:
        self.write_table(self.part_name(table, part), rows)

    def rows(self, table: str) -> int:
        return sum(files.count_rows(self.path(table, name)) for name in files.list_files(self.path(table)))
