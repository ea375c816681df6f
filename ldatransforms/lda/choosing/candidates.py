"""Choosing K by fitting each of a list of candidates."""

import math
from collections.abc import Callable

import numpy as np

from ldatransforms.lda.choosing.curve import Choice
from ldatransforms.lda.corpus import Corpus
from ldatransforms.lda.inference import WordTable, infer_mixtures
from ldatransforms.lda.prediction import halves, predictive_log_likelihood
from ldatransforms.lda.settings import LdaSettings
from ldatransforms.progress import task

_USUAL_CANDIDATES = (2, 5, 10, 20, 30, 40, 50, 60, 80, 100, 150, 200)
_BURN_IN, _SAMPLES, _SWEEPS_PER_SAMPLE = 150, 10, 5


def by_harmonic_mean(corpus: Corpus, settings: LdaSettings, threads: int | None = None) -> Choice:
    """The K with the highest P(w | K), estimated as the harmonic mean of P(w | z) over Gibbs samples."""

    def log_evidence(topics: int) -> float:
        sampler = corpus.sampler(topics, settings.seed, settings.paper_priors, threads)
        sampler.sweep(settings.sweeps or _BURN_IN)
        samples = []
        for _ in range(_SAMPLES):
            sampler.sweep(_SWEEPS_PER_SAMPLE)
            samples.append(sampler.word_log_likelihood())
        return log_harmonic_mean(np.array(samples))

    scores = _score_candidates(corpus, settings, log_evidence)
    return Choice(max(scores, key=scores.__getitem__), "log P(w|K)", scores)


def log_harmonic_mean(logs: np.ndarray) -> float:
    """`log(harmonic_mean(exp(logs)))`, without overflow."""
    return math.log(len(logs)) - float(np.logaddexp.reduce(-logs))


def by_perplexity(corpus: Corpus, settings: LdaSettings, threads: int | None = None) -> Choice:
    """The K that best predicts half of each held-out article from its other half, over `settings.folds`."""
    random = np.random.default_rng(settings.seed)
    fold_of = random.permutation(len(corpus)) % settings.folds
    folds = []
    for fold in np.unique(fold_of):
        training = np.flatnonzero(fold_of != fold)
        held_out = corpus.take(np.flatnonzero(fold_of == fold))
        # A word that training never saw says nothing about K.
        is_known = np.bincount(corpus.take(training).word_ids, minlength=corpus.words) > 0
        folds.append((training, *halves(held_out.keep(is_known[held_out.word_ids]), random)))
    predicted = sum(len(hidden.word_ids) for _, _, hidden in folds)

    def perplexity(topics: int) -> float:
        log_likelihood = 0.0
        for training, shown, hidden in folds:
            if len(hidden.word_ids):
                counts = corpus.take(training).fit(topics, settings, threads)
                mixtures = infer_mixtures(shown.bags, WordTable.of(counts), threads)
                log_likelihood += predictive_log_likelihood(counts, mixtures, hidden.bags)
        return math.exp(-log_likelihood / max(predicted, 1))

    scores = _score_candidates(corpus, settings, perplexity)
    return Choice(min(scores, key=scores.__getitem__), "held-out perplexity", scores)


def _score_candidates(
    corpus: Corpus, settings: LdaSettings, score: Callable[[int], float]
) -> dict[int, float]:
    """Scores by rising K, so that a tie goes to the fewest topics."""
    usual = [topics for topics in _USUAL_CANDIDATES if topics <= 3 * math.sqrt(len(corpus))]
    candidates, scores = sorted(set(settings.candidates)) or usual, {}
    with task("Choosing the number of topics", len(candidates)) as advance:
        for topics in candidates:
            scores[topics] = score(topics)
            advance(1)
    return scores
