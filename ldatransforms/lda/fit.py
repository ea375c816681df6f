"""From tokens to a topic model."""

import numpy as np

from ldatransforms.lda.choosing.candidates import by_harmonic_mean, by_perplexity
from ldatransforms.lda.choosing.growth import by_growth
from ldatransforms.lda.choosing.spectrum import by_spectrum
from ldatransforms.lda.coherence import npmi_coherence
from ldatransforms.lda.corpus import Corpus
from ldatransforms.lda.model import TopicModel
from ldatransforms.lda.settings import LdaSettings, default_topics
from ldatransforms.text.settings import TokenizerSettings
from ldatransforms.text.tokens import Tokens
from ldatransforms.text.vocabulary import build_vocabulary

_SEARCHES = {
    "auto": by_spectrum,
    "harmonic-mean": by_harmonic_mean,
    "perplexity": by_perplexity,
    "growth": by_growth,
}


def fit_topics(
    tokens: Tokens,
    settings: LdaSettings,
    tokenizer: TokenizerSettings,
    boilerplate: np.ndarray,
    threads: int | None = None,
) -> TopicModel:
    """Fit a model to all of `tokens`. `tokenizer` and `boilerplate` say how they were made.

    A corpus with no usable word gives a model with none. The result does not depend on `threads`.
    """
    vocabulary = build_vocabulary(tokens)
    corpus = Corpus(*vocabulary.encode(tokens), len(vocabulary))
    topics = settings.topics if isinstance(settings.topics, int) else default_topics(len(tokens))
    counts = k_curve = None
    if isinstance(settings.topics, str) and corpus.words:
        choice = _SEARCHES[settings.topics](corpus, settings, threads)
        topics, counts, k_curve = choice.topics, choice.counts, choice.curve(settings.topics)
    counts = counts or corpus.fit(topics, settings, threads)
    coherence = npmi_coherence(counts.word_topic, corpus.offsets, corpus.word_ids)
    return TopicModel(tokenizer, vocabulary, boilerplate, counts, coherence, settings, k_curve)
