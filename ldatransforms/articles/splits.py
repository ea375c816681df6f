"""Cutting the inputs into pieces that can be read independently."""

import os
import posixpath
import shutil
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import BinaryIO

from ldatransforms.articles import limits
from ldatransforms.articles.cuts import scan_cuts, seek_cuts
from ldatransforms.articles.encodings import is_wide
from ldatransforms.articles.formats import Format
from ldatransforms.articles.formats.csv import find_layout
from ldatransforms.articles.formats.strays import (
    is_page_asset,
    is_stray,
    is_working_file,
    needs_a_look,
    texts_beside_data,
)
from ldatransforms.articles.paths import expand, folder_files, is_folder
from ldatransforms.articles.settings import ReadSettings
from ldatransforms.articles.sniff import refusal
from ldatransforms.articles.source import Source, is_small_text, open_input
from ldatransforms.articles.tables import open_parquet
from ldatransforms.store import files
from ldatransforms.store.manifest import ARTICLES, PRIVATE, latest_manifest
from ldatransforms.store.snapshot import is_result

STANDARD_INPUT = "-"
_FILES_PER_SPLIT = 2000
# Reading this many small files takes longer than starting worker processes does.
_FILES_WORTH_PROCESSES = 4000
_STRAYS_EXAMINED = 20


@dataclass(frozen=True)
class Split:
    """A piece of input. `Split(path)` is a whole file, and `Split(path, start, stop)` some of its lines.

    `start` and `stop` count bytes in text, row groups in Parquet and rows in a `result` folder. `line` is the
    number of the line at `start`, if it is known. `name` is what messages call the input, if not `path`.
    With `members`, the split is those small files, each with whether it is one of many text files. Such
    texts may be `labelled` by their folders' names. Files that were `skipped` are only counted.
    A split is `worth_a_process` if the input has so many small files that worker processes save time.
    """

    path: str
    start: int = 0
    stop: int | None = None
    line: int | None = None
    name: str = ""
    result: bool = False
    members: tuple[tuple[str, bool], ...] = ()
    labelled: bool = False
    skipped: tuple[str, ...] = ()
    worth_a_process: bool = False


def _ranges(sizes: Sequence[int]) -> list[tuple[int, int]]:
    """Runs of consecutive pieces that each add up to about a split's size."""
    cuts, total = [0], 0
    for index, size in enumerate(sizes, 1):
        total += size
        if total >= limits.SPLIT_BYTES or index == len(sizes):
            cuts.append(index)
            total = 0
    return list(pairwise(cuts))


def _file_splits(path: str, size: int, settings: ReadSettings, name: str = "") -> list[Split]:
    whole = [Split(path, name=name)]
    # Parquet is compressed, so a smaller file already holds several splits' worth.
    if size < limits.SPLIT_BYTES // 2 or (source := Source(path, settings, name=name)).compressed:
        return whole
    if source.format is Format.PARQUET:
        with open_parquet(source) as parquet:
            sizes = [parquet.metadata.row_group(i).total_byte_size for i in range(parquet.num_row_groups)]
        return [Split(path, start, stop, name=name) for start, stop in _ranges(sizes)] or whole
    if source.format not in (Format.JSON_LINES, Format.CSV) or is_wide(source.head_encoding):
        return whole
    cuts: Sequence[tuple[int, int | None]]
    with open_input(path) as file:
        if source.format is Format.CSV:
            layout = find_layout(source.head_text, source.name, settings)
            # The byte of a bar is also the second of some GBK and Big5 characters.
            if layout.delimiter not in ",;\t" or (layout.ragged and len(layout.names) > 1):
                return whole
            marks = (
                text.encode(source.head_encoding, "replace") for text in (layout.header, layout.landmark)
            )
            cuts = scan_cuts(file, size, limits.SPLIT_BYTES, layout.delimiter, *marks)
        elif files.is_remote(path):
            cuts = [(offset, None) for offset in seek_cuts(file, size, limits.SPLIT_BYTES)]
        else:
            cuts = scan_cuts(file, size, limits.SPLIT_BYTES)
    stops = [*(offset for offset, _ in cuts[1:]), None]
    return [Split(path, start, stop, line, name) for (start, line), stop in zip(cuts, stops, strict=True)]


