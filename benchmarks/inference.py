"""Inferring mixtures at K = 60 on one thread, beside scikit-learn, gensim and tomotopy.

tomotopy fits the topics, and every tool is given those same topics. Speed is on whole articles; the peers
get theirs ready counted, and ours includes the counting. Perplexity is by document completion.
"""

import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import tomotopy
from gensim.models import LdaModel
from scipy.special import digamma
from sklearn.decomposition import LatentDirichletAllocation
from threadpoolctl import threadpool_limits

from benchmarks.rows import Row
from benchmarks.topic_data import as_matrix, as_pairs, real_corpus
from ldatransforms.lda.corpus import Corpus
from ldatransforms.lda.counts import TopicCounts
from ldatransforms.lda.inference import WordTable, infer_mixtures
from ldatransforms.lda.prediction import halves, predictive_log_likelihood
from ldatransforms.text.bags import count_bags

TOPICS, ALPHA, BETA = 60, 0.05, 0.01

Tool = tuple[Callable[[Corpus], Any], Callable[[Any], np.ndarray]]  # how to prepare articles, and to infer


def _as_strings(corpus: Corpus) -> list[list[str]]:
    return [list(map(str, ids.tolist())) for ids in np.split(corpus.word_ids, corpus.offsets[1:-1])]


def _fit(corpus: Corpus) -> tuple[tomotopy.LDAModel, TopicCounts]:
    model = tomotopy.LDAModel(k=TOPICS, alpha=ALPHA, eta=BETA, seed=1)
    model.optim_interval = 0
    for words in filter(None, _as_strings(corpus)):
        model.add_doc(words)
    model.train(50, workers=1)
    word_topic = np.zeros((corpus.words, TOPICS), np.float32)
    ids = np.array(list(model.vocabs), int)
    for article in model.docs:
        np.add.at(word_topic, (ids[article.words], article.topics), 1)
    return model, TopicCounts(word_topic, np.full(TOPICS, ALPHA), BETA, 0, 0.0)


def _tools(sampled: tomotopy.LDAModel, counts: TopicCounts) -> dict[str, Tool]:
    table, topics = WordTable.of(counts), counts.word_topic.T.astype(float) + BETA
    scikit = LatentDirichletAllocation(TOPICS)
    scikit.components_, scikit.doc_topic_prior_ = topics, ALPHA
    scikit.exp_dirichlet_component_ = np.exp(digamma(topics) - digamma(topics.sum(axis=1, keepdims=True)))
    names = {word: str(word) for word in range(topics.shape[1])}
    gensim = LdaModel(num_topics=TOPICS, id2word=names, alpha=ALPHA, eta=BETA, random_state=0)
    gensim.state.sstats[:] = counts.word_topic.T
    gensim.sync_state()
    return {
        "ours": (lambda c: c, lambda c: infer_mixtures(count_bags(c.offsets, c.word_ids), table, threads=1)),
        "scikit-learn": (as_matrix, scikit.transform),
        "gensim": (as_pairs, lambda bags: gensim.inference(bags)[0]),
        "tomotopy": (
            lambda corpus: [sampled.make_doc(words) for words in _as_strings(corpus)],
            lambda articles: np.array(sampled.infer(articles, workers=1)[0]),
        ),
    }


def _seconds(work: Callable[[Any], object], argument: object) -> float:
    start = time.perf_counter()
    work(argument)
    return time.perf_counter() - start


def measure(data: Path) -> Iterator[Row]:
    corpus = real_corpus(data, "crawl", step=8)
    is_test = np.arange(len(corpus)) % 5 == 0
    sampled, counts = _fit(corpus.take(np.flatnonzero(~is_test)))
    test = corpus.take(np.flatnonzero(is_test))
    test = test.keep(counts.word_topic.any(axis=1)[test.word_ids])
    test = test.take(np.flatnonzero(np.diff(test.offsets) >= 20))  # tomotopy cannot take an empty half
    shown, hidden = halves(test, np.random.default_rng(0))

    speeds, perplexities = {}, {}
    with threadpool_limits(1):
        for name, (prepare, infer) in _tools(sampled, counts).items():
            mixtures = infer(prepare(shown))
            log_likelihood = predictive_log_likelihood(
                counts, mixtures / mixtures.sum(1)[:, None], hidden.bags
            )
            perplexities[name] = float(np.exp(-log_likelihood / len(hidden.word_ids)))
            repeats = 1 if name == "tomotopy" else 3
            speeds[name] = len(test) / min(_seconds(infer, prepare(test)) for _ in range(repeats))

    speed, perplexity = speeds.pop("ours"), perplexities.pop("ours")
    fastest = max(speeds, key=speeds.__getitem__)
    for name in speeds:
        work = "Inferring mixtures, K = 60, one thread"
        yield Row(work, "articles/s", speed, name, speeds[name], target=8 if name == fastest else None)
    for name, peer in perplexities.items():
        target = 1 if name == fastest else None
        yield Row("Inferring mixtures: held-out", "perplexity", perplexity, name, peer, target, False)
