"""What a list of words shows by its spelling alone, worked out once for all the steps that ask."""

from collections.abc import Iterable
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ldatransforms.kernels.hashing import hash_strings
from ldatransforms.kernels.strings import utf8_buffers

_LAST_CODE = 0xFFFF


class Spellings:
    """Arrays with an entry for each of `words`. They are shared, so do not change them."""

    def __init__(self, words: pa.StringArray) -> None:
        self.words = words

    @cached_property
    def hashes(self) -> np.ndarray:
        """The `hash_strings` of the words."""
        return hash_strings(self.words)

    @cached_property
    def lengths(self) -> np.ndarray:
        """Each word's length in characters."""
        return pc.utf8_length(self.words).to_numpy().copy()

    @cached_property
    def initials(self) -> np.ndarray:
        """Each word's first code point, or 0xFFFF for a higher one, or 0 for the empty word."""
        data, offsets = utf8_buffers(self.words)
        if not len(data):
            return np.zeros(len(self.words), np.uint16)
        starts = offsets[:-1].astype(np.intp)
        lead, second, third = (data.take(starts + at, mode="clip").astype(np.uint16) for at in range(3))
        two_bytes = (lead & 31) << 6 | second & 63
        codes = np.where(lead < 0x80, lead, np.where(lead < 0xE0, two_bytes, two_bytes << 6 | third & 63))
        codes[lead >= 0xF0] = _LAST_CODE
        return codes * (offsets[1:] > offsets[:-1])

    def start_with(self, characters: Iterable[str]) -> np.ndarray:
        """A mask of the words that start with one of `characters`, which must be below U+FFFF."""
        table = np.zeros(_LAST_CODE + 1, bool)
        table[list(map(ord, characters))] = True
        return table.take(self.initials)
