"""Sets up the sparse sampler, in which each word has a list of the topics where its count is not zero."""

import numpy as np

from ldatransforms.kernels.simd import LANES, aligned_zeros, padded
from ldatransforms.lda.gibbs.grid import Grid
from ldatransforms.lda.gibbs.groups import Groups
from ldatransforms.lda.gibbs.rounds import Rounds, run_sweeps
from ldatransforms.lda.gibbs.sparse_kernel import PIECE, SparseState, new_scratch, sweep_sparse
from ldatransforms.lda.gibbs.start import Start, count_topics


class SparseChain:
    """The sparse sampler's counts. It changes `groups` and `doc_topic` in place.

    `counts` are the words' counts that are not zero, and `cells` their word * padded topics + topic, rising.
    """

    def __init__(
        self, groups: Groups, doc_topic: np.ndarray, words: int, cells: np.ndarray, counts: np.ndarray
    ) -> None:
        self._heads, entries = _word_lists(words, doc_topic.shape[1], cells, counts, doc_topic.dtype)
        groups.words[:] = self._heads.astype(np.uint32)[groups.words]
        self._state = SparseState(groups, np.ones_like(groups.topics), doc_topic, entries, words)

    @staticmethod
    def of(grid: Grid, groups: Groups, start: Start) -> "SparseChain":
        """The chain at its start."""
        doc_topic = aligned_zeros((grid.documents, start.width), start.count_type)
        count_topics(doc_topic, grid.docs, start.assigned)
        fixed_cells = start.fixed_rows * start.width + start.fixed_topics
        token_cells = grid.rows * np.int64(start.width) + start.assigned
        cells, counts = np.unique(np.append(token_cells, fixed_cells), return_counts=True)
        counts[np.searchsorted(cells, fixed_cells)] += start.fixed_counts - 1
        return SparseChain(groups, doc_topic, len(grid.row_of_word), cells, counts)

    def sweep(self, rounds: Rounds, count: int, alpha: np.ndarray, beta: float, threads: int | None) -> None:
        """Resample every token `count` times."""

        def work(end: int, part: int) -> None:
            sweep_sparse(rounds, end, part, self._state, new_scratch(len(alpha)), alpha, beta)

        run_sweeps(rounds, count, threads, work)

    def doc_topic(self) -> np.ndarray:
        """The counts of the documents, as [documents, padded topics]."""
        return self._state.doc_topic

    def word_counts(self) -> np.ndarray:
        """A matrix that holds each of the words' counts once, among zeros."""
        counts = self._state.entries["count"].copy()
        counts[self._heads[-1] :] = 0
        return counts.reshape(-1, LANES)

    def word_topic(self, rows: np.ndarray, topics: int) -> np.ndarray:
        """The counts of the words in `rows`, as float32[words, topics]."""
        entries, counts = self._state.entries[: self._heads[-1]], np.zeros((len(rows), topics), np.float32)
        used = np.flatnonzero(entries["count"])
        words = np.argsort(rows)[np.searchsorted(self._heads, used) - 1]
        counts[words, entries["topic"][used]] = entries["count"][used]
        return counts


def _word_lists(
    words: int, width: int, cells: np.ndarray, counts: np.ndarray, kind: np.dtype
) -> tuple[np.ndarray, np.ndarray]:
    """Where each word's list starts, and the `entries` of a `SparseState`. A last list serves empty lanes."""
    owners, topics = np.divmod(np.append(cells, words * width), width)
    # Room for a topic for each token, and one more: a token joins its new entry before leaving its old one.
    longest = np.bincount(owners[:-1], counts, words).astype(np.int64) + 1
    rooms = np.append(np.minimum(-(-longest // PIECE) * PIECE, width), 2 * LANES) + 1
    heads, lengths = np.cumsum(rooms) - rooms, np.bincount(owners)
    places = np.arange(len(owners)) + np.repeat(heads + 1 - (np.cumsum(lengths) - lengths), lengths)
    entries = np.zeros(padded(rooms.sum()), [("topic", kind), ("count", kind)])
    entries["topic"][places], entries["count"][places] = topics, np.append(counts, 1)
    entries["topic"][heads] = lengths
    return heads, entries
