"""Cutting a corpus into blocks that can be sampled side by side.

Documents and words are each cut into the same number of parts. The blocks on a diagonal of that grid
share no document and no word. The cuts depend on the data alone, never on the number of threads.
"""

from heapq import heapreplace
from math import isqrt
from typing import NamedTuple

import numpy as np

from ldatransforms.kernels.threads import map_threads

PADDING = 64  # kernels read this far past the last token, to fetch rows before they need them

_LEAST_BLOCK = 2048  # tokens; a smaller block costs too much to start, beside sampling it
_LEAST_DOCUMENTS = 32  # in a part, so that the dense sampler finds enough different ones to interleave
_MOST_PARTS = 64
_COMMON_WORDS = 1024


class Grid(NamedTuple):
    """Tokens, block by block, and in a block by document. Words are renumbered as rows, part by part."""

    block_starts: np.ndarray  # int64[parts * parts + 1]; a block is doc_part * parts + word_part
    docs: np.ndarray  # uint32[tokens + PADDING]
    rows: np.ndarray  # uint32[tokens + PADDING]
    row_of_word: np.ndarray
    row_frequencies: np.ndarray
    documents: int

    @property
    def parts(self) -> int:
        return isqrt(len(self.block_starts) - 1)

    @property
    def tokens(self) -> int:
        return len(self.docs) - PADDING


def choose_parts(tokens: int, documents: int, most: int = _MOST_PARTS) -> int:
    """The greatest power of two that leaves blocks worth starting. As many threads can be used."""
    fitting = min(most, isqrt(tokens // _LEAST_BLOCK), documents // _LEAST_DOCUMENTS)
    return 1 << max(fitting.bit_length() - 1, 0)


def cut_grid(offsets: np.ndarray, word_ids: np.ndarray, words: int, parts: int, threads: int | None) -> Grid:
    """`offsets` must run from 0 to `len(word_ids)`."""
    frequencies = np.zeros(words, np.int64)
    np.add.at(frequencies, word_ids, 1)
    by_frequency = np.argsort(-frequencies, kind="stable")
    dealt = _deal(frequencies[by_frequency], parts)
    word_of_row, part_of_row = by_frequency[np.argsort(dealt, kind="stable")], np.sort(dealt)
    row_of_word = np.argsort(word_of_row)
    doc_cuts = np.searchsorted(offsets, np.linspace(0, len(word_ids), parts + 1))
    docs, rows = np.zeros((2, len(word_ids) + PADDING), np.uint32)

    def sort_part(doc_part: int) -> np.ndarray:
        first, end = doc_cuts[doc_part : doc_part + 2]
        tokens, size = slice(offsets[first], offsets[end]), max(end - first, 1)
        # One sort of (word part, document, row), packed into a number.
        keys = row_of_word[word_ids[tokens]]
        majors = np.repeat(np.arange(end - first), np.diff(offsets[first : end + 1]))
        keys |= (majors + part_of_row[keys] * size) << 32
        keys.sort()
        rows[tokens], docs[tokens] = keys, (keys >> 32) % size + first
        return np.searchsorted(keys, np.arange(parts) * size << 32) + tokens.start

    block_starts = np.append(map_threads(sort_part, range(parts), threads), len(word_ids))
    return Grid(block_starts, docs, rows, row_of_word, frequencies[word_of_row], len(offsets) - 1)


def _deal(falling: np.ndarray, parts: int) -> np.ndarray:
    """A part for each of some falling sizes, such that the parts' sums are about equal."""
    dealt = np.arange(len(falling)) % parts
    loads = [(0, part) for part in range(parts)]
    for at, size in enumerate(falling[:_COMMON_WORDS].tolist()):
        load, dealt[at] = lightest = loads[0]
        heapreplace(loads, (load + size, lightest[1]))
    return dealt
