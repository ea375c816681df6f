"""How a stored article's ids change.

A revision or a correction commits a row of `MOVES` for each article whose ids it changes, and a step that
joins two stories commits a row of `MERGES`. Readers apply both to what they read, until the article files are
rewritten in place. The values that a rewrite replaces are kept in `OVERWRITTEN`, so that a reader of an
earlier commit can put them back.
"""

from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ldatransforms.store.manifest import ARTICLES, MERGES, MOVES, Manifest
from ldatransforms.store.tables import CLUSTER_COLUMNS

MOVED_COLUMNS = ["story_id", "subtopic_id", "js_distance"]
REWRITTEN_COLUMNS = [*MOVED_COLUMNS, "duplicate_of"]
MOVES_SCHEMA = pa.schema([("row", pa.int64()), *map(CLUSTER_COLUMNS.field, MOVED_COLUMNS)])
OVERWRITTEN_SCHEMA = pa.schema([("row", pa.int64()), *map(CLUSTER_COLUMNS.field, REWRITTEN_COLUMNS)])


class Rewritten(NamedTuple):
    """How far the article files are up to date, which the manifest notes.

    They hold the first `moves` moves and none of the ids that the first `merges` merges ended. Among the
    first `articles` articles, each reprint cites its earliest copy.
    """

    moves: int = 0
    merges: int = 0
    articles: int = 0

    @staticmethod
    def noted(manifest: Manifest) -> "Rewritten":
        """What the files of `manifest` hold."""
        return Rewritten(**manifest.notes.get("rewritten", {}))

    @staticmethod
    def fully(manifest: Manifest) -> "Rewritten":
        """What they will hold once they are up to date with `manifest`."""
        return Rewritten(*map(manifest.rows, (MOVES, MERGES, ARTICLES)))

    def to_notes(self) -> dict[str, Any]:
        """The notes for `Writer.commit`."""
        return {"rewritten": self._asdict()}


def one_for_each_row(values: pa.Table, *, latest: bool) -> pa.Table:
    """The first or the latest entry for each `row`, sorted by row."""
    rows = values["row"].to_numpy()
    places = np.arange(len(rows))[:: -1 if latest else 1]
    return values.take(places[np.unique(rows[places], return_index=True)[1]])


def with_values(articles: pa.Table, first_row: int, values: pa.Table) -> pa.Table:
    """`articles`, which start at `first_row`, with `values` in the columns that both have.

    `values` has one entry for each `row`, sorted by row.
    """
    shared = [name for name in values.column_names[1:] if name in articles.column_names]
    if not shared or not len(values):
        return articles
    rows = values["row"].to_numpy()
    low, high = np.searchsorted(rows, [first_row, first_row + len(articles)])
    if low == high:
        return articles
    is_changed = np.zeros(len(articles), bool)
    is_changed[rows[low:high] - first_row] = True
    for name in shared:
        new = values[name][low:high].combine_chunks()
        column = pc.replace_with_mask(articles[name].combine_chunks(), pa.array(is_changed), new)
        articles = articles.set_column(articles.column_names.index(name), name, column)
    return articles
