"""The one-thread rates of the Gibbs benchmark alone: `python -m benchmarks DATA gibbs_brief`."""

from functools import partial

from benchmarks import gibbs

measure = partial(gibbs.measure, brief=True)
