"""Arrow data: Parquet files, tables from Python, and our own stored articles."""

import json
from collections.abc import Iterator
from typing import BinaryIO

import pyarrow as pa
import pyarrow.parquet as pq

from ldatransforms.articles import limits
from ldatransforms.articles.formats.header import column_names
from ldatransforms.articles.layout import RESULT_COLUMNS, WORKING_PREFIX
from ldatransforms.articles.records import Block, Origin, Record
from ldatransforms.articles.values import Column, as_list, to_text
from ldatransforms.errors import UserError


def is_ours(schema: pa.Schema) -> bool:
    """Whether a table holds articles that were read before."""
    names = set(schema.names)
    return {"key", "id", "title", "text", "published", "extra"} <= names and bool(
        {"content_hash", "subtopic_id"} & names
    )


def _standard(column: pa.Array) -> Column:
    """A column in the one type that stands for its kind, or as Python values if its text is not UTF-8."""
    if pa.types.is_dictionary(column.type):
        column = column.dictionary_decode()
    if pa.types.is_large_string(column.type) or pa.types.is_string_view(column.type):
        column = column.cast(pa.string())
    if pa.types.is_string(column.type):
        try:
            column.validate(full=True)
        except pa.ArrowInvalid:
            return [to_text(value) for value in column.view(pa.binary()).to_pylist()]
    if pa.types.is_timestamp(column.type) and column.type.unit == "ns":
        return column.cast(pa.timestamp("us", column.type.tz), safe=False)
    return column


def _block(batch: pa.RecordBatch, name: str, first: int) -> Block:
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
        return Record(Origin(name), f"row {first + row + 1}", "", values)

    return Block(len(batch), columns, record, overflow=overflow, read_before=is_ours(batch.schema))


def table_blocks(batch: pa.RecordBatch, name: str, first: int = 0) -> Iterator[Block]:
    """Blocks of bounded size. `first` is the number of rows before `batch` in its input."""
    if len(batch) > 1 and (len(batch) > limits.CHUNK_ROWS or batch.nbytes > limits.CHUNK_BYTES):
        half = len(batch) // 2
        yield from table_blocks(batch.slice(0, half), name, first)
        yield from table_blocks(batch.slice(half), name, first + half)
    elif len(batch):
        yield _block(batch, name, first)


def open_parquet(file: BinaryIO, name: str) -> pq.ParquetFile:
    try:
        return pq.ParquetFile(file, buffer_size=1 << 20, pre_buffer=False)
    except (pa.ArrowException, OSError, UnicodeError) as error:
        raise _damaged(name, error) from error


def _damaged(name: str, error: Exception) -> UserError:
    return UserError(
        f"{name} is not a whole Parquet file ({str(error).strip()[:120]}). Write or copy it again."
    )


def parquet_batches(
    parquet: pq.ParquetFile, name: str, start: int = 0, stop: int | None = None
) -> Iterator[tuple[int, pa.RecordBatch]]:
    """The rows of a range of row groups, each batch with the number of rows before it."""
    groups = [parquet.metadata.row_group(index) for index in range(parquet.num_row_groups)]
    first, chosen = sum(group.num_rows for group in groups[:start]), groups[start:stop]
    rows, size = sum(group.num_rows for group in chosen), sum(group.total_byte_size for group in chosen)
    batch_rows = min(max(rows * limits.CHUNK_BYTES * 3 // (4 * size + 1), 1), limits.CHUNK_ROWS)
    try:
        for batch in parquet.iter_batches(batch_rows, range(start, start + len(chosen)), use_threads=False):
            yield first, batch
            first += len(batch)
    except (pa.ArrowException, OSError) as error:
        raise _damaged(name, error) from error
