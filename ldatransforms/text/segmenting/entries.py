"""Words that are matched before any other cutting: a user's, and those such as A股 that mix scripts."""

from collections.abc import Collection

import numpy as np

from ldatransforms.text.segmenting.prefixes import EMPTY_HASH, build_table, extend, look_up
from ldatransforms.text.segmenting.steps import DIGIT, LETTER, step

IS_WORD = 1
NOT_A_WORD = 2


def build_entries(words: Collection[str], non_words: Collection[str]) -> np.ndarray:
    """The prefix table of two lists that are normalised and have nothing in common."""
    return build_table([*words, *non_words], np.repeat([IS_WORD, NOT_A_WORD], [len(words), len(non_words)]))


@step
def is_alphanumeric(kind: np.uint8) -> bool:
    return (kind == LETTER) | (kind == DIGIT)


@step
def lower(character: np.uint32) -> np.uint32:
    return np.uint32(character + 32 * (np.uint32(character - ord("A")) < 26))


@step
def entry_end(characters: np.ndarray, kinds: np.ndarray, start: int, entries: np.ndarray) -> int:
    """The end of the longest entry at `start`, or else `start`. No entry ends inside an English word."""
    end = at = start
    prefix_hash = EMPTY_HASH
    while True:
        prefix_hash = extend(prefix_hash, lower(characters[np.uint64(at)]))
        value, goes_on = look_up(entries, prefix_hash)
        at += 1
        if value == IS_WORD and not (is_alphanumeric(kinds[at - 1]) and is_alphanumeric(kinds[at])):
            end = at
        if not goes_on:
            return end
