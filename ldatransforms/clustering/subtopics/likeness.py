"""How much two articles of one story look like the same development: the features of the logistic rule."""

import math

import numpy as np

from ldatransforms.clustering.compiling import kernel_part, wide
from ldatransforms.clustering.groups.times import apart
from ldatransforms.clustering.records import FULL, FULL_BYTE, Articles
from ldatransforms.clustering.subtopics.topics import Bags, fit_lsa, fit_topics
from ldatransforms.kernels.jit import kernel_with
from ldatransforms.kernels.llvm import LANES

# The first six are of a pair of articles, and the last three of their story.
FEATURES = (
    "topics",  # the cosine of the roots of their mixtures, averaged over LDA fits within the story
    "lsa",
    "words",  # cosines under the story's own idf, so that what all its articles say counts least
    "grams",
    "rank_gap",  # how much of the story came out between the two
    "time_gap",
    "tightness",  # the mean cosine of the story's articles
    "smallness",
    "constant",
)
_TOPICS, _LSA, _WORDS, _GRAMS, _RANK_GAP, _TIME_GAP, _TIGHTNESS, _SMALLNESS, _CONSTANT = range(len(FEATURES))
_FITS = 3
_SMOOTHING = 5  # articles, so that what all of a small story's articles say still counts a little
_TOKENS = 6.0  # the count that a word of unit weight has in a fit
_GRAM_SHARE = 0.7
_LIGHTEST = 0.07  # lighter terms are left out of the fits
_UNDATED_RANK_GAP, _UNDATED_GAP = 0.5, 0.5

_allocating = kernel_with(no_cfunc_wrapper=True, no_cpython_wrapper=True)


