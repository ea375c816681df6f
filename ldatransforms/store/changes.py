"""The log of what each commit did to the stories, from which another system can follow a result."""

from datetime import UTC, datetime
from typing import Any

import numpy as np
import pyarrow as pa

from ldatransforms.store.appending import next_part
from ldatransforms.store.manifest import ARTICLES, CHANGES, Manifest
from ldatransforms.store.staging import Staging

# `rows` are the articles that are now in `story_id`, and `subtopic_ids` has the sub-topic of each.
CHANGES_SCHEMA = pa.schema(
    [
        ("time", pa.timestamp("ms", "UTC")),
        ("change", pa.string()),
        ("story_id", pa.int64()),
        ("from_story_id", pa.int64()),
        ("rows", pa.list_(pa.int64())),
        ("subtopic_ids", pa.list_(pa.int64())),
    ]
)
_FIRST_POSITION = "first_change"


def first_position(manifest: Manifest) -> int:
    """The position of the log's first row. Earlier positions belong to results that this one replaced."""
    return int(manifest.notes.get(_FIRST_POSITION, 0))


def end_position(manifest: Manifest) -> int:
    """The position that the next change will have."""
    return first_position(manifest) + manifest.rows(CHANGES)


def notes_of_replacement(replaced: Manifest) -> dict[str, Any]:
    """The notes of a new result. It skips a position, so that a follower of the old one notices."""
    return {_FIRST_POSITION: end_position(replaced) + bool(replaced.entries)}


def stage_arrivals(
    staging: Staging, manifest: Manifest, placed: pa.Table, last_story: int, merges: pa.Table
) -> None:
    """Log a step. `placed` has its articles' ids, and `last_story` is the highest story id before it."""
    ids = placed.select(["story_id", "subtopic_id"])
    ids = ids.append_column("row", pa.array(manifest.rows(ARTICLES) + np.arange(len(ids)))).drop_null()
    events = _grouped(ids.append_column("from_story_id", pa.nulls(len(ids), pa.int64())))
    kinds = np.where(events["story_id"].to_numpy() > last_story, "new", "grown").tolist()
    merged = [
        {"story_id": into, "from_story_id": id, "row_list": [], "subtopic_id_list": []}
        for id, into in sorted(_story_pairs(merges))
    ]
    events = pa.concat_tables([events, pa.Table.from_pylist(merged, events.schema)])
    _stage(staging, manifest, events, kinds + ["merged"] * len(merged))


def stage_moves(
    staging: Staging, manifest: Manifest, moves: pa.Table, merges: pa.Table, splits: pa.Table
) -> None:
    """Log a revision. `moves` has `row`, the new ids and `from_story_id`."""
    merged, split = _story_pairs(merges), _story_pairs(splits)

    def kind(story: int, source: int) -> str:
        if story == source:
            return "regrouped"
        return "merged" if (source, story) in merged else "split" if (story, source) in split else "moved"

    events = _grouped(moves)
    kinds = list(map(kind, events["story_id"].to_pylist(), events["from_story_id"].to_pylist()))
    # Merges come last, when the articles that leave for other stories have left.
    order = np.argsort([kind == "merged" for kind in kinds], kind="stable")
    _stage(staging, manifest, events.take(order), [kinds[at] for at in order])


def _story_pairs(table: pa.Table) -> set[tuple[int, int]]:
    rows = zip(*(column.to_pylist() for column in table.columns), strict=True)
    return {(id, other) for level, id, other in rows if level == "story"}


def _grouped(articles: pa.Table) -> pa.Table:
    groups = articles.group_by(["story_id", "from_story_id"], use_threads=False)
    return groups.aggregate([("row", "list"), ("subtopic_id", "list")]).sort_by("story_id")


def _stage(staging: Staging, manifest: Manifest, events: pa.Table, kinds: list[str]) -> None:
    if kinds:
        columns = [events[name] for name in ("story_id", "from_story_id", "row_list", "subtopic_id_list")]
        table = pa.table([[datetime.now(UTC)] * len(kinds), kinds, *columns], schema=CHANGES_SCHEMA)
        staging.append(CHANGES, table, next_part(manifest))
