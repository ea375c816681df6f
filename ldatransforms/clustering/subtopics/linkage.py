"""Average linkage over a matrix of log-odds."""

import math

import numpy as np

from ldatransforms.clustering.compiling import kernel_entry, kernel_part
from ldatransforms.kernels.jit import kernel_with

_CUT = -1.6  # the log-odds of the mean probability at which two clusters still merge


@kernel_with(no_cfunc_wrapper=True)
def link(log_odds: np.ndarray, bar: float) -> np.ndarray:
    """A label for each row's cluster, from the log-odds that each pair is in one. No cluster has one row.

    It is the probabilities that are averaged, so that a few close pairs outweigh many that are merely unlike.
    """
    count, matrix = len(log_odds), np.zeros(log_odds.shape, np.float32)
    for row in range(count):
        for column in range(row):
            matrix[row, column] = matrix[column, row] = 1 / (np.float32(1) + math.exp(-log_odds[row, column]))
    owners, room = np.empty(count, np.int64), np.empty((2, count), np.int64)
    average_linkage(matrix.copy(), 1 / (1 + math.exp(-_CUT - bar)), room, owners)
    _fold_loners(matrix, owners, room[0], np.empty(count, np.float32))
    return owners


@kernel_entry
def average_linkage(matrix: np.ndarray, bar: float, room: np.ndarray, owners: np.ndarray) -> None:
    """Merge clusters while their mean likeness is over `bar`, and give each row its cluster's lowest row.

    It equals SciPy's `fcluster(linkage(..., "average"))`, by a chain of nearest neighbours. `matrix` is used
    up, and `room` has two rows as long as `owners`.
    """
    count, sizes, chain = len(owners), room[0], room[1]
    gone = np.float32(-1e30)
    for row in range(count):
        owners[row], sizes[row], matrix[row, row] = row, 1, gone
    length = start = 0
    while True:
        if not length:
            while start < count and not sizes[start]:
                start += 1
            if start == count:
                break
            chain[0], length = start, 1
        one = chain[length - 1]
        other = chain[length - 2] if length > 1 else one
        row, best = matrix[one], matrix[one, other]
        for column in range(count):
            if row[column] > best and sizes[column]:
                other, best = column, row[column]
        if best <= bar:  # no later merge can raise its likeness to anything, so it is finished
            sizes[one], length = 0, length - 1
        elif length > 1 and other == chain[length - 2]:
            kept, taken = min(one, other), max(one, other)
            share = np.float32(sizes[taken] / (sizes[kept] + sizes[taken]))
            for column in range(count):
                matrix[kept, column] += share * (matrix[taken, column] - matrix[kept, column])
                matrix[column, kept] = matrix[kept, column]
            sizes[kept], sizes[taken], owners[taken] = sizes[kept] + sizes[taken], 0, kept
            matrix[kept, kept], length = gone, length - 2
        else:
            chain[length], length = other, length + 1
    for at in range(count):
        owners[at] = owners[owners[at]]


@kernel_part
def _fold_loners(matrix: np.ndarray, owners: np.ndarray, sizes: np.ndarray, sums: np.ndarray) -> None:
    """An article alone is no sub-topic, so it joins the one that it is most like on average."""
    for at in range(len(owners)):
        sizes[at] = 0
    for at in range(len(owners)):
        sizes[owners[at]] += 1
    for at in range(len(owners)):
        if sizes[at] == 1:
            for other in range(len(owners)):
                sums[other] = 0
            for other in range(len(owners)):
                sums[owners[other]] += matrix[at, other] if sizes[other] != 1 else 0
            owners[at], best = 0, -np.inf
            for other in range(len(owners)):
                if sizes[other] > 1 and sums[other] / sizes[other] > best:
                    owners[at], best = other, sums[other] / sizes[other]
