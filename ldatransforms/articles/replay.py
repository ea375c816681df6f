"""Reading the rows of a rejected/ table again, as the records that they once were."""

from collections.abc import Iterator
from typing import Any

import pyarrow as pa

from ldatransforms.articles.formats import Format
from ldatransforms.articles.records import Origin, Record, records_of
from ldatransforms.articles.schema import REJECTED_SCHEMA
from ldatransforms.articles.settings import ReadSettings
from ldatransforms.articles.source import Source
from ldatransforms.errors import UserError

# The formats in which one record's bytes, after their header, are a file of that format.
_OF_RECORDS = (Format.JSON_LINES, Format.JSON, Format.CSV, Format.FEED, Format.DOCS, Format.PRESS)


def is_rejected(schema: pa.Schema) -> bool:
    """Whether a table is a result's rejected/."""
    return bool(schema.names == REJECTED_SCHEMA.names)


def _records(row: dict[str, Any], settings: ReadSettings) -> list[Record]:
    """A row's raw bytes, read as a small file. It stays rejected if they still hold no record."""
    name, place, raw = row["input"] or "", row["place"] or "", row["raw"] or b""
    # A record with no place was a whole text file or page. JSON may also be a row of a table or workbook.
    hint = name if not place else "rows.jsonl" if raw.lstrip()[:1] in b"{[" else name
    try:
        source = Source(hint, settings, data=raw, one_of_many=not place and not settings.columns)
        records = list(records_of(source.pieces())) if not place or source.format in _OF_RECORDS else []
    except UserError:
        records = []
    if not records or all(record.reason for record in records):
        return [
            Record(
                Origin(name), place, raw.decode("utf-8", "surrogateescape"), {}, row["reason"] or "unknown"
            )
        ]
    return [record._replace(origin=record.origin._replace(name=name), place=place) for record in records]


def replay(batch: pa.RecordBatch, settings: ReadSettings) -> Iterator[Record]:
    """The records that rejected rows give under `settings`."""
    return (record for row in batch.to_pylist() for record in _records(row, settings))
