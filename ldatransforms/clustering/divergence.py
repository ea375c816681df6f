"""The Jensen-Shannon divergence of topic mixtures, in bits: 0 for equal ones, 1 for disjoint ones."""

import math

import numpy as np
from numpy.typing import ArrayLike

from ldatransforms.clustering.compiling import kernel_entry


@kernel_entry
def js_bits(p: np.ndarray, q: np.ndarray) -> float:
    """`scipy.spatial.distance.jensenshannon(p, q, 2) ** 2`, which scales each to a sum of 1; or NaN."""
    p_sum = q_sum = total = 0.0
    for topic in range(len(p)):
        p_sum += p[topic]
        q_sum += q[topic]
    if not (p_sum > 0 and q_sum > 0):
        return math.nan
    for topic in range(len(p)):
        a, b = p[topic] / p_sum, q[topic] / q_sum
        mean = (a + b) / 2
        total += (a * math.log(a / mean) if a > 0 else 0.0) + (b * math.log(b / mean) if b > 0 else 0.0)
    bits = total / (2 * math.log(2))
    return 0.0 if bits < 0 else 1.0 if bits > 1 else bits


@kernel_entry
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
