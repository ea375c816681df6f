"""Each sentence's hash, its overlap with the title, and whether it is a credit."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from ldatransforms.kernels.hashing import mix
from ldatransforms.kernels.jit import kernel
from ldatransforms.text import credits
from ldatransforms.text.index import WordIndex
from ldatransforms.text.spellings import Spellings
from ldatransforms.text.tokens import Tokens, id_at

# The kinds of word. The kinds from CONTENT up can say what an article is about.
FIGURE, SINGLE, CONTENT, WEAK_CUE, STRONG_CUE, LABEL = range(6)

_CUE_LISTS = {WEAK_CUE: credits.WEAK, STRONG_CUE: credits.STRONG, LABEL: credits.LABELS}
_CUES = pa.array([word for words in _CUE_LISTS.values() for word in words.split()])
_CUE_KINDS = np.array([kind for kind, words in _CUE_LISTS.items() for _ in words.split()], np.uint8)
_NUMERALS = "0123456789零〇一二两三四五六七八九十"
_CREDIT_TOKENS = 8


class Sentences(NamedTuple):
    """An entry for each of `Tokens.sentence_ends`.

    `hashes` cover the tokens in order, and are stored with a model. `title_words` counts the tokens that are
    content words of the title. `cues` counts the different words of `credits`, strong ones twice, and
    `is_credit` marks the sentences with enough of those words to be dropped without further evidence.
    """

    lengths: np.ndarray
    hashes: np.ndarray
    title_words: np.ndarray
    cues: np.ndarray
    is_credit: np.ndarray


def word_kinds(words: Spellings) -> np.ndarray:
    """The uint8 kind of each word. A figure is any word that starts with a numeral."""
    kinds = np.where(words.lengths > 1, np.uint8(CONTENT), np.uint8(SINGLE))
    kinds[words.start_with(_NUMERALS)] = FIGURE
    cues = WordIndex.of(_CUES).find(words.hashes)
    kinds[cues >= 0] = _CUE_KINDS[cues[cues >= 0]]
    return kinds


def read_sentences(tokens: Tokens, kinds: np.ndarray) -> Sentences:
    """Describe every sentence. `kinds` are the `word_kinds` of `tokens.spellings`."""
    count = len(tokens.sentence_ends)
    types = (np.int32, np.uint64, np.int32, np.int32, bool)
    sentences = Sentences(*(np.zeros(count, dtype) for dtype in types))
    marks = np.full((len(kinds), 2), -1, np.int32)
    layout = (tokens.offsets, tokens.ids, tokens.sentence_offsets, tokens.sentence_ends)
    _read(*layout, tokens.word_hashes, kinds, marks, *sentences)
    return sentences


@kernel
def _read(
    offsets: np.ndarray,
    ids: np.ndarray,
    sentence_offsets: np.ndarray,
    sentence_ends: np.ndarray,
    word_hashes: np.ndarray,
    kinds: np.ndarray,
    marks: np.ndarray,
    lengths: np.ndarray,
    hashes: np.ndarray,
    title_words: np.ndarray,
    cues: np.ndarray,
    is_credit: np.ndarray,
) -> None:
    """`marks` holds the last article with each word in its title, and the last sentence with it as a cue."""
    for article in range(len(offsets) - 1):
        start = offsets[article]
        title = sentence_offsets[article]
        for at in range(start, start + sentence_ends[title]):
            if kinds[ids[at]] >= CONTENT:
                marks[ids[at], 0] = article
        for sentence in range(title, sentence_offsets[article + 1]):
            stop = offsets[article] + sentence_ends[sentence]
            value = np.uint64(0)
            shared = weak = strong = 0
            labelled = False
            for at in range(start, stop):
                word = id_at(ids, at)
                value = value * np.uint64(0x100000001B3) + word_hashes[word]
                in_title = marks[word, 0] == article
                shared += in_title
                # A word of the title is no cue: in a story about copyright, "copyright" is news.
                if kinds[word] > CONTENT and not in_title and marks[word, 1] != sentence:
                    marks[word, 1] = sentence
                    strong += kinds[word] == STRONG_CUE
                    weak += kinds[word] != STRONG_CUE
                    labelled |= kinds[word] == LABEL and at - start < 2
            length, score = stop - start, weak + 2 * strong
            lengths[sentence] = length
            hashes[sentence] = mix(value)
            title_words[sentence] = shared
            cues[sentence] = score
            is_notice = strong > 0 and score >= 3 and 5 * score >= length
            is_byline = labelled and length <= _CREDIT_TOKENS // 2 * (1 + score)
            is_credit[sentence] = shared == 0 and (is_notice or is_byline)
            start = stop
