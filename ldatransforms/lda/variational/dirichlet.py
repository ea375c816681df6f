"""The Dirichlet distribution's part in the bound, and Newton's method for its parameters."""

import math

import numpy as np

from ldatransforms.kernels.jit import kernel

# Smaller expected counts are taken as zero. Most are far smaller, and so cost no logarithms.
NEGLIGIBLE = 1e-6

_NEWTON_STEPS = 20


@kernel
def digamma(value: float) -> float:
    """`scipy.special.digamma` of a positive number, for use inside kernels."""
    result = 0.0
    while value < 6:
        result -= 1 / value
        value += 1
    square = 1 / (value * value)
    series = square * (1 / 12 - square * (1 / 120 - square * (1 / 252 - square / 240)))
    return result + math.log(value) - 0.5 / value - series


@kernel
def cell_terms(counts: np.ndarray, factors: np.ndarray, prior: np.ndarray) -> float:
    """`(gammaln(counts + prior) - gammaln(prior) - counts * log(factors)).sum()`, without padding."""
    result = 0.0
    used = np.zeros(len(prior))
    for row in range(len(counts)):
        for column in range(len(prior)):
            count = np.float64(counts[row, column])
            if count > NEGLIGIBLE:
                result += math.lgamma(count + prior[column]) - count * math.log(factors[row, column])
                used[column] += 1
    for column in range(len(prior)):
        result -= used[column] * math.lgamma(prior[column])
    return result


def total_terms(totals: np.ndarray, prior_total: float) -> float:
    """`(gammaln(prior_total) - gammaln(totals + prior_total)).sum()`."""
    return len(totals) * math.lgamma(prior_total) - sum(map(math.lgamma, (totals + prior_total).tolist()))


@kernel
def summed_log_shares(counts: np.ndarray, prior: np.ndarray) -> np.ndarray:
    """The sum over rows with any count of E[log theta], for theta ~ Dirichlet(row + prior)."""
    sums, unused = np.zeros(len(prior)), np.zeros(len(prior))
    for column in range(len(prior)):
        unused[column] = digamma(prior[column])
    for row in range(len(counts)):
        length, prior_total = 0.0, 0.0
        for column in range(len(prior)):
            length += counts[row, column]
            prior_total += prior[column]
        if length > 0:
            whole = digamma(length + prior_total)
            for column in range(len(prior)):
                count = counts[row, column]
                part = digamma(count + prior[column]) if count > NEGLIGIBLE else unused[column]
                sums[column] += part - whole
    return sums


def _expected_log_density(prior: np.ndarray, mean_logs: np.ndarray) -> float:
    return math.lgamma(prior.sum()) - sum(map(math.lgamma, prior)) + float((prior * mean_logs).sum())


def fit_dirichlet(prior: np.ndarray, mean_logs: np.ndarray) -> np.ndarray:
    """The maximum-likelihood Dirichlet for samples whose logs average `mean_logs`, starting at `prior`.

    The Hessian is a diagonal plus a constant, so a Newton step takes linear time. A step is halved until
    it keeps the parameters positive and raises the likelihood.
    """
    from scipy.special import polygamma  # slow to import, and a default run never gets here

    for _ in range(_NEWTON_STEPS if len(prior) > 1 else 0):
        gradient = digamma(prior.sum()) - np.array([digamma(value) for value in prior]) + mean_logs
        diagonal = -polygamma(1, prior)
        shared = (gradient / diagonal).sum() / (1 / polygamma(1, prior.sum()) + (1 / diagonal).sum())
        step = (shared - gradient) / diagonal
        before = _expected_log_density(prior, mean_logs)
        while 1e-7 < np.abs(step / prior).max() < np.inf:
            if (prior + step > 0).all() and _expected_log_density(prior + step, mean_logs) > before:
                break
            step /= 2
        else:
            break
        prior = prior + step
    return prior
