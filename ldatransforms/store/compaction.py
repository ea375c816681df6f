"""Joining neighbouring small Parquet files, so that a private table that grows by steps has few.

The tables that other tools read are never joined: see appending.py.
"""

from collections.abc import Mapping

import pyarrow as pa

from ldatransforms.store import files
from ldatransforms.store.manifest import Entry
from ldatransforms.store.staging import Staging

# A file is joined in memory and read whole, which bounds its size.
LARGEST_BYTES = 16 << 20
_FILES_AT_ONCE = 12


def plan_compaction(entries: Mapping[str, Entry]) -> list[str]:
    """The first run of neighbours, among one table's files in row order, that is worth joining; or none.

    No file joins others that are much smaller in all, so a row is rewritten only a few times.
    """
    names, sizes = list(entries), [entry.size for entry in entries.values()]
    for first in (at for at, size in enumerate(sizes) if size < LARGEST_BYTES // 2):
        stop, total = first, 0
        while stop < len(sizes) and total + sizes[stop] <= LARGEST_BYTES and sizes[stop] < LARGEST_BYTES // 2:
            stop, total = stop + 1, total + sizes[stop]
        is_closed = stop < len(sizes) and stop - first > 1  # a large file follows, so the run cannot grow
        if is_closed or (stop - first >= _FILES_AT_ONCE and 3 * sizes[first] <= total):
            return names[first:stop]
    return []


def stage_compaction(staging: Staging, names: list[str]) -> dict[str, list[str]]:
    """Stage the rows of the published files `names` as one, and give `Writer.commit` its `compacted`."""
    table, _, first = names[0].rpartition("/")
    rows = pa.concat_tables(files.read_table(files.join(staging.folder, name)) for name in names)
    name = staging.part_name(table, first.rpartition("-")[0])
    staging.write_table(name, rows)
    return {name: names}
