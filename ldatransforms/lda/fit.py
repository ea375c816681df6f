"""From tokens to a topic model."""

import math

import numpy as np

from ldatransforms.lda.coherence import npmi_coherence
from ldatransforms.lda.counts import TopicCounts
from ldatransforms.lda.gibbs.fit import fit_gibbs
from ldatransforms.lda.model import TopicModel
from ldatransforms.lda.settings import LdaSettings
from ldatransforms.text.settings import TokenizerSettings
from ldatransforms.text.tokens import Tokens
from ldatransforms.text.vocabulary import build_vocabulary


def fit_topics(
    tokens: Tokens,
    settings: LdaSettings,
    tokenizer: TokenizerSettings,
    boilerplate: np.ndarray,
    threads: int | None = None,
) -> TopicModel:
    """Fit a model to all of `tokens`. `tokenizer` and `boilerplate` say how they were made."""
    vocabulary = build_vocabulary(tokens)
    offsets, word_ids = vocabulary.encode(tokens)
    topics = settings.topics if isinstance(settings.topics, int) else min(64, math.isqrt(len(tokens)) + 1)
    if len(word_ids):
        counts = fit_gibbs(
            offsets,
            word_ids,
            len(vocabulary),
            topics,
            sweeps=settings.sweeps,
            seed=settings.seed,
            threads=threads,
            paper_priors=settings.paper_priors,
        )
    else:
        counts = TopicCounts(np.zeros((0, topics), np.float32), np.full(topics, 1 / topics), 0.01, 0, 0.0)
    coherence = npmi_coherence(counts.word_topic, offsets, word_ids)
    return TopicModel(tokenizer, vocabulary, boilerplate, counts, coherence, settings)
