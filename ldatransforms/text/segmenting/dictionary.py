"""The tables that the segmenting kernel reads, compiled once and then kept in the user's cache folder."""

import json
import math
import unicodedata
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ldatransforms.text import jieba_data
from ldatransforms.text.cache import Arrays, cached_arrays
from ldatransforms.text.segmenting import characters, traditional
from ldatransforms.text.segmenting.hmm import STATES, Model
from ldatransforms.text.segmenting.prefixes import Table, build_table
from ldatransforms.text.segmenting.steps import FIRST_HAN, LAST_HAN

_IMPOSSIBLE = -3.14e100  # jieba's value; minus infinity would break ties differently


class Tables(NamedTuple):
    """Read-only flat arrays. Raw tables have no `folds`.

    A word's value, in `prefixes` or for one character in `singles`, is its place in `weights`, the log
    probabilities. Place 0 is minus infinity, and place 1 is for a character that starts no word.
    """

    folds: np.ndarray
    kinds: np.ndarray
    singles: np.ndarray
    prefixes: Table
    weights: np.ndarray
    model: Model


class Dictionary(NamedTuple):
    """The kernel's tables and two word lists.

    `mixed_words` are the words that are not wholly Chinese, such as A股. `variants` maps a traditional
    spelling to the usual one, such as 乾燥 to 干燥.
    """

    tables: Tables
    mixed_words: list[str]
    variants: dict[str, str]


@cache
def load_dictionary(raw: bool) -> Dictionary:
    """jieba's dictionary, for text as it is (`raw`) or for normalised text. It is built on first use."""
    arrays = cached_arrays("raw" if raw else "normal", _sources(), lambda: _build(raw))
    folds, kinds, singles, seeds, slots, weights, starts, transitions, emissions, lists = arrays
    tables = Tables(folds, kinds, singles, (seeds, slots), weights, (starts, transitions, emissions))
    return Dictionary(tables, **json.loads(lists.tobytes()))


def _sources() -> Iterator[bytes]:
    # The model's files are left out: they cannot change while jieba's version is pinned.
    for path in (jieba_data.dictionary_path(), *sorted(Path(__file__).parent.glob("*.py"))):
        yield path.read_bytes()
    yield from traditional.sources()
    yield unicodedata.unidata_version.encode()


def _build(raw: bool) -> Arrays:
    entries = jieba_data.read_dictionary()
    counts = entries["frequency"].to_pylist()
    frequencies = dict(zip(entries["word"].to_pylist(), counts, strict=True))
    lists: dict[str, Any] = {"mixed_words": [], "variants": {}}
    if raw:
        folds, kinds = np.empty(0, np.uint64), characters.raw_kinds()
    else:
        folds, kinds = characters.normal_folds(traditional.simplified_characters()), characters.normal_kinds()
        lists["mixed_words"] = sorted({word.lower() for word in frequencies if ord(min(word)) < FIRST_HAN})
        lists["variants"] = traditional.variant_spellings(frequencies)
        frequencies |= {variant: frequencies[word] for variant, word in lists["variants"].items()}
    levels, places = np.unique(list(frequencies.values()), return_inverse=True)
    # math.log, as in jieba: NumPy's may differ in the last bit, and so break a tie the other way.
    log_total = math.log(sum(counts))
    weights = [-math.inf, -log_total, *(math.log(level) - log_total for level in levels.tolist())]
    words, values = list(frequencies), places + 2
    prefixes = build_table(words, values)
    singles = np.zeros(LAST_HAN + 2, np.uint16)
    rows = [row for row, word in enumerate(words) if len(word) == 1]
    singles[[ord(words[row]) for row in rows]] = values[rows]
    encoded_lists = np.frombuffer(json.dumps(lists).encode(), np.uint8)
    return [folds, kinds, singles, *prefixes, np.array(weights), *_hmm(), encoded_lists]


def _hmm() -> Model:
    starts, transitions, emissions = (jieba_data.read_hmm(part) for part in ("start", "trans", "emit"))
    han = [chr(code) for code in range(FIRST_HAN, LAST_HAN + 1)]
    return (
        np.array([starts[state] for state in STATES]),
        np.array([transitions[before].get(state, _IMPOSSIBLE) for before in STATES for state in STATES]),
        np.array([emissions[state].get(character, _IMPOSSIBLE) for character in han for state in STATES]),
    )