@kernel_with(no_cfunc_wrapper=True)
def likeness(articles: Articles, numbers: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """For each pair of a story's articles, the sum of its `FEATURES` times `weights`, as a square matrix.

    The articles must be in time order, with the undated last.
    """
    count = len(numbers)
    matrix = np.zeros((count, count), np.float32)
    words, tightness = _bags(articles, numbers, wide(_WORDS))
    grams = _bags(articles, numbers, wide(_GRAMS))[0]
    _add_cosines(matrix, words, weights[_WORDS])
    _add_cosines(matrix, grams, weights[_GRAMS])

    blend = _blend(words, grams)
    by_word, by_article = np.empty((blend.width + 1) * LANES, np.float32), np.empty(count * LANES, np.float32)
    posteriors, columns = (
        np.empty((len(blend.words) + 1) * LANES, np.float32),
        np.empty(count * LANES, np.float32),
    )
    fit_lsa(blend, np.uint64(0), by_word, by_article, posteriors)
    _add_products(matrix, by_article, wide(LANES), weights[_LSA], columns)
    for entry in range(len(blend.counts)):
        blend.counts[entry] *= _TOKENS
    for fit in range(_FITS):
        topics = min(LANES, max(2, int(math.sqrt(count) * (0.7 + 0.25 * fit))))
        fit_topics(blend, topics, np.uint64(fit + 1) << np.uint64(32), posteriors, by_word, by_article)
        _add_products(matrix, by_article, topics, np.float32(weights[_TOPICS] / _FITS), columns)

    shared = weights[_CONSTANT] + weights[_TIGHTNESS] * tightness + weights[_SMALLNESS] / math.sqrt(count)
    _add_times(matrix, articles, numbers, weights, np.float32(shared), np.empty((2, count), np.float32))
    return matrix


@_allocating
def _bags(articles: Articles, numbers: np.ndarray, view: int) -> tuple[Bags, float]:
    """One view of the articles as unit vectors under their own idf, and their mean cosine without that idf.

    A term of only one article links it to nothing, and is left out.
    """
    count, size = len(numbers), 0
    for at in range(count):
        size += articles.rows[numbers[at]].grams if view == _GRAMS else articles.rows[numbers[at]].words
    cells = 16
    while cells < 2 * size:
        cells *= 2
    table, hashes = np.full(cells, -1, np.int32), np.empty(size, np.uint32)
    frequencies, sums = np.zeros(size, np.int32), np.zeros(size, np.float32)
    offsets, words, counts = (
        np.zeros(count + 1, np.int64),
        np.empty(size, np.int32),
        np.empty(size, np.float32),
    )
    distinct = size = 0
    for at in range(count):
        article = articles.rows[numbers[at]]
        start = article.start + (article.words if view == _GRAMS else 0)
        for place in range(start, start + (article.grams if view == _GRAMS else article.words)):
            term = articles.terms[place]
            if term.detail:
                cell = term.hash & (cells - 1)
                while table[cell] >= 0 and hashes[table[cell]] != term.hash:
                    cell = (cell + 1) & (cells - 1)
                if table[cell] < 0:
                    table[cell], hashes[distinct] = distinct, term.hash
                    distinct += 1
                words[size], counts[size] = table[cell], term.detail / FULL_BYTE
                frequencies[words[size]] += 1
                sums[words[size]] += term.weight / FULL
                size += 1
        offsets[at + 1] = size

    width, squares = 0, 0.0
    for word in range(distinct):
        squares += sums[word] ** 2
        sums[word] = (
            math.sqrt(math.log((count + _SMOOTHING) / frequencies[word])) if frequencies[word] > 1 else 0
        )
        table[word] = width
        width += frequencies[word] > 1
    kept = start = 0
    for at in range(count):
        first, norm = kept, 1e-12
        for entry in range(start, offsets[at + 1]):
            if frequencies[words[entry]] > 1:
                counts[kept], words[kept] = counts[entry] * sums[words[entry]], table[words[entry]]
                norm += counts[kept] ** 2
                kept += 1
        for entry in range(first, kept):
            counts[entry] /= math.sqrt(norm)
        start, offsets[at + 1] = offsets[at + 1], kept
    return Bags(offsets, words[:kept], counts[:kept], width), (squares - count) / (count * (count - 1))


@_allocating
def _blend(words: Bags, grams: Bags) -> Bags:
    """The two views side by side, without their lightest terms, for the topic fits."""
    count, size = len(words.offsets) - 1, len(words.words) + len(grams.words)
    offsets, ids, counts = np.zeros(count + 1, np.int64), np.empty(size, np.int32), np.empty(size, np.float32)
    size = 0
    for article in range(count):
        base = 0
        for view, share in (words, 1.0), (grams, _GRAM_SHARE):
            for entry in range(view.offsets[article], view.offsets[article + 1]):
                ids[size], counts[size] = base + view.words[entry], share * view.counts[entry]
                size += counts[size] >= _LIGHTEST
            base += view.width
        offsets[article + 1] = size
    return Bags(offsets, ids[:size], counts[:size], words.width + grams.width)


@_allocating
def _add_cosines(matrix: np.ndarray, bags: Bags, weight: np.float32) -> None:
    """Add `weight` times the cosines below the diagonal, through an inverted index that grows row by row."""
    starts = np.zeros(bags.width + 1, np.uint32)
    for entry in range(len(bags.words)):
        starts[bags.words[entry] + 1] += 1
    ends = np.empty(bags.width, np.uint32)
    for word in range(bags.width):
        starts[word + 1] += starts[word]
        ends[word] = starts[word]
    owners, values = np.empty(len(bags.words), np.uint32), np.empty(len(bags.words), np.float32)
    for article in range(len(matrix)):
        row = matrix[article]
        for entry in range(bags.offsets[article], bags.offsets[article + 1]):
            word, value = bags.words[entry], weight * bags.counts[entry]
            for at in range(np.uint64(starts[word]), np.uint64(ends[word])):
                row[owners[at]] += value * values[at]
            owners[ends[word]], values[ends[word]] = article, bags.counts[entry]
            ends[word] += 1


@kernel_part
def _add_products(
    matrix: np.ndarray, vectors: np.ndarray, width: int, weight: np.float32, columns: np.ndarray
) -> None:
    """Add `weight` times the products of the rows' vectors below the diagonal. `columns` is room to work."""
    count = len(matrix)
    for article in range(count):
        row = matrix[article]
        for lane in range(width):
            value, column = vectors[article * LANES + lane], columns[lane * count :]
            column[article] = value
            for other in range(np.uint64(article)):
                row[other] += weight * value * column[other]


@kernel_part
def _add_times(
    matrix: np.ndarray,
    articles: Articles,
    numbers: np.ndarray,
    weights: np.ndarray,
    shared: np.float32,
    room: np.ndarray,
) -> None:
    """Add the features of time and `shared`, and copy the lower triangle to the upper."""
    count, times, ranks = len(numbers), room[0], room[1]
    first = 0
    for at in range(count):
        times[at] = articles.rows[numbers[at]].time
        first = first if times[at] == times[first] else at
        for equal in range(first, at + 1):  # articles of one time share their mean rank
            ranks[equal] = (first + at) / (2 * count)
    for at in range(count):
        for other in range(at):
            days, rank_gap, gap = np.float64(times[at] - times[other]), _UNDATED_RANK_GAP, _UNDATED_GAP
            if not math.isnan(days):
                rank_gap, gap = math.sqrt(ranks[at] - ranks[other]), apart(days)
            matrix[at, other] += shared + weights[_RANK_GAP] * rank_gap + weights[_TIME_GAP] * gap
            matrix[other, at] = matrix[at, other]
