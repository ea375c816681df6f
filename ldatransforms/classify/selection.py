"""Choosing the words that tell classes apart."""

import numpy as np
import pyarrow as pa
from scipy import sparse

from ldatransforms.classify.sparse_rows import class_sums, present, to_matrix
from ldatransforms.text.tokens import Tokens
from ldatransforms.text.vocabulary import build_vocabulary


def select_words(tokens: Tokens, classes: np.ndarray, selector: str, count: int) -> pa.StringArray:
    """The `count` best content words, best first, and commonest first among equals."""
    vocabulary = build_vocabulary(tokens, max_words=None)
    counts = to_matrix(vocabulary.bags(tokens), len(vocabulary))
    scores = word_scores(counts, classes, selector)
    return vocabulary.words.take(np.argsort(-scores, kind="stable")[:count])


def word_scores(counts: sparse.csr_array, classes: np.ndarray, selector: str) -> np.ndarray:
    """A score for each column, from whether articles have the word.

    "df" is the share of articles that do. "mi" is the mutual information of word and class. "pmi" is
    Tan and Wang's log p(w, c) / p(w) p(c), and "chi2" is Pearson's statistic, each for the word's best class.
    """
    articles = len(classes)
    classes = np.unique(classes, return_inverse=True)[1]
    both = class_sums(present(counts), classes).toarray().astype(np.float64) / articles
    word, of_class = both.sum(axis=0), (np.bincount(classes) / articles)[:, None]
    if selector == "df":
        return word
    if selector == "pmi":
        return np.round(np.log((both / (word * of_class)).max(axis=0)), 9)
    if selector == "chi2":
        spread = np.maximum(word * (1 - word) * of_class * (1 - of_class), 1e-18)
        return articles * ((both - word * of_class) ** 2 / spread).max(axis=0)
    return _information(both, word * of_class) + _information(of_class - both, (1 - word) * of_class)


def _information(joint: np.ndarray, independent: np.ndarray) -> np.ndarray:
    seen = joint > 1e-12
    ratios = np.divide(joint, independent, out=np.ones_like(joint), where=seen)
    return (joint * np.log(ratios)).sum(axis=0)
