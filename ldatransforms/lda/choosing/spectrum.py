"""Choosing K without fitting, from the rank of the matrix of articles by words.

Under LDA that matrix has rank K plus noise. Once its rows and columns are scaled to equal sums of squares,
the eigenvalues of the noise stay below a known limit (the edge), and each topic adds one eigenvalue above
it.
"""

import math

import numpy as np

from ldatransforms.kernels.jit import kernel
from ldatransforms.kernels.simd import LANES, load, splat, store
from ldatransforms.lda.choosing.curve import Choice
from ldatransforms.lda.corpus import Corpus
from ldatransforms.lda.settings import LdaSettings, default_topics
from ldatransforms.text.bags import Bags
from ldatransforms.text.tokens import rows_of

_MAX_TOPICS = 500
_MAX_WORDS = 5000
_LEAST_ARTICLES = 5  # rarer words are too sparse for the formula of the edge to hold
_BALANCING_ROUNDS = 4
_SPARE_VECTORS = 10 * LANES
_NOISE_VALUES = 5  # how many eigenvalues after a gap show the spacing of noise


def by_spectrum(corpus: Corpus, settings: LdaSettings, threads: int | None = None) -> Choice:
    """The number of eigenvalues that stand clear of the noise."""
    table, words = _balanced(corpus.bags, corpus.words)
    articles = int(np.count_nonzero(np.diff(table.offsets)))
    edge = (1 + math.sqrt(articles / words)) ** 2  # Marchenko and Pastur's, for rows of unit length
    found = _top_eigenvalues(table, words, edge, np.random.default_rng(settings.seed))
    values, errors = (array[:articles] / edge for array in found)
    topics = min(_count_signals(values, errors), _MAX_TOPICS)
    if topics == 1:  # no structure was found, as when a few articles each have their own subject
        topics = default_topics(len(corpus))
        values = np.pad(values, (0, max(0, topics - len(values))))
    shown = values[: topics + max(10, topics // 4)].round(3).tolist()
    return Choice(topics, "eigenvalue / noise edge", dict(enumerate(shown, start=1)))


def _count_signals(values: np.ndarray, errors: np.ndarray) -> int:
    """How many of the eigenvalues, sorted from the largest and divided by the edge, come from topics.

    Those over 1 count. The edge treats the whole matrix as noise, so it is too high when topics explain
    much of it; values a little under 1 therefore count too if a clear gap follows them. Values that have
    not converged come in bunches, so the gap must also be wider than their `errors`.
    """
    best = max(1, int((values > 1).sum()))
    for count in range(best + 1, min(int((values > 0.5).sum()) + 1, len(values) - _NOISE_VALUES)):
        last, noise, later = values[count - 1], values[count], values[count + _NOISE_VALUES]
        widest = values[best - 1] - values[best]
        if later > 0.01 and last - noise > max(widest, noise / 20, noise - later, 2 * errors[count - 1]):
            best = count
    return best


def _balanced(bags: Bags, words: int) -> tuple[Bags, int]:
    """The common words' columns, scaled to rows of length 1 and columns of equal length; and their number.

    Entries are square roots of counts, since repeats of a word in one article are not independent evidence.
    """
    frequency = np.bincount(bags.word_ids, minlength=words)
    common = np.argsort(-frequency, kind="stable")[:_MAX_WORDS]
    common = common[frequency[common] >= min(_LEAST_ARTICLES, frequency.max())]
    new_ids = np.full(words, -1, np.int32)
    new_ids[common] = np.arange(len(common))
    kept = np.flatnonzero(new_ids[bags.word_ids] >= 0)
    offsets, word_ids = np.searchsorted(kept, bags.offsets), new_ids[bags.word_ids[kept]]
    rows, energy = rows_of(offsets), bags.counts[kept].astype(np.float64)
    for _ in range(_BALANCING_ROUNDS):
        energy /= np.bincount(word_ids, energy)[word_ids]
        energy /= np.bincount(rows, energy)[rows]
    return Bags(offsets, word_ids, np.sqrt(energy).astype(np.float32)), len(common)


def _top_eigenvalues(
    table: Bags, words: int, edge: float, random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """The largest eigenvalues of `X.T @ X`, and bounds on their errors.

    They come from block Lanczos, with enough steps for all those over `edge`.
    """
    room = min(words, _SPARE_VECTORS + 3 * _MAX_TOPICS)
    basis, projected = np.empty((room, words), np.float32), np.zeros((room, room))
    image = random.standard_normal((words, LANES), np.float32)
    size, wanted = 0, min(room, _SPARE_VECTORS)
    while size < wanted:
        width = min(LANES, room - size)
        # A little noise supplies new directions when the matrix's rank is exhausted.
        block = image[:, :width] + np.float32(1e-4) * random.standard_normal((words, width), np.float32)
        # In exact arithmetic the last two blocks would do; the second round removes what rounding leaves.
        for earlier in (basis[max(size - 2 * LANES, 0) : size], basis[:size]):
            block = np.linalg.qr(block - earlier.T @ (earlier @ block)).Q
        vectors, image = np.zeros((2, words, LANES), np.float32)
        vectors[:, :width] = block
        _multiply_gram(*table, vectors, image)
        basis[size : size + width] = block.T
        size += width
        projected[size - width : size, :size] = (basis[:size] @ image).T[:width]
        if size >= wanted:
            values, mixes = np.linalg.eigh(projected[:size, :size])
            wanted = min(room, _SPARE_VECTORS + 3 * int((values > edge).sum() - 1))
    # Only the last block's image reaches outside the basis.
    outside = (image - basis[:size].T @ (basis[:size] @ image))[:, :width]
    errors = np.linalg.norm(np.linalg.qr(outside).R @ mixes[-width:], axis=0)
    return values[::-1], errors[::-1]


@kernel
def _multiply_gram(
    offsets: np.ndarray, word_ids: np.ndarray, values: np.ndarray, vectors: np.ndarray, result: np.ndarray
) -> None:
    """`result += X.T @ (X @ vectors)`, for the CSR matrix X and 16 vectors."""
    for row in range(len(offsets) - 1):
        products = splat(0.0)
        for entry in range(offsets[row], offsets[row + 1]):
            products += splat(values[entry]) * load(vectors, word_ids[entry] * LANES)
        for entry in range(offsets[row], offsets[row + 1]):
            at = word_ids[entry] * LANES
            store(result, at, load(result, at) + splat(values[entry]) * products)
