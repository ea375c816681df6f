"""Aliases: the further keys under which a stored article counts as a repeat.

A key is a hash of an article's fields. After a change of --field or --date-order, the same record gets
another key, and without an alias it would be stored a second time.
"""

import json
import uuid
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from datetime import UTC
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from ldatransforms.articles.keys import identity_columns
from ldatransforms.articles.layout import RESULT_COLUMNS
from ldatransforms.articles.read import read_messages
from ldatransforms.articles.schema import article_schema
from ldatransforms.articles.settings import FIELDS, ReadSettings
from ldatransforms.store import files
from ldatransforms.store.manifest import ARTICLES, PRIVATE
from ldatransforms.store.snapshot import Snapshot
from ldatransforms.store.staging import Staging

ALIASES = f"{PRIVATE}/aliases"
_SCHEMA = pa.schema([("key", pa.string()), ("published", pa.timestamp("us", "UTC"))])
_ROWS_AT_ONCE = 2_000


def stage_aliases(staging: Staging, snapshot: Snapshot, before: ReadSettings, now: ReadSettings) -> None:
    """Stage the further keys that the stored articles get when they are read again as `now` says.

    With unchanged settings, only a derived id can differ: a later release may recognise more of its fields.
    """
    is_same = (now.fields, now.date_order) == (before.fields, before.date_order)
    now, aliases = replace(now, encoding=None), [_SCHEMA.empty_table()]
    unread = RESULT_COLUMNS | set(article_schema().names) - {*FIELDS, "key", "extra"}
    columns = [name for name in snapshot.schema(ARTICLES).names if name not in unread]
    for part in snapshot.parts(ARTICLES, columns):
        for batch in part.to_batches(_ROWS_AT_ONCE):
            has_no_id = _has_derived_id(batch)
            if is_same and not has_no_id.true_count:
                continue
            records = _records(batch, has_no_id, before.fields)
            messages = [json.dumps(record, default=str).encode() for record in records]
            again = read_messages(messages, snapshot.folder, [""] * len(messages), now).articles
            again = pa.table(again.select(_SCHEMA.names)).cast(_SCHEMA)
            aliases.append(again.filter(~pc.field("key").isin(batch["key"])))
    staging.append(ALIASES, pa.concat_tables(aliases), uuid.uuid4().hex[:8])


def copy_aliases(staging: Staging, snapshot: Snapshot, reading: ReadSettings) -> None:
    """Stage the aliases of a result that is being redone, less those of articles outside the new period."""
    first, last = reading.period
    for aliases in stored_aliases(snapshot):
        if first and "published" in aliases.column_names:
            aliases = aliases.filter(pc.field("published") >= first.astimezone(UTC))
        if last and "published" in aliases.column_names:
            aliases = aliases.filter(pc.field("published") <= last.astimezone(UTC))
        staging.append(ALIASES, aliases, uuid.uuid4().hex[:8])


def stored_aliases(snapshot: Snapshot) -> Iterator[pa.Table]:
    """Tables of `key` and, unless the first release wrote them, the article's `published`."""
    for name in snapshot.manifest.under(ALIASES):
        yield files.read_table(files.join(snapshot.folder, name))


def _has_derived_id(batch: pa.RecordBatch) -> pa.BooleanArray:
    circumstances = [batch["published"].cast(pa.int64()), batch["source"], batch["url"]]
    _, derived, _ = identity_columns(
        pa.nulls(len(batch), pa.string()), batch["title"], batch["text"], circumstances
    )
    return pc.equal(batch["id"], derived)


def _records(
    batch: pa.RecordBatch, has_no_id: pa.BooleanArray, columns: Mapping[str, str]
) -> Iterator[dict[str, Any]]:
    """Stored rows as the records that they came from: fields under their old names, and no id of ours."""
    for row, is_derived in zip(batch.drop_columns("key").to_pylist(), has_no_id.to_pylist(), strict=True):
        if is_derived:
            row["id"] = None
        fields = {columns.get(field) or field: row.pop(field) for field in FIELDS}
        others = json.loads(row.pop("extra") or "{}") | {name: v for name, v in row.items() if v is not None}
        record = {name.removeprefix("input_"): _unpacked(value) for name, value in others.items()}
        yield record | {name: value for name, value in fields.items() if value}


def _unpacked(value: Any) -> Any:
    """A nested object was stored as JSON text. It is parsed again, since --field may name a member."""
    if isinstance(value, str) and value.startswith("{"):
        with suppress(ValueError, RecursionError):
            return json.loads(value)
    return value
