"""Small corpora drawn from known topics."""

import numpy as np

from ldatransforms.lda.counts import TopicCounts
from ldatransforms.lda.fit import fit_topics
from ldatransforms.lda.model import TopicModel
from ldatransforms.lda.settings import LdaSettings
from ldatransforms.text.settings import TokenizerSettings
from ldatransforms.text.tokens import Tokens
from ldatransforms.text.vocabulary import build_vocabulary

NO_BOILERPLATE = np.empty(0, np.uint64)


def planted(topics, articles=300, length=60, words=8, mixed=2, seed=0):
    """Articles that each mix a few of `topics`, a number or a list. Topic 3's words are t3w0, t3w1, ..."""
    random = np.random.default_rng(seed)
    lists = []
    for _ in range(articles):
        sources = random.choice(random.choice(topics, mixed, replace=False), length)
        lists.append([f"t{t}w{w}" for t, w in zip(sources, random.integers(words, size=length), strict=True)])
    return Tokens.from_lists(lists)


def fitted(tokens, threads=None, **settings):
    return fit_topics(tokens, LdaSettings(**settings), TokenizerSettings(), NO_BOILERPLATE, threads)


def true_model(tokens, count, **settings):
    """The model of planted `tokens` in which topic k is planted topic k, for k below `count`."""
    vocabulary = build_vocabulary(tokens)
    owners = [int(word[1:].split("w")[0]) for word in vocabulary.words.to_pylist()]
    word_topic = np.eye(count)[owners] * np.bincount(vocabulary.encode(tokens)[1])[:, None]
    counts = TopicCounts(word_topic.astype(np.float32), np.full(count, 0.1), 0.01, 0, 0.0)
    coherence = np.ones(count, np.float32)
    return TopicModel(
        TokenizerSettings(), vocabulary, NO_BOILERPLATE, counts, coherence, LdaSettings(**settings)
    )


def sources(model, words=5):
    """For each topic, the planted topic of its top words, or None if they are of several."""
    found = [{word.split("w")[0] for word in top} for top in model.topics_table(words)["words"].to_pylist()]
    return [int(names.pop()[1:]) if len(names) == 1 else None for names in found]
