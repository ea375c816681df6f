"""TF-IDF weights."""

import numpy as np

from ldatransforms.text.bags import Bags


def inverse_document_frequency(document_frequency: np.ndarray, documents: int) -> np.ndarray:
    """log(N / df + 0.1), as Tan and Wang have it: a word that is in every article keeps a little weight."""
    return np.log(max(documents, 1) / np.maximum(document_frequency, 1) + 0.1).astype(np.float32)


def tf_idf(bags: Bags, idf: np.ndarray, *, sublinear: bool = False) -> Bags:
    """Rows of count * idf scaled to unit length, or with `sublinear` of (1 + log count) * idf."""
    frequency = 1 + np.log(bags.counts) if sublinear else bags.counts
    return unit_rows(bags._replace(counts=frequency * idf[bags.word_ids]))


def unit_rows(bags: Bags) -> Bags:
    """Scale each row to a Euclidean length of 1. A row of zeros stays as it is."""
    sizes = np.diff(bags.offsets)
    lengths = np.zeros(len(sizes), np.float32)
    lengths[sizes > 0] = np.sqrt(
        np.add.reduceat(np.square(bags.counts), bags.offsets[:-1][sizes > 0], dtype=float)
    )
    lengths[lengths == 0] = 1
    return bags._replace(counts=np.divide(bags.counts, np.repeat(lengths, sizes), dtype=np.float32))
