"""The records of one step, gathered from any number of files."""

from itertools import groupby
from typing import Any

from ldatransforms.articles.chunks import Chunk
from ldatransforms.articles.read import read_records
from ldatransforms.articles.records import Record
from ldatransforms.articles.settings import ReadSettings
from pipelines.feed.sources.interface import STEP_BYTES, STEP_RECORDS


class Intake:
    """Records wait to be read together, since a chunk for each small file would cost far more."""

    def __init__(self, reading: ReadSettings) -> None:
        self.reading = reading
        self.count = self.size = 0
        self._items: list[Record | Chunk] = []

    @property
    def is_full(self) -> bool:
        return self.size >= STEP_BYTES or self.count >= STEP_RECORDS

    def add(self, item: Record | Chunk) -> None:
        count, size = weight(item)
        self.count, self.size = self.count + count, self.size + size
        self._items.append(item)

    def checkpoint(self) -> tuple[int, int, int]:
        return self.count, self.size, len(self._items)

    def roll_back(self, checkpoint: tuple[int, int, int]) -> None:
        self.count, self.size, items = checkpoint
        del self._items[items:]

    def chunks(self) -> list[Chunk]:
        chunks: list[Chunk] = []
        for kind, run in groupby(self._items, type):
            items: list[Any] = list(run)
            chunks += [read_records(items, self.reading)] if kind is Record else items
        return chunks


def weight(item: Record | Chunk) -> tuple[int, int]:
    """The number of records, and about how many bytes they have."""
    if isinstance(item, Record):
        return 1, 2 * item.size()
    return item.tally.records, item.articles.nbytes + item.rejected.nbytes
