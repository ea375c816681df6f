"""The segmenting kernel: from UTF-8 articles to the ids of their words, spelt as the text has them."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from ldatransforms.kernels.hashing import utf8_buffers
from ldatransforms.kernels.jit import kernel_with
from ldatransforms.text.segmenting.characters import decode
from ldatransforms.text.segmenting.dictionary import Tables
from ldatransforms.text.segmenting.hmm import find_new_words, split_non_words
from ldatransforms.text.segmenting.prefixes import hash_of
from ldatransforms.text.segmenting.route import LONGEST_WORD, choose_words, find_words
from ldatransforms.text.segmenting.scan import scan, scan_raw
from ldatransforms.text.segmenting.steps import GAP, PADDING, SENTENCE_END, WORD, step
from ldatransforms.text.tokens import offsets_of

_FIRST_SLOTS = 1 << 10


class Segments(NamedTuple):
    """Sentence s is `words[ids[token_offsets[s]:token_offsets[s + 1]]]`, and article i has the sentences
    from `sentence_offsets[i]`: its title, and at least one more. `words` are in order of first use.
    """

    sentence_offsets: np.ndarray
    token_offsets: np.ndarray
    ids: np.ndarray
    words: pa.StringArray


def segment(
    titles: pa.StringArray, texts: pa.StringArray, tables: Tables, entries: np.ndarray, has_non_words: bool
) -> Segments:
    """Cut each `title + "\\n" + text`. Neither array may hold a null."""
    title_buffers, text_buffers = utf8_buffers(titles), utf8_buffers(texts)
    # No article has more characters than bytes. Pages of these arrays that stay unused cost no memory.
    sizes = np.diff(title_buffers[1]).astype(np.int64) + np.diff(text_buffers[1]) + 1
    longest, total = sizes.max(initial=0) + PADDING, sizes.sum()
    scratch = (
        *(np.empty(longest, dtype) for dtype in "u4 u1 i4 u1 u4 u8 f8".split()),
        np.empty((LONGEST_WORD, longest), np.uint16),
    )
    sentence_offsets, token_offsets = (
        np.zeros(len(sizes) + 1, np.int64),
        np.empty(total + len(sizes) + 1, np.int64),
    )
    ids, spellings, word_ends = (
        np.empty(total, np.int32),
        np.empty(total, np.uint32),
        np.empty(total + 1, np.int32),
    )
    word_ends[0] = token_offsets[0] = 0
    words = _segment(
        title_buffers,
        text_buffers,
        tuple(tables),
        entries,
        has_non_words,
        scratch,
        (sentence_offsets, token_offsets, ids),
        (np.empty(total, np.uint64), word_ends, spellings),
    )
    token_offsets = token_offsets[: sentence_offsets[-1] + 1]
    return Segments(
        sentence_offsets, token_offsets, ids[: token_offsets[-1]], _strings(spellings, word_ends[: words + 1])
    )


def _strings(characters: np.ndarray, offsets: np.ndarray) -> pa.StringArray:
    characters = characters[: offsets[-1]]
    widths = 1 + (characters >= 0x80).view(np.uint8) + (characters >= 0x800) + (characters >= 0x10000)
    data = characters.tobytes().decode("utf-32-le").encode()
    byte_offsets = offsets_of(widths)[offsets].astype(np.int32)
    return pa.StringArray.from_buffers(len(offsets) - 1, pa.py_buffer(byte_offsets), pa.py_buffer(data))


@step
def _slot_of(word_hash: np.uint64, slots: np.ndarray, word_hashes: np.ndarray) -> np.uint64:
    """Where a word's id is in an open-addressed table, or the free slot where it belongs."""
    mask = np.uint64(len(slots) - 1)
    slot = word_hash & mask
    while slots[slot] >= 0 and word_hashes[np.uint64(slots[slot])] != word_hash:
        slot = (slot + np.uint64(1)) & mask
    return slot


@kernel_with(no_cfunc_wrapper=True)
def _segment(
    titles: tuple,
    texts: tuple,
    tables: tuple,
    entries: np.ndarray,
    has_non_words: bool,
    scratch: tuple,
    found: tuple,
    spelt: tuple,
) -> int:
    """Fill `found` and `spelt`, and return the number of distinct words."""
    (title_data, title_offsets), (text_data, text_offsets) = titles, texts
    folds, kind_of, prefixes, weights = tables[:4]
    characters, kinds, lengths, depths, starts, hashes, scores, values = scratch
    sentence_offsets, token_offsets, ids = found
    word_hashes, word_ends, spellings = spelt
    slots = np.empty(0, np.int32)
    sentences = tokens = words = 0
    for article in range(len(sentence_offsets) - 1):
        title = title_data[title_offsets[article] : title_offsets[article + 1]]
        title_end = decode(title, folds, characters, np.int64(0))
        characters[title_end] = ord("\n")
        count = decode(
            text_data[text_offsets[article] : text_offsets[article + 1]], folds, characters, title_end + 1
        )
        for at in range(count):
            kinds[at] = kind_of[min(characters[at], np.uint32(len(kind_of) - 1))]
            lengths[at] = 1
        for at in range(count, count + PADDING):
            characters[at], kinds[at], lengths[at] = 0, GAP, 1

        if len(folds):
            scan(characters, kinds, count, entries, lengths)
        else:
            scan_raw(characters, count, lengths)
        find_words(characters, kinds, prefixes, values, depths[:count], starts, hashes)
        choose_words(kinds, values, depths[:count], weights, scores, lengths)
        find_new_words(characters, kinds, count, prefixes, tables[4:], lengths)
        if has_non_words:
            split_non_words(characters, count, entries, lengths)

        if len(slots) < 2 * (words + count):
            size = _FIRST_SLOTS
            while size < 4 * (words + count):
                size *= 2
            slots = np.empty(size, np.int32)
            for slot in range(size):
                slots[slot] = -1
            for word in range(words):
                slots[_slot_of(word_hashes[word], slots, word_hashes)] = word

        at = np.int64(0)
        for part_end in (title_end, count):
            first_sentence = sentences
            while at < part_end:
                stop = at + lengths[np.uint64(at)]
                kind = kinds[np.uint64(at)]
                if kind >= WORD:
                    word_hash = hash_of(characters, at, stop)
                    slot = _slot_of(word_hash, slots, word_hashes)
                    if slots[slot] < 0:
                        slots[slot], word_hashes[words] = words, word_hash
                        for place in range(stop - at):
                            spellings[word_ends[words] + place] = characters[at + place]
                        word_ends[words + 1] = word_ends[words] + stop - at
                        words += 1
                    ids[np.uint64(tokens)] = slots[slot]
                    tokens += 1
                elif kind == SENTENCE_END and at > title_end and tokens > token_offsets[sentences]:
                    sentences += 1
                    token_offsets[sentences] = tokens
                at = stop
            if sentences == first_sentence or tokens > token_offsets[sentences]:
                sentences += 1
                token_offsets[sentences] = tokens
        sentence_offsets[article + 1] = sentences
    return words
