"""Replacing the ids of merged stories and sub-topics with the ids that took their place."""

import pyarrow as pa
import pyarrow.compute as pc

from ldatransforms.store.tables import MERGES_SCHEMA

ID_COLUMNS = {"story": "story_id", "subtopic": "subtopic_id"}


def flatten_merges(merges: pa.Table) -> pa.Table:
    """One row for each merged id, pointing at the end of its chain of merges.

    A later row for an id replaces an earlier one. An id that points at itself is live again: its merge was
    undone.
    """
    rows = []
    for level in ID_COLUMNS:
        found = merges.filter(pc.equal(merges["level"], level))
        target = dict(zip(found["id"].to_pylist(), found["merged_into"].to_pylist(), strict=True))
        target = {merged: into for merged, into in target.items() if merged != into}
        for merged in sorted(target):
            while target[merged] in target:
                target[merged] = target[target[merged]]
            rows.append({"level": level, "id": merged, "merged_into": target[merged]})
    return pa.Table.from_pylist(rows, MERGES_SCHEMA)


def resolve_merges(articles: pa.Table, merges: pa.Table) -> pa.Table:
    """`articles` with each merged id replaced by the live one. `merges` must be flat."""
    for level, column in ID_COLUMNS.items() if len(merges) else ():
        found = merges.filter(pc.equal(merges["level"], level))
        if found.num_rows and column in articles.column_names:
            live = found["merged_into"].take(pc.index_in(articles[column], found["id"].combine_chunks()))
            at = articles.column_names.index(column)
            articles = articles.set_column(at, column, pc.coalesce(live, articles[column]))
    return articles
