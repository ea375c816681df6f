"""Finding new words among the characters that the dictionary left single, as `jieba.finalseg` does."""

import numpy as np

from ldatransforms.text.segmenting.route import is_word
from ldatransforms.text.segmenting.steps import (
    DIGIT,
    FIRST_HAN,
    HAN,
    LETTER,
    SIGN,
    kernel_step,
    signed,
    unsigned,
)

# A character begins a word, is in its middle, ends it, or is a word by itself.
STATES = "BMES"
_B, _M, _E, _S = range(4)

# Flat log probabilities: of the first state, of each state after each, and of each character in each state.
Model = tuple[np.ndarray, np.ndarray, np.ndarray]


@kernel_step
def _viterbi(
    characters: np.ndarray,
    start: int,
    stop: int,
    model: Model,
    lengths: np.ndarray,
) -> None:
    """Cut a run of Chinese characters. On a tie the state later in the alphabet wins, as in jieba."""
    starts, transitions, emissions = model
    b, m, e, s = starts[_B], starts[_M], starts[_E], starts[_S]
    for at in range(start, stop):
        row = unsigned(4 * (characters[unsigned(at)] - FIRST_HAN))
        emit_b, emit_m = emissions[row + unsigned(_B)], emissions[row + unsigned(_M)]
        emit_e, emit_s = emissions[row + unsigned(_E)], emissions[row + unsigned(_S)]
        if at == start:
            b, m, e, s = b + emit_b, m + emit_m, e + emit_e, s + emit_s
            continue
        e_b, s_b = e + transitions[4 * _E + _B] + emit_b, s + transitions[4 * _S + _B] + emit_b
        b_m, m_m = b + transitions[4 * _B + _M] + emit_m, m + transitions[4 * _M + _M] + emit_m
        b_e, m_e = b + transitions[4 * _B + _E] + emit_e, m + transitions[4 * _M + _E] + emit_e
        e_s, s_s = e + transitions[4 * _E + _S] + emit_s, s + transitions[4 * _S + _S] + emit_s
        b, m, e, s = max(e_b, s_b), max(b_m, m_m), max(b_e, m_e), max(e_s, s_s)
        # Until the backward pass, `lengths` holds each state's best predecessor, in two bits each.
        lengths[unsigned(at)] = (
            (_E + (s_b >= e_b)) << 2 * _B
            | (_B + (m_m >= b_m)) << 2 * _M
            | (_B + (m_e >= b_e)) << 2 * _E
            | (_E + (s_s >= e_s)) << 2 * _S
        )
    state = _E + (s >= e)
    length = 0
    for at in range(stop - 1, start - 1, -1):
        length = length * (state < _E) + 1
        state = lengths[unsigned(at)] >> 2 * state & 3
        lengths[unsigned(at)] = length


@kernel_step
def other_end(characters: np.ndarray, kinds: np.ndarray, at: int, stop: int) -> int:
    """The end of a run of signs, or of a match of `[a-zA-Z0-9]+(\\.[0-9]+)?%?`."""
    if kinds[at] == SIGN:
        while at < stop and kinds[at] == SIGN:
            at += 1
        return at
    while at < stop and LETTER <= kinds[at] <= DIGIT:
        at += 1
    if at + 1 < stop and characters[at] == ord(".") and kinds[at + 1] == DIGIT:
        at += 1
        while at < stop and kinds[at] == DIGIT:
            at += 1
    return at + (at < stop and characters[at] == ord("%"))


@kernel_step
def find_new_words(
    characters: np.ndarray,
    kinds: np.ndarray,
    count: int,
    values: np.ndarray,
    depths: np.ndarray,
    model: Model,
    lengths: np.ndarray,
    starts: np.ndarray,
    stops: np.ndarray,
) -> None:
    """Cut again each stretch of single characters along `lengths`, unless it spells a dictionary word.

    `starts` and `stops` are scratch space.
    """
    at = start = stretches = signed(0)
    while at <= count:
        length = lengths[unsigned(at)]
        is_other = signed((length > 1) | (kinds[unsigned(at)] < SIGN))
        starts[unsigned(stretches)], stops[unsigned(stretches)] = start, at
        stretches += is_other & (at - start > 1)
        at += length
        start = max(start, at & -is_other)
    for stretch in range(stretches):
        at, stop = signed(starts[stretch]), signed(stops[stretch])
        if is_word(values, depths, at, stop - at):
            continue
        while at < stop:
            start = at
            while at < stop and kinds[unsigned(at)] == HAN:
                at += 1
            if at > start:
                _viterbi(characters, start, at, model, lengths)
            else:
                at = other_end(characters, kinds, start, stop)
                lengths[start] = at - start
