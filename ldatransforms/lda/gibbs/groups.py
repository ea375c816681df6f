"""Arranging the tokens of each block in groups that share no document and no word.

The tokens of a group affect each other only through the topic totals, so the samplers can weigh them side by
side. A group has 16 lanes. A document keeps its lane until its tokens in the block are used up, so its counts
stay in cache. A lane is left empty when the group already has each of the document's next words.
"""

from typing import NamedTuple

import numpy as np

from ldatransforms.kernels.jit import kernel_with
from ldatransforms.kernels.simd import LANES
from ldatransforms.kernels.threads import map_threads
from ldatransforms.lda.gibbs.grid import Grid

GROUP = LANES

_SEARCH = 32  # how many of a document's tokens are looked at to find a word that the group lacks


class Groups(NamedTuple):
    """The tokens, in matrices with a row for each group and a last row that is only read to prefetch.

    An empty lane has topic 0, the word after the last, and a document after the last that only its own part
    of the grid uses.
    """

    block_starts: np.ndarray  # int64: each block's range of groups
    filled: np.ndarray  # uint16: a bit for each lane that has a token
    opened: np.ndarray  # uint16: a bit for each lane that has changed document since the previous group
    docs: np.ndarray  # uint32
    words: np.ndarray  # uint32
    topics: np.ndarray  # uint16


def group_tokens(grid: Grid, assigned: np.ndarray, threads: int | None) -> Groups:
    """Group the tokens of `grid`, whose topics are `assigned`."""
    words = len(grid.row_of_word)

    def arrange(doc_part: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        blocks = grid.block_starts[doc_part * grid.parts :][: grid.parts + 1]
        starts, order = np.zeros(grid.parts + 1, np.int64), np.arange(blocks[0], blocks[-1])
        places, bits = np.empty_like(order), np.zeros((2, len(order)), np.uint16)
        tokens = slice(blocks[0], blocks[-1])
        _place_tokens(
            *(blocks - blocks[0], grid.docs[tokens], grid.rows[tokens].copy(), order - blocks[0]),
            *(np.empty((2, GROUP), np.int64), np.full(words, -1), starts, places, bits),
        )
        return starts, places, bits[:, : starts[-1]]

    starts, places, bits = zip(*map_threads(arrange, range(grid.parts), threads), strict=True)
    block_starts = np.append(0, np.cumsum(np.diff(starts)))
    shape = (block_starts[-1] + 1, GROUP)
    filled, opened = np.concatenate(bits, axis=1)
    matrices = np.zeros(shape, np.uint32), np.full(shape, words, np.uint32), np.zeros(shape, np.uint16)

    def fill(doc_part: int) -> None:
        ends = [doc_part * grid.parts, (doc_part + 1) * grid.parts]
        groups, tokens = slice(*block_starts[ends]), slice(*grid.block_starts[ends])
        matrices[0][groups] = grid.documents + doc_part
        for matrix, values in zip(matrices, (grid.docs, grid.rows, assigned), strict=True):
            matrix[groups].ravel()[places[doc_part]] = values[tokens]

    map_threads(fill, range(grid.parts), threads)
    return Groups(block_starts, filled, opened, *matrices)


@kernel_with(_nrt=False)
def _place_tokens(
    blocks: np.ndarray,
    docs: np.ndarray,
    words: np.ndarray,
    order: np.ndarray,
    unplaced: np.ndarray,
    last_group: np.ndarray,
    starts: np.ndarray,
    places: np.ndarray,
    bits: np.ndarray,
) -> None:
    """Fill `starts`, the two rows of `bits`, and `places` with each token's group * 16 + lane.

    `words` and `order` are shuffled together, so that each lane's remaining tokens are a range, which is held
    in `unplaced`. `last_group` is the latest group to have each word.
    """
    group = 0
    for block in range(len(blocks) - 1):
        unread, end = blocks[block], blocks[block + 1]
        remaining = end - unread
        for lane in range(GROUP):
            unplaced[0, lane] = unplaced[1, lane] = unread
        while remaining:
            filled = opened = 0
            for lane in range(GROUP):
                first, stop = unplaced[0, lane], unplaced[1, lane]
                if first == stop:
                    first, opened = unread, opened | 1 << lane
                    while unread < end and docs[unread] == docs[first]:
                        unread += 1
                    unplaced[0, lane], unplaced[1, lane], stop = first, unread, unread
                for at in range(first, min(stop, first + _SEARCH)):
                    if last_group[words[at]] != group:
                        last_group[words[at]], places[order[at]] = group, group * GROUP + lane
                        words[at], order[at], unplaced[0, lane] = words[first], order[first], first + 1
                        filled, remaining = filled | 1 << lane, remaining - 1
                        break
            bits[0, group], bits[1, group] = filled, opened
            group += 1
        starts[block + 1] = group
