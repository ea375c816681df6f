"""The visible titles and texts of a run of articles, as one array that can be scanned at memory speed."""

import codecs
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ldatransforms.results.search.folding import to_text, to_units

_BYTES_AT_ONCE = 1 << 16  # few enough to be recoded within the processor's cache


@dataclass(frozen=True, eq=False)
class Segment:
    """The articles from row `start` on.

    `units` is a zero, then each article's title and text, each followed by a zero. `bounds` holds the
    positions of those zeros, so *field* `2 * n` is the title of the segment's article `n`, and field
    `2 * n + 1` is its text.
    """

    start: int
    bounds: np.ndarray
    units: np.ndarray

    @staticmethod
    def of(start: int, pieces: Sequence[np.ndarray]) -> "Segment":
        """Join arrays that `encoded` made."""
        units = np.concatenate([np.zeros(1, np.uint16), *pieces])
        return Segment(start, np.flatnonzero(units == 0), units)

    @property
    def stop(self) -> int:
        """The row after the last."""
        return self.start + len(self.bounds) // 2

    def fields_at(self, positions: np.ndarray) -> np.ndarray:
        """The field that each position is in."""
        return np.searchsorted(self.bounds, positions) - 1

    def text(self, field: int) -> str:
        """One title or text."""
        return to_text(self.units[self.bounds[field] + 1 : self.bounds[field + 1]])

    def pieces(self, rows: np.ndarray) -> list[np.ndarray]:
        """Each of the articles at `rows`, as `encoded` gave it."""
        firsts, lasts = (self.bounds[2 * (rows - self.start) + step].tolist() for step in (0, 2))
        return [self.units[first + 1 : last + 1] for first, last in zip(firsts, lasts, strict=True)]


def encoded(articles: pa.Table) -> np.ndarray:
    """Each article's title and text without markup, each followed by a zero."""
    from ldatransforms.text.markup import plain_text  # a search of the stored copy does without it

    fields = [plain_text(articles[name].combine_chunks().fill_null("")) for name in ("title", "text")]
    units = _joined(fields)
    if len(units) - np.count_nonzero(units) > 2 * len(articles):
        return _joined([pc.replace_substring(field, "\0", " ") for field in fields])
    return units


def _joined(fields: Sequence[pa.StringArray]) -> np.ndarray:
    _, offsets, data = pc.binary_join_element_wise(*fields, "", "\0").buffers()
    utf8 = memoryview(data)[: np.frombuffer(offsets, np.int32)[len(fields[0])]]
    pieces = (bytes(utf8[first : first + _BYTES_AT_ONCE]) for first in range(0, len(utf8), _BYTES_AT_ONCE))
    return np.concatenate([to_units(text) for text in codecs.iterdecode(pieces, "utf-8")])
