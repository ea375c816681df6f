"""Names and types for the input's own columns, and one schema for chunks that differ."""

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

import pyarrow as pa

from ldatransforms.articles import limits
from ldatransforms.articles.schema import article_schema
from ldatransforms.articles.values import as_texts, is_missing, to_json
from ldatransforms.store.tables import CLUSTER_COLUMNS, TOPIC_COLUMNS

RESULT_COLUMNS = frozenset(
    [*TOPIC_COLUMNS.names, *CLUSTER_COLUMNS.names, "tokens", "sentence_ends", "predicted", "predicted_score"]
)
WORKING_PREFIX = "_nt_"
_OURS = RESULT_COLUMNS | set(article_schema().names)


def own_names(names: Iterable[str]) -> list[str]:
    """The input's column names, prefixed where they clash with ours or each other, ignoring case."""
    wanted = list(names)
    taken, chosen = set(_OURS), []
    for name in wanted:
        free = name or "input_"
        while free.lower() in taken or free.startswith(WORKING_PREFIX) or (free != name and free in wanted):
            free = f"input_{free}"
        taken.add(free.lower())
        chosen.append(free)
    return chosen


def with_extras(extra: pa.StringArray, additions: Mapping[int, Mapping[str, Any]]) -> pa.StringArray:
    """The `extra` column with more values in some rows' objects."""
    if not additions:
        return extra
    objects = extra.to_pylist()
    for row, values in additions.items():
        if present := {name: value for name, value in values.items() if not is_missing(value)}:
            objects[row] = to_json(json.loads(objects[row] or "{}") | present)
    return pa.array(objects, pa.string())


def _common_type(types: list[pa.DataType]) -> pa.DataType:
    try:
        schemas = [pa.schema([("column", type)]) for type in types]
        common = pa.unify_schemas(schemas, promote_options="permissive").field(0).type
    except pa.ArrowException:
        return pa.string()
    # A column that is all null so far becomes text, which can hold whatever values come later.
    if pa.types.is_null(common) or (pa.types.is_binary(common) and pa.string() in types):
        return pa.string()
    return pa.list_(pa.string()) if common == pa.list_(pa.null()) else common


def folder_schema(schemas: Iterable[pa.Schema]) -> pa.Schema:
    """The columns of all `schemas` in order of appearance. One whose types conflict becomes text."""
    types: dict[str, dict[pa.DataType, None]] = defaultdict(dict)
    spellings: dict[str, str] = {}
    others = 0
    for schema in schemas:
        for column in schema:
            ours = column.name in _OURS or column.name.startswith(WORKING_PREFIX)
            if column.name.lower() not in spellings and (ours or others < limits.MAX_COLUMNS):
                spellings[column.name.lower()] = column.name
                others += not ours
            if name := spellings.get(column.name.lower()):
                types[name][column.type] = None
    if not types:
        return article_schema()
    return pa.schema([(name, _common_type(list(found))) for name, found in types.items()])


def _converted(column: pa.Array, type: pa.DataType) -> pa.Array | None:
    """`column` in another type, if that loses nothing."""
    if column.null_count == len(column):
        return pa.nulls(len(column), type)
    if pa.types.is_string(type):
        return as_texts(column.to_pylist())
    if pa.types.is_boolean(type) or pa.types.is_boolean(column.type):
        return None
    try:
        cast = column.cast(type)
        if pa.types.is_nested(type):
            return cast if _common_type([column.type, type]) == type else None
        return cast if cast.cast(column.type).equals(column) else None
    except pa.ArrowException:
        return None


def conform(batch: pa.RecordBatch, schema: pa.Schema) -> pa.RecordBatch:
    """`batch` in exactly `schema`. Values with no column there, or of another type, go into `extra`."""
    if batch.schema.equals(schema):
        return batch
    unplaced = {name.lower(): name for name in batch.schema.names}
    misfits: dict[int, dict[str, Any]] = defaultdict(dict)
    columns = {}
    for field in schema:
        name = unplaced.pop(field.name.lower(), None)
        column = pa.nulls(len(batch), field.type) if name is None else batch[name]
        fitted = column if column.type == field.type else _converted(column, field.type)
        if fitted is None:
            cells = [_converted(column.slice(row, 1), field.type) for row in range(len(column))]
            for row in (row for row, cell in enumerate(cells) if cell is None):
                misfits[row][name] = column[row].as_py()
            fitted = pa.concat_arrays([pa.nulls(1, field.type) if cell is None else cell for cell in cells])
        columns[field.name] = fitted
    for name in unplaced.values():
        for row, value in enumerate(() if name.startswith(WORKING_PREFIX) else batch[name].to_pylist()):
            misfits[row][name] = value
    columns["extra"] = with_extras(columns["extra"], misfits)
    return pa.RecordBatch.from_arrays(list(columns.values()), schema=schema)
