"""Replacing the ids of merged stories and sub-topics with the ids that took their place."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ldatransforms.store.tables import MERGES_SCHEMA

ID_COLUMNS = {"story": "story_id", "subtopic": "subtopic_id"}


def flatten_merges(merges: pa.Table) -> pa.Table:
    """One row for each merged id, pointing at the end of its chain of merges.

    A later row for an id replaces an earlier one. An id that points at itself is live again: its merge was
    undone.
    """
    if not len(merges):
        return merges
    tables = []
    for level in ID_COLUMNS:
        found = merges.filter(pc.equal(merges["level"], level))
        ids, latest = np.unique(found["id"].to_numpy()[::-1], return_index=True)
        targets = found["merged_into"].to_numpy()[::-1][latest]
        ids, targets = ids[ids != targets], targets[ids != targets]
        # Each round doubles the length of the chains that have been followed.
        for _ in range(len(ids).bit_length()):
            places = np.minimum(np.searchsorted(ids, targets), len(ids) - 1)
            if not (is_merged := ids[places] == targets).any():
                break
            targets = np.where(is_merged, targets[places], targets)
        tables.append(pa.table([pa.repeat(level, len(ids)), ids, targets], schema=MERGES_SCHEMA))
    return pa.concat_tables(tables).combine_chunks()


def resolve_merges(articles: pa.Table, merges: pa.Table) -> pa.Table:
    """`articles` with each merged id replaced by the live one. `merges` must be flat."""
    for level, column in ID_COLUMNS.items() if len(merges) else ():
        found = merges.filter(pc.equal(merges["level"], level))
        if found.num_rows and column in articles.column_names:
            live = found["merged_into"].take(pc.index_in(articles[column], found["id"].combine_chunks()))
            at = articles.column_names.index(column)
            articles = articles.set_column(at, column, pc.coalesce(live, articles[column]))
    return articles
