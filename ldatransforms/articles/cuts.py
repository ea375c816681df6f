"""Where a large text file can be cut, so that its pieces read exactly as the whole does."""

import codecs
import re
from collections.abc import Iterator
from typing import BinaryIO

import numpy as np

_SCAN_BYTES = 1 << 22


def _blocks_of_lines(file: BinaryIO) -> Iterator[bytes]:
    """The file in blocks that end with a line, up to its last line or the first very long one."""
    while end := (block := file.read(_SCAN_BYTES)).rfind(b"\n") + 1:
        file.seek(end - len(block), 1)
        yield block[:end]


def _row_end(data: np.ndarray, delimiter: str, inside: bool) -> tuple[int, bool] | None:
    """The end of a block's last row (or 0) and whether the block ends inside quotes.

    `inside` says whether it starts inside quotes. The result is None if any quote is out of place, since
    counting quotes then no longer tells where a row ends.
    """
    quotes = np.flatnonzero(data == ord('"'))
    beside = np.zeros(256, bool)
    beside[list(f'{delimiter}"\r\n'.encode())] = True
    # Index -1 reads the block's last byte. That is a line feed, like the byte before the block.
    if not (beside[data[quotes[inside::2] - 1]].all() and beside[data[quotes[1 - inside :: 2] + 1]].all()):
        return None
    newlines = np.flatnonzero(data == ord("\n"))
    outside = newlines[np.searchsorted(quotes, newlines) % 2 == inside]
    return int(outside[-1]) + 1 if len(outside) else 0, len(quotes) % 2 != inside


def _has_other_header(block: bytes, header: bytes, name: bytes) -> bool:
    """Whether the `name` of one of a header's columns is a cell of some other row."""
    cell = rb'%b(?=[",;\t\r\n])(?<![^",;\t\r\n\xbf]%b)' % (re.escape(name), re.escape(name))
    return len(re.findall(cell, block)) > block.count(header)


def scan_cuts(
    file: BinaryIO, size: int, step: int, delimiter: str | None = None, header: bytes = b"", name: bytes = b""
) -> list[tuple[int, int]]:
    """The byte offset and line number of each piece's start. With `delimiter`, quoted cells stay whole.

    Nothing is cut past a second header that has a column's `name` but differs from the `header`.
    """
    cuts, line, inside = [(0, 1)], 1, False
    offset = file.seek(3 if file.read(3) == codecs.BOM_UTF8 else 0)
    for block in _blocks_of_lines(file):
        data, end = np.frombuffer(block, np.uint8), len(block)
        if delimiter:
            found = _row_end(data, delimiter, inside)
            if found is None or _has_other_header(block, header, name):
                break
            end, inside = found
        if end and offset + end - cuts[-1][0] >= step * 0.9 and size - offset - end > step // 4:
            cuts.append((offset + end, line + int(np.count_nonzero(data[:end] == ord("\n")))))
        offset, line = offset + len(block), line + int(np.count_nonzero(data == ord("\n")))
    return cuts


def seek_cuts(file: BinaryIO, size: int, step: int) -> list[int]:
    """The byte offsets of pieces of whole lines, found without reading the file through."""
    cuts = [0]
    for offset in range(step, size - step // 4, step):
        file.seek(offset)
        if end := file.read(min(step // 8, 1 << 18)).find(b"\n") + 1:
            cuts.append(offset + end)
    return cuts