def _result_splits(folder: str) -> Iterator[Split]:
    entries = list(latest_manifest(folder).under(ARTICLES).values())
    start = 0
    for first, last in _ranges([3 * entry.size for entry in entries]):
        stop = start + sum(entry.rows for entry in entries[first:last])
        yield Split(folder, start, stop, result=True)
        start = stop


def _many_splits(found: dict[str, int], settings: ReadSettings) -> Iterator[Split]:
    """Splits for files in their order, with small files taken many at a time."""
    texts = {path for path, size in found.items() if is_small_text(path, size, settings)}
    texts = texts if len(texts) > 1 else set()
    labelled = len({posixpath.dirname(path) for path in texts}) > 1
    are_many = len(found) >= _FILES_WORTH_PROCESSES
    members: list[tuple[str, bool]] = []
    total = 0
    for path, size in [*found.items(), ("", limits.SPLIT_BYTES)]:  # the last entry only ends the last split
        is_small = size < min(limits.SMALL_FILE_BYTES, limits.SPLIT_BYTES // 2)
        if members and (not is_small or total >= limits.SPLIT_BYTES or len(members) >= _FILES_PER_SPLIT):
            yield Split(members[0][0], members=tuple(members), labelled=labelled, worth_a_process=are_many)
            members, total = [], 0
        if is_small:
            members.append((path, path in texts))
            total += size
        elif path:
            yield from _file_splits(path, size, settings)


def _spooled(stream: BinaryIO, spool: str, number: int, name: str, settings: ReadSettings) -> list[Split]:
    path = files.join(files.absolute(spool), f"input-{number}")
    with files.create_file(path) as copy:
        shutil.copyfileobj(stream, copy)
    return _file_splits(path, files.info(path).size, settings, name)


def _strays(listed: dict[str, int], settings: ReadSettings) -> set[str]:
    """The files of a folder that hold no articles, such as images, or logs and word lists beside the data."""
    strays = {
        path
        for path in listed
        if is_stray(path, Source(path, settings) if needs_a_look(path) else None)
        or is_page_asset(path, listed.__contains__)
    }
    texts = [] if settings.columns else texts_beside_data(listed.keys() - strays)
    return strays | {path for path in texts if is_working_file(Source(path, settings, one_of_many=True))}


def listed_paths(inputs: files.StrPath | Sequence[files.StrPath]) -> list[str]:
    """One path or several, as a list of strings."""
    return [os.fspath(path) for path in ([inputs] if isinstance(inputs, str | os.PathLike) else inputs)]


def plan_splits(inputs: Sequence[files.StrPath], settings: ReadSettings, spool: str) -> list[Split]:
    """The splits of files, folders, patterns and "-", in input order. Pipes are copied into `spool`."""
    splits: list[Split] = []
    found: dict[str, int] = {}
    skipped: list[str] = []

    def add(more: Sequence[Split]) -> None:
        splits.extend([*_many_splits(found, settings), *more])
        found.clear()

    for given in [os.fspath(path) for path in inputs]:
        for path in [given] if given == STANDARD_INPUT else map(files.absolute, expand(given)):
            if path == STANDARD_INPUT:
                add(_spooled(sys.stdin.buffer, spool, len(splits), "standard input", settings))
            elif is_folder(files.join(path, PRIVATE)) and is_result(path):
                add(list(_result_splits(path)))
            elif is_folder(path):
                listed = folder_files(path)
                strays = _strays(listed, settings)
                for stray in sorted(strays)[:_STRAYS_EXAMINED] if len(strays) == len(listed) else ():
                    if error := refusal(Source(stray, settings)):  # say why a folder of dumps gives nothing
                        raise error
                skipped += sorted(strays)
                found |= {member: size for member, size in listed.items() if member not in strays}
            elif files.is_remote(path) or os.path.isfile(path):
                if path in found:  # named twice, so read twice: its records are counted as repeats
                    add([])
                found[path] = files.info(path).size if files.is_remote(path) else os.path.getsize(path)
            else:
                with open_input(path) as pipe:
                    add(_spooled(pipe, spool, len(splits), path, settings))
    add([Split(skipped[0], skipped=tuple(skipped))] if skipped else [])
    return splits
