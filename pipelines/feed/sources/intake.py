"""The records of one step, gathered from any number of files."""

from typing import Any

from ldatransforms.articles.chunks import Chunk
from ldatransforms.articles.read import read_leniently, skipped_chunks
from ldatransforms.articles.records import Piece, Record
from ldatransforms.articles.settings import ReadSettings
from pipelines.feed.sources.interface import STEP_BYTES, STEP_RECORDS


class Intake:
    """Collects records to turn them into articles together, which is far cheaper than file by file.

    `skipped` names what the files held besides articles. `orders` gives, by file, what this step
    has added to `Mark.orders`.
    """

    def __init__(self, reading: ReadSettings) -> None:
        self.reading = reading
        self.count = self.size = 0
        self.skipped: list[str] = []
        self.orders: dict[str, dict[str, list[Any]]] = {}
        self._pieces: list[Piece] = []

    @property
    def is_full(self) -> bool:
        return self.size >= STEP_BYTES or self.count >= STEP_RECORDS

    def add(self, piece: Piece) -> None:
        self.count, self.size = self.count + record_count(piece), self.size + _size(piece)
        self._pieces.append(piece)

    def checkpoint(self) -> tuple[int, int, int]:
        """The state that `roll_back` returns to."""
        return self.count, self.size, len(self._pieces)

    def roll_back(self, checkpoint: tuple[int, int, int]) -> None:
        """Drop what was added since `checkpoint`."""
        self.count, self.size, pieces = checkpoint
        del self._pieces[pieces:]

    def chunks(self) -> list[Chunk]:
        """The step's articles and rejected records."""
        read = [read_leniently(self._pieces, self.reading)] if self._pieces else []
        return read + skipped_chunks(self.skipped, self.reading)


def record_count(piece: Piece) -> int:
    """How many records a piece has."""
    return 1 if isinstance(piece, Record) else piece.rows + len(piece.unparsed)


def _size(piece: Piece) -> int:
    """About how many bytes a piece has."""
    if isinstance(piece, Record):
        return 2 * piece.size()
    return sum(getattr(column, "nbytes", 0) for column in piece.columns.values())
