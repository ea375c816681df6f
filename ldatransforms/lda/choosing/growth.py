"""Choosing K by growing it during variational EM, after Xin, Yang and Xie (2015)."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ldatransforms.lda.choosing.curve import Choice
from ldatransforms.lda.corpus import Corpus
from ldatransforms.lda.counts import TopicCounts
from ldatransforms.lda.inference import WordTable, infer_mixtures
from ldatransforms.lda.prediction import word_chances
from ldatransforms.lda.settings import MAX_TOPICS, LdaSettings
from ldatransforms.lda.variational.fit import EmState, random_start, run_em
from ldatransforms.lda.variational.steps import maximise
from ldatransforms.progress import task
from ldatransforms.text.bags import Bags
from ldatransforms.text.tokens import rows_of

_FIRST_TOPICS = 10
_LEAST_GAIN = 5e-4  # of the likelihood, from one more topic
_RETRIES = 3


def by_growth(corpus: Corpus, settings: LdaSettings, threads: int | None = None) -> Choice:
    """Add a topic of the most uncertain words every `growth_interval` passes, while the likelihood rises.

    That rule alone stops early on clean data: when one topic covers two true ones, their words are not
    uncertain. So unless `growth_as_published` is set, a step that gains nothing is retried with a topic
    made of the unexpected words of a badly predicted article. At the end, topics that the likelihood does
    not need are dropped.
    """
    retries = 0 if settings.growth_as_published else _RETRIES
    uses = np.bincount(corpus.word_ids, minlength=corpus.words)
    scores: dict[int, float] = {}

    def trained(counts: TopicCounts) -> TopicCounts:
        for _ in range(settings.growth_interval):
            state = EmState(counts)
            statistics, _ = state.expect(corpus.bags, threads)
            counts = maximise(counts, state.words, statistics, settings.paper_priors)
        # The paper's likelihood treats the topics as known, so it has no penalty for their number. It equals
        # `statistics.bound` once the scaling of each row of the word table is undone.
        scales = state.counts.word_probabilities().sum(axis=1, dtype=np.float64)
        counts = replace(counts, log_likelihood=statistics.bound + float((uses * np.log(scales)).sum()))
        scores[counts.topics] = max(counts.log_likelihood, scores.get(counts.topics, -np.inf))
        return counts

    def grown(counts: TopicCounts) -> TopicCounts | None:
        weights = _new_topics(counts, corpus.bags, settings.growth_entropy, retries, threads)
        tries = (trained(_with_topic(counts, topic)) for topic in weights)
        return next((larger for larger in tries if _is_better(larger, counts)), None)

    def shrunk(counts: TopicCounts) -> TopicCounts | None:
        smallest = np.argsort(counts.word_topic.sum(axis=0), kind="stable")[:retries]
        whole = trained(counts)  # every pass changes the likelihood, so give both sides the same passes
        tries = (trained(_without_topic(counts, topic)) for topic in smallest)
        return next((smaller for smaller in tries if not _is_better(whole, smaller)), None)

    limit = min(len(corpus), corpus.words, MAX_TOPICS)
    start = random_start(corpus.words, min(_FIRST_TOPICS, limit), settings.seed, settings.paper_priors)
    with task("Growing topics") as advance:
        counts = trained(start)
        while counts.topics < limit and (larger := grown(counts)):
            counts = larger
            advance(1)
        while retries and counts.topics > 1 and (smaller := shrunk(counts)):
            counts = smaller
    finish = EmState(
        replace(counts, sweeps=0, log_likelihood=-np.inf), settings.paper_priors, settings.sweeps
    )
    return Choice(
        counts.topics, "log-likelihood bound", scores, run_em(corpus.bags, finish, threads).result()
    )


def _is_better(larger: TopicCounts, smaller: TopicCounts) -> bool:
    return larger.log_likelihood - smaller.log_likelihood > _LEAST_GAIN * abs(smaller.log_likelihood)


def _new_topics(
    counts: TopicCounts, bags: Bags, least_entropy: float, article_seeds: int, threads: int | None
) -> Iterator[np.ndarray]:
    """The word weights of each new topic that is worth a try."""
    entropy = word_entropy(counts.word_topic)
    if (entropy > least_entropy).any():
        yield entropy * (entropy > least_entropy)
    mixtures, rows = infer_mixtures(bags, WordTable.of(counts), threads), rows_of(bags.offsets)
    expected = word_chances(counts, mixtures, bags) * np.bincount(rows, bags.counts)[rows]
    misfits = np.bincount(rows, bags.counts * np.log(bags.counts / expected))
    for article in np.argsort(-misfits, kind="stable")[:article_seeds]:
        entries = slice(*bags.offsets[article : article + 2])
        excess = np.zeros(len(entropy), np.float32)
        excess[bags.word_ids[entries]] = np.maximum(bags.counts[entries] - expected[entries], 0)
        if excess.any():
            yield excess


def word_entropy(word_topic: np.ndarray) -> np.ndarray:
    """The entropy of each word's P(topic | word), in nats."""
    shares = word_topic / np.maximum(word_topic.sum(axis=1, keepdims=True), np.float32(1e-30))
    return -(shares * np.log(np.maximum(shares, np.float32(1e-30)))).sum(axis=1)


def _with_topic(counts: TopicCounts, weights: np.ndarray) -> TopicCounts:
    """One more topic, with the mean size and the mean alpha of the others."""
    size = counts.word_topic.sum(dtype=np.float64) / counts.topics
    return replace(
        counts,
        word_topic=np.column_stack([counts.word_topic, weights * np.float32(size / weights.sum())]),
        doc_topic_prior=np.pad(counts.doc_topic_prior, (0, 1), "mean"),
    )


def _without_topic(counts: TopicCounts, topic: int) -> TopicCounts:
    return replace(
        counts,
        word_topic=np.delete(counts.word_topic, topic, axis=1),
        doc_topic_prior=np.delete(counts.doc_topic_prior, topic),
    )
