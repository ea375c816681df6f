"""Small corpora drawn from known topics."""

import numpy as np

from ldatransforms.lda.fit import fit_topics
from ldatransforms.lda.settings import LdaSettings
from ldatransforms.text.settings import TokenizerSettings
from ldatransforms.text.tokens import Tokens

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


def sources(model, words=5):
    """For each topic, the planted topic of its top words, or None if they are of several."""
    found = [{word.split("w")[0] for word in top} for top in model.topics_table(words)["words"].to_pylist()]
    return [int(names.pop()[1:]) if len(names) == 1 else None for names in found]
