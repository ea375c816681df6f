"""Arrow data: Parquet files, tables from Python, and our own stored articles."""

import json
from collections.abc import Iterator
from typing import TYPE_CHECKING

import pyarrow as pa
import pyarrow.parquet as pq

from ldatransforms.articles import limits
from ldatransforms.articles.formats.header import column_names
from ldatransforms.articles.layout import RESULT_COLUMNS, WORKING_PREFIX
from ldatransforms.articles.records import Block, Origin, Piece, Record
from ldatransforms.articles.replay import is_rejected, replay
from ldatransforms.articles.settings import ReadSettings
from ldatransforms.articles.values import Column, as_list, to_text
from ldatransforms.errors import UserError

if TYPE_CHECKING:
    from ldatransforms.articles.source import Source


def is_ours(schema: pa.Schema) -> bool:
    """Whether a table holds articles that were read before."""
    names = set(schema.names)
    return {"key", "id", "title", "text", "published", "extra"} <= names and bool(
        {"content_hash", "subtopic_id"} & names
    )


def _standard(column: pa.Array) -> Column:
    """A column with plain strings and microsecond times, or as Python values if its text is not UTF-8."""
    if pa.types.is_dictionary(column.type):
        column = column.dictionary_decode()
    if pa.types.is_large_string(column.type) or pa.types.is_string_view(column.type):
        column = column.cast(pa.string())
    if pa.types.is_string(column.type):
        try:
            column.validate(full=True)
        except pa.ArrowInvalid:
            return [to_text(value) for value in column.view(pa.binary()).to_pylist()]
    kind = _in_microseconds(column.type)
    return column if kind == column.type else column.cast(kind, safe=False)


def _in_microseconds(kind: pa.DataType) -> pa.DataType:
    """The type with no nanoseconds at any depth, since Python's own times cannot hold them."""
    if pa.types.is_struct(kind):
        return pa.struct([field.with_type(_in_microseconds(field.type)) for field in kind])
    if pa.types.is_map(kind):
        return pa.map_(kind.key_type, _in_microseconds(kind.item_type))
    if pa.types.is_list(kind) or pa.types.is_large_list(kind):
        items = _in_microseconds(kind.value_type)
        return kind if items == kind.value_type else pa.list_(items)
    if getattr(kind, "unit", None) != "ns":
        return kind
    if pa.types.is_timestamp(kind):
        return pa.timestamp("us", kind.tz)
    return pa.duration("us") if pa.types.is_duration(kind) else pa.time64("us")


def _block(batch: pa.RecordBatch, origin: Origin, first: int) -> Block:
    columns: dict[str, Column] = dict(
        zip(column_names(batch.schema.names), map(_standard, batch), strict=True)
    )
    overflow = {}
    if is_ours(batch.schema):
        extras = enumerate(as_list(columns["extra"]))
        overflow = {row: json.loads(extra) for row, extra in extras if extra}
        dropped = RESULT_COLUMNS | {"key", "extra", "content_hash"}
        columns = {
            name: column
            for name, column in columns.items()
            if name not in dropped and not name.startswith(WORKING_PREFIX)
        }

    def record(row: int) -> Record:
        values = {name: as_list(column[row : row + 1])[0] for name, column in columns.items()}
        return Record(origin, f"row {first + row + 1}", "", values)

    return Block(len(batch), columns, record, overflow=overflow, read_before=is_ours(batch.schema))


def table_pieces(
    batch: pa.RecordBatch, origin: Origin, first: int, settings: ReadSettings
) -> Iterator[Piece]:
    """Blocks of bounded size. `first` is the number of rows before `batch` in its input."""
    if is_rejected(batch.schema):
        yield from replay(batch, settings)
    elif len(batch) > 1 and (len(batch) > limits.CHUNK_ROWS or batch.nbytes > limits.CHUNK_BYTES):
        half = len(batch) // 2
        yield from table_pieces(batch.slice(0, half), origin, first, settings)
        yield from table_pieces(batch.slice(half), origin, first + half, settings)
    elif len(batch):
        yield _block(batch, origin, first)


def open_parquet(source: "Source") -> pq.ParquetFile:
    """Raises `UserError` if the file is cut short or damaged."""
    try:
        return pq.ParquetFile(source.seekable(), buffer_size=1 << 20, pre_buffer=False)
    except (pa.ArrowException, OSError, UnicodeError) as error:
        raise _damaged(source.name, error) from error


def _damaged(name: str, error: Exception) -> UserError:
    return UserError(
        f"{name} is not a whole Parquet file ({str(error).strip()[:120]}). Write or copy it again."
    )


def read_parquet(source: "Source") -> Iterator[Piece]:
    """The rows of the row groups from the source's `start` to its `stop`."""
    with open_parquet(source) as parquet:
        groups = [parquet.metadata.row_group(index) for index in range(parquet.num_row_groups)]
        chosen = range(len(groups))[source.start : source.stop]
        first = sum(group.num_rows for group in groups[: source.start])
        rows = sum(groups[index].num_rows for index in chosen)
        size = sum(groups[index].total_byte_size for index in chosen)
        batch_rows = min(max(rows * limits.CHUNK_BYTES * 3 // (4 * size + 1), 1), limits.CHUNK_ROWS)
        try:
            for batch in parquet.iter_batches(batch_rows, chosen, use_threads=False):
                yield from table_pieces(batch, source.origin, first, source.settings)
                first += len(batch)
        except (pa.ArrowException, OSError) as error:
            raise _damaged(source.name, error) from error
