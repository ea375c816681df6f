"""The records in what Python code passes: tables, and iterables of dicts, rows, texts or JSON lines."""

import dataclasses
import sys
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import pyarrow as pa

from ldatransforms.articles.formats import json
from ldatransforms.articles.formats.objects import Unwrapper
from ldatransforms.articles.records import Origin, Record
from ldatransforms.articles.settings import ReadSettings
from ldatransforms.articles.values import to_text
from ldatransforms.errors import UserError

DATA = "the data"


def _from_pandas(frame: Any) -> pa.Table | list[Any]:
    """A frame as Arrow, or as dicts where a column mixes types."""
    frame = frame.reset_index() if any(frame.index.names) and frame.index.name not in frame else frame
    try:
        return pa.Table.from_pandas(frame, preserve_index=False)
    except (pa.ArrowException, ValueError, OverflowError):
        return list(frame.to_dict("records"))


def table_or_list(data: Any) -> pa.Table | list[Any]:
    pandas, polars = sys.modules.get("pandas"), sys.modules.get("polars")
    if pandas and isinstance(data, pandas.DataFrame):
        return _from_pandas(data)
    if polars and isinstance(data, polars.DataFrame | polars.LazyFrame):
        return data.lazy().collect().to_arrow()
    if isinstance(data, pa.Array | pa.ChunkedArray):
        return data.to_pylist()
    if isinstance(data, pa.Table | pa.RecordBatch | pa.RecordBatchReader):
        return pa.table(data)
    if isinstance(data, Iterable) and not isinstance(data, str | bytes | Mapping):
        return list(data)
    raise UserError(
        f"Cannot read articles from a {type(data).__name__}. Give a list of dicts or strings, or an "
        "Arrow, pandas or Polars table."
    )


def as_dict(item: Any) -> dict[str, Any] | None:
    """The fields of a mapping, a named tuple, a `beam.Row` or a dataclass."""
    if isinstance(item, Mapping):
        return {str(name): value for name, value in item.items()}
    if hasattr(item, "_asdict"):
        return dict(item._asdict())
    return dataclasses.asdict(item) if dataclasses.is_dataclass(item) and not isinstance(item, type) else None


def python_records(items: Iterable[Any], settings: ReadSettings) -> Iterator[Record]:
    origin, unwrapper = Origin(DATA), Unwrapper(settings.fields)
    for number, item in enumerate(items, 1):
        place = f"item {number}"
        if isinstance(item, str | bytes):
            text = to_text(item) or ""
            if json.is_object(text):
                yield from json.read_values(text, origin, place, unwrapper)
                continue
            item = unwrapper.text_record(text)
        elif (fields := as_dict(item)) is not None:
            item = fields
        elif isinstance(item, tuple | list) and settings.columns:
            item = dict(zip(settings.columns, item, strict=False))
        yield from unwrapper.records(item, origin, place, "")
