"""Finding words in a fixed list, at a cost that does not grow with the list."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from ldatransforms.kernels.hashing import hash_strings


class WordIndex(NamedTuple):
    """A list's sorted 64-bit word hashes, and the place in the list of each."""

    hashes: np.ndarray
    places: np.ndarray

    @staticmethod
    def of(words: pa.StringArray) -> "WordIndex":
        """An index of `words`."""
        hashes = hash_strings(words)
        order = np.argsort(hashes, kind="stable")
        return WordIndex(hashes[order], order.astype(np.int32))

    def find(self, hashes: np.ndarray) -> np.ndarray:
        """The int32 place in the list of the word with each hash, or -1."""
        places = np.full(len(hashes), -1, np.int32)
        if len(self.hashes):
            order = np.argsort(hashes)  # sorted queries miss the CPU cache far less often
            wanted = hashes[order]
            at = np.minimum(np.searchsorted(self.hashes, wanted), len(self.hashes) - 1)
            places[order] = np.where(self.hashes[at] == wanted, self.places[at], -1)
        return places
