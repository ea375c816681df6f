"""Corpora drawn from known topics."""

import re
from pathlib import Path

import numpy as np

from ldatransforms.lda.corpus import Corpus
from ldatransforms.text.tokens import offsets_of


def draw(
    topic_words: np.ndarray, mixtures: np.ndarray, lengths: np.ndarray, random: np.random.Generator
) -> Corpus:
    """Articles with these mixtures and lengths, over only the words that they use."""
    words = topic_words.shape[1]
    drawn = [random.choice(words, n, p=mix @ topic_words) for mix, n in zip(mixtures, lengths, strict=True)]
    used, word_ids = np.unique(np.concatenate(drawn), return_inverse=True)
    return Corpus(offsets_of(lengths), word_ids.astype(np.int32), len(used))


def read_table(paper: Path) -> np.ndarray:
    """Table 1 of Xin, Yang and Xie, from the paper's text, as probabilities[topics, words]."""
    cells = re.findall(r"((?:[A-Za-z]+ ){4}[A-Za-z]+)\t((?:0\.\d+ ){4}0\.\d+)", paper.read_text("utf-8"))
    words = sorted({word for names, _ in cells for word in names.split()})
    table = np.zeros((len(cells), len(words)))
    for row, (names, chances) in zip(table, cells, strict=True):
        row[[words.index(word) for word in names.split()]] = [float(chance) for chance in chances.split()]
    return table / table.sum(axis=1, keepdims=True)


def five_word_topics(topics: int, seed: int, table: np.ndarray | None = None) -> Corpus:
    """That paper's test: 1,000 articles of 100 words, each from 2 to 5 topics of five words.

    The topics are some of `table`'s, or else random ones of the same shape.
    """
    random = np.random.default_rng(seed)
    if table is None:
        table = np.kron(np.eye(topics), np.ones(5)) * random.dirichlet(np.full(5, 3.0), topics).ravel()
    mixtures = np.zeros((1000, topics))
    for row in mixtures:
        mixed = random.choice(topics, random.integers(2, 6), replace=False)
        row[mixed] = 1 / len(mixed)
    return draw(random.permutation(table)[:topics], mixtures, np.full(1000, 100), random)


def dirichlet_topics(topics: int, seed: int) -> Corpus:
    """LDA's own story: 2,000 articles of 100 words, from topics that overlap among 2,000 words."""
    random = np.random.default_rng(seed)
    topic_words = random.dirichlet(np.full(2000, 0.05), topics)
    return draw(topic_words, random.dirichlet(np.full(topics, 0.1), 2000), np.full(2000, 100), random)


def newslike_topics(topics: int, seed: int) -> Corpus:
    """3,000 articles of very different lengths, from topics of uneven size that share common words."""
    random = np.random.default_rng(seed)
    zipf = 1 / np.arange(10, 10_010)
    topic_words = random.dirichlet(500 * zipf / zipf.sum(), topics)
    popularity = np.geomspace(1, 5, topics)
    mixtures = random.dirichlet(popularity / popularity.sum(), 3000)
    return draw(topic_words, mixtures, random.lognormal(4.8, 0.7, 3000).astype(int), random)
