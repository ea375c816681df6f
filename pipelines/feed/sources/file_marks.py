"""How far one file of a watched folder has been read."""

from dataclasses import dataclass, field
from typing import Any, BinaryIO

from isal.isal_zlib import crc32

from pipelines.feed.sources.listing import Stamp

_TAIL_BYTES = 1 << 12
_ALWAYS_CHECKED_BYTES = 8 << 20
_BLOCK_BYTES = 1 << 20


@dataclass(frozen=True)
class Mark:
    """`inode`, `size` and `modified` are the file's stamp when it was read. `done` means read to its end.

    A JSON Lines file has been read up to byte `offset`, which is on `line`. `checksum` is the CRC-32 of all
    the bytes before that, and `tail` that of the last few. Its `encoding` is judged from byte `first_text`,
    before which it is plain ASCII. `undecided` is a column for whose dates, such as 01/02/2024, lines were
    rejected. `orders` has, for each column of such dates, the order that the file shows, or None, and the
    byte up to which that was sought. Of any other file, the first `records` have been delivered.
    """

    inode: int = 0
    size: int = 0
    modified: int = 0
    done: bool = False
    offset: int = 0
    line: int = 1
    checksum: int = 0
    tail: int = 0
    encoding: str = ""
    records: int = 0
    first_text: int = 0
    undecided: str = ""
    orders: dict[str, list[Any]] = field(default_factory=dict)

    @property
    def stamp(self) -> Stamp:
        return Stamp(self.inode, self.size, self.modified)

    def holds_for(self, file: BinaryIO, stamp: Stamp) -> bool:
        """Whether `file` still starts with the lines that were read.

        A large file that has only grown is judged by its tail, or each new line would cost a pass over it.
        """
        if not 0 < self.offset <= stamp.size or tail_checksum(file, self.offset) != self.tail:
            return False
        grown = stamp.inode == self.inode and stamp.size > self.size
        if stamp == self.stamp or (grown and self.offset > _ALWAYS_CHECKED_BYTES):
            return True
        file.seek(checksum := 0)
        for start in range(0, self.offset, _BLOCK_BYTES):
            checksum = crc32(file.read(min(_BLOCK_BYTES, self.offset - start)), checksum)
        return checksum == self.checksum


def tail_checksum(file: BinaryIO, offset: int) -> int:
    """The CRC-32 of the last few bytes before `offset`."""
    start = file.seek(max(offset - _TAIL_BYTES, 0))
    return int(crc32(file.read(offset - start)))
