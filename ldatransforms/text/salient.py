"""The few words that weigh most in each article."""

import numpy as np

from ldatransforms.kernels.jit import kernel
from ldatransforms.text.tokens import Tokens, id_at

TITLE_COUNT = 3


def salient_words(tokens: Tokens, weights: np.ndarray, count: int) -> np.ndarray:
    """Each article's `count` best word ids, best first and padded with -1.

    A word scores its weight times the root of its count, in which a place in the title counts
    `TITLE_COUNT` times. Words of weight 0 are left out, and a tie goes to the earlier word.
    """
    best = np.full((len(tokens), count), -1, np.int32)
    scores = np.zeros(best.shape, np.float32)
    counts = np.zeros(len(weights), np.float32)
    squares = np.square(weights, dtype=np.float32)
    _choose(tokens.offsets, tokens.ids, tokens.title_lengths, squares, counts, best, scores)
    return best


@kernel
def _choose(
    offsets: np.ndarray,
    ids: np.ndarray,
    title_lengths: np.ndarray,
    weights: np.ndarray,
    counts: np.ndarray,
    best: np.ndarray,
    scores: np.ndarray,
) -> None:
    last = best.shape[1] - 1
    for article in range(len(best)):
        start, stop = offsets[article], offsets[article + 1]
        body = start + title_lengths[article]
        for at in range(start, stop):
            counts[id_at(ids, at)] += TITLE_COUNT if at < body else 1
        least = np.float32(0)
        for at in range(start, stop):
            word = id_at(ids, at)
            score = counts[word] * weights[word]
            counts[word] = 0
            if score > least:
                place = last
                while place > 0 and score > scores[article, place - 1]:
                    scores[article, place] = scores[article, place - 1]
                    best[article, place] = best[article, place - 1]
                    place -= 1
                scores[article, place] = score
                best[article, place] = word
                least = scores[article, last]
