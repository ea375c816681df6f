"""Giving each distinct word an id, in order of first use."""

import numpy as np
import pyarrow as pa

from ldatransforms.text.segmenting.prefixes import EMPTY_HASH, extend
from ldatransforms.text.segmenting.steps import SENTENCE_END, WORD, kernel_step, signed, unsigned
from ldatransforms.text.tokens import offsets_of

# Word i has the 64-bit hash `hashes[i]`, and is spelt `spellings[offsets[i]:offsets[i + 1]]`.
Words = tuple[np.ndarray, np.ndarray, np.ndarray]


def empty_words(most_characters: int) -> Words:
    """Room for words that have up to `most_characters` characters in all."""
    offsets = np.empty(most_characters + 1, np.int32)
    offsets[0] = 0
    return np.empty(most_characters, np.uint64), offsets, np.empty(most_characters, np.uint32)


def as_strings(words: Words, count: int) -> pa.StringArray:
    """The first `count` words as an Arrow array."""
    offsets = words[1][: count + 1]
    characters = words[2][: offsets[-1]]
    widths = 1 + (characters >= 0x80).view(np.uint8) + (characters >= 0x800) + (characters >= 0x10000)
    byte_offsets = offsets_of(widths)[offsets].astype(np.int32)
    data = characters.tobytes().decode("utf-32-le").encode()
    return pa.StringArray.from_buffers(count, pa.py_buffer(byte_offsets), pa.py_buffer(data))


@kernel_step
def list_tokens(
    kinds: np.ndarray, lengths: np.ndarray, count: int, starts: np.ndarray, sentence_ends: np.ndarray
) -> tuple[int, int]:
    """Note where each token starts, and how many precede each sentence end. Return how many of each."""
    at = tokens = sentences = unsigned(0)
    while at < unsigned(count):
        starts[tokens] = at
        sentence_ends[sentences] = tokens
        tokens += unsigned(kinds[at] >= WORD)
        sentences += unsigned(kinds[at] == SENTENCE_END)
        at += unsigned(lengths[at])
    return signed(tokens), signed(sentences)


@kernel_step
def hash_tokens(characters: np.ndarray, lengths: np.ndarray, starts: np.ndarray, hashes: np.ndarray) -> None:
    """Hash each token, three characters at a time so that nearly all tokens take the same branches."""
    for token in range(len(starts)):
        at = unsigned(starts[token])
        left = signed(lengths[at])
        word_hash = EMPTY_HASH
        while True:
            three = characters[at] | characters[at + unsigned(1)] << 21 | characters[at + unsigned(2)] << 42
            word_hash = extend(word_hash, unsigned(three) & unsigned((1 << 21 * min(left, 3)) - 1))
            if left <= 3:
                break
            at += unsigned(3)
            left -= 3
        hashes[token] = word_hash


@kernel_step
def _slot_of(word_hash: np.uint64, slots: np.ndarray, word_hashes: np.ndarray) -> np.uint64:
    """Where a word's id is in an open-addressed table, or the free slot where it belongs."""
    mask = unsigned(len(slots) - 1)
    slot = word_hash & mask
    while slots[slot] >= 0 and word_hashes[unsigned(slots[slot])] != word_hash:
        slot = (slot + unsigned(1)) & mask
    return slot


@kernel_step
def fill_slots(slots: np.ndarray, word_hashes: np.ndarray, known: int) -> None:
    """Make a table of the first `known` words. Its length is a power of two."""
    for slot in range(len(slots)):
        slots[slot] = -1
    for word in range(known):
        slots[_slot_of(word_hashes[word], slots, word_hashes)] = word


@kernel_step
def number_tokens(
    characters: np.ndarray,
    lengths: np.ndarray,
    starts: np.ndarray,
    hashes: np.ndarray,
    slots: np.ndarray,
    words: Words,
    known: int,
    ids: np.ndarray,
) -> int:
    """Write each token's id, adding to the `known` words, and return how many there are now."""
    word_hashes, offsets, spellings = words
    for token in range(len(starts)):
        ids[token] = slots[hashes[token] & unsigned(len(slots) - 1)]  # nearly always the right slot
    for token in range(len(starts)):
        if ids[token] >= 0 and word_hashes[unsigned(ids[token])] == hashes[token]:
            continue
        slot = _slot_of(hashes[token], slots, word_hashes)
        if slots[slot] < 0:
            slots[slot], word_hashes[known] = known, hashes[token]
            length = lengths[starts[token]]
            for place in range(length):
                spellings[offsets[known] + place] = characters[starts[token] + place]
            offsets[known + 1] = offsets[known] + length
            known += 1
        ids[token] = slots[slot]
    return known
