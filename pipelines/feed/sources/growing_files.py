"""Reading the new lines of a JSON Lines file that may still be growing.

The lines are read with what the whole file shows so far of its encoding and its order of day and month.
If later lines change either answer, the file is read again from its start.
"""

import io
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import BinaryIO

from isal.isal_zlib import crc32

from ldatransforms.articles import limits
from ldatransforms.articles.encodings import choose_encoding, text_sample
from ldatransforms.articles.formats import json_lines
from ldatransforms.articles.formats.objects import Unwrapper
from ldatransforms.articles.partitions import with_partitions
from ldatransforms.articles.published import order_shown
from ldatransforms.articles.records import Origin, Piece, Record, blocks_of
from pipelines.feed.sources.file_marks import Mark, tail_checksum
from pipelines.feed.sources.intake import Intake
from pipelines.feed.sources.interface import STEP_BYTES

_LONGEST_LINE_BYTES = 4 * limits.MAX_RECORD_CHARACTERS + 4
_BLOCK_BYTES = STEP_BYTES // 4


def read_new_lines(file: BinaryIO, path: str, mark: Mark, intake: Intake, abandoned: bool) -> Mark:
    """Add the lines after `mark` to `intake` until it is full, and give the mark after them.

    A last line with no newline is read if it is whole JSON. Otherwise it is left for its writer to finish,
    and rejected only once the file is `abandoned`. Even then the mark stays before it.
    """
    before = intake.checkpoint()
    while mark.offset < mark.size and not intake.is_full:
        file.seek(mark.offset)
        data = file.read(min(_BLOCK_BYTES, mark.size - mark.offset))
        # A writer that keeps its place in a truncated file leaves a run of zeros before its next line.
        if hole := len(data) - len(data.lstrip(b"\0")):
            mark = _after(mark, data[:hole])
            continue
        if b"\n" not in data:
            data += file.readline(min(_LONGEST_LINE_BYTES, mark.size - mark.offset - len(data)))
        lines = data[: data.rfind(b"\n") + 1] or data
        now = mark if lines.isascii() else _with_encoding(mark, file, intake.reading.encoding)
        pieces = _read(lines, path, now, intake)
        is_whole = lines.endswith(b"\n") or len(lines) >= _LONGEST_LINE_BYTES or _is_whole(lines, pieces)
        decided = mark.undecided and order_shown(blocks_of(pieces), mark.undecided)
        if is_whole and (decided or mark.encoding not in ("", now.encoding)):
            intake.roll_back(before)
            mark = Mark(**mark.stamp._asdict(), encoding=now.encoding, first_text=now.first_text)
            continue
        for piece in pieces if is_whole or abandoned else ():
            intake.add(piece)
        if not is_whole:
            return replace(mark, done=abandoned, tail=tail_checksum(file, mark.offset))
        mark = _after(now, lines)
    return replace(mark, done=mark.offset == mark.size, tail=tail_checksum(file, mark.offset))


def _with_encoding(mark: Mark, file: BinaryIO, stated: str | None) -> Mark:
    """`mark` with the encoding of the sample that `run` would take, now that there is more than ASCII."""
    first_text = mark.first_text if mark.encoding else mark.offset
    file.seek(first_text)
    return replace(mark, encoding=choose_encoding(text_sample(file), stated), first_text=first_text)


def _after(mark: Mark, data: bytes) -> Mark:
    offset, line = mark.offset + len(data), mark.line + data.count(b"\n")
    return replace(mark, offset=offset, line=line, checksum=crc32(data, mark.checksum))


def _read(lines: bytes, path: str, mark: Mark, intake: Intake) -> list[Piece]:
    origin, unwrapper = Origin(path, mark.encoding or "utf-8"), Unwrapper(intake.reading.fields)

    def date_order(column: str) -> str | None:
        found = intake.orders.setdefault(path, {})
        order: str | None
        order, sought = found.get(column) or mark.orders.get(column) or (None, 0)
        with suppress(OSError), open(path, "rb") as file:  # it may have been rotated meanwhile
            file.seek(sought)
            while not order and (data := file.read(_BLOCK_BYTES) + file.readline(_LONGEST_LINE_BYTES)):
                order = order_shown(
                    blocks_of(json_lines.read_pieces(io.BytesIO(data), origin, unwrapper, 1)), column
                )
                sought = file.tell() - len(data.rpartition(b"\n")[2])
        found[column] = [order, sought]
        return order

    pieces = json_lines.read_pieces(
        io.BytesIO(lines), origin._replace(date_order=date_order), unwrapper, mark.line
    )
    return list(with_partitions(pieces, path))


def _is_whole(line: bytes, pieces: Sequence[Piece]) -> bool:
    """Whether nothing that a writer might add could change the records of a line that has no newline yet."""
    if not pieces:
        return bool(line)  # an empty read means that the file was truncated meanwhile
    return line.rstrip()[-1:] in b"}]," and not (isinstance(last := pieces[-1], Record) and last.reason)
