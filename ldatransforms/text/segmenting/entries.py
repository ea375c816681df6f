"""Words that are matched before any other cutting: a user's, and those such as A股 that mix scripts."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from ldatransforms.text.segmenting.prefixes import EMPTY_HASH, Table, build_table, extend, hash_of, look_up
from ldatransforms.text.segmenting.steps import DIGIT, LETTER, kernel_step, signed, unsigned

_IS_WORD = 1
_NOT_A_WORD = 2


class Entries(NamedTuple):
    """A table of words and non-words.

    `may_start[character & 0xFFFF]` is false if no word starts with the character, which saves most
    look-ups.
    """

    table: Table
    may_start: np.ndarray
    has_non_words: bool


def build_entries(words: Collection[str], non_words: Collection[str]) -> Entries:
    """Compile two lists that are normalised, and have nothing in common."""
    values = np.repeat([_IS_WORD, _NOT_A_WORD], [len(words), len(non_words)])
    may_start = np.zeros(1 << 16, bool)
    may_start[[ord(first[0]) & 0xFFFF for word in words for first in (word, word[0].upper())]] = True
    return Entries(build_table([*words, *non_words], values), may_start, bool(non_words))


@kernel_step
def is_alphanumeric(kind: np.uint8) -> bool:
    """Whether a kind of character is a letter or a digit."""
    return (kind == LETTER) | (kind == DIGIT)


@kernel_step
def lower(character: np.uint32) -> np.uint32:
    """The character in lower case, if it is ASCII."""
    return np.uint32(character + 32 * (np.uint32(character - ord("A")) < 26))


@kernel_step
def entry_end(characters: np.ndarray, kinds: np.ndarray, start: int, entries: Table) -> int:
    """The end of the longest entry at `start`, or else `start`. No entry ends inside an English word."""
    end = at = start
    prefix_hash = EMPTY_HASH
    while True:
        prefix_hash = extend(prefix_hash, unsigned(lower(characters[unsigned(at)])))
        value, goes_on = look_up(entries, prefix_hash)
        at += 1
        if value == _IS_WORD and not (is_alphanumeric(kinds[at - 1]) and is_alphanumeric(kinds[at])):
            end = at
        if not goes_on:
            return end


@kernel_step
def split_non_words(characters: np.ndarray, count: int, entries: Table, lengths: np.ndarray) -> None:
    """Break the words that a user's dictionary rules out into their characters."""
    at = signed(0)
    while at < count:
        stop = at + lengths[at]
        if look_up(entries, hash_of(characters, at, stop))[0] == _NOT_A_WORD:
            for inside in range(at, stop):
                lengths[inside] = 1
        at = stop
