"""Keeping a feed's topic model up to date."""

from dataclasses import replace

import numpy as np

from ldatransforms.lda.coherence import npmi_coherence
from ldatransforms.lda.gibbs.fit import fit_gibbs
from ldatransforms.lda.model import TopicModel
from ldatransforms.lda.settings import MAX_TOPICS, default_topics
from ldatransforms.text.tokens import Tokens
from ldatransforms.text.vocabulary import Vocabulary, build_vocabulary, count_words

_MAX_WORDS = 50_000
_MEMORY = 2_000_000  # old counts are scaled down to keep the model at about this many tokens
_LEAST_MEMORY = 2_000  # no topic is scaled below this many tokens, so an unused one keeps its meaning


def refresh_topics(
    model: TopicModel, tokens: Tokens, boilerplate: np.ndarray, threads: int | None = None
) -> TopicModel:
    """Update `model` with `tokens`, the articles that came since it was last fitted or refreshed.

    The old counts are scaled down and held fixed while the new articles are sampled, so each topic keeps
    its meaning. New words replace those that are least used. Unless K was given as a number, it grows with
    the number of articles seen, as the default K does, and the new topics take the next ids.
    """
    settings = model.settings
    random = np.random.default_rng([settings.seed, model.vocabulary.documents])
    vocabulary = _next_vocabulary(model, tokens)
    offsets, word_ids = vocabulary.encode(tokens)
    topics = model.topics
    if not isinstance(settings.topics, int):
        topics += default_topics(vocabulary.documents) - default_topics(model.vocabulary.documents)
    added = min(topics, MAX_TOPICS) - model.topics

    remembered = _faded(model.counts_of(vocabulary), len(word_ids), random)
    counts = replace(
        model.counts,
        word_topic=np.pad(remembered, ((0, 0), (0, added))),
        doc_topic_prior=np.pad(model.counts.doc_topic_prior, (0, added), "mean"),
    )
    if len(word_ids):
        counts = fit_gibbs(
            *(offsets, word_ids, len(vocabulary), counts.topics),
            seed=int(random.integers(2**63)),
            threads=threads,
            paper_priors=settings.paper_priors,
            start=counts,
        )
    # A few recent articles say little about a topic, so its old and new coherence are averaged, weighted by
    # the old and new tokens.
    sizes = counts.word_topic.sum(axis=0, dtype=np.float64)
    old_share = np.pad(remembered.sum(axis=0, dtype=np.float64), (0, added)) / np.maximum(sizes, 1)
    recent = npmi_coherence(counts.word_topic, offsets, word_ids)
    coherence = (recent + old_share * (np.pad(model.coherence, (0, added)) - recent)).astype(np.float32)
    return replace(model, vocabulary=vocabulary, boilerplate=boilerplate, counts=counts, coherence=coherence)


def _next_vocabulary(model: TopicModel, tokens: Tokens) -> Vocabulary:
    """The old words followed by the new. Past `_MAX_WORDS`, keep those with the most old and recent use."""
    recent = count_words(tokens)
    merged = model.vocabulary + recent
    uses = np.zeros(len(merged))
    uses[: len(model.vocabulary)] = model.counts.word_topic.sum(axis=1)
    uses /= max(uses.sum(), 1)
    frequent = build_vocabulary(recent, max_words=_MAX_WORDS)
    places = merged.lookup(frequent.words)
    uses[places] += frequent.document_frequency / max(frequent.document_frequency.sum(), 1)
    # Take the new words in the order of `frequent`, which unlike that of `merged` does not depend on
    # batching.
    candidates = np.append(np.arange(len(model.vocabulary)), places[places >= len(model.vocabulary)])
    return merged.take(candidates[np.sort(np.argsort(-uses[candidates], kind="stable")[:_MAX_WORDS])])


def _faded(word_topic: np.ndarray, arriving: int, random: np.random.Generator) -> np.ndarray:
    """Scale the old counts down to make room for `arriving` tokens, but to no less than half `_MEMORY`."""
    sizes = np.maximum(word_topic.sum(axis=0, dtype=np.float64), 1)
    kept = max(_MEMORY - arriving, _MEMORY / 2) / sizes.sum()
    scales = np.minimum(1, np.maximum(kept, _LEAST_MEMORY / sizes))
    cells = np.flatnonzero(word_topic > 0)
    # Round up or down at random, since rounding to the nearest would keep a count of 1 for ever.
    faded = np.zeros_like(word_topic)
    faded.ravel()[cells] = np.floor(
        word_topic.ravel()[cells] * scales[cells % len(scales)] + random.random(len(cells))
    )
    return faded
