"""The keys that stored articles would get if they came again, now that their fields are read otherwise.

A key is a hash of fields, so a mended --field gives an article another. Without these, it would be stored
twice.
"""

import json
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

import pyarrow as pa

from ldatransforms.articles.keys import identify
from ldatransforms.articles.layout import RESULT_COLUMNS
from ldatransforms.articles.read import read_messages
from ldatransforms.articles.schema import article_schema
from ldatransforms.articles.settings import FIELDS, ReadSettings
from ldatransforms.store import files
from ldatransforms.store.manifest import ARTICLES, PRIVATE
from ldatransforms.store.snapshot import Snapshot
from ldatransforms.store.staging import Staging

ALIASES = f"{PRIVATE}/aliases"
_ROWS_AT_ONCE = 2_000


def stage_aliases(staging: Staging, snapshot: Snapshot, before: ReadSettings, now: ReadSettings) -> None:
    """Read each stored article again as `now` says, and stage the keys that are new."""
    now, aliases = replace(now, encoding=None, since=None, until=None), set[str]()
    unread = RESULT_COLUMNS | set(article_schema().names) - {*FIELDS, "key", "extra"}
    for part in snapshot.parts(
        ARTICLES, [name for name in snapshot.schema(ARTICLES).names if name not in unread]
    ):
        for batch in part.to_batches(_ROWS_AT_ONCE):
            messages = [json.dumps(record, default=str).encode() for record in _records(batch, before.fields)]
            again = read_messages(messages, snapshot.folder, [""] * len(messages), now).articles
            aliases |= set(again["key"].to_pylist()) - set(batch["key"].to_pylist())
    table = pa.table({"key": pa.array(sorted(aliases), pa.string())})
    staging.append(ALIASES, table, f"{snapshot.manifest.number:012d}")


def stored_aliases(snapshot: Snapshot) -> Iterator[list[str]]:
    for name in snapshot.manifest.under(ALIASES):
        yield files.read_table(files.join(snapshot.folder, name))["key"].to_pylist()


def _records(batch: pa.RecordBatch, columns: Mapping[str, str]) -> Iterator[dict[str, Any]]:
    """The rows as their crawler gave them, with each field in its column and no id that was derived."""
    circumstances = [batch["published"].cast(pa.int64()), batch["source"], batch["url"]]
    _, derived, _ = identify([None] * len(batch), batch["title"], batch["text"], circumstances)
    for row, derived_id in zip(batch.drop_columns("key").to_pylist(), derived, strict=True):
        if row["id"] == derived_id:
            row["id"] = None
        fields = {columns.get(field) or field: row.pop(field) for field in FIELDS}
        others = json.loads(row.pop("extra") or "{}") | {name: v for name, v in row.items() if v is not None}
        record = {name.removeprefix("input_"): _unpacked(value) for name, value in others.items()}
        yield record | {name: value for name, value in fields.items() if value}


def _unpacked(value: Any) -> Any:
    """An object is stored as JSON, and --field may name one of its members."""
    if isinstance(value, str) and value.startswith("{"):
        with suppress(ValueError, RecursionError):
            return json.loads(value)
    return value
