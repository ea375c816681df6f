"""The pairwise form of expansion (Quan and others' topic-based similarity), with k nearest neighbours."""

import numpy as np
from scipy import sparse

from ldatransforms.classify.linear import Arrays
from ldatransforms.classify.methods import Context, Method
from ldatransforms.classify.texts import Texts
from ldatransforms.kernels.jit import kernel

_PAIRS_AT_ONCE = 1 << 22

Rows = tuple[np.ndarray, np.ndarray, np.ndarray]  # a CSR matrix's offsets, word ids and weights


def _fit(texts: Texts, classes: np.ndarray, context: Context) -> Arrays:
    terms = context.term_vectors(texts)
    strong = context.mixtures(texts) >= context.settings.lending_share
    return {
        "offsets": terms.indptr,
        "ids": terms.indices,
        "terms": terms.data,
        "strong": strong,
        "classes": classes,
    }


def _scores(arrays: Arrays, texts: Texts, context: Context) -> np.ndarray:
    """Each class's share of the nearest neighbours' similarities."""
    classes = arrays["classes"]
    terms = context.term_vectors(texts)
    known = sparse.csr_array(
        (arrays["terms"], arrays["ids"], arrays["offsets"]), (len(classes), terms.shape[1])
    )
    strong = context.mixtures(texts) >= context.settings.lending_share
    probabilities = context.topic_model.counts.word_probabilities()
    count = min(context.settings.neighbours, len(classes))
    votes = np.zeros((len(texts), classes.max() + 1), np.float32)
    for rows in np.array_split(np.arange(len(texts)), len(texts) * len(classes) // _PAIRS_AT_ONCE + 1):
        similar = topic_similarities(terms[rows], strong[rows], known, arrays["strong"], probabilities)
        nearest = np.argpartition(-similar, count - 1, axis=1)[:, :count]
        np.add.at(votes, (rows[:, None], classes[nearest]), np.take_along_axis(similar, nearest, axis=1))
    return votes / np.maximum(votes.sum(axis=1, keepdims=True), 1e-9)


def topic_similarities(
    new: sparse.csr_array,
    new_strong: np.ndarray,
    known: sparse.csr_array,
    known_strong: np.ndarray,
    probabilities: np.ndarray,
) -> np.ndarray:
    """The cosine of each pair of unit rows, once they have lent each other a word for each shared topic.

    Loans for different topics are taken to be different words.
    """
    cosines = (new @ known.T).toarray()
    pairs = np.nonzero((sparse.csr_array(new_strong) @ sparse.csr_array(known_strong).T).toarray())
    _expand_pairs(_rows(new), new_strong, _rows(known), known_strong, probabilities, np.stack(pairs), cosines)
    return cosines


def _rows(matrix: sparse.csr_array) -> Rows:
    return matrix.indptr.astype(np.int64), matrix.indices.astype(np.int32), matrix.data


@kernel
def _expand_pairs(
    new: Rows,
    new_strong: np.ndarray,
    known: Rows,
    known_strong: np.ndarray,
    probabilities: np.ndarray,
    pairs: np.ndarray,
    cosines: np.ndarray,
) -> None:
    for pair in range(pairs.shape[1]):
        row, other = pairs[0, pair], pairs[1, pair]
        dot, new_square, known_square = np.float64(cosines[row, other]), 1.0, 1.0
        for topic in range(new_strong.shape[1]):
            if new_strong[row, topic] and known_strong[other, topic]:
                weight, loan = _lend(known, other, new, row, probabilities, topic)
                dot, new_square = dot + weight * loan, new_square + loan * loan
                weight, loan = _lend(new, row, known, other, probabilities, topic)
                dot, known_square = dot + weight * loan, known_square + loan * loan
        cosines[row, other] = dot / np.sqrt(new_square * known_square)


@kernel
def _lend(
    lenders: Rows, lender: int, borrowers: Rows, borrower: int, probabilities: np.ndarray, topic: int
) -> tuple[float, float]:
    """The lender's weight for its most probable word that the borrower lacks, and the loan of it."""
    offsets, ids, weights = lenders
    theirs, stop, their_ids = borrowers[0][borrower], borrowers[0][borrower + 1], borrowers[1]
    weight, best = 0.0, 0.0
    for at in range(offsets[lender], offsets[lender + 1]):
        while theirs < stop and their_ids[theirs] < ids[at]:
            theirs += 1
        if (theirs == stop or their_ids[theirs] != ids[at]) and probabilities[ids[at], topic] > best:
            weight, best = weights[at], probabilities[ids[at], topic]
    return weight, weight * best


NEIGHBOURS = Method(_fit, _scores)
