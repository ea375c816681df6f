"""The first state of a Gibbs chain."""

from typing import NamedTuple

import numpy as np

from ldatransforms.errors import UserError
from ldatransforms.kernels.simd import padded
from ldatransforms.lda.gibbs.grid import Grid

_MOST_TOKENS = np.iinfo(np.int32).max


class Start(NamedTuple):
    """A random topic for each token, and the counts of an earlier model, which stay fixed."""

    width: int  # the number of topics, padded to whole vectors
    count_type: type
    assigned: np.ndarray  # uint16[tokens]
    totals: np.ndarray  # int64[width]
    fixed_rows: np.ndarray
    fixed_topics: np.ndarray
    fixed_counts: np.ndarray


def count_topics(counts: np.ndarray, rows: np.ndarray, topics: np.ndarray) -> None:
    """Add one to `counts[row, topic]` for each token."""
    np.add.at(counts.ravel(), rows * np.int64(counts.shape[1]) + topics, counts.dtype.type(1))


def random_start(
    grid: Grid, longest: int, topics: int, word_topic: np.ndarray | None, random: np.random.Generator
) -> Start:
    """Give each token a random topic.

    `longest` is the length of the longest document, and `word_topic` an earlier model's counts, if any.
    """
    word_topic = np.zeros((0, topics)) if word_topic is None else word_topic
    words, fixed_topics = np.nonzero(word_topic > 0.5)
    rows, counts = grid.row_of_word[words], np.rint(word_topic[words, fixed_topics]).astype(np.int64)
    if grid.tokens + counts.sum() > _MOST_TOKENS:
        raise UserError(
            f"Gibbs sampling takes at most {_MOST_TOKENS:,} tokens, not {grid.tokens + counts.sum():,}. "
            "Leave out --sweeps, to fit on a sample."
        )
    assigned = random.integers(topics, size=grid.tokens, dtype=np.uint16)
    totals = np.zeros(padded(topics), np.int64)
    np.add.at(totals, assigned, 1)
    np.add.at(totals, fixed_topics, counts)
    # Loading counts is much of the work, so they get the narrowest type that cannot overflow.
    most = max(
        longest, grid.row_frequencies.max(initial=0), (grid.row_frequencies[rows] + counts).max(initial=0)
    )
    count_type = np.uint16 if most <= np.iinfo(np.uint16).max else np.int32
    return Start(len(totals), count_type, assigned, totals, rows, fixed_topics, counts)
