"""Reading whatever Python code passes to `find_stories`."""

import os
import re
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from ldatransforms.articles.chunks import ITEM_COLUMN
from ldatransforms.articles.formats import SUFFIXES, Format, json
from ldatransforms.articles.formats.objects import Unwrapper
from ldatransforms.articles.paths import suffix
from ldatransforms.articles.python_data import table_or_list
from ldatransforms.articles.read import Chunk, read_data, read_split
from ldatransforms.articles.settings import ReadSettings
from ldatransforms.articles.source import Source
from ldatransforms.articles.splits import plan_splits
from ldatransforms.kernels.threads import map_threads, thread_count
from ldatransforms.store.temporary import temporary_folder

_STRINGS_TRIED = 50


def read_anything(
    data: Any, settings: ReadSettings, threads: int | None
) -> tuple[list[Chunk], pa.ChunkedArray | None]:
    """The chunks of `data`, and the key of each of its items, with nulls for those that gave no article.

    The items of files are their records. There the keys are None unless every record gave an article.
    """
    with temporary_folder() as spool:
        if hasattr(data, "readline"):
            data, settings = _copied(data, spool, settings)
        data = [os.fspath(data)] if (is_path := isinstance(data, str | os.PathLike)) else table_or_list(data)
        if not is_path and not (isinstance(data, list) and data and all(map(_is_path, data))):
            return _read_items(data, settings, threads)
        splits = plan_splits(data, settings, spool)
        each = max(1, thread_count(threads) // max(len(splits), 1))
        read = map_threads(lambda split: list(read_split(split, settings, threads, each)), splits, threads)
        chunks = list(chain.from_iterable(read))
    is_whole = all(chunk.tally.records == chunk.tally.articles for chunk in chunks)
    return chunks, _joined(chunks, "key", pa.string()) if is_whole else None


def _read_items(
    items: pa.Table | list[Any], settings: ReadSettings, threads: int | None
) -> tuple[list[Chunk], pa.ChunkedArray]:
    if isinstance(items, list) and not _are_json_lines(items, settings):
        as_record = Unwrapper(settings.fields).text_record
        items = [as_record(item) if isinstance(item, str) else item for item in items]
    chunks = list(read_data(items, settings, threads, numbered=True))
    chunks_with_articles = [chunk for chunk in chunks if chunk.articles.num_rows]
    # An item that holds a list of articles is labelled by its first.
    numbers, firsts = np.unique(_joined(chunks_with_articles, ITEM_COLUMN, pa.int64()), return_index=True)
    places = np.full(len(items), -1)
    places[numbers] = firsts
    keys = _joined(chunks_with_articles, "key", pa.string()).take(pa.array(places, mask=places < 0))
    return [chunk._replace(articles=_without_number(chunk.articles)) for chunk in chunks], keys


def _joined(chunks: list[Chunk], column: str, type: pa.DataType) -> pa.ChunkedArray:
    return pa.chunked_array([chunk.articles[column] for chunk in chunks], type)


def _without_number(articles: pa.RecordBatch) -> pa.RecordBatch:
    return articles.select([name for name in articles.column_names if name != ITEM_COLUMN])


def _are_json_lines(items: list[Any], settings: ReadSettings) -> bool:
    """Whether most of the strings are articles as JSON. Otherwise each is a text, whatever it looks like."""
    strings = [item for item in items if isinstance(item, str) and item.strip()]
    objects = list(filter(json.is_object, strings))
    if 2 * len(objects) <= len(strings):
        return False
    tallies = [chunk.tally for chunk in read_data(objects[:_STRINGS_TRIED], settings)]
    return sum(tally.rejected for tally in tallies) < sum(tally.records for tally in tallies)


def _is_path(item: Any) -> bool:
    """Whether an item of a list names files, as opposed to being a text."""
    if not isinstance(item, str) or "\n" in item or item.startswith("http"):
        return isinstance(item, os.PathLike)
    named = not re.search(r"\s", item) and bool(
        suffix(item) in SUFFIXES[1:] or re.match(r"[a-z\d]+://|.*/\*", item)
    )
    return named or os.path.exists(item)


def _copied(file: Any, spool: str, settings: ReadSettings) -> tuple[str, ReadSettings]:
    """The path of a copy of an open file, and how to read it. Plain text gives an article a line."""
    content, name = file.read(), getattr(file, "name", None)
    if isinstance(content, str):
        content, settings = content.encode("utf-8", "surrogateescape"), replace(settings, encoding="utf-8")
    path = Path(spool, (os.path.basename(name) if isinstance(name, str) else "") or "data")
    path.write_bytes(content)
    if Source(str(path), settings).format is Format.TEXT:
        settings = replace(settings, columns=["text"])
    return str(path), settings
