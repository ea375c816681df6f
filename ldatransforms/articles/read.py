"""Reading articles from a split, from Python data and from a feed's messages."""

import posixpath
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from itertools import groupby
from typing import Any

import pyarrow as pa

from ldatransforms.articles.chunks import Chunk, rejections, to_chunk
from ldatransforms.articles.formats import json
from ldatransforms.articles.formats.objects import Unwrapper
from ldatransforms.articles.formats.tables import parquet_batches, table_blocks
from ldatransforms.articles.layout import conform, folder_schema
from ldatransforms.articles.partitions import with_partitions
from ldatransforms.articles.paths import readable_name
from ldatransforms.articles.published import order_shown
from ldatransforms.articles.python_data import DATA, python_records, table_or_list
from ldatransforms.articles.records import Block, Origin, Record, block_of, blocks_of
from ldatransforms.articles.replay import is_rejected, replay
from ldatransforms.articles.settings import ReadSettings
from ldatransforms.articles.sniff import Format
from ldatransforms.articles.source import Source
from ldatransforms.articles.splits import Split
from ldatransforms.articles.streams import choose_encoding, decoding_errors
from ldatransforms.articles.tally import EMPTY, Tally
from ldatransforms.articles.values import valid_text
from ldatransforms.errors import UserError
from ldatransforms.store.manifest import ARTICLES
from ldatransforms.store.snapshot import Snapshot

__all__ = ["Chunk", "read_data", "read_messages", "read_records", "read_split", "text_files"]


def _chunks(
    blocks: Iterable[Block], settings: ReadSettings, whole: Callable[[], Iterable[Block]] = tuple
) -> Iterator[Chunk]:
    """`whole` reads the input again from its start, for a block whose own dates leave their order open."""
    order = cache(lambda column: order_shown(whole(), column))
    return (to_chunk(block, settings, order) for block in blocks)


def _skipped(names: Sequence[str], settings: ReadSettings) -> Iterator[Chunk]:
    if names:
        tally = Tally(skipped_files=len(names), examples={"skipped": valid_text(names[0])})
        yield rejections([], settings)._replace(tally=tally)


def _batch_blocks(batch: pa.RecordBatch, name: str, first: int, settings: ReadSettings) -> Iterator[Block]:
    return replay(batch, settings) if is_rejected(batch.schema) else table_blocks(batch, name, first)


def _blocks(source: Source, line: int | None, skipped: list[str]) -> Iterator[Block]:
    """The blocks of a file in any format. Sheets without articles are added to `skipped`."""
    if source.format is Format.PARQUET:
        with source.parquet() as parquet:
            for first, batch in parquet_batches(parquet, source.name, source.start, source.stop):
                yield from _batch_blocks(batch, source.name, first, source.settings)
    elif source.format is Format.WORKBOOK:
        from ldatransforms.articles.formats.excel import read_workbook

        sheets, others = read_workbook(source.whole(), source.name, source.settings)
        skipped += others
        yield from (block for records in sheets for block in blocks_of(records))
    else:
        yield from source.blocks(line)


def _read_source(source: Source, line: int | None) -> Iterator[Chunk]:
    def whole() -> Iterator[Block]:
        return _blocks(Source(source.path, source.settings, name=source.name), 1, [])

    skipped: list[str] = []
    blocks = (with_partitions(block, source.path) for block in _blocks(source, line, skipped))
    yield from _chunks(blocks, source.settings, whole)
    yield from _skipped(skipped, source.settings)


def text_files(sources: Iterable[Source], labelled: bool) -> Iterator[Record]:
    """The record of each text file, named after the file and, if `labelled`, its folder."""
    for source in sources:
        name, label = readable_name(source.path), readable_name(posixpath.dirname(source.path))
        naming = {"id": f"{label}/{name}", "label": label} if labelled else {"id": name}
        yield from (record._replace(values=record.values | naming) for record in source.records())


def _read_members(split: Split, settings: ReadSettings) -> Iterator[Chunk]:
    sources = (Source(path, settings, one_of_many=True) for path in split.members)
    for plain, run in groupby(sources, lambda source: source.format is Format.TEXT):
        if plain:
            yield from _chunks(blocks_of(text_files(run, split.labelled)), settings)
        else:
            yield from (chunk for source in run for chunk in _read_source(source, 1))


def _read_result(split: Split, settings: ReadSettings) -> Iterator[Chunk]:
    row, snapshot = split.start, Snapshot(split.path)
    stop = snapshot.manifest.rows(ARTICLES) if split.stop is None else split.stop
    for part in snapshot.parts(ARTICLES, start=row):
        for batch in part.slice(0, stop - row).to_batches():
            yield from _chunks(_batch_blocks(batch, split.path, row, settings), settings)
            row += len(batch)
        if row >= stop:
            return


def read_split(split: Split, settings: ReadSettings) -> Iterator[Chunk]:
    """The records of a split, in order. Raises `UserError` where the input needs a choice from the user."""
    if split.skipped:
        return _skipped(split.skipped, settings)
    if split.members:
        return _read_members(split, settings)
    if split.result:
        return _read_result(split, settings)
    source = Source(split.path, settings, name=split.name, start=split.start, stop=split.stop)
    return _read_source(source, split.line if split.start else 1)


def _data_blocks(data: pa.Table | list[Any], settings: ReadSettings) -> Iterator[Block]:
    if isinstance(data, list):
        yield from blocks_of(python_records(data, settings))
        return
    first = 0
    for batch in data.to_batches():
        yield from _batch_blocks(batch, DATA, first, settings)
        first += len(batch)


def read_data(data: Any, settings: ReadSettings) -> Iterator[Chunk]:
    """The records of an Arrow, pandas or Polars table, or of an iterable of dicts, rows or strings."""
    held = table_or_list(data)
    return _chunks(_data_blocks(held, settings), settings, lambda: _data_blocks(held, settings))


def _without_raising(records: list[Record], settings: ReadSettings) -> list[Chunk]:
    """Chunks in which each record that needs a choice from the user is rejected, with that as its reason."""
    try:
        return [to_chunk(block_of(records), settings)]
    except UserError as error:
        if len(records) == 1:
            reason = str(error).removeprefix(records[0].where).removeprefix(records[0].origin.name)
            return [rejections([records[0]._replace(reason=reason.removeprefix(": "))], settings)]
    half = len(records) // 2
    return _without_raising(records[:half], settings) + _without_raising(records[half:], settings)


def read_messages(
    messages: Sequence[bytes], input: str, places: Sequence[str], settings: ReadSettings
) -> Chunk:
    """One chunk for JSON messages, which are UTF-8 unless the settings say otherwise. No message raises."""
    origin, unwrapper = Origin(input, choose_encoding(b"", settings.encoding)), Unwrapper(settings.fields)
    records: list[Record] = []
    for message, place in zip(messages, places, strict=True):
        text = message.decode(origin.encoding, decoding_errors(origin.encoding))
        found = list(json.read_values(text, origin, place, unwrapper))
        records += found or [Record(origin, place, text, {}, EMPTY)]
    return read_records(records, settings)


def read_records(records: list[Record], settings: ReadSettings) -> Chunk:
    """One chunk for parsed records. No record raises."""
    chunks = _without_raising(records, settings)
    if len(chunks) == 1:
        return chunks[0]
    schema = folder_schema(chunk.articles.schema for chunk in chunks)
    return Chunk(
        pa.concat_batches([conform(chunk.articles, schema) for chunk in chunks]),
        pa.concat_batches([chunk.rejected for chunk in chunks]),
        sum((chunk.tally for chunk in chunks), Tally()),
    )
