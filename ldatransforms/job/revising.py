"""Staging new ids for stored articles, and bringing the article files up to date with them."""

from collections.abc import Collection

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from ldatransforms.kernels.threads import map_threads
from ldatransforms.results.folder import ResultTables
from ldatransforms.results.originals import corrected_originals
from ldatransforms.store.appending import next_part
from ldatransforms.store.changes import stage_moves
from ldatransforms.store.manifest import ARTICLES, MERGES, MOVES, OVERWRITTEN, SPLITS, Manifest
from ldatransforms.store.merges import ID_COLUMNS, resolve_merges
from ldatransforms.store.moves import (
    MOVES_SCHEMA,
    OVERWRITTEN_SCHEMA,
    REWRITTEN_COLUMNS,
    Rewritten,
    with_values,
)
from ldatransforms.store.snapshot import open_committed
from ldatransforms.store.staging import Staging
from ldatransforms.store.tables import MERGES_SCHEMA, SPLITS_SCHEMA


def stage_revision(
    staging: Staging, results: ResultTables, moves: pa.Table, merges: pa.Table, splits: pa.Table
) -> None:
    """Stage the articles that get other ids, the ids that vanish, and those that are new.

    `results` must be the latest commit.
    """
    manifest = results.snapshot.manifest
    for name, table, schema in (
        (MOVES, moves, MOVES_SCHEMA),
        (MERGES, merges, MERGES_SCHEMA),
        (SPLITS, splits, SPLITS_SCHEMA),
    ):
        if len(table):
            staging.append(name, table.select(schema.names).cast(schema), next_part(manifest))
    before = results.take(moves["row"].to_numpy(), ["story_id"])["story_id"]
    stage_moves(staging, manifest, moves.append_column("from_story_id", before), merges, splits)


def current_values(results: ResultTables) -> pa.Table:
    """`row` and the `REWRITTEN_COLUMNS`, sorted by row, of the articles whose files are out of date."""
    rewritten = Rewritten.noted(results.snapshot.manifest)
    originals = corrected_originals(results, rewritten.articles)
    stale = [results.unwritten_moves["row"].to_numpy(), originals["row"].to_numpy()]
    if len(results.unwritten_merges):
        stale.append(_rows_with_merged_ids(results))
    rows = np.unique(np.concatenate(stale))
    values = results.take(rows, REWRITTEN_COLUMNS)
    originals = originals.set_column(0, "row", pa.array(np.searchsorted(rows, stale[1])))
    return with_values(values, 0, originals).add_column(0, "row", pa.array(rows))


def _rows_with_merged_ids(results: ResultTables) -> np.ndarray:
    stored = pa.concat_tables(results.snapshot.parts(ARTICLES, list(ID_COLUMNS.values())))
    live = resolve_merges(stored, results.unwritten_merges)
    differs = pc.or_kleene(*(pc.not_equal(stored[name], live[name]) for name in stored.column_names))
    return np.flatnonzero(differs.fill_null(False).to_numpy())


def stage_rewrites(
    staging: Staging, manifest: Manifest, values: pa.Table, names: Collection[str], threads: int | None = None
) -> None:
    """Stage the article files among `names` that `values` change, and the values that they lose."""
    rows, end, changed = values["row"].to_numpy(), 0, []
    for name, entry in manifest.under(ARTICLES).items():
        first, end = end, end + entry.rows
        here = rows[slice(*np.searchsorted(rows, [first, end]))]
        if len(here) and name in names:
            changed.append((name, first, here))

    def rewrite(name: str, first: int, here: np.ndarray) -> pa.Table:
        with open_committed(staging.folder, manifest, name) as file:
            stored = pq.ParquetFile(file).read(use_threads=False)
        staging.write_table(name, with_values(stored, first, values))
        return stored.select(REWRITTEN_COLUMNS).take(here - first).add_column(0, "row", pa.array(here))

    if lost := map_threads(lambda file: rewrite(*file), changed, threads):
        part = f"{next_part(manifest)}.{lost[0]['row'][0]}"
        staging.append(OVERWRITTEN, pa.concat_tables(lost).cast(OVERWRITTEN_SCHEMA), part)
