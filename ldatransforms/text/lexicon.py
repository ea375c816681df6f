"""What jieba's dictionary says about a word, and what its spelling does."""

import string
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ldatransforms.articles.values import matches
from ldatransforms.text import index, jieba_data
from ldatransforms.text.cache import Arrays, cached_arrays
from ldatransforms.text.index import WordIndex
from ldatransforms.text.spellings import Spellings

# A part-of-speech code is a place in this list of jieba's tags. Code 0 is a word that it does not know.
_TAG_NAMES = """
    a ad ag an b c d df dg e f g h i j k l m mg mq n ng nr nrfg nrt ns nt nz o p q r rg rr rz s t tg
    u ud ug uj ul uv uz v vd vg vi vn vq x y z zg
"""
TAGS = ("", *_TAG_NAMES.split())
_IS_NAME = np.isin(TAGS, ["nr", "nrfg", "nrt", "ns", "nt", "nz"])


class WordFacts(NamedTuple):
    """An array for each fact, with an entry for each word.

    `frequency` is the count in jieba's dictionary, or 0, and `part_of_speech` is a place in `TAGS`.
    `is_name` marks what that dictionary tags as a person, place, body or other proper noun; most names
    in the news are not in it at all, and have a frequency of 0. `is_number` marks words with digits and
    no letters, such as 3.5%. `length` is in characters.
    """

    frequency: np.ndarray
    part_of_speech: np.ndarray
    is_name: np.ndarray
    is_number: np.ndarray
    length: np.ndarray


def describe(words: pa.StringArray | Spellings) -> WordFacts:
    """Look each word up in jieba's dictionary."""
    spellings = words if isinstance(words, Spellings) else Spellings(words)
    *listed, frequencies, all_tags = _tables()
    # An unknown word's place of -1 reads the blank entry at the end of each table.
    places = WordIndex(*listed).find(spellings.hashes)
    tags = all_tags.take(places)
    return WordFacts(
        frequencies.take(places), tags, _IS_NAME.take(tags), _is_number(spellings), spellings.lengths
    )


def is_content_word(words: pa.StringArray) -> np.ndarray:
    """Which words can say what an article is about: all but bare numbers and single characters."""
    spellings = Spellings(words)
    return (spellings.lengths > 1) & ~_is_number(spellings)


def _is_number(spellings: Spellings) -> np.ndarray:
    return matches(spellings.words, r"^[0-9][0-9.,%]*$", spellings.start_with(string.digits))


@cache
def _tables() -> Arrays:
    sources = (
        path.read_bytes() for path in (jieba_data.dictionary_path(), Path(__file__), Path(index.__file__))
    )
    return cached_arrays("lexicon", sources, _build_tables)


def _build_tables() -> Arrays:
    entries = jieba_data.read_dictionary()
    listed = WordIndex.of(pc.utf8_lower(entries["word"]))
    tags = pc.index_in(entries["tag"], pa.array(TAGS)).fill_null(0)
    return [*listed, np.append(entries["frequency"], 0).astype(np.int32), np.append(tags, 0).astype(np.uint8)]
