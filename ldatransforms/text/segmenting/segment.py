"""The segmenting kernel: from UTF-8 articles to the ids of their words, spelt as the text has them."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from ldatransforms.kernels.hashing import utf8_buffers
from ldatransforms.kernels.jit import kernel
from ldatransforms.text.segmenting.characters import classify, decode
from ldatransforms.text.segmenting.dictionary import Tables
from ldatransforms.text.segmenting.entries import Entries, split_non_words
from ldatransforms.text.segmenting.hmm import find_new_words
from ldatransforms.text.segmenting.numbering import (
    Words,
    as_strings,
    empty_words,
    fill_slots,
    hash_tokens,
    list_tokens,
    number_tokens,
)
from ldatransforms.text.segmenting.route import LONGEST_WORD, choose_words, find_words
from ldatransforms.text.segmenting.scan import scan, scan_raw
from ldatransforms.text.segmenting.steps import PADDING, signed


class Segments(NamedTuple):
    """Sentence s is `words[ids[token_offsets[s]:token_offsets[s + 1]]]`.

    Article i has the sentences from `sentence_offsets[i]`: its title, and at least one more.
    """

    sentence_offsets: np.ndarray
    token_offsets: np.ndarray
    ids: np.ndarray
    words: pa.StringArray


def segment(titles: pa.StringArray, texts: pa.StringArray, tables: Tables, entries: Entries) -> Segments:
    """Cut each `title + "\\n" + text`. Neither array may hold a null."""
    title_bytes, text_bytes = utf8_buffers(titles), utf8_buffers(texts)
    # No article has more characters than bytes. Pages of these arrays that stay unused cost no memory.
    sizes = np.diff(title_bytes[1]).astype(np.int64) + np.diff(text_bytes[1]) + 1
    longest, total = sizes.max(initial=0) + PADDING, sizes.sum()
    scratch = tuple(np.empty(longest, dtype) for dtype in ("u4", "u1", "i4", "u1", "u4", "u8", "u8", "f8"))
    values = np.empty((LONGEST_WORD, longest), np.uint16)
    sentence_offsets, token_offsets = np.zeros(len(sizes) + 1, np.int64), np.empty(2 * total + 1, np.int64)
    token_offsets[0] = 0
    ids, words = np.empty(total, np.int32), empty_words(total)
    found = (sentence_offsets, token_offsets, ids)
    known = _segment(title_bytes, text_bytes, tuple(tables), tuple(entries), (*scratch, values), found, words)
    token_offsets = token_offsets[: sentence_offsets[-1] + 1]
    ids.resize(token_offsets[-1], refcheck=False)
    return Segments(sentence_offsets, token_offsets, ids, as_strings(words, known))


@kernel
def _segment(
    titles: tuple, texts: tuple, tables: tuple, entries: tuple, scratch: tuple, found: tuple, words: Words
) -> int:
    """Fill `found` and `words`, and return the number of words.

    Each step passes over one article's `characters`, and leaves in `lengths[i]` the length of the token,
    gap or sentence end that starts at i.
    """
    (title_data, title_offsets), (text_data, text_offsets) = titles, texts
    folds, kind_of, singles, prefixes, weights, model = tables
    entry_table, may_start_entry, has_non_words = entries
    characters, kinds, lengths, depths, starts, hashes, numbers, scores, values = scratch
    sentence_offsets, token_offsets, ids = found
    slots = np.empty(0, np.int32)
    zero = sentences = known = signed(0)
    for article in range(len(sentence_offsets) - 1):
        title_end = decode(title_data, title_offsets, article, folds, characters, zero)
        characters[title_end] = ord("\n")
        count = decode(text_data, text_offsets, article, folds, characters, title_end + 1)
        classify(characters, count, kind_of, kinds, lengths)

        if len(folds):
            needs_dictionary = scan(characters, kinds, count, entry_table, may_start_entry, lengths)
        else:
            needs_dictionary = scan_raw(characters, kinds, count, lengths, depths)
        if needs_dictionary:
            find_words(characters, kinds, count, singles, prefixes, values, depths, starts, hashes, numbers)
            choose_words(kinds, count, values, depths, weights, scores, lengths)
            find_new_words(characters, kinds, count, values, depths, model, lengths, starts, numbers)
        if has_non_words:
            split_non_words(characters, count, entry_table, lengths)

        tokens, ends = list_tokens(kinds, lengths, count, starts, numbers)
        hash_tokens(characters, lengths, starts[:tokens], hashes)
        if len(slots) < 2 * (known + tokens):
            size = 1024
            while size < 3 * (known + tokens):
                size *= 2
            slots = np.empty(size, np.int32)
            fill_slots(slots, words[0], known)
        first = token_offsets[sentences]
        known = number_tokens(characters, lengths, starts[:tokens], hashes, slots, words, known, ids[first:])

        title_tokens = 0
        while title_tokens < tokens and starts[title_tokens] < title_end:
            title_tokens += 1
        sentences += 1
        token_offsets[sentences] = first + title_tokens
        for end in numbers[:ends]:
            if token_offsets[sentences] < first + signed(end) < first + tokens:
                sentences += 1
                token_offsets[sentences] = first + signed(end)
        sentences += 1
        token_offsets[sentences] = first + tokens
        sentence_offsets[article + 1] = sentences
    return known
