"""Adding a few rows at a time to a table that other tools read while it grows.

Such a tool lists the folder and then opens each file. If small files were joined in between, it would miss
rows or see them twice. So a row never leaves its file: new rows join the last file, which is replaced whole.
"""

import pyarrow as pa

from ldatransforms.store import files
from ldatransforms.store.manifest import Manifest
from ldatransforms.store.staging import Staging

FEED_PREFIX = "feed-"
# Every step writes the last file again, so a larger limit means fewer files and slower steps.
FULL_BYTES = 2 << 20


def next_part(manifest: Manifest) -> str:
    """A name for the files of the commit after `manifest`, which sorts after those of all earlier ones."""
    return f"{FEED_PREFIX}{manifest.number + 1:012d}"


def open_file_of(manifest: Manifest, table: str) -> str | None:
    """The name of the table's last file, if more rows may join it."""
    name, entry = next(reversed(manifest.under(table).items()), ("", None))
    return name if entry and entry.size < FULL_BYTES and name.startswith(f"{table}/{FEED_PREFIX}") else None


def stage_append(staging: Staging, manifest: Manifest, table: str, rows: pa.Table) -> None:
    """Stage `rows` as the next of `table`, for the commit after `manifest`."""
    if name := open_file_of(manifest, table):
        stored = files.read_table(files.join(staging.folder, name))
        staging.write_table(name, pa.concat_tables([stored, rows.cast(stored.schema)]))
    else:
        staging.append(table, rows, next_part(manifest))
