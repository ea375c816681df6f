"""Titles cut at their bars and dashes, as flat arrays, so that rules apply to all pieces at once."""

from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

_SEPARATOR = r" ?(?:[|｜丨_]+|[-–—－]+) ?"
# A hyphen after a letter or digit separates only if a space or Chinese follows: not in F-16 or 3-1.
HAS_SEPARATOR = r"[|｜丨_—]|(?:^|[^A-Za-z0-9])[-–－]|[-–－][ 一-鿿]"
_CUT = "\x01"
_HYPHEN = rf"([A-Za-z0-9]){_CUT}([-–－]){_CUT}([^一-鿿]|$)"


def widths(strings: pa.StringArray) -> np.ndarray:
    """Columns in a terminal, near enough: a Chinese character says as much as two letters."""
    return (pc.binary_length(strings).to_numpy() + pc.utf8_length(strings).to_numpy()) // 2


class Pieces:
    """Title i is the pieces from `starts[i]`. Each array has an entry for each piece.

    Attributes:
        texts: The piece itself.
        separators: The separator before it, with its spaces; empty for a title's first piece.
        rows: Its title.
        places: Its place in that title, from 0.
    """

    def __init__(self, titles: pa.StringArray) -> None:
        """`titles` must hold no control character."""
        marked = pc.replace_substring_regex(titles, _SEPARATOR, rf"{_CUT}\0{_CUT}")
        for _ in range(2):  # matches cannot overlap, as those in a-b-c would
            marked = pc.replace_substring_regex(marked, _HYPHEN, r"\1\2\3")
        # With a cut in front, each title is pairs of a separator and a piece.
        lists = pc.split_pattern(pc.utf8_replace_slice(marked, 0, 0, _CUT), _CUT)
        self._flat, bounds = lists.flatten(), lists.offsets.to_numpy() // 2
        self.starts, self.counts = bounds[:-1], np.diff(bounds)
        self.rows = np.repeat(np.arange(len(titles)), self.counts)
        self.places = np.arange(len(self.rows)) - self.starts[self.rows]
        self.separators, self.texts = (self._flat.take(2 * np.arange(len(self.rows)) + at) for at in (0, 1))

    @cached_property
    def widths(self) -> np.ndarray:
        """The width of each piece."""
        return widths(self.texts)

    @property
    def is_last(self) -> np.ndarray:
        """Whether each piece ends its title."""
        return self.places == self.counts[self.rows] - 1

    def sum_before(self, values: np.ndarray) -> np.ndarray:
        """For each piece, the sum of `values` over the earlier pieces of its title."""
        sums = np.cumsum(values) - values
        return sums - sums[self.starts][self.rows]

    def sum_after(self, values: np.ndarray) -> np.ndarray:
        """For each piece, the sum of `values` over the later pieces of its title."""
        return np.bincount(self.rows, values)[self.rows] - self.sum_before(values) - values

    def at_the_end(self, mask: np.ndarray) -> np.ndarray:
        """The pieces of `mask` that only other such pieces follow. A title's first piece never counts."""
        return mask & (self.places > 0) & (self.sum_after(~mask) == 0)

    def without(self, dropped: np.ndarray) -> pa.StringArray:
        """The titles without the `dropped` pieces, and without a separator that is left at the start."""
        has_separator = ~dropped & (self.sum_before(~dropped) > 0)
        kept = np.column_stack([has_separator, ~dropped]).ravel()
        offsets = np.append(0, np.cumsum(kept))[2 * np.append(self.starts, len(dropped))]
        return pc.binary_join(pa.ListArray.from_arrays(offsets.astype(np.int32), self._flat.filter(kept)), "")
