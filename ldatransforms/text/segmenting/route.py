"""The likeliest way to cut each run of characters into dictionary words.

Both steps go over a whole article with hardly a branch, which is what makes them fast: a mispredicted
branch costs more than a look-up, and stops the next look-ups from overlapping with it.
"""

import numpy as np

from ldatransforms.text.segmenting.prefixes import EMPTY_HASH, Table, extend, look_up_many
from ldatransforms.text.segmenting.steps import LAST_HAN, SIGN, kernel_step, signed, unsigned

LONGEST_WORD = 16
_USUAL_LENGTHS = 4  # few words are longer
_STARTS_NO_WORD = 1  # a place in the weights
_IN_NO_WORD = 1 << 31  # set in a character outside a run, so that no prefix matches it
# A look-up table of hex digits. If bits 0, 1 and 2 of i say whether words of length 2, 3 and 4 have the best
# score, digit i is the longest such length, or 1 if there is none.
_LONGEST_BEST = 0x44443321


@kernel_step
def find_words(
    characters: np.ndarray,
    kinds: np.ndarray,
    count: int,
    singles: np.ndarray,
    prefixes: Table,
    values: np.ndarray,
    depths: np.ndarray,
    starts: np.ndarray,
    hashes: np.ndarray,
    payloads: np.ndarray,
) -> None:
    """Set `values[n - 1, i]` to the value of the n characters from i, for n up to 4 or `depths[i]`.

    `starts`, `hashes` and `payloads` are scratch space.
    """
    for at in range(count):
        values[0, at] = singles[min(characters[at], np.uint32(LAST_HAN + 1))]
    for at in range(count):
        pair = extend(extend(EMPTY_HASH, unsigned(characters[at])), unsigned(characters[at + 1]))
        hashes[at] = pair * unsigned(min(kinds[at], kinds[at + 1]) >= SIGN)
    look_up_many(prefixes, hashes, count, payloads)
    for at in range(count):
        values[1, at] = payloads[at] >> unsigned(1)
    for at in range(count):
        values[2, at] = values[3, at] = depths[at] = 0
    live = unsigned(0)
    for at in range(count):
        starts[live], hashes[live] = at, hashes[at]
        live += payloads[at] & unsigned(1)

    depth = 2
    while live:
        for index in range(signed(live)):
            after = unsigned(starts[index] + depth)
            outside_run = (kinds[after] - SIGN) & _IN_NO_WORD
            hashes[index] = extend(hashes[index], unsigned(characters[after] | outside_run))
        look_up_many(prefixes, hashes, signed(live), payloads)
        kept = unsigned(0)
        for index in range(signed(live)):
            start, payload = starts[index], payloads[index]
            values[depth, start], depths[start] = payload >> unsigned(1), depth + 1
            starts[kept], hashes[kept] = start, hashes[index]
            kept += payload & unsigned(1)
        live = kept
        depth += 1


@kernel_step
def is_word(values: np.ndarray, depths: np.ndarray, start: int, length: int) -> bool:
    """Whether `find_words` found a dictionary word of this `length` at `start`."""
    return length <= max(depths[start], _USUAL_LENGTHS) and values[length - 1, start] > 0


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
    for at in range(count + 1):
        scores[at] = -np.inf if kinds[at] >= SIGN else 0.0  # no route beats 0, so each run starts afresh
    for at in range(count):  # a character that is no word may stand alone only where no word starts
        values[0, at] |= _STARTS_NO_WORD * (
            values[0, at] | values[1, at] | values[2, at] | values[3, at] == 0
        )
    after_1 = after_2 = after_3 = after_4 = 0.0
    for back in range(count):
        at = unsigned(count - 1 - back)
        score_1, score_2 = weights[values[0, at]] + after_1, weights[values[1, at]] + after_2
        score_3, score_4 = weights[values[2, at]] + after_3, weights[values[3, at]] + after_4
        longer, length = max(max(scores[at], score_4), max(score_3, score_2)), 0
        size = _USUAL_LENGTHS
        while size < depths[at]:
            size += 1
            if not values[size - 1, at]:
                continue
            if values[0, at] == _STARTS_NO_WORD:
                score_1 = -np.inf
            score = weights[values[size - 1, at]] + scores[at + unsigned(size)]
            if score >= longer:
                longer, length = score, size
        best = max(longer, score_1)
        if length == 0 or best > longer:
            are_best = (score_2 == best) | (score_3 == best) << 1 | (score_4 == best) << 2
            length = _LONGEST_BEST >> 4 * are_best & 15
        scores[at] = best
        lengths[at] += length - 1  # outside the runs no word is best, and the length stays
        after_1, after_2, after_3, after_4 = best, after_1, after_2, after_3
