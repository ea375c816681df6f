"""Tokeniser settings, compiled: the kernel's tables, and what becomes of each word that it finds."""

import re
from functools import cache, lru_cache
from importlib import resources

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ldatransforms.kernels.hashing import hash_strings
from ldatransforms.kernels.strings import replace_rows
from ldatransforms.text import english, lexicon
from ldatransforms.text.index import WordIndex
from ldatransforms.text.segmenting.characters import translation
from ldatransforms.text.segmenting.dictionary import load_dictionary
from ldatransforms.text.segmenting.entries import build_entries
from ldatransforms.text.segmenting.prefixes import without_words
from ldatransforms.text.segmenting.steps import FIRST_HAN, LAST_HAN
from ldatransforms.text.segmenting.traditional import AMBIGUOUS
from ldatransforms.text.settings import TokenizerSettings

LONGEST_TOKEN = 40  # anything longer is a checksum or an encoded picture

_MAY_BE_RESPELT = f"[^{chr(FIRST_HAN)}-{chr(LAST_HAN)}0-9]|[0-9]{{{LONGEST_TOKEN}}}|[{''.join(AMBIGUOUS)}]"
_NOUN_OR_VERB = re.compile("[nv].*|an|j|eng|")  # j is an abbreviation, such as 央行
_KEPT_TAGS = np.array([bool(_NOUN_OR_VERB.fullmatch(tag)) for tag in lexicon.TAGS])


def normalise(entry: str) -> str:
    """Fold an entry of a word list as the text is folded."""
    return " ".join(entry.translate(_translation()).lower().split())


@cache
def _translation() -> dict[int, str]:
    return translation(load_dictionary(raw=False).tables.folds)


def builtin_stop_words(language: str) -> frozenset[str]:
    """The built-in stop list of "chinese" or "english"."""
    return frozenset(
        resources.files(__package__).joinpath(f"stop_words_{language}.txt").read_text("utf-8").split()
    )


class Rules:
    """The tables and word lists for one `TokenizerSettings`. They never change, so threads may share them."""

    def __init__(self, settings: TokenizerSettings) -> None:
        self._settings = settings
        self.tables, mixed_words, self._variants = load_dictionary(raw=settings.raw)
        user = {normalise(entry.word): entry for entry in settings.user_words}
        user.pop("", None)
        non_words = {word for word, entry in user.items() if entry.frequency == 0}
        tags = {word: entry.tag for word, entry in user.items() if word not in non_words}
        self._whole_words = {*mixed_words, *tags} - non_words
        non_words = {word for word in non_words if ord(min(word)) >= FIRST_HAN}  # English is never split
        self.entries = build_entries(self._whole_words, non_words)
        if non_words:
            self.tables = self.tables._replace(prefixes=without_words(self.tables.prefixes, list(non_words)))

        self.user_spellings = pa.array(list(tags), pa.string())
        self._user_words = WordIndex.of(self.user_spellings)
        self._user_word_kept = np.array([bool(_NOUN_OR_VERB.fullmatch(tag)) for tag in tags.values()], bool)
        self._english_stop_words = builtin_stop_words("english")
        stop_words = self._spellings(settings.stop_words)
        if settings.builtin_stop_words:
            stop_words |= builtin_stop_words("chinese") - tags.keys()
        self._stop_words = _index(["", *stop_words])
        self._only_words = _index(list(self._spellings(settings.only_words)))
        self._known_spelling = lru_cache(1 << 16)(self._spelling)

    def final_words(self, found: pa.StringArray) -> tuple[np.ndarray, pa.StringArray]:
        """For each word that was found, the place of its token or -1 if it is dropped; and those tokens."""
        doubtful = pc.match_substring_regex(found, _MAY_BE_RESPELT)
        spellings = pa.array(list(map(self._known_spelling, found.filter(doubtful).to_pylist())), pa.string())
        rows = np.flatnonzero(doubtful)
        words = replace_rows(found, rows, spellings)
        hashes = hash_strings(words)
        kept = self._stop_words.find(hashes) < 0
        if self._settings.only_words:
            kept &= self._only_words.find(hashes) >= 0
        if self._settings.nouns_and_verbs:
            kept &= self._is_noun_or_verb(words, hashes)
        # Only a respelt word can equal another. The first such word stands for all that it equals.
        places, twins = np.arange(len(words)), WordIndex.of_hashes(hashes[rows]).find(hashes)
        places[twins >= 0] = rows[twins[twins >= 0]]
        is_listed = kept & (places == np.arange(len(words)))
        return np.where(kept, np.cumsum(is_listed).take(places) - 1, -1), words.filter(is_listed)

    def _spellings(self, listed: tuple[str, ...]) -> set[str]:
        """A list's words as given and as the tokeniser would spell them, so "cities" also matches "city"."""
        words = {normalise(word) for word in listed}
        return words | {self._spelling(word, drop=False) for word in words}

    def _spelling(self, found: str, drop: bool = True) -> str:
        if found.lower() in self._whole_words:
            return found.lower()
        if found in self._variants:
            return self._variants[found]
        if len(found) > LONGEST_TOKEN:
            return ""
        word = english.plain_form(found)
        if english.is_acronym(found) or word in self._whole_words:
            return word
        if word in self._english_stop_words:
            return "" if drop and self._settings.builtin_stop_words else word
        return english.singular(word)

    def _is_noun_or_verb(self, words: pa.StringArray, hashes: np.ndarray) -> np.ndarray:
        """Words that no dictionary tags are kept: they are mostly names, or English."""
        facts = lexicon.describe(words)
        kept = _KEPT_TAGS[facts.part_of_speech] & ~facts.is_number
        places = self._user_words.find(hashes)
        kept[places >= 0] = self._user_word_kept[places[places >= 0]]
        return kept


def _index(words: list[str]) -> WordIndex:
    return WordIndex.of(pa.array(words, pa.string()))


@lru_cache(8)
def rules_of(settings: TokenizerSettings) -> Rules:
    """The compiled form of `settings`, which is kept for the next batch."""
    return Rules(settings)
