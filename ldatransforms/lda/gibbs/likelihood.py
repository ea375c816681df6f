"""The Dirichlet-multinomial likelihood of counts, and the priors that maximise it.

Both need only a histogram of the counts, which is a few thousand numbers for any corpus.
"""

import math
from typing import NamedTuple

import numpy as np

from ldatransforms.kernels.jit import kernel_with
from ldatransforms.lda.variational.dirichlet import digamma

_STEPS = 5


class Tally(NamedTuple):
    """A histogram of non-zero counts: `times[i]` cells hold `counts[i]` and use prior `priors[i]`."""

    priors: np.ndarray
    counts: np.ndarray
    times: np.ndarray

    @staticmethod
    def of_values(values: np.ndarray) -> "Tally":
        """The histogram of `values`, which all use prior 0."""
        counts, times = np.unique(values[values > 0].astype(np.int64), return_counts=True)
        return Tally(np.zeros_like(counts), counts, times)

    @staticmethod
    def of_columns(matrix: np.ndarray) -> "Tally":
        """The histogram of a matrix whose column k uses prior k."""
        sizes = matrix.max(axis=0, initial=0).astype(np.int64) + 1
        starts, times = np.cumsum(sizes) - sizes, np.zeros(sizes.sum(), np.uint32)
        _count_cells(matrix, starts.astype(np.uint64), times)
        times[starts] = 0
        used = np.flatnonzero(times)
        columns = np.searchsorted(starts, used, "right") - 1
        return Tally(columns, used - starts[columns], times[used].astype(np.int64))

    def pooled(self) -> "Tally":
        """The same cells, all with one prior."""
        counts, place = np.unique(self.counts, return_inverse=True)
        return Tally(np.zeros_like(counts), counts, np.bincount(place, self.times).astype(np.int64))

    def sums(self, prior: np.ndarray, of_slopes: bool) -> np.ndarray:
        """For each prior, the sum over its cells of f(count + prior) - f(prior).

        f is digamma if `of_slopes`, and otherwise log-gamma.
        """
        sums = np.zeros(len(prior))
        _add_rises(*self, prior, of_slopes, sums)
        return sums


class Draws(NamedTuple):
    """Dirichlet-multinomial counts: histograms of the cells and of the row totals.

    Each entry of a prior is used by `shared` columns: 1 for alpha, and the number of words for beta.
    """

    cells: Tally
    totals: Tally
    shared: int

    def log_likelihood(self, prior: np.ndarray) -> float:
        """The log probability of the counts under `prior`."""
        return float(self.cells.sums(prior, False).sum() - self.totals.sums(self._mass(prior), False)[0])

    def optimise(self, prior: np.ndarray, usual: float) -> np.ndarray:
        """Some steps of Minka's fixed-point iteration, under an exponential hyperprior with mean `usual`.

        The hyperprior counts as much as one more row that uses each parameter. Without it, a few rows
        would send the prior to infinity, and a topic that fell empty could never be used again.
        """
        for _ in range(_STEPS):
            pull = self.shared * self.totals.sums(self._mass(prior), True)
            prior = (prior * self.cells.sums(prior, True) + 1) / (pull + 1 / usual)
        return prior

    def _mass(self, prior: np.ndarray) -> np.ndarray:
        return self.shared * prior.sum(keepdims=True)


@kernel_with(_nrt=False)
def _count_cells(matrix: np.ndarray, starts: np.ndarray, times: np.ndarray) -> None:
    for row in range(len(matrix)):
        for column in range(len(starts)):
            times[starts[column] + np.uint64(matrix[row, column])] += 1


@kernel_with(_nrt=False)
def _add_rises(
    priors: np.ndarray,
    counts: np.ndarray,
    times: np.ndarray,
    prior: np.ndarray,
    of_slopes: bool,
    sums: np.ndarray,
) -> None:
    base = 0.0
    for at in range(len(counts)):
        value = prior[priors[at]]
        if at == 0 or priors[at] != priors[at - 1]:
            base = digamma(value) if of_slopes else math.lgamma(value)
        value += counts[at]
        sums[priors[at]] += times[at] * ((digamma(value) if of_slopes else math.lgamma(value)) - base)
