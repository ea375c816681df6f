"""Reading the rows of a rejected/ table again, as the records that they once were."""

from collections.abc import Iterator
from itertools import groupby
from typing import Any

import pyarrow as pa

from ldatransforms.articles.records import Block, Origin, Record, blocks_of
from ldatransforms.articles.schema import REJECTED_SCHEMA
from ldatransforms.articles.settings import ReadSettings
from ldatransforms.articles.source import Source
from ldatransforms.errors import UserError


def is_rejected(schema: pa.Schema) -> bool:
    return bool(schema.names == REJECTED_SCHEMA.names)


def _records(row: dict[str, Any], settings: ReadSettings) -> list[Record]:
    """A row's raw bytes, read as a small file. It stays rejected if they still hold no record."""
    name, place, raw = row["input"] or "", row["place"] or "", row["raw"] or b""
    # Only a text file's record has no place. Any other came from a format that its bytes show.
    hint = "file.txt" if not place else "rows.jsonl" if raw.lstrip()[:1] in b"{[" else name
    try:
        source = Source(hint, settings, data=raw, one_of_many=not place)
        records = list(source.records()) if not place or source.is_structured else []
    except UserError:
        records = []
    if not records or all(record.reason for record in records):
        return [
            Record(
                Origin(name), place, raw.decode("utf-8", "surrogateescape"), {}, row["reason"] or "unknown"
            )
        ]
    if not place:
        records = [
            record._replace(values=record.values | {"id": name.rpartition("/")[2]}) for record in records
        ]
    return [record._replace(origin=record.origin._replace(name=name), place=place) for record in records]


def replay(batch: pa.RecordBatch, settings: ReadSettings) -> Iterator[Block]:
    for _, rows in groupby(batch.to_pylist(), lambda row: row["input"]):
        yield from blocks_of(record for row in rows for record in _records(row, settings))
