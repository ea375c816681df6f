"""How common a word is in the language at large, whatever the corpus."""

from functools import cache
from pathlib import Path

import numpy as np
import pyarrow as pa

from ldatransforms.text.index import WordIndex
from ldatransforms.text.tokens import Tokens


def english_counts(tokens: Tokens) -> np.ndarray:
    """For each of `tokens.words`, a count on the scale of jieba's dictionary, or 0."""
    index, counts = _english()
    return counts[index.find(tokens.word_hashes)]


@cache
def _english() -> tuple[WordIndex, np.ndarray]:
    listed, count = {}, 0
    for line in Path(__file__).with_name("common_english.txt").read_text("utf-8").splitlines():
        if line.isdecimal():
            count = int(line)
        elif not line.startswith("#"):
            listed.update(dict.fromkeys(line.split(), count))
    # Forms that no one writes are harmless.
    counts = {form: count // 2 for word, count in listed.items() for form in _forms(word)} | listed
    return WordIndex.of(pa.array(list(counts))), np.array([*counts.values(), 0])


def _forms(word: str) -> list[str]:
    stems = word.removesuffix("e"), word + word[-1], word.removesuffix("y") + "i"
    return [word + "s", word + "ly", *(stem + ending for stem in stems for ending in ("ed", "ing"))]
