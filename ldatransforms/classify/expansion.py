"""Mutual expansion of short texts (Zhou, Chen and Lei): texts that share a topic lend each other words.

Two texts share a topic if each gives it a share of at least lambda. For each shared topic that is tied to
few classes, the training text lends its most probable word in that topic, or its second if the borrower
already has the first. The weight lent is the lender's TF-IDF weight, times the word's probability in the
topic, times a sign (+1 or -1) hashed from the lender's text. These weights are summed for each topic in
advance.
"""

import numpy as np
from scipy import sparse, special

from ldatransforms.classify.linear import Arrays
from ldatransforms.classify.methods import Context, svm_on
from ldatransforms.classify.sparse_rows import class_sums, present
from ldatransforms.classify.texts import Texts
from ldatransforms.kernels.hashing import hash_strings
from ldatransforms.text.tokens import rows_of


def clean_topics(mixtures: np.ndarray, classes: np.ndarray, noise_entropy: float) -> np.ndarray:
    """The topics whose category entropy, -sum p(class | topic) log p(class | topic), is low enough."""
    sums = class_sums(mixtures, classes)
    entropy = special.entr(sums / sums.sum(axis=0)).sum(axis=0)
    return np.flatnonzero(entropy <= noise_entropy * np.log(len(sums)) + 1e-6)


def _offers(texts: Texts, classes: np.ndarray, context: Context) -> Arrays:
    """A row for each topic and lender: the topic, the lender's two best words, and the weights lent."""
    terms, mixtures = context.term_vectors(texts), context.mixtures(texts)
    probabilities = context.topic_model.counts.word_probabilities()
    signs = 1 - 2 * (hash_strings(texts.openings.cast("string")) & np.uint64(1)).astype(np.float32)
    topics, words, loans = (
        [np.empty(0, np.int32)],
        [np.empty((0, 2), np.int32)],
        [np.empty((0, 2), np.float32)],
    )
    for topic in clean_topics(mixtures, classes, context.settings.noise_entropy):
        lends = (mixtures[:, topic] >= context.settings.lending_share) & (np.diff(terms.indptr) > 0)
        lenders = terms[np.flatnonzero(lends)]
        probability = probabilities[lenders.indices, topic]
        by_rank = np.lexsort((-probability, rows_of(lenders.indptr)))
        # A lender with one word offers it as both first and second, so a borrower that has it gets nothing.
        firsts = lenders.indptr[:-1]
        best = by_rank[np.stack([firsts, np.minimum(firsts + 1, lenders.indptr[1:] - 1)], axis=1)]
        topics.append(np.full(len(best), topic, np.int32))
        words.append(lenders.indices[best])
        loans.append(lenders.data[best] * probability[best] * signs[lends, None])
    return {"topics": np.concatenate(topics), "words": np.concatenate(words), "loans": np.concatenate(loans)}


def _expanded(arrays: Arrays, texts: Texts, context: Context) -> sparse.csr_array:
    terms = context.term_vectors(texts)
    has, size = present(terms), terms.shape[1]
    borrows = context.mixtures(texts) >= context.settings.lending_share
    first, second = arrays["words"].T
    shape = (borrows.shape[1], size)
    first_loans = sparse.csr_array((arrays["loans"][:, 0], (arrays["topics"], first)), shape)
    borrowed = sparse.csr_array(borrows.astype(np.float32)) @ first_loans
    for topic in np.unique(arrays["topics"]):
        offered = arrays["topics"] == topic
        instead = sparse.csr_array(
            (arrays["loans"][offered, 1], (first[offered], second[offered])), (size, size)
        )
        borrowed += sparse.diags_array(borrows[:, topic].astype(np.float32)) @ has @ instead
    expanded = terms + borrowed - borrowed * has
    expanded.sort_indices()  # so that a row is summed in the same order in any batch
    expanded.indices, expanded.indptr = expanded.indices.astype(np.int32), expanded.indptr.astype(np.int32)
    return expanded


EXPANSION = svm_on(_expanded, _offers)
