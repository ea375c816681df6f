"""The first pass over an article: it finds the tokens that need no Chinese dictionary."""

import numpy as np

from ldatransforms.text.segmenting.entries import entry_end, is_alphanumeric, lower
from ldatransforms.text.segmenting.hmm import other_end
from ldatransforms.text.segmenting.prefixes import Table
from ldatransforms.text.segmenting.steps import (
    DIGIT,
    GAP,
    HAN,
    LETTER,
    SENTENCE_END,
    SIGN,
    WORD,
    kernel_step,
    signed,
    unsigned,
)


@kernel_step
def _joins(characters: np.ndarray, kinds: np.ndarray, piece: int, at: int) -> bool:
    """Whether the sign at `at` joins the letters and digits from `piece` to those after it."""
    sign, before, after = characters[at], kinds[at - 1], kinds[at + 1]
    if before == DIGIT:
        if sign == ord(","):  # 1,000
            return after == kinds[at + 2] == kinds[at + 3] == DIGIT and kinds[at + 4] != DIGIT
        return sign == ord(".") and after == DIGIT
    if after != LETTER:
        return sign == ord("-") and after == DIGIT  # F-16
    if sign == ord("."):  # U.N.
        return at - piece == 1 and not is_alphanumeric(kinds[at + 2])
    if sign == ord("-"):  # e-mail, co-operate, re-elect
        first, second = lower(characters[piece]), lower(characters[piece + 1])
        is_prefix = (first == ord("c") and second == ord("o")) or (first == ord("r") and second == ord("e"))
        return at - piece == 1 + is_prefix
    return sign == ord("'") or sign == ord("&")


@kernel_step
def _word_end(characters: np.ndarray, kinds: np.ndarray, at: int) -> int:
    while True:
        piece = at
        while is_alphanumeric(kinds[unsigned(at)]):
            at += 1
        if characters[at] == ord(" ") or not _joins(characters, kinds, piece, at):
            return at + (characters[at] == ord("%") and kinds[at - 1] == DIGIT)
        at += 1


@kernel_step
def _starts_link(characters: np.ndarray, start: int, stop: int) -> bool:
    if characters[stop] == ord(":"):
        return characters[stop + 1] == characters[stop + 2] == ord("/")
    return (
        characters[stop] == ord(".")
        and stop - start == 3
        and characters[start] == characters[start + 1] == characters[start + 2] == ord("w")
    )


@kernel_step
def _ends_sentence(characters: np.ndarray, kinds: np.ndarray, at: int) -> bool:
    """Whether the mark at `at` ends a sentence. A dot in a name, an initial or a wrapped line does not."""
    if characters[at] == ord("."):
        after_initial = (
            at >= 2 and ord("A") <= characters[at - 1] <= ord("Z") and characters[at - 2] < ord("0")
        )
        if after_initial or is_alphanumeric(kinds[at + 1]):
            return False
    elif characters[at] != ord("\n"):
        return True
    at += 1
    while characters[at] == ord(" "):
        at += 1
    return not ord("a") <= characters[at] <= ord("z")


@kernel_step
def scan(
    characters: np.ndarray,
    kinds: np.ndarray,
    count: int,
    entries: Table,
    may_start_entry: np.ndarray,
    lengths: np.ndarray,
) -> bool:
    """Mark entries, numbers and words in alphabets as WORD, and links as GAP, each with its length.

    Return whether anything is left for the dictionary.
    """
    at = signed(0)
    while at < count:
        kind, stop = kinds[unsigned(at)], at
        if may_start_entry[np.uint16(characters[unsigned(at)])]:
            stop = entry_end(characters, kinds, at, entries)
        elif (kind == HAN) | (kind == GAP):
            at += 1
            continue
        if stop > at:
            kind = np.uint8(WORD)
        elif is_alphanumeric(kind):
            stop, kind = _word_end(characters, kinds, at), np.uint8(WORD)
            if _starts_link(characters, at, stop):
                kind = np.uint8(GAP)
                while ord(" ") < characters[stop] <= ord("~"):
                    stop += 1
        else:
            if kind == SENTENCE_END and not _ends_sentence(characters, kinds, at):
                kinds[at] = GAP
            at += 1
            continue
        lengths[at] = stop - at
        while at < stop:
            kinds[unsigned(at)] = kind
            at += 1
    needs_dictionary = False
    for at in range(count):
        needs_dictionary |= kinds[at] == HAN
    return needs_dictionary


@kernel_step
def scan_raw(
    characters: np.ndarray, kinds: np.ndarray, count: int, lengths: np.ndarray, goes_on: np.ndarray
) -> bool:
    """Keep CR LF together, and say whether the dictionary is needed. If not, cut the runs here.

    `goes_on` is scratch space.
    """
    needs_dictionary = False
    for at in range(count):
        lengths[at] += (characters[at] == ord("\r")) & (characters[at + 1] == ord("\n"))
        # Every word of the dictionary has a Chinese character, but for C++, C# and AT&T.
        character = characters[at]
        needs_dictionary |= (kinds[at] == HAN) | (character == ord("+")) | (character == ord("#"))
        needs_dictionary |= (character == ord("&")) & (characters[at + 1] == ord("T"))
    if needs_dictionary:
        return True
    # Going backwards, a run's length is one more than the length at the next character. That avoids a
    # mispredicted branch at the end of each word.
    for at in range(count):
        kind, after = kinds[at], kinds[at + 1]
        goes_on[at] = ((kind > SIGN) & (after > SIGN)) | ((kind == SIGN) & (after == SIGN))
        goes_on[at] |= ((kind > SIGN) & (after == SIGN)) << 1
    length = signed(0)
    for back in range(count):
        at = unsigned(count - 1 - back)
        length = lengths[at] + (length & -signed(goes_on[at]))
        if goes_on[at] > 1:  # a decimal point or a percent sign may follow
            length = other_end(characters, kinds, signed(at), count) - signed(at)
        lengths[at] = length
    return False
