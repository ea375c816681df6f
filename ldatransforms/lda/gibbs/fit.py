"""Fitting LDA by collapsed Gibbs sampling."""

import numpy as np

from ldatransforms.lda.counts import TopicCounts
from ldatransforms.lda.gibbs.sampler import PRIOR_INTERVAL, GibbsSampler
from ldatransforms.progress import task

_MOST_SWEEPS = 500
_LEAST_GAIN = 0.002  # in log P(w, z), for each token and sweep
# The first priors are smooth, so topics sort themselves out quickly under them. Holding them this long saves
# about a quarter of the sweeps.
_HELD_SWEEPS = 10
_TOKENS_A_STEP = 30_000_000  # return to Python about once a second, for the progress bar and Ctrl-C


def fit_gibbs(
    offsets: np.ndarray,
    word_ids: np.ndarray,
    words: int,
    topics: int,
    *,
    sweeps: int | None = None,
    seed: int = 0,
    threads: int | None = None,
    paper_priors: bool = False,
    start: TopicCounts | None = None,
) -> TopicCounts:
    """Fit `topics` topics to a CSR array of word ids below `words`. The result does not depend on `threads`.

    Args:
        sweeps: Exactly this many passes over the tokens. None stops when the likelihood levels off.
        paper_priors: Hold alpha at 50 / K and beta at 0.01 instead of optimising them.
        start: An earlier model, with the same words and topics. Its counts are rounded and held fixed, so
            each topic keeps its meaning. The result includes them.
    """
    sampler = GibbsSampler(
        *(offsets, word_ids, words, topics),
        seed=seed,
        threads=threads,
        paper_priors=paper_priors,
        start=start,
        held_sweeps=min(_HELD_SWEEPS, (sweeps or _MOST_SWEEPS) // 3) if start is None else 0,
    )
    step = max(1, _TOKENS_A_STEP // max(sampler.tokens, 1))
    with task("Fitting topics", sweeps) as advance:

        def sweep(count: int) -> None:
            for done in range(0, count, step):
                sampler.sweep(min(step, count - done))
                advance(min(step, count - done))

        if sweeps is not None:
            sweep(sweeps)
            return sampler.counts()
        # A small corpus gets more sweeps before the first check: its likelihood is noisy, which would stop
        # the fit too soon, and its sweeps are cheap.
        sweep(PRIOR_INTERVAL * min(max(1_000_000 // max(sampler.tokens, 1), 3), 19))
        before = sampler.log_likelihood()
        while sampler.sweeps < _MOST_SWEEPS:
            sweep(PRIOR_INTERVAL)
            now = sampler.log_likelihood()
            if now - before <= _LEAST_GAIN * PRIOR_INTERVAL * sampler.tokens:
                break
            before = now
    return sampler.counts()
