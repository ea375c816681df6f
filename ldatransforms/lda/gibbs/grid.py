"""Cutting a corpus into blocks that can be sampled side by side.

Documents and words are each cut into the same number of parts. The blocks on a diagonal of that grid
share no document and no word. The cuts depend on the data alone, never on the number of threads.
"""

from heapq import heapreplace
from math import isqrt
from typing import NamedTuple

import numpy as np

from ldatransforms.kernels.threads import map_threads
from ldatransforms.text.tokens import rows_of, take_rows

_LEAST_BLOCK = 2048  # tokens; in a smaller block the set-up would be too large a share of the time
_LEAST_DOCUMENTS = 32  # in a part, so that there are enough different ones to fill a group
_USUAL_PARTS, _MOST_PARTS = 8, 64
_LARGE_ITEMS = 1024  # each of the largest items goes to the lightest part; the rest go round-robin


class Grid(NamedTuple):
    """Tokens sorted by block, then by document. Documents and words are renumbered part by part."""

    block_starts: np.ndarray  # int64[parts * parts + 1]; a block is doc_part * parts + word_part
    docs: np.ndarray  # uint32[tokens]
    rows: np.ndarray  # uint32[tokens]
    row_of_doc: np.ndarray
    row_of_word: np.ndarray
    row_frequencies: np.ndarray  # the number of tokens of each renumbered word

    @property
    def documents(self) -> int:
        """The number of documents."""
        return len(self.row_of_doc)

    @property
    def parts(self) -> int:
        """The number of parts along each side of the grid."""
        return isqrt(len(self.block_starts) - 1)

    @property
    def tokens(self) -> int:
        """The number of tokens."""
        return len(self.docs)


def choose_parts(tokens: int, documents: int) -> int:
    """The number of parts, which limits the threads: the largest power of two that keeps blocks large."""
    fitting = isqrt(tokens // _LEAST_BLOCK)
    # More parts slow each thread a little, so going past the usual number takes blocks four times as large.
    fitting = min(fitting, max(_USUAL_PARTS, fitting // 2), _MOST_PARTS, documents // _LEAST_DOCUMENTS)
    return 1 << max(fitting.bit_length() - 1, 0)


def cut_grid(offsets: np.ndarray, word_ids: np.ndarray, words: int, parts: int, threads: int | None) -> Grid:
    """Cut a CSR array of word ids into `parts` by `parts` blocks. `offsets` must start at 0."""
    frequencies = np.zeros(words, np.int64)
    np.add.at(frequencies, word_ids, 1)
    lengths = np.diff(offsets)
    (word_of_row, part_of_row), (doc_order, doc_parts) = _deal(frequencies, parts), _deal(lengths, parts)
    row_of_word, doc_cuts = np.argsort(word_of_row), np.searchsorted(doc_parts, np.arange(parts + 1))
    doc_starts = np.append(0, np.cumsum(lengths[doc_order]))
    docs, rows = np.zeros((2, len(word_ids)), np.uint32)

    def sort_part(doc_part: int) -> np.ndarray:
        first, end = doc_cuts[doc_part : doc_part + 2]
        tokens, size = slice(doc_starts[first], doc_starts[end]), max(end - first, 1)
        part_offsets, places = take_rows(offsets, doc_order[first:end])
        # One sort of (word part, document, row), packed into a number.
        keys = row_of_word[word_ids[places]]
        keys |= (rows_of(part_offsets) + part_of_row[keys] * size) << 32
        keys.sort()
        rows[tokens], docs[tokens] = keys, (keys >> 32) % size + first
        return np.searchsorted(keys, np.arange(parts) * size << 32) + tokens.start

    block_starts = np.append(map_threads(sort_part, range(parts), threads), len(word_ids))
    return Grid(block_starts, docs, rows, np.argsort(doc_order), row_of_word, frequencies[word_of_row])


def _deal(sizes: np.ndarray, parts: int) -> tuple[np.ndarray, np.ndarray]:
    """Split items into parts of about equal total size. Return the items sorted by part, and their parts.

    Neighbouring items land in different parts. That helps to fill groups, since articles on one event share
    words.
    """
    falling = np.argsort(-sizes, kind="stable")
    dealt = np.arange(len(sizes)) % parts
    loads = [(0, part) for part in range(parts)]
    for at, size in enumerate(sizes[falling[:_LARGE_ITEMS]].tolist()):
        load, dealt[at] = lightest = loads[0]
        heapreplace(loads, (load + size, lightest[1]))
    return falling[np.argsort(dealt, kind="stable")], np.sort(dealt)
