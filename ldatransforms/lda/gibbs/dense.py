"""Sets up the dense sampler, which holds full matrices of counts."""

import numpy as np

from ldatransforms.kernels.simd import aligned_zeros
from ldatransforms.lda.gibbs.dense_kernel import DenseState, new_scratch, sweep_dense
from ldatransforms.lda.gibbs.grid import Grid
from ldatransforms.lda.gibbs.groups import Groups
from ldatransforms.lda.gibbs.rounds import Rounds, run_sweeps
from ldatransforms.lda.gibbs.sparse import SparseChain
from ldatransforms.lda.gibbs.start import Start, count_topics


class DenseChain:
    """The dense sampler's counts. It changes the arrays of `groups` in place."""

    def __init__(self, grid: Grid, groups: Groups, start: Start) -> None:
        self._documents, self._alpha = grid.documents, np.zeros(start.width, np.float32)
        self._doc_weights = aligned_zeros((grid.documents + grid.parts, start.width), np.float32)
        self._word_topic = aligned_zeros((len(grid.row_of_word) + 1, start.width), start.count_type)
        self._word_topic[start.fixed_rows, start.fixed_topics] = start.fixed_counts
        count_topics(self._doc_weights, grid.docs, start.assigned)
        count_topics(self._word_topic, grid.rows, start.assigned)
        for rows in (groups.docs, groups.words):
            rows *= np.uint32(start.width)
        self._state = DenseState(groups, self._doc_weights.ravel(), self._word_topic.ravel())

    def sweep(self, rounds: Rounds, count: int, alpha: np.ndarray, beta: float, threads: int | None) -> None:
        """Resample every token `count` times."""
        if not np.array_equal(alpha, self._alpha):
            self._doc_weights -= self._alpha
            np.rint(self._doc_weights, out=self._doc_weights)
            self._doc_weights += alpha
            self._doc_weights[self._documents :], self._alpha = 0, alpha

        def work(end: int, part: int) -> None:
            sweep_dense(rounds, end, part, self._state, new_scratch(len(alpha)), beta)

        run_sweeps(rounds, count, threads, work)

    def doc_topic(self) -> np.ndarray:
        """The counts of the documents, as [documents, padded topics]."""
        counts = self._doc_weights[: self._documents] - self._alpha
        return np.rint(counts, out=counts).astype(self._word_topic.dtype)

    def list_length(self) -> float:
        """The number of topics in which a token's word is counted, on average."""
        uses = self._word_topic.sum(axis=1, dtype=np.int64)
        return np.count_nonzero(self._word_topic, axis=1) @ uses / max(uses.sum(), 1)

    def to_sparse(self) -> SparseChain:
        """The same chain for the sparse sampler. This one cannot be used afterwards."""
        groups, cells = self._state.groups, np.flatnonzero(self._word_topic > 0)
        for rows in (groups.docs, groups.words):
            rows //= np.uint32(len(self._alpha))
        counts = self._word_topic.ravel()[cells]
        return SparseChain(groups, self.doc_topic(), len(self._word_topic) - 1, cells, counts)

    def word_counts(self) -> np.ndarray:
        """A matrix that holds each of the words' counts once, among zeros."""
        return self._word_topic

    def word_topic(self, rows: np.ndarray, topics: int) -> np.ndarray:
        """The counts of the words in `rows`, as float32[words, topics]."""
        return self._word_topic[rows, :topics].astype(np.float32)
