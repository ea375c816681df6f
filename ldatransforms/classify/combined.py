"""The default classifier: words and characters, weighted by how well they tell classes apart."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse, special

from ldatransforms.classify.grams import feature_groups
from ldatransforms.classify.linear import Arrays, fit_svm, svm_scores
from ldatransforms.classify.methods import Context
from ldatransforms.classify.sparse_rows import class_sums, present, to_matrix
from ldatransforms.classify.texts import Texts
from ldatransforms.text.bags import Bags
from ldatransforms.text.tokens import offsets_of
from ldatransforms.text.weights import tf_idf, unit_rows

GROUP_WEIGHTS = {"words": 1.0, "lead words": 0.5, "characters": 0.7, "pairs": 1.0, "lead grams": 0.9}
_MOST_WEIGHTS_IN_A_GROUP = 10_000_000  # features times classes
_TEXTS_AT_ONCE = 2000

# Naive Bayes beats an SVM on very short texts and loses on long ones, so it is blended in only for short
# ones.
_SHORT_TEXT_TOKENS = 30
_BAYES_SHARE, _BAYES_SMOOTHING = 0.08, 0.01


def fit(texts: Texts, classes: np.ndarray, context: Context) -> Arrays:
    """Train on `texts`, and return the arrays to store: each group's features and weights, and the SVM."""
    groups = _groups_in_slices(texts)
    arrays: Arrays = {}
    for group, bags in groups.items():
        features = _common_features(bags, _MOST_WEIGHTS_IN_A_GROUP // (classes.max() + 1))
        counts = to_matrix(_known(bags, features), len(features))
        arrays |= {f"{group}.features": features, f"{group}.weights": _feature_weights(counts, classes)}
    vectors = _vectors(groups, arrays)
    del groups
    svm = fit_svm(vectors, classes, context.seed)
    if np.median(texts.tokens.lengths) <= _SHORT_TEXT_TOKENS:
        sums = class_sums(vectors, classes).toarray().T + _BAYES_SMOOTHING
        likelihoods = np.log(sums / sums.sum(axis=0))
        svm["weights"] += _BAYES_SHARE * (likelihoods - likelihoods.mean(axis=1, keepdims=True))
    return arrays | svm


def scores(arrays: Arrays, texts: Texts, context: Context) -> np.ndarray:
    """A score for each text and class, from the arrays that `fit` returned."""
    return svm_scores(arrays, _vectors(_groups_in_slices(texts), arrays))


def _groups_in_slices(texts: Texts) -> dict[str, Bags]:
    """`feature_groups` a slice at a time, since its working arrays are many times the size of the text."""
    slices = np.array_split(np.arange(len(texts)), len(texts) // _TEXTS_AT_ONCE + 1)
    parts = [dict(feature_groups(texts.take(rows))) for rows in slices]
    return {
        group: Bags(
            offsets_of(np.concatenate([np.diff(part[group].offsets) for part in parts])),
            np.concatenate([part[group].word_ids for part in parts]),
            np.concatenate([part[group].counts for part in parts]),
        )
        for group in GROUP_WEIGHTS
    }


def _common_features(bags: Bags, most: int) -> np.ndarray:
    features, frequency = np.unique(bags.word_ids, return_counts=True)
    return np.sort(features[np.argsort(-frequency, kind="stable")[:most]])


def _known(bags: Bags, features: np.ndarray) -> Bags:
    """`bags` with each hash replaced by its index in `features`. Other hashes are dropped."""
    places = pc.index_in(pa.array(bags.word_ids), pa.array(features)).fill_null(-1).to_numpy()
    known = np.flatnonzero(places >= 0)
    return Bags(np.searchsorted(known, bags.offsets), places[known], bags.counts[known])


def _feature_weights(counts: sparse.csr_array, classes: np.ndarray) -> np.ndarray:
    """The geometric mean of a feature's IDF and of how few classes it is spread over."""
    frequency = class_sums(present(counts), classes).toarray()
    idf = 1 + np.log((1 + len(classes)) / (1 + frequency.sum(axis=0)))
    sizes = np.bincount(classes)
    # Dividing by the square root of a class's size keeps large classes from dominating. The added term
    # spreads half an article over all classes, so that a feature seen once does not look decisive.
    shares = frequency / np.sqrt(sizes, dtype=np.float32)[:, None] + 0.5 / len(sizes) / np.sqrt(sizes.mean())
    entropy = special.entr(shares / shares.sum(axis=0)).sum(axis=0) / np.log(len(sizes))
    return np.sqrt(idf * (1.02 - entropy)).astype(np.float32)


def _vectors(groups: dict[str, Bags], arrays: Arrays) -> sparse.csr_array:
    """Rows of unit length. Each group is normalised on its own, then scaled by `GROUP_WEIGHTS`."""
    blocks = []
    for group, share in GROUP_WEIGHTS.items():
        features, weights = arrays[f"{group}.features"], arrays[f"{group}.weights"]
        weighted = tf_idf(_known(groups[group], features), weights, sublinear=True)
        blocks.append(np.float32(share) * to_matrix(weighted, len(features)))
    vectors = sparse.hstack(blocks, format="csr")
    return to_matrix(unit_rows(Bags(vectors.indptr, vectors.indices, vectors.data)), vectors.shape[1])
