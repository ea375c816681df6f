"""How common a word is in the language at large, whatever the corpus."""

from functools import cache
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ldatransforms.kernels.strings import replace_rows
from ldatransforms.text.index import WordIndex
from ldatransforms.text.spellings import Spellings

_STEM_LETTERS = 6


def stems_of(words: pa.StringArray) -> pa.StringArray:
    """Words of Latin letters without an English ending and cut to six letters, so that their forms match."""
    is_latin = pc.ascii_is_alpha(words)
    stems = pc.replace_substring_regex(
        words.filter(is_latin), r"^(.{3,}?)(?:ie[sd]|e[sd]|ing|ly|[sey])$", r"\1"
    )
    return replace_rows(words, np.flatnonzero(is_latin), pc.utf8_slice_codeunits(stems, 0, _STEM_LETTERS))


def english_counts(stems: Spellings) -> np.ndarray:
    """For each stem, a count on the scale of jieba's dictionary, or 0."""
    index, counts = _english()
    return counts.take(index.find(stems.hashes))


@cache
def _english() -> tuple[WordIndex, np.ndarray]:
    listed, count = {}, 0
    for line in Path(__file__).with_name("common_english.txt").read_text("utf-8").splitlines():
        if line.isdecimal():
            count = int(line)
        elif not line.startswith("#"):
            listed.update(dict.fromkeys(line.split(), count))
    # The list runs from common to rare, so read backwards a stem keeps the count of its commonest word.
    stems = stems_of(pa.array(list(listed))).to_pylist()
    counts = dict(zip(reversed(stems), reversed(listed.values()), strict=True))
    return WordIndex.of(pa.array(list(counts))), np.array([*counts.values(), 0])
