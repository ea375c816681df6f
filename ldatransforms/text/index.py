"""Finding words in a fixed list, at a cost that does not grow with the list."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from ldatransforms.kernels.hashing import hash_strings
from ldatransforms.kernels.jit import kernel_with
from ldatransforms.text.tokens import offsets_of


class WordIndex(NamedTuple):
    """A list's sorted 64-bit word hashes, and the place in the list of each.

    The hashes fall into equal ranges, or buckets, by their top bits. Bucket i begins at `starts[i]`.
    """

    hashes: np.ndarray
    places: np.ndarray
    starts: np.ndarray

    @staticmethod
    def of(words: pa.StringArray) -> "WordIndex":
        """An index of `words`."""
        return WordIndex.of_hashes(hash_strings(words))

    @staticmethod
    def of_hashes(hashes: np.ndarray) -> "WordIndex":
        """An index of any evenly spread uint64 values. It is quickest to build for sorted ones."""
        order = np.argsort(hashes, kind="stable")
        # With many empty buckets, a search for an absent hash seldom mispredicts a branch.
        bits = max(len(hashes).bit_length(), min(len(hashes).bit_length() + 4, 16))
        buckets = (hashes >> np.uint64(64 - bits)).astype(np.intp)
        starts = offsets_of(np.bincount(buckets, minlength=1 << bits))
        return WordIndex(hashes[order], order.astype(np.int32), starts.astype(np.uint32))

    def find(self, hashes: np.ndarray) -> np.ndarray:
        """The int32 place in the list of the word with each hash, or -1."""
        found, shift = np.empty(len(hashes), np.int32), 65 - (len(self.starts) - 1).bit_length()
        known, places, starts, wanted = map(_read_only, (*self, hashes))
        _find(known, places, starts, wanted, np.uint64(shift), found)
        return found


def is_among(hashes: np.ndarray, known: np.ndarray) -> np.ndarray:
    """`np.isin(hashes, known)`, for uint64 hashes."""
    return WordIndex.of_hashes(known).find(hashes) >= 0


def _read_only(array: np.ndarray) -> np.ndarray:
    """A view like those of the cached tables, so that one compiled signature fits all."""
    view = np.ascontiguousarray(array).view()
    view.flags.writeable = False
    return view


@kernel_with(_nrt=False)
def _find(
    known: np.ndarray,
    places: np.ndarray,
    starts: np.ndarray,
    hashes: np.ndarray,
    shift: np.uint64,
    found: np.ndarray,
) -> None:
    # Read all buckets first, so that their cache misses overlap.
    for row in range(len(hashes)):
        found[row] = starts[hashes[row] >> shift]
    for row in range(len(hashes)):
        at, stop = np.uint32(found[row]), starts[(hashes[row] >> shift) + np.uint64(1)]
        while at < stop and known[at] < hashes[row]:
            at = np.uint32(at + 1)
        found[row] = places[at] if at < stop and known[at] == hashes[row] else -1
