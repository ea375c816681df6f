"""Where Chinese words start and end in a few characters of text, by jieba's dictionary.

This is the dictionary step of the segmenter for short windows of text, in NumPy, so that reading a result
does not have to load numba.
"""

import re
from collections.abc import Sequence
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc

from ldatransforms.results.search import folding
from ldatransforms.results.search.folding import fold_table, to_units
from ldatransforms.text import jieba_data
from ldatransforms.text.cache import Arrays, cached_arrays

LONGEST = 5
# The kinds of word. The kinds from PERSON up are names.
UNKNOWN, COMMON, VERB, PERSON, PLACE, BODY, OTHER_NAME = range(7)

_KINDS = {"v": VERB, "nr": PERSON, "nrfg": PERSON, "nrt": PERSON, "ns": PLACE, "nt": BODY, "nz": OTHER_NAME}
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
# The share of words that are people's names which the dictionary lacks, by the given name's length.
_NEW_NAMES = {1: 0.003, 2: 0.01}
_COMMON_SURNAME = 0.0005
_UNQUOTED_HAN = re.compile(r'["“「][^"”」]*["”」]|(?P<sign>[-－]?)(?P<han>[一-鿿]{3,})')


class Dictionary(NamedTuple):
    """The folded words by sorted hash, and how likely each character is at each place of a person's name."""

    hashes: np.ndarray
    log_probabilities: np.ndarray
    kinds: np.ndarray
    surname: np.ndarray
    given_name: np.ndarray


class Lattice(NamedTuple):
    """Entry `[window, start, length - 1]` describes the word that those characters of a window spell."""

    log_probabilities: np.ndarray
    kinds: np.ndarray


def lattice_of(windows: np.ndarray) -> Lattice:
    """Every word in each row of folded code units. Any one character is a word, and so is a likely name."""
    words, (count, width) = dictionary(), windows.shape
    scores = np.full((count, width, LONGEST), -np.inf, np.float32)
    kinds = np.zeros(scores.shape, np.uint8)
    hashes = np.zeros(windows.shape, np.uint64)
    for extra in range(min(LONGEST, width)):
        hashes = hashes[:, : width - extra] * _MULTIPLIER + windows[:, extra:] + np.uint64(1)
        places = np.minimum(np.searchsorted(words.hashes, hashes), len(words.hashes) - 1)
        is_word = words.hashes[places] == hashes
        unknown = -np.inf if extra else words.log_probabilities.min()
        scores[:, : width - extra, extra] = np.where(is_word, words.log_probabilities[places], unknown)
        kinds[:, : width - extra, extra] = words.kinds[places] * is_word
    names = words.surname[windows]
    for extra, share in _NEW_NAMES.items():
        names = names[:, :-1] + words.given_name[windows[:, extra:]]
        scores[:, :-extra, extra] = np.maximum(scores[:, :-extra, extra], names + np.log(share))
    return Lattice(scores, kinds)


def best_cuts(log_probabilities: np.ndarray) -> np.ndarray:
    """For each window, whether the likeliest sequence of words has a boundary at each of its positions."""
    count, width, _ = log_probabilities.shape
    best, lengths = np.full((count, width + LONGEST), -np.inf, np.float32), np.zeros((count, width + 1), int)
    best[:, width] = 0
    for start in range(width - 1, -1, -1):
        choices = log_probabilities[:, start] + best[:, start + 1 : start + 1 + LONGEST]
        best[:, start], lengths[:, start] = choices.max(axis=1), choices.argmax(axis=1) + 1
    cuts, at, rows = np.zeros((count, width + 1), bool), np.zeros(count, int), np.arange(count)
    for _ in range(width + 1):
        cuts[rows, at] = True
        at = at + lengths[rows, at]
    return cuts


def words_in(phrases: Sequence[str]) -> list[list[tuple[str, int]]]:
    """The words of each of some short Chinese phrases, with their kinds. A likely name is of kind UNKNOWN."""
    width = max([3, *map(len, phrases)])
    padded = to_units("".join(phrase.ljust(width, "\0") for phrase in phrases))
    scores, kinds = lattice_of(fold_table()[padded].reshape(-1, width))
    return [
        [
            (phrase[a:b], int(known[a, b - a - 1]))
            for a, b in pairwise(np.flatnonzero(cuts[: len(phrase) + 1]))
        ]
        for phrase, known, cuts in zip(phrases, kinds, best_cuts(scores), strict=True)
    ]


def has_surname(name: str) -> bool:
    """Whether a name starts with a character that is a fairly common surname."""
    return bool(dictionary().surname[fold_table()[to_units(name)[0]]] >= np.log(_COMMON_SURNAME))


def set_apart(query: str) -> str:
    """`query` with spaces between the Chinese words that it runs together, outside quotes and exclusions."""

    def spaced(found: re.Match[str]) -> str:
        if not found["han"] or found["sign"]:
            return found[0]
        words = [word for word, _ in words_in([found["han"]])[0]]
        # Nearly any article has all of a few single characters.
        return found[0] if min(map(len, words)) == 1 else " ".join(words)

    return _UNQUOTED_HAN.sub(spaced, query)


@cache
def dictionary() -> Dictionary:
    """jieba's dictionary, from the cache if it has been read before."""
    paths = (jieba_data.dictionary_path(), Path(__file__), Path(folding.__file__))
    return Dictionary(*cached_arrays("words", (path.read_bytes() for path in paths), _build))


def _build() -> Arrays:
    entries = jieba_data.read_dictionary()
    entries = entries.filter(pc.less_equal(pc.utf8_length(entries["word"]), LONGEST))
    padded = "".join(pc.utf8_rpad(entries["word"], LONGEST, "\0").to_pylist())
    codes = fold_table()[to_units(padded)].reshape(-1, LONGEST)
    hashes = np.zeros(len(codes), np.uint64)
    for column in codes.T:
        hashes = np.where(column > 0, hashes * _MULTIPLIER + column + np.uint64(1), hashes)
    frequencies = entries["frequency"].to_numpy()
    kinds = np.array([_KINDS.get(tag, COMMON) for tag in entries["tag"].to_pylist()], np.uint8)

    people = codes[(kinds == PERSON) & (np.count_nonzero(codes, axis=1) == 3)]
    counts = [np.bincount(part.ravel(), minlength=1 << 16) for part in (people[:, 0], people[:, 1:3])]
    with np.errstate(divide="ignore"):
        in_names = [np.log(each / each.sum()).astype(np.float32) for each in counts]
    order = np.lexsort([-frequencies, hashes])
    log_probabilities = np.log(frequencies / frequencies.sum()).astype(np.float32)
    return [hashes[order], log_probabilities[order], kinds[order], *in_names]
