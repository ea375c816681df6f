"""Gibbs sampling beside tomotopy and MALLET: tokens a second, likelihood, and time to a held-out likelihood.

All run the same sweeps from a random start, with alpha = 50 / K and beta = 0.01, and are scored by the
same code. MALLET is found on the PATH or through the variable MALLET; without it the rows say so.
"""

import os
import platform
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from time import perf_counter

import numpy as np
import pyarrow as pa
from llvmlite.binding import get_host_cpu_features
from scipy.special import gammaln

from benchmarks.gibbs_peers import ALPHA_SUM, BETA, Chain, run_mallet, run_tomotopy
from benchmarks.rows import Row, read_corpus
from ldatransforms.lda.corpus import Corpus
from ldatransforms.lda.counts import TopicCounts
from ldatransforms.lda.gibbs.sampler import MOST_DENSE_TOPICS
from ldatransforms.lda.inference import WordTable, infer_mixtures
from ldatransforms.lda.prediction import halves, predictive_log_likelihood
from ldatransforms.text.settings import TokenizerSettings
from ldatransforms.text.tokenizer import tokenize
from ldatransforms.text.vocabulary import build_vocabulary

TARGETS = {60: 5, 200: 4, 1000: 4}  # the ratio to aim for at each number of topics
_AVX2 = {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": "+avx2,+fma"}


def measure(data: Path, every: int = 7, sweeps: int = 100, brief: bool = False) -> Iterator[Row]:
    """On each `every`th article of crawl: by default about a million tokens.

    `brief` gives only the rates on one thread.
    """
    corpus, held_out = _corpora(data, every)
    for topics, target in TARGETS.items():
        for threads in (1,) if brief else (1, 2):
            name, peer, remark = _faster_peer(corpus, topics, sweeps, threads)
            seconds, word_topic, doc_topic = _run_ours(corpus, topics, peer.sweeps, threads)
            peer_words = _count(peer.words, peer.topics, corpus.words, topics)
            theirs = _log_likelihood(peer_words, _count(peer.docs, peer.topics, len(corpus), topics))
            gain = (_log_likelihood(word_topic, doc_topic) - theirs) / -theirs
            work = f"Gibbs, K = {topics}, {threads} thread{'s' * (threads > 1)}"
            millions = len(corpus.word_ids) * peer.sweeps / 1e6
            note = f"log-likelihood {gain:+.2%} after {peer.sweeps} sweeps; {remark}"
            yield Row(
                work, "M tokens/s", millions / seconds, name, millions / peer.seconds, target, note=note
            )
            if threads == 1 and not brief:
                if platform.machine() == "x86_64" and get_host_cpu_features().get("avx512f"):
                    rate = millions / _seconds_with_avx2(corpus, topics, peer.sweeps)
                    yield Row(f"{work}, AVX2", "M tokens/s", rate, name, millions / peer.seconds)
                yield _time_to_match(corpus, held_out, name, peer, peer_words)


def _corpora(data: Path, every: int) -> tuple[Corpus, tuple[Corpus, Corpus]]:
    """Nine articles in ten, and the two halves of each of the rest."""
    records = read_corpus(data, "crawl")[::every]
    titles, texts = (pa.array([record[field] or "" for record in records]) for field in ("title", "text"))
    tokens = tokenize(titles, texts, TokenizerSettings())
    vocabulary = build_vocabulary(tokens)
    whole = Corpus(*vocabulary.encode(tokens), len(vocabulary))
    rows = np.flatnonzero(np.diff(whole.offsets))
    training, rest = whole.take(np.delete(rows, np.s_[::10])), whole.take(rows[::10])
    # No peer knows of a word that it has not met, and the number of words is part of the model.
    known, ids = np.unique(training.word_ids, return_inverse=True)
    rest = rest.keep(np.isin(rest.word_ids, known))
    rest = Corpus(rest.offsets, np.searchsorted(known, rest.word_ids).astype(np.int32), len(known))
    return Corpus(training.offsets, ids.astype(np.int32), len(known)), halves(rest, np.random.default_rng(0))


def _faster_peer(corpus: Corpus, topics: int, sweeps: int, threads: int) -> tuple[str, Chain, str]:
    job, chains = (corpus.offsets, corpus.word_ids, topics, sweeps, threads), {}
    if mallet := shutil.which(os.environ.get("MALLET", "mallet")):
        chains["MALLET"] = run_mallet(mallet, *job)
    chains["tomotopy"] = run_tomotopy(*job, patience=chains["MALLET"].seconds if mallet else 30)
    rates = {name: len(chain.topics) * chain.sweeps / chain.seconds / 1e6 for name, chain in chains.items()}
    faster, *slower = sorted(rates, key=rates.__getitem__, reverse=True)
    return faster, chains[faster], f"{slower[0]} {rates[slower[0]]:.1f}" if slower else "MALLET not found"


def _run_ours(corpus: Corpus, topics: int, sweeps: int, threads: int) -> tuple[float, np.ndarray, np.ndarray]:
    for size in (1, MOST_DENSE_TOPICS + 1):  # loads the kernels of both samplers, since a chain may use both
        corpus.sampler(size, 0, True, threads).sweep()
    sampler = corpus.sampler(topics, 0, True, threads)
    began = perf_counter()
    sampler.sweep(sweeps)
    return perf_counter() - began, sampler.counts().word_topic, sampler.doc_topic()


def _seconds_with_avx2(corpus: Corpus, topics: int, sweeps: int) -> float:
    with tempfile.TemporaryDirectory() as folder:
        np.savez(f"{folder}/corpus.npz", corpus.offsets, corpus.word_ids)
        command = [sys.executable, "-m", "benchmarks.gibbs", f"{folder}/corpus.npz", str(topics), str(sweeps)]
        environment = {**os.environ, **_AVX2, "NUMBA_CACHE_DIR": folder}
        return float(subprocess.check_output(command, env=environment, cwd=Path(__file__).parents[1]))


def _time_to_match(
    corpus: Corpus, held_out: tuple[Corpus, Corpus], name: str, peer: Chain, peer_words: np.ndarray
) -> Row:
    """How long we take to predict held-out words as well as the peer finally does."""
    topics, (shown, hidden) = peer_words.shape[1], held_out

    def perplexity(counts: TopicCounts) -> float:
        mixtures = infer_mixtures(shown.bags, WordTable.of(counts))
        return float(np.exp(-predictive_log_likelihood(counts, mixtures, hidden.bags) / len(hidden.word_ids)))

    goal = perplexity(TopicCounts(peer_words, np.full(topics, ALPHA_SUM / topics), BETA, peer.sweeps, 0.0))
    times = []
    for paper_priors in (True, False):
        sampler, seconds, reached = corpus.sampler(topics, 0, paper_priors, 1), 0.0, np.inf
        while reached > goal and sampler.sweeps < 3 * peer.sweeps:
            began = perf_counter()
            sampler.sweep(10)
            seconds += perf_counter() - began
            reached = perplexity(sampler.counts())
        times.append(seconds if reached <= goal else np.inf)
    work = f"Gibbs, K = {topics}, 1 thread, to held-out perplexity {goal:,.0f}"
    note = f"{times[1]:.2f} s with optimised priors"
    return Row(work, "s", times[0], name, peer.seconds, higher_is_better=False, note=note)


def _count(rows: np.ndarray, assigned: np.ndarray, size: int, topics: int) -> np.ndarray:
    cells = np.bincount(rows.astype(np.int64) * topics + assigned, minlength=size * topics)
    return cells.reshape(size, topics).astype(np.float32)


def _log_likelihood(word_topic: np.ndarray, doc_topic: np.ndarray) -> float:
    """log P(w, z)."""
    result = 0.0
    for counts, prior in ((word_topic.T, BETA), (doc_topic, ALPHA_SUM / doc_topic.shape[1])):
        mass, totals = prior * counts.shape[1], counts.sum(axis=1, dtype=float)
        result += (gammaln(counts[counts > 0].astype(float) + prior) - gammaln(prior)).sum()
        result -= (gammaln(totals + mass) - gammaln(mass)).sum()
    return result


if __name__ == "__main__":  # the child of `_seconds_with_avx2`
    offsets, word_ids = np.load(sys.argv[1]).values()
    print(_run_ours(Corpus(offsets, word_ids, word_ids.max() + 1), *map(int, sys.argv[2:]), threads=1)[0])
