"""Fitting LDA by collapsed Gibbs sampling."""

import numpy as np

from ldatransforms.lda.counts import TopicCounts
from ldatransforms.lda.gibbs.sampler import GibbsSampler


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
    """Fit `topics` topics to a CSR array of word ids below `words`."""
    sampler = GibbsSampler(
        offsets, word_ids, words, topics, seed=seed, threads=threads, paper_priors=paper_priors, start=start
    )
    sampler.sweep(sweeps or 60)
    return sampler.counts()
