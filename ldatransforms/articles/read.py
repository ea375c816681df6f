"""Reading articles from a split, from Python data and from a feed's messages."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import Any

import pyarrow as pa

from ldatransforms.articles.ahead import map_ahead
from ldatransforms.articles.chunks import Chunk, rejections, to_chunk
from ldatransforms.articles.encodings import choose_encoding, decoding_errors
from ldatransforms.articles.formats import Format, json
from ldatransforms.articles.formats.objects import Unwrapper
from ldatransforms.articles.layout import conform, folder_schema
from ldatransforms.articles.processes import has_workers, map_processes
from ldatransforms.articles.published import order_shown
from ldatransforms.articles.python_data import DATA, python_records, table_or_list
from ldatransforms.articles.records import Block, Origin, Piece, Record, block_of, blocks_of, records_of
from ldatransforms.articles.settings import ReadSettings
from ldatransforms.articles.source import Source
from ldatransforms.articles.splits import Split
from ldatransforms.articles.tables import table_pieces
from ldatransforms.articles.tally import EMPTY, SKIPPED_NAMED, Tally
from ldatransforms.articles.values import valid_text
from ldatransforms.errors import UserError
from ldatransforms.store.manifest import ARTICLES
from ldatransforms.store.snapshot import Snapshot

__all__ = ["Chunk", "read_data", "read_leniently", "read_messages", "read_split", "skipped_chunks"]

# The blocks of these can be converted after their reader has moved on. An archive's member is gone by then.
_READ_AHEAD = (Format.JSON_LINES, Format.CSV, Format.PARQUET)


def skipped_chunks(names: Sequence[str], settings: ReadSettings) -> list[Chunk]:
    """A chunk that only counts the files that were skipped, if there were any."""
    if not names:
        return []
    shown = [valid_text(name) for name in names[:SKIPPED_NAMED]]
    tally = Tally(skipped_files=len(names), skipped=shown, examples={"skipped": shown[0]})
    return [rejections([], settings)._replace(tally=tally)]


def _member_pieces(split: Split, settings: ReadSettings, skipped: list[str]) -> Iterator[Piece]:
    """The records of a split of many small files."""
    for path, one_of_many in split.members:
        labelled = split.labelled and one_of_many
        yield from Source(
            path, settings, one_of_many=one_of_many, labelled=labelled, skipped=skipped
        ).pieces()


def _read_result(split: Split, settings: ReadSettings) -> Iterator[Chunk]:
    row, snapshot = split.start, Snapshot(split.path)
    # The folder's own --field options were applied when its rows were stored.
    applied = (
        snapshot.manifest.notes.get("summary", {}).get("settings", {}).get("reading", {}).get("fields", {})
    )
    settings = replace(settings, fields=dict(settings.fields.items() - applied.items()))
    stop = snapshot.manifest.rows(ARTICLES) if split.stop is None else split.stop
    for part in snapshot.parts(ARTICLES, start=row):
        for batch in part.slice(0, stop - row).to_batches():
            for block in blocks_of(table_pieces(batch, Origin(split.path), row, settings)):
                yield to_chunk(block, settings)
            row += len(batch)
        if row >= stop:
            return


def read_split(
    split: Split, settings: ReadSettings, threads: int | None = None, own_threads: int | None = None
) -> Iterator[Chunk]:
    """The records of a split. Raises `UserError` where the input needs a choice from the user.

    `threads` is how many cores may take articles out of web pages, or None for all. As many parse and convert
    a large file's blocks, or only `own_threads` where other splits are being read at the same time.
    Then a split that is `worth_a_process` is read in one.
    """
    if split.result:
        yield from _read_result(split, settings)
        return
    if split.worth_a_process and own_threads and has_workers(threads):
        (chunks,) = map_processes(partial(_read_or_error, settings=settings), [split], threads)
        if isinstance(chunks, Exception):
            raise chunks
        yield from chunks
        return
    skipped, ahead = list(split.skipped), own_threads or threads
    if split.members or split.skipped:
        pieces, ahead = _member_pieces(split, settings, skipped), 1
    else:
        start, stop, line = split.start, split.stop, split.line if split.start else 1
        source = Source(
            split.path, settings, split.name, None, start, stop, line, skipped=skipped, threads=ahead
        )
        pieces, ahead = source.pieces(), ahead if source.format in _READ_AHEAD else 1
    yield from map_ahead(partial(to_chunk, settings=settings, threads=threads), blocks_of(pieces), ahead)
    yield from skipped_chunks(skipped, settings)


def _read_or_error(split: Split, settings: ReadSettings) -> list[Chunk] | Exception:
    try:
        return list(read_split(split, settings, 1))
    except (UserError, OSError) as error:
        return error


def _data_pieces(data: pa.Table | list[Any], settings: ReadSettings) -> Iterator[Piece]:
    if isinstance(data, list):
        yield from python_records(data, settings)
        return
    first = 0
    for batch in data.to_batches():
        yield from table_pieces(batch, Origin(DATA), first, settings)
        first += len(batch)


def _items(block: Block, of_list: bool) -> pa.Array:
    """The position in Python data of each row of a block, from places such as "item 3" and "row 3"."""
    rows = range(block.rows if of_list else min(block.rows, 1))
    found = (re.match(r"(?:item|row) (\d+)", block.record(row).place) for row in rows)
    positions = [int(place[1]) - 1 if place else 0 for place in found]
    return pa.array(
        positions if of_list else [at + row for at in positions for row in range(block.rows)], pa.int64()
    )


def read_data(
    data: Any, settings: ReadSettings, threads: int | None = None, numbered: bool = False
) -> Iterator[Chunk]:
    """The records of an Arrow, pandas or Polars table, or of an iterable of dicts, rows or strings.

    If `numbered`, each article's `chunks.ITEM_COLUMN` gives the position in `data` that it came from.
    """
    held = table_or_list(data)
    order = cache(lambda column: order_shown(blocks_of(_data_pieces(held, settings)), column))
    return (
        to_chunk(block, settings, order, threads, _items(block, isinstance(held, list)) if numbered else None)
        for block in blocks_of(_data_pieces(held, settings))
    )


def _without_raising(block: Block, settings: ReadSettings) -> list[Chunk]:
    try:
        return [to_chunk(block, settings, threads=None)]
    except UserError as error:
        if len(records := list(records_of([block]))) == 1:
            reason = str(error).removeprefix(records[0].where).removeprefix(records[0].origin.name)
            return [rejections([records[0]._replace(reason=reason.removeprefix(": "))], settings)]
    halves = records[: len(records) // 2], records[len(records) // 2 :]
    return [chunk for half in halves for chunk in _without_raising(block_of(half), settings)]


def read_leniently(pieces: Iterable[Piece], settings: ReadSettings) -> Chunk:
    """One chunk, in which a record that needs a choice from the user is rejected with that as its reason."""
    chunks = [chunk for block in blocks_of(pieces) for chunk in _without_raising(block, settings)]
    if len(chunks) <= 1:
        return chunks[0] if chunks else rejections([], settings)
    schema = folder_schema(chunk.articles.schema for chunk in chunks)
    return Chunk(
        pa.concat_batches([conform(chunk.articles, schema) for chunk in chunks]),
        pa.concat_batches([chunk.rejected for chunk in chunks]),
        sum((chunk.tally for chunk in chunks), Tally()),
    )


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
    return read_leniently(records, settings)
