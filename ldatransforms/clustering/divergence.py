"""The Jensen-Shannon divergence of topic mixtures, in bits: 0 for equal ones, 1 for disjoint ones."""

import math

import numpy as np
from numpy.typing import ArrayLike

from ldatransforms.kernels.jit import kernel


@kernel
def js_bits(p: np.ndarray, q: np.ndarray) -> float:
    """`(rel_entr(p, m) + rel_entr(q, m)).sum() / (2 * log(2))` with `m = (p + q) / 2`, clamped to [0, 1]."""
    total = 0.0
    for topic in range(len(p)):
        a, b = np.float64(p[topic]), np.float64(q[topic])
        mean = (a + b) / 2
        total += (a * math.log(a / mean) if a > 0 else 0.0) + (b * math.log(b / mean) if b > 0 else 0.0)
    return min(1.0, max(0.0, total / (2 * math.log(2))))


@kernel
def _fill_pairs(left: np.ndarray, right: np.ndarray, divergences: np.ndarray) -> None:
    for row in range(len(divergences)):
        divergences[row] = js_bits(left[row % len(left)], right[row])


def _rows(mixtures: ArrayLike) -> np.ndarray:
    return np.require(np.atleast_2d(np.asarray(mixtures)), np.float32, ["C", "W"])


def js_pairs(left: ArrayLike, right: ArrayLike) -> np.ndarray:
    """The divergence of each row of `right` from the same row of `left`, or from its only row."""
    first, second = _rows(left), _rows(right)
    if first.shape[1:] != second.shape[1:] or len(first) not in (1, len(second)):
        raise ValueError(f"Mixtures of shapes {first.shape} and {second.shape} cannot be compared.")
    divergences = np.empty(len(second), np.float32)
    _fill_pairs(first, second, divergences)
    return divergences


def js_divergence(p: ArrayLike, q: ArrayLike) -> float:
    """The divergence of two mixtures."""
    return js_pairs(p, q).item()


def js_to_many(mixture: ArrayLike, mixtures: ArrayLike) -> np.ndarray:
    """The divergence of one mixture from each row of `mixtures`."""
    return js_pairs(np.ravel(mixture), mixtures)


def js_matrix(mixtures: ArrayLike) -> np.ndarray:
    """The symmetric float32 matrix of the divergences of all pairs of rows."""
    rows = _rows(mixtures)
    matrix = np.zeros((len(rows), len(rows)), np.float32)
    for row in range(1, len(rows)):
        matrix[row, :row] = matrix[:row, row] = js_to_many(rows[row], rows[:row])
    return matrix
