"""The tables of stories and sub-topics: what `naming` finds in their articles, and their history."""

from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ldatransforms.naming.summaries import SUMMARY_COLUMNS, Parts, summarize
from ldatransforms.results.edits.log import Obeyed
from ldatransforms.results.edits.partition import commonest
from ldatransforms.results.folder import ResultTables
from ldatransforms.stages import RELATED_COLUMN
from ldatransforms.store.manifest import ARTICLES, CHANGES, OVERWRITTEN, SPLITS, Manifest
from ldatransforms.store.shards import Part, read_part
from ldatransforms.store.staging import Staging
from ldatransforms.store.tables import (
    MERGES_SCHEMA,
    SPLITS_SCHEMA,
    STORY_HISTORY,
    SUBTOPIC_HISTORY,
    with_defaults,
)


class Summarised(NamedTuple):
    """What the two tables take into account: rows of three of the `TABLES`, and a version of `Obeyed`."""

    articles: int
    changes: int
    overwritten: int
    edits: int

    @staticmethod
    def noted(manifest: Manifest) -> "Summarised | None":
        """What the tables of `manifest` cover, if it says."""
        note = manifest.notes.get("summarised")
        return Summarised(**note) if note else None

    @staticmethod
    def fully(manifest: Manifest) -> "Summarised":
        """What they will cover once they are up to date with `manifest`."""
        articles, changes, overwritten = map(manifest.rows, (ARTICLES, CHANGES, OVERWRITTEN))
        return Summarised(articles, changes, overwritten, Obeyed.noted(manifest).version)

    def to_notes(self) -> dict[str, Any]:
        """The notes for `Writer.commit`."""
        return {"summarised": self._asdict()}


def related_in(part: Part) -> pa.Table:
    """`story_id` and `related` for the stories of some clustered articles, where they have related ones."""
    if RELATED_COLUMN not in part.column_names:
        return pa.table({"story_id": pa.array([], pa.int64()), "related": pa.array([], pa.list_(pa.int64()))})
    rows = (
        pa.table(read_part(part, ["story_id", RELATED_COLUMN]))
        .rename_columns(["story_id", "related"])
        .drop_null()
    )
    return rows.take(np.unique(rows["story_id"].to_numpy(), return_index=True)[1])


def first_summaries(
    parts: Parts, related: pa.Table | None = None, threads: int | None = None
) -> tuple[pa.Table, pa.Table]:
    """The stories and sub-topics of a new result. `related` has `story_id` and `related`."""
    return with_first_history(*summarize(parts, MERGES_SCHEMA.empty_table(), threads), related)


def with_first_history(
    stories: pa.Table, subtopics: pa.Table, related: pa.Table | None
) -> tuple[pa.Table, pa.Table]:
    """The tables that `naming` gave, with the history columns as they are in a new result."""
    stories = with_defaults(stories, STORY_HISTORY)
    return _looked_up(stories, related, "related"), with_defaults(subtopics, SUBTOPIC_HISTORY)


def current_summaries(
    results: ResultTables,
    related: pa.Table | None = None,
    scratch: str | None = None,
) -> tuple[pa.Table, pa.Table]:
    """The stories and sub-topics as the articles now are. Without `related`, the stored lists are kept.

    Only the stories that have changed since the stored tables are worked out again. `scratch` is a folder
    for working files, without which all their articles are held in memory.
    """
    changed = _changed_stories(results)
    stories, subtopics = summarize(
        partial(_parts_with, results, changed),
        results.merges,
        results.threads,
        changed=changed,
        previous=None if changed is None else (results.stories, results.subtopics),
        scratch=scratch,
    )
    stories, subtopics = with_defaults(stories, STORY_HISTORY), with_defaults(subtopics, SUBTOPIC_HISTORY)
    stories = _looked_up(
        stories, _still_related(results, results.stories if related is None else related), "related"
    )
    splits = results.snapshot.table(SPLITS, SPLITS_SCHEMA)
    stories, subtopics = (
        _looked_up(table, splits.filter(pc.field("level") == level).drop_columns("level"), "split_from")
        for level, table in (("story", stories), ("subtopic", subtopics))
    )
    return _marked(results, stories), subtopics


