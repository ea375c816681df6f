"""Sets up the dense sampler: full count matrices, and tokens in groups that share no document or word."""

import numpy as np

from ldatransforms.kernels.jit import kernel_with
from ldatransforms.kernels.simd import aligned_zeros
from ldatransforms.kernels.threads import map_threads
from ldatransforms.lda.gibbs.dense_kernel import GROUP, DenseState, new_scratch, sweep_dense
from ldatransforms.lda.gibbs.grid import Grid
from ldatransforms.lda.gibbs.rounds import Rounds
from ldatransforms.lda.gibbs.start import Start

_SEARCH = 2 * GROUP  # how many tokens are looked at to fill a group


class DenseChain:
    """The dense sampler's counts. It changes the arrays of `grid` and `start` in place."""

    def __init__(self, grid: Grid, start: Start, threads: int | None) -> None:
        self.doc_topic = aligned_zeros((grid.documents, start.width), start.count_type)
        self.word_cells = aligned_zeros((len(grid.row_of_word), start.width), start.count_type)
        self.word_cells[start.fixed_rows, start.fixed_topics] = start.fixed_counts
        group_starts = _group_tokens(grid, threads)
        for places, counts in ((grid.docs, self.doc_topic), (grid.rows, self.word_cells)):
            places *= np.uint32(start.width)
            np.add.at(counts.ravel(), places[: grid.tokens] + start.assigned, counts.dtype.type(1))
        self._state = DenseState(
            np.searchsorted(group_starts, grid.block_starts),
            group_starts.astype(np.uint64),
            *(grid.docs, grid.rows, start.assigned, self.doc_topic.ravel(), self.word_cells.ravel()),
        )

    def work(self, rounds: Rounds, alpha: np.ndarray, beta: float, end: int, part: int) -> None:
        """One thread's share of the sampling up to round `end`, trying word part `part` first."""
        sweep_dense(rounds, end, part, self._state, new_scratch(len(alpha)), alpha, beta)

    def word_topic(self, rows: np.ndarray, topics: int) -> np.ndarray:
        """The counts of the words in `rows`, as float32[words, topics]."""
        return self.word_cells[rows, :topics].astype(np.float32)


def _group_tokens(grid: Grid, threads: int | None) -> np.ndarray:
    """Reorder the tokens of each block into groups, and return the groups' offsets."""
    starts_group, doc_seen = np.ones(grid.tokens + 1, bool), np.full(grid.documents, -1)

    def group_part(doc_part: int) -> None:
        blocks = grid.block_starts[doc_part * grid.parts :][: grid.parts + 1]
        spare = np.empty((2, np.diff(blocks).max()), np.uint32)
        row_seen = np.full(len(grid.row_of_word), -1)
        _form_groups(blocks, grid.docs, grid.rows, spare, doc_seen, row_seen, starts_group)

    map_threads(group_part, range(grid.parts), threads)
    return np.flatnonzero(starts_group)


@kernel_with(_nrt=False)
def _form_groups(
    blocks: np.ndarray,
    docs: np.ndarray,
    rows: np.ndarray,
    spare: np.ndarray,
    doc_seen: np.ndarray,
    row_seen: np.ndarray,
    starts_group: np.ndarray,
) -> None:
    for block in range(len(blocks) - 1):
        first, end = blocks[block], blocks[block + 1]
        for at in range(first, end):
            spare[0, at - first], spare[1, at - first] = docs[at], rows[at]
        # Cut the block into GROUP stretches and interleave them. Neighbouring tokens then come from different
        # documents, and each document's counts stay in cache while its stretch passes over it.
        at, stretch = first, (end - first + GROUP - 1) // GROUP
        for source in range(stretch):
            while source < end - first:
                docs[at], rows[at] = spare[0, source], spare[1, source]
                at, source = at + 1, source + stretch
        # A token whose document or word is already in the group is left for a later group.
        at = first
        while at < end:
            group = other = at
            while other < end and other < group + _SEARCH and at < group + GROUP:
                doc, row = docs[other], rows[other]
                if doc_seen[doc] != group and row_seen[row] != group:
                    doc_seen[doc] = row_seen[row] = group
                    docs[other], rows[other] = docs[at], rows[at]
                    docs[at], rows[at], starts_group[at] = doc, row, at == group
                    at += 1
                other += 1
