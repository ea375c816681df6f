"""Variational fitting at K = 60 on one thread, beside scikit-learn and gensim.

All three make batch passes from a random start, with both priors held at 1 / K, and scikit-learn computes
every model's bound. We run until ours is at least that of the faster peer's ten passes.
"""

import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
from gensim.models import LdaModel
from scipy.special import digamma
from sklearn.decomposition import LatentDirichletAllocation
from threadpoolctl import threadpool_limits

from benchmarks.rows import Row
from benchmarks.topic_data import as_matrix, as_pairs, real_corpus
from ldatransforms.lda.corpus import Corpus
from ldatransforms.lda.variational.fit import EmState, Stage, random_start, run_em

TOPICS, PASSES = 60, 10
PRIOR = 1 / TOPICS


def _ours(corpus: Corpus, passes: int) -> tuple[float, np.ndarray]:
    start = time.perf_counter()
    counts = replace(random_start(corpus.words, TOPICS), topic_word_prior=PRIOR)
    state = run_em(corpus.bags, EmState(counts, fixed_prior=True, sweeps=passes), threads=1)
    return time.perf_counter() - start, state.counts.word_topic.T + PRIOR


def _scikit_learn(corpus: Corpus) -> tuple[float, np.ndarray]:
    model, matrix = LatentDirichletAllocation(TOPICS, max_iter=PASSES, random_state=0), as_matrix(corpus)
    start = time.perf_counter()
    model.fit(matrix)
    # `fit` ends with one more pass, to score the model.
    return (time.perf_counter() - start) * PASSES / (PASSES + 1), model.components_


def _gensim(corpus: Corpus) -> tuple[float, np.ndarray]:
    bags, names = as_pairs(corpus), {word: str(word) for word in range(corpus.words)}
    start = time.perf_counter()
    # With no decay, each pass replaces the topics, as in batch EM.
    model = LdaModel(
        bags, TOPICS, names, passes=PASSES, update_every=0, decay=0, eval_every=None, random_state=0
    )
    return time.perf_counter() - start, model.state.get_lambda()


def _bound(corpus: Corpus, topics: np.ndarray) -> float:
    """Per token, in nats."""
    judge, topics = LatentDirichletAllocation(TOPICS), topics.astype(float)
    judge.components_, judge.doc_topic_prior_, judge.topic_word_prior_ = topics, PRIOR, PRIOR
    judge.exp_dirichlet_component_ = np.exp(digamma(topics) - digamma(topics.sum(axis=1, keepdims=True)))
    return float(judge.score(as_matrix(corpus))) / len(corpus.word_ids)


def measure(data: Path) -> Iterator[Row]:
    corpus = real_corpus(data, "crawl", step=10)
    run_em(
        corpus.bags, EmState(random_start(corpus.words, 1), stage=Stage.MEAN_FIELD, sweeps=1)
    )  # loads kernels
    with threadpool_limits(1):
        peers = {"scikit-learn": _scikit_learn(corpus), "gensim": _gensim(corpus)}
        name = min(peers, key=lambda name: peers[name][0])
        peer_seconds, peer_bound = peers[name][0], _bound(corpus, peers[name][1])
        seconds, topics = _ours(corpus, PASSES)
        work, articles = "Variational fitting, K = 60, one thread", len(corpus) * PASSES
        for peer, (taken, _) in peers.items():
            target = 8 if peer == name else None
            yield Row(work, "articles/s a pass", articles / seconds, peer, articles / taken, target)
        passes = PASSES
        while (bound := _bound(corpus, topics)) < peer_bound and passes < 10 * PASSES:
            passes += 2
            seconds, topics = _ours(corpus, passes)
    note = f"bound a token {bound:.3f} after {passes} passes; the peer's {peer_bound:.3f} after {PASSES}"
    yield Row(f"{work}, to the same bound", "s", seconds, name, peer_seconds, 8, False, note)