def stage_summaries(staging: Staging, stories: pa.Table, subtopics: pa.Table) -> None:
    """Stage the two tables."""
    staging.write_table("stories.parquet", stories)
    staging.write_table("subtopics.parquet", subtopics)


def _changed_stories(results: ResultTables) -> np.ndarray | None:
    """The stories whose stored rows may be out of date, or None if the manifest does not tell."""
    if (covered := Summarised.noted(results.snapshot.manifest)) is None:
        return None
    changes = results.snapshot.parts(CHANGES, ["story_id", "from_story_id"], covered.changes)
    overwritten = results.snapshot.parts(OVERWRITTEN, ["story_id"], covered.overwritten)
    # The stored row of a renamed story no longer has the name that its articles give it.
    renamed = results.stories.select(["story_id"]).filter(results.stories["renamed"])
    columns = (column for part in (*changes, *overwritten, renamed) for column in part.columns)
    return np.unique(np.concatenate([column.drop_null().to_numpy() for column in columns]))


def _parts_with(results: ResultTables, stories: np.ndarray | None) -> Iterator[pa.Table]:
    """The `SUMMARY_COLUMNS` of the articles of `stories`, or of all. Other files give only their ids."""
    if stories is None:
        return results.article_parts(SUMMARY_COLUMNS)
    return (part for _, part in results.parts_at(results.rows_with(stories, "story_id"), SUMMARY_COLUMNS))


def _looked_up(table: pa.Table, values: pa.Table | None, name: str) -> pa.Table:
    """`table` with the column `name` from `values`, wherever the ids in their first columns agree."""
    if not values:
        return table
    places = pc.index_in(table.column(0), values.column(0).combine_chunks().cast(pa.int64()))
    column = pc.coalesce(values[name].cast(table[name].type).take(places), table[name])
    return table.set_column(table.column_names.index(name), name, column)


def _still_related(results: ResultTables, related: pa.Table) -> pa.Table:
    """`related` without the stories that have been merged away."""
    gone = results.merges.filter(pc.field("level") == "story")["id"].combine_chunks()
    related = related.select(["story_id", "related"]).filter(~pc.field("story_id").isin(gone))
    lists = related["related"].combine_chunks()
    is_live = pc.invert(pc.is_in(lists.flatten(), gone))
    owners = lists.value_parent_indices().filter(is_live).to_numpy()
    offsets = np.searchsorted(owners, np.arange(len(lists) + 1)).astype(np.int32)
    return related.set_column(
        1, "related", pa.ListArray.from_arrays(offsets, lists.flatten().filter(is_live))
    )


def _marked(results: ResultTables, stories: pa.Table) -> pa.Table:
    """`stories` with the editor's names, and with the hidden ones marked."""
    obeyed = Obeyed.noted(results.snapshot.manifest)
    # Until its story has been parted from other news, a mark would cover that too.
    waiting = {time for time, _, _ in obeyed.partings}
    marks = [mark for time, mark in obeyed.marks.items() if time not in waiting]
    rows = np.array([row for rows, _ in marks for row in rows], np.int64)
    story_of = dict(zip(rows.tolist(), results.take(rows, ["story_id"])["story_id"].to_pylist(), strict=True))
    found = [(commonest(np.array([story_of[row] for row in rows])), name) for rows, name in marks]
    names = {story: name for story, name in found if name is not None}
    for column, values in (
        ("name", names),
        ("renamed", dict.fromkeys(names, True)),
        ("hidden", {story: True for story, name in found if name is None}),
    ):
        stories = _looked_up(stories, pa.table({"id": list(values), column: list(values.values())}), column)
    return stories
