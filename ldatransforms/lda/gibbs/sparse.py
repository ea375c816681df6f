"""Sets up the sparse sampler, in which each word has a list of the topics where its count is not zero."""

import numpy as np

from ldatransforms.kernels.simd import LANES, aligned_zeros
from ldatransforms.lda.gibbs.grid import Grid
from ldatransforms.lda.gibbs.rounds import Rounds
from ldatransforms.lda.gibbs.sparse_kernel import SparseState, new_scratch, sweep_sparse
from ldatransforms.lda.gibbs.start import Start


class SparseChain:
    """The sparse sampler's counts. It changes the arrays of `grid` and `start` in place."""

    def __init__(self, grid: Grid, start: Start) -> None:
        docs = grid.docs[: grid.tokens]
        self.doc_topic = aligned_zeros((grid.documents, start.width), start.count_type)
        cells = docs.astype(np.int64) * start.width + start.assigned
        np.add.at(self.doc_topic.ravel(), cells, start.count_type(1))
        starts_visit = np.append(np.diff(docs, prepend=docs[:1]) != 0, True)
        starts_visit[grid.block_starts] = True
        visit_starts = np.flatnonzero(starts_visit)
        self._state = SparseState(
            np.searchsorted(visit_starts, grid.block_starts),
            visit_starts.astype(np.uint64),
            *(grid.docs, grid.rows, start.assigned, self.doc_topic, *_word_lists(grid, start)),
        )
        self.word_cells = self._state.entry_counts.reshape(-1, LANES)

    def work(self, rounds: Rounds, alpha: np.ndarray, beta: float, end: int, part: int) -> None:
        """One thread's share of the sampling up to round `end`, trying word part `part` first."""
        sweep_sparse(rounds, end, part, self._state, new_scratch(len(alpha)), alpha, beta)

    def word_topic(self, rows: np.ndarray, topics: int) -> np.ndarray:
        """The counts of the words in `rows`, as float32[words, topics]."""
        state, counts = self._state, np.zeros((len(rows), topics), np.float32)
        used = np.flatnonzero(state.entry_counts)
        words = np.argsort(rows)[np.searchsorted(state.lists[:, 0], used, "right") - 1]
        counts[words, state.entry_topics[used]] = state.entry_counts[used]
        return counts


def _word_lists(grid: Grid, start: Start) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The `lists`, `entry_topics` and `entry_counts` of a `SparseState`."""
    width, words = start.width, len(grid.row_of_word)
    fixed_cells = start.fixed_rows * width + start.fixed_topics
    token_cells = grid.rows[: grid.tokens].astype(np.int64) * width + start.assigned
    cells, counts = np.unique(np.append(token_cells, fixed_cells), return_counts=True)
    counts[np.searchsorted(cells, fixed_cells)] += start.fixed_counts - 1
    # Room for a topic for each token, and one more: a token joins its new entry before leaving its old one.
    longest = grid.row_frequencies + np.bincount(start.fixed_rows, minlength=words) + 1
    rooms = np.minimum(-(-longest // LANES) * LANES, width)
    starts, lengths = np.cumsum(rooms) - rooms, np.bincount(cells // width, minlength=words)
    entries = np.arange(len(cells)) + np.repeat(starts - (np.cumsum(lengths) - lengths), lengths)
    entry_topics, entry_counts = (aligned_zeros(rooms.sum(), kind) for kind in (np.uint16, start.count_type))
    entry_topics[entries], entry_counts[entries] = cells % width, counts
    return np.column_stack([starts, starts + lengths]), entry_topics, entry_counts
