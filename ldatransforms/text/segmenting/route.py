"""The likeliest way to cut each run of characters into dictionary words.

Both steps go over a whole article with hardly a branch, which is what makes them fast: a mispredicted
branch costs more than a look-up, and stops the next look-ups from overlapping with it.
"""

import numpy as np

from ldatransforms.text.segmenting.prefixes import EMPTY_HASH, Table, extend, look_up_many
from ldatransforms.text.segmenting.steps import SIGN, kernel_step, signed, unsigned

LONGEST_WORD = 16
_USUAL_LENGTHS = 4  # few words are longer
_IN_NO_WORD = 1 << 31  # a bit that negative numbers have, and no character


@kernel_step
def find_words(
    characters: np.ndarray,
    kinds: np.ndarray,
    count: int,
    prefixes: Table,
    values: np.ndarray,
    depths: np.ndarray,
    starts: np.ndarray,
    hashes: np.ndarray,
    payloads: np.ndarray,
) -> None:
    """Set `values[n - 1, i]` to the value of the n characters from i, for each n up to `depths[i]`.

    The last three are scratch space.
    """
    live = count
    for at in range(live):
        starts[at] = at
        hashes[at] = EMPTY_HASH
    for depth in range(_USUAL_LENGTHS):
        for at in range(live):
            values[depth, at] = 0
    for depth in range(LONGEST_WORD):
        for index in range(live):
            at = unsigned(starts[index] + depth)
            outside_run = (kinds[at] - SIGN) & _IN_NO_WORD
            hashes[index] = extend(hashes[index], unsigned(characters[at] | outside_run))
        look_up_many(prefixes, hashes, live, payloads)
        kept = unsigned(0)
        for index in range(live):
            start, payload = starts[index], payloads[index]
            values[depth, start], depths[start] = payload >> unsigned(1), depth + 1
            starts[kept], hashes[kept] = start, hashes[index]
            kept += payload & unsigned(1)
        live = signed(kept)


@kernel_step
def choose_words(
    kinds: np.ndarray,
    count: int,
    values: np.ndarray,
    depths: np.ndarray,
    weights: np.ndarray,
    scores: np.ndarray,
    lengths: np.ndarray,
) -> None:
    """Set `lengths[i]` to the length of the first word on the best route from i to the end of its run.

    This is `jieba.Tokenizer.calc`, with the same sums in the same order. The longer word wins a tie.
    """
    for at in range(count, count + _USUAL_LENGTHS):
        scores[at] = 0.0
    following = 0.0
    for back in range(count):
        at = unsigned(count - 1 - back)
        best, best_length = -np.inf, 1
        for length in range(depths[at], _USUAL_LENGTHS, -1):
            score = weights[values[length - 1, at]] + scores[at + unsigned(length)]
            if score > best:
                best, best_length = score, length
        for length in range(_USUAL_LENGTHS, 1, -1):
            score = weights[values[length - 1, at]] + scores[at + unsigned(length)]
            best_length += (length - best_length) * (score > best)
            best = max(best, score)
        # A character that is no word may stand alone only where no word starts.
        score = weights[max(values[0, at], np.uint16(best == -np.inf))] + following
        best_length += (1 - best_length) * (score > best)
        in_run = kinds[at] >= SIGN
        scores[at] = following = max(best, score) * in_run
        lengths[at] += (best_length - lengths[at]) * in_run
