"""Small operations on sparse matrices with a row for each article."""

import numpy as np
from scipy import sparse

from ldatransforms.text.bags import Bags


def to_matrix(bags: Bags, columns: int) -> sparse.csr_array:
    """The bags as a SciPy matrix, with 32-bit indices because liblinear takes no others."""
    offsets = bags.offsets.astype(np.int32)
    return sparse.csr_array((bags.counts, bags.word_ids, offsets), shape=(len(offsets) - 1, columns))


def present(matrix: sparse.csr_array) -> sparse.csr_array:
    """1 wherever `matrix` has an entry."""
    return sparse.csr_array((np.ones(matrix.nnz, np.float32), matrix.indices, matrix.indptr), matrix.shape)


def class_sums(rows: sparse.csr_array | np.ndarray, classes: np.ndarray) -> sparse.csr_array:
    """A row for each class: the sum of its articles' rows. Dense rows give a dense result."""
    members = sparse.csr_array((np.ones(len(classes), np.float32), (classes, np.arange(len(classes)))))
    return members @ rows
