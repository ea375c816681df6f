"""Quick LDA fits within one story, and LSA beside them.

A fit has at most 16 topics, so that a word's whole posterior is one vector. It uses zero-order collapsed
variational Bayes (CVB0), which needs a few passes where sampling needs hundreds, and takes fractional counts.
"""

import math
from typing import NamedTuple

import numpy as np

from ldatransforms.clustering.compiling import kernel_part
from ldatransforms.kernels.llvm import LANES
from ldatransforms.kernels.random import fill_uniform
from ldatransforms.kernels.simd import load, maximum, splat, store, total

_PASSES = 16
_ALPHA = 0.5
_BETA = 0.1
_LSA_PASSES = 3


class Bags(NamedTuple):
    """Article i has `counts[offsets[i]:offsets[i + 1]]` of each of `words[...]`, which are below `width`."""

    offsets: np.ndarray
    words: np.ndarray
    counts: np.ndarray
    width: int


@kernel_part
def fit_topics(
    bags: Bags,
    topics: int,
    seed: np.uint64,
    posteriors: np.ndarray,
    by_word: np.ndarray,
    by_article: np.ndarray,
) -> None:
    """Fill each row of `by_article` with the square roots of an article's topic shares.

    `posteriors` is room for a vector for each entry of `bags` and one more, and `by_word` for each word.
    """
    offsets, words, counts, width = bags
    mask_at = offsets[-1] * LANES
    for lane in range(LANES):
        posteriors[mask_at + lane] = lane < topics
    mask, totals = load(posteriors, mask_at), splat(0)
    for word in range(width):
        store(by_word, word * LANES, splat(0))
    # Each article starts with most of its words on one random topic, which settles sooner than noise does.
    fill_uniform(by_article, seed)
    for article in range(len(offsets) - 1):
        shares = load(by_article, article * LANES) * mask
        for _ in range(4):
            shares *= shares
        shares += splat(1e-6) * mask
        shares, sums = shares * splat(1 / total(shares)), splat(0)
        for entry in range(offsets[article], offsets[article + 1]):
            posterior, at = shares * splat(counts[entry]), words[entry] * LANES
            store(posteriors, entry * LANES, posterior)
            store(by_word, at, load(by_word, at) + posterior)
            sums += posterior
        store(by_article, article * LANES, sums)
        totals += sums

    for _ in range(_PASSES):
        for article in range(len(offsets) - 1):
            own, sums = load(by_article, article * LANES), splat(0)
            scale = mask / (totals + splat(_BETA * width))
            for entry in range(offsets[article], offsets[article + 1]):
                old, at = load(posteriors, entry * LANES), words[entry] * LANES
                others = maximum(load(by_word, at) - old, splat(0))
                weights = (own - old + splat(_ALPHA)) * (others + splat(_BETA)) * scale
                new = weights * splat(counts[entry] / total(weights))
                store(posteriors, entry * LANES, new)
                store(by_word, at, others + new)
                sums += new
            store(by_article, article * LANES, sums)
            totals += sums - own

    for article in range(len(offsets) - 1):
        shares = load(by_article, article * LANES) + splat(_ALPHA) * mask
        store(by_article, article * LANES, shares * splat(1 / total(shares)))
    for at in range(len(by_article)):
        by_article[at] = math.sqrt(by_article[at])


@kernel_part
def fit_lsa(
    bags: Bags, seed: np.uint64, by_word: np.ndarray, by_article: np.ndarray, room: np.ndarray
) -> None:
    """Fill `by_article` with unit vectors in the 16 leading dimensions of `bags`, by subspace iteration."""
    offsets, words, counts, width = bags
    fill_uniform(by_article, seed)
    for _ in range(_LSA_PASSES):
        for word in range(width):
            store(by_word, word * LANES, splat(0))
        for article in range(len(offsets) - 1):
            place = load(by_article, article * LANES)
            for entry in range(offsets[article], offsets[article + 1]):
                at = words[entry] * LANES
                store(by_word, at, load(by_word, at) + place * splat(counts[entry]))
        _orthonormalise(by_word, width, room)
        for article in range(len(offsets) - 1):
            place = splat(0)
            for entry in range(offsets[article], offsets[article + 1]):
                place += load(by_word, words[entry] * LANES) * splat(counts[entry])
            store(by_article, article * LANES, place)
    for article in range(len(offsets) - 1):
        place = load(by_article, article * LANES)
        store(by_article, article * LANES, place * splat(1 / math.sqrt(total(place * place) + 1e-12)))


@kernel_part
def _orthonormalise(rows: np.ndarray, count: int, room: np.ndarray) -> None:
    """Gram-Schmidt on the 16 columns of `count` rows. A column with nothing new in it becomes zeros."""
    for column in range(LANES):
        dots = splat(0)
        for row in range(count):
            dots += load(rows, row * LANES) * splat(rows[row * LANES + column])
        store(room, 0, dots)
        square = room[column]
        scale = 1 / math.sqrt(square) if square > 1e-5 else 0.0
        for lane in range(LANES):
            room[lane] = 0 if lane < column else 1 - scale if lane == column else room[lane] * scale * scale
        shares = load(room, 0)
        for row in range(count):
            store(rows, row * LANES, load(rows, row * LANES) - shares * splat(rows[row * LANES + column]))
