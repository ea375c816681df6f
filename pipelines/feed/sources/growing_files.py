"""Reading the new lines of a JSON Lines file that may still be growing."""

import io
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import BinaryIO

from isal.isal_zlib import crc32

from ldatransforms.articles import limits
from ldatransforms.articles.chunks import Chunk, to_chunk
from ldatransforms.articles.formats import json, json_lines
from ldatransforms.articles.formats.objects import Unwrapper
from ldatransforms.articles.records import Origin, Record
from ldatransforms.articles.settings import ReadSettings
from ldatransforms.articles.streams import choose_encoding, decoding_errors, text_sample
from ldatransforms.errors import UserError
from pipelines.feed.sources.file_marks import Mark, tail_checksum
from pipelines.feed.sources.intake import Intake
from pipelines.feed.sources.interface import STEP_BYTES

_LONGEST_LINE_BYTES = 4 * limits.MAX_RECORD_CHARACTERS + 4
_BLOCK_BYTES = STEP_BYTES // 4
_LEAST_BYTES_FOR_ARROW = 1 << 16


def read_new_lines(file: BinaryIO, path: str, mark: Mark, intake: Intake, abandoned: bool) -> Mark:
    """Add the lines after `mark` to `intake` until it is full, and give the mark after them.

    A last line with no newline is read if it is whole JSON. Otherwise it is left for its writer to finish,
    and rejected only once the file is `abandoned`. Even then the mark stays before it.
    """
    while mark.offset < mark.size and not intake.is_full:
        file.seek(mark.offset)
        data = file.read(min(_BLOCK_BYTES, mark.size - mark.offset))
        # A writer that keeps its place in a truncated file leaves a hole before its next line.
        if hole := len(data) - len(data.lstrip(b"\0")):
            mark = _after(mark, data[:hole])
            continue
        if b"\n" not in data:
            data += file.readline(min(_LONGEST_LINE_BYTES, mark.size - mark.offset - len(data)))
        lines = data[: data.rfind(b"\n") + 1] or data
        encoding = intake.reading.encoding or mark.encoding
        if encoding or not lines.isascii():
            encoding = choose_encoding(b"" if encoding else text_sample(io.BytesIO(lines)), encoding or None)
        items = _read(lines, Origin(path, encoding or "utf-8"), mark.line, intake.reading)
        ended = lines.endswith(b"\n") or len(lines) >= _LONGEST_LINE_BYTES
        is_whole = ended or _is_whole(lines, items)
        for item in items if is_whole or abandoned else ():
            intake.add(item)
        if not is_whole:
            return replace(mark, done=abandoned, tail=tail_checksum(file, mark.offset))
        mark = replace(_after(mark, lines), encoding=encoding)
    return replace(mark, done=mark.offset == mark.size, tail=tail_checksum(file, mark.offset))


def _after(mark: Mark, data: bytes) -> Mark:
    offset, line = mark.offset + len(data), mark.line + data.count(b"\n")
    return replace(mark, offset=offset, line=line, checksum=crc32(data, mark.checksum))


def _read(lines: bytes, origin: Origin, first: int, reading: ReadSettings) -> Sequence[Record | Chunk]:
    unwrapper = Unwrapper(reading.fields)
    if origin.encoding == "utf-8" and len(lines) >= _LEAST_BYTES_FOR_ARROW and lines.endswith(b"\n"):
        # Where a block needs a choice from the user, only its records one by one show which to reject.
        with suppress(UserError):
            blocks = json_lines.read_blocks(io.BytesIO(lines), origin, unwrapper, first)
            return [to_chunk(block, reading) for block in blocks]
    text = lines.decode(origin.encoding, decoding_errors(origin.encoding))
    return list(json.read_lines(text.split("\n"), origin, unwrapper, first))


def _is_whole(line: bytes, items: Sequence[Record | Chunk]) -> bool:
    """Whether nothing that a writer might add could change the records of this unended line."""
    if not items:
        return bool(line)  # with nothing to read, the file was cut while it was being read
    return line.rstrip()[-1:] in b"}]," and isinstance(items[-1], Record) and not items[-1].reason
