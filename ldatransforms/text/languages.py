"""Dropping the function words of spaced languages other than English, such as "les", "und" and "для".

They cannot go on one stop list, since French "son" and German "war" are content words in English. So each
article's language is told first, from how much commoner its words are in that language than in English.
"""

from functools import cache
from importlib import resources
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ldatransforms.kernels.jit import kernel
from ldatransforms.kernels.strings import rows_holding
from ldatransforms.text.spellings import Spellings
from ldatransforms.text.tokens import id_at

# An article is in a language if its evidence, in powers of ten, reaches both of these.
_LEAST_EVIDENCE, _LEAST_EVIDENCE_A_TOKEN = 2.2, 0.25
# A capitalised word may be part of a name, as in El Paso, so it is weaker evidence.
_CAPITALISED = 0.5
_ELISION = r"^(?i:([cdjlmnst]|[a-z]{0,5}qu|un|(?:a|da|de|ne|su)ll))'(..+|[aey])$"


class FunctionWords(NamedTuple):
    """`evidence[i, j]` is log10 of how much commoner `words[i]` is in language j than in English.

    It is above 0 only for the language's function words. No word starts with a higher code point than
    `last_initial`.
    """

    words: pa.StringArray
    evidence: np.ndarray
    last_initial: int


@cache
def function_words() -> FunctionWords:
    """The table in function_words.txt."""
    text = resources.files(__package__).joinpath("function_words.txt").read_text("utf-8")
    lines = pa.array([line for line in text.splitlines() if not line.startswith("#")])
    entries = pc.list_slice(pc.split_pattern(lines, " "), 1)
    pairs = pc.split_pattern(entries.flatten(), ":")
    words = pc.list_element(pairs, 0).dictionary_encode()
    evidence = np.zeros((len(words.dictionary), len(lines)), np.float32)
    figures = pc.list_element(pairs, 1).cast(pa.float32()).to_numpy()
    evidence[words.indices.to_numpy(), pc.list_parent_indices(entries).to_numpy()] = figures / 10
    return FunctionWords(words.dictionary, evidence, int(Spellings(words.dictionary).initials.max()))


def without_function_words(
    offsets: np.ndarray, ids: np.ndarray, words: pa.StringArray, protected: pa.StringArray
) -> pa.StringArray:
    """Change `ids` in place for the articles in other languages, and return the words that they now index.

    Article i is `words[ids[offsets[i]:offsets[i + 1]]]`, in the text's own case. A function word becomes the
    empty word, unless it is `protected`, and an elided one is cut off: l'usine becomes usine.
    """
    table = function_words()
    elided = rows_holding(words, b"'")
    quoted = pc.ascii_lower(words.take(elided))
    is_elided = pc.and_not(pc.match_substring_regex(quoted, _ELISION), pc.ends_with(quoted, "'ll"))
    elided, quoted = elided[np.asarray(is_elided)], quoted.filter(is_elided)
    heads, stems = (pc.replace_substring_regex(quoted, _ELISION, part) for part in (r"\1", r"\2"))

    def rows_in_table(spellings: pa.StringArray) -> np.ndarray:
        rows = pc.index_in(spellings, table.words).fill_null(-1).to_numpy()
        return np.where(pc.is_in(spellings, protected), -1, rows).astype(np.int32)

    # Most words of a Chinese batch lie beyond the table's alphabets, and need no closer look.
    some = np.flatnonzero(Spellings(words).initials <= table.last_initial)
    spelt = words.take(some)
    lower = pc.ascii_lower(spelt)
    # Two or more capitals are an abbreviation: UN, LA, DES.
    is_abbreviation = pc.and_(pc.ascii_is_upper(spelt), pc.greater(pc.utf8_length(spelt), 1))
    rows, weights = np.full(len(words), -1, np.int32), np.ones(len(words), np.float32)
    rows[some] = np.where(is_abbreviation, -1, rows_in_table(lower))
    weights[some] = np.where(pc.equal(spelt, lower), 1, _CAPITALISED)
    rows[elided], weights[elided] = rows_in_table(heads), 1
    stem_ids = np.arange(len(words), dtype=np.int32)
    stem_ids[elided] = len(words) + np.arange(len(elided))
    rows = np.concatenate([rows, rows_in_table(stems)])
    _drop(
        offsets, ids, rows, weights, stem_ids, table.evidence, np.empty(table.evidence.shape[1], np.float32)
    )
    return pa.concat_arrays([words, stems, pa.array([""])])


@kernel
def _drop(
    offsets: np.ndarray,
    ids: np.ndarray,
    rows: np.ndarray,
    weights: np.ndarray,
    stem_ids: np.ndarray,
    evidence: np.ndarray,
    totals: np.ndarray,
) -> None:
    """An article's language is `argmax(weights[words] @ evidence[rows[words]])`, without the rows of -1."""
    for article in range(len(offsets) - 1):
        start, stop = offsets[article], offsets[article + 1]
        totals[:] = 0
        for at in range(start, stop):
            row, weight = rows[id_at(ids, at)], weights[id_at(ids, at)]
            if row >= 0:
                for language in range(len(totals)):
                    totals[language] += weight * evidence[row, language]
        best = 0
        for language in range(len(totals)):
            if totals[language] > totals[best]:
                best = language
        if totals[best] < max(_LEAST_EVIDENCE, _LEAST_EVIDENCE_A_TOKEN * (stop - start)):
            continue
        for at in range(start, stop):
            word = stem_ids[ids[at]]
            ids[at] = len(rows) if rows[word] >= 0 and evidence[rows[word], best] > 0 else word
