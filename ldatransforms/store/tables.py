"""The columns of the result tables."""

import numpy as np
import pyarrow as pa

# What inference adds to an article. `headline` is the title without markup or the site's name.
TOPIC_COLUMNS = pa.schema(
    [
        ("topic_mixture", pa.list_(pa.float32())),
        ("model_version", pa.string()),
        ("keywords", pa.list_(pa.string())),
        ("headline", pa.string()),
    ]
)

# What clustering adds to an article. The ids are null exactly where `unclustered_reason` is not.
CLUSTER_COLUMNS = pa.schema(
    [
        ("story_id", pa.int64()),
        ("subtopic_id", pa.int64()),
        ("js_distance", pa.float32()),
        ("duplicate_of", pa.string()),
        ("version_of", pa.string()),
        ("unclustered_reason", pa.string()),
    ]
)

# `level` is "story" or "subtopic". `merged_into` is a live id, never another merged one.
MERGES_SCHEMA = pa.schema([("level", pa.string()), ("id", pa.int64()), ("merged_into", pa.int64())])
SPLITS_SCHEMA = pa.schema([("level", pa.string()), ("id", pa.int64()), ("split_from", pa.int64())])

# The columns of the sub-topics and the stories that do not come from their articles, with their defaults.
Defaults = dict[str, tuple[pa.DataType, object]]
SUBTOPIC_HISTORY: Defaults = {"split_from": (pa.int64(), None)}
STORY_HISTORY: Defaults = SUBTOPIC_HISTORY | {
    "related": (pa.list_(pa.int64()), []),
    "hidden": (pa.bool_(), False),
    "renamed": (pa.bool_(), False),
}

TOPICS_SCHEMA = pa.schema(
    [
        ("topic_id", pa.int32()),
        ("words", pa.list_(pa.string())),
        ("weights", pa.list_(pa.float32())),
        ("share", pa.float32()),
        ("coherence", pa.float32()),
    ]
)


def _cluster_fields(time: pa.DataType) -> list[tuple[str, pa.DataType]]:
    return [
        ("name", pa.string()),
        ("latest_headline", pa.string()),
        ("keywords", pa.list_(pa.string())),
        ("representative_key", pa.string()),
        ("size", pa.int64()),
        ("reprints", pa.int64()),
        ("sources", pa.int64()),
        ("first_published", time),
        ("last_published", time),
        ("recurring", pa.bool_()),
        ("merged_into", pa.int64()),
    ]


def stories_schema(time: pa.DataType) -> pa.Schema:
    """A row for each story. `size` includes reprints; a merged story has size 0 and `merged_into`."""
    return pa.schema([("story_id", pa.int64()), *_cluster_fields(time)])


def subtopics_schema(time: pa.DataType) -> pa.Schema:
    """A row for each sub-topic, as in `stories_schema`. Its id is unique across stories."""
    return pa.schema([("subtopic_id", pa.int64()), ("story_id", pa.int64()), *_cluster_fields(time)])


def with_defaults(table: pa.Table, defaults: Defaults) -> pa.Table:
    """`table` with each column of `defaults` that it lacks."""
    for name, (type, value) in defaults.items():
        if name not in table.column_names:
            table = table.append_column(name, pa.array([value], type).take(np.zeros(len(table), np.int32)))
    return table
