"""The kernels that fill in fingerprints. Feeds store them, so a change needs a new format in `index`."""

import numpy as np

from ldatransforms.kernels.hashing import mix
from ldatransforms.kernels.jit import kernel_with
from ldatransforms.kernels.llvm import inlined
from ldatransforms.text.sentences import CONTENT, FIGURE, SINGLE, Sentences
from ldatransforms.text.tokens import Tokens, id_at

SLOTS = 64
FIGURES = 16
FIGURE_BITS = 18
SUBJECTS = 12
WORD_BITS = 1024
MIN_SHINGLES = 8
UNDATED = np.iinfo(np.int64).min

FINGERPRINT = np.dtype(
    [
        ("headline", "<u8"),  # a hash of its letters, and of a body that is too short to sketch
        ("time", "<i8"),
        ("shingles", "<i4"),  # runs of three tokens in the body, or 0 if there is no sketch
        ("tokens", "<u2"),
        ("subject_count", "u1"),
        ("subjects_in_body", "u1"),
        ("sketch", "u1", SLOTS),  # MinHash of the shingles, a byte a slot
        ("figures", "<u4", FIGURES),  # the first ones: hashes of the words around, then of the figure
        ("words", "u1", WORD_BITS // 8),  # a Bloom filter of all words
        ("subjects", "<u2", SUBJECTS),  # the hashes of the title's words
    ]
)

_EMPTY = np.uint64(2**64 - 1)
_STEP = np.uint64(0x9E3779B97F4A7C15)
_CONTEXT = 3


def sketch_articles(tokens: Tokens, kinds: np.ndarray, sentences: Sentences, records: np.ndarray) -> None:
    """Fill in all of `records` but `time`. `headline` must hold the headline's hash."""
    _sketch_articles(
        tokens.ids,
        tokens.sentence_offsets,
        tokens.word_hashes,
        kinds,
        sentences.lengths,
        sentences.title_words,
        sentences.is_credit,
        np.full(len(kinds), -1, np.int32),
        np.empty(tokens.lengths.max(initial=0), np.uint64),
        np.empty(SLOTS, np.uint64),
        records,
    )


@inlined
def word_bits(word_hash: np.uint16) -> tuple[int, int]:
    """The two bits of the Bloom filter that stand for a word."""
    return int(word_hash % WORD_BITS), int(word_hash // (0x10000 // WORD_BITS))


@kernel_with(_nrt=False)
def _sketch_articles(
    ids: np.ndarray,
    sentence_offsets: np.ndarray,
    word_hashes: np.ndarray,
    kinds: np.ndarray,
    lengths: np.ndarray,
    title_words: np.ndarray,
    is_credit: np.ndarray,
    last_body: np.ndarray,
    shingles: np.ndarray,
    minima: np.ndarray,
    records: np.ndarray,
) -> None:
    stop = 0
    for article in range(len(records)):
        record = records[article]
        words, title, first = record["words"], sentence_offsets[article], stop
        count = figures = 0
        previous = before_previous = np.uint64(0)
        for sentence in range(title, sentence_offsets[article + 1]):
            start, stop = stop, stop + lengths[sentence]
            if is_credit[sentence]:
                continue
            # Many bodies start by repeating the title. That is no evidence that the body is about it.
            is_echo = (
                4 * title_words[sentence] >= 3 * lengths[title] and lengths[sentence] < 2 * lengths[title]
            )
            content, has_figure = 0, False
            for at in range(start, stop):
                word = id_at(ids, at)
                value = word_hashes[word]
                for bit in word_bits(np.uint16(value)):
                    words[np.uint64(bit >> 3)] |= 1 << (bit & 7)
                content += kinds[word] == CONTENT
                has_figure |= kinds[word] == FIGURE
                if sentence != title:
                    shingles[np.uint64(count)] = value + (previous + before_previous * _STEP) * _STEP
                    before_previous, previous = previous, value
                    count += 1
                    if not is_echo:
                        last_body[word] = article
            # A line of figures with hardly a word is a page's time stamp or counter.
            is_prose = content >= 3 or title_words[sentence] > 0 or sentence == title
            if has_figure and is_prose and figures < FIGURES:
                figures = _note_figures(ids[start:stop], word_hashes, kinds, record["figures"], figures)

        # The subjects are the title's words and figures that the body also has, or else all its words.
        for at in range(first, first + lengths[title]):
            if kinds[ids[at]] >= CONTENT and last_body[ids[at]] == article:
                record["subjects_in_body"] = 1
        for at in range(first, first + lengths[title]):
            if record["subjects_in_body"]:
                is_subject = kinds[ids[at]] != SINGLE and last_body[ids[at]] == article
            else:
                is_subject = kinds[ids[at]] >= CONTENT
            if is_subject and record["subject_count"] < SUBJECTS:
                record["subjects"][record["subject_count"]] = np.uint16(word_hashes[ids[at]])
                record["subject_count"] += 1

        record["tokens"] = min(count + lengths[title], 0xFFFF)
        if count >= MIN_SHINGLES:
            record["shingles"] = count
            _min_hash(shingles[:count], minima, record["sketch"])
        else:
            for at in range(count):
                record["headline"] = mix(record["headline"] + shingles[at])


@inlined
def _note_figures(
    ids: np.ndarray, word_hashes: np.ndarray, kinds: np.ndarray, figures: np.ndarray, count: int
) -> int:
    """Add a sentence's figures to the `count` so far, each under a hash of the words around it."""
    for at in range(len(ids)):
        if kinds[ids[at]] != FIGURE or count == FIGURES:
            continue
        context = np.uint64(0)
        neighbours = words = 0
        for near in range(at - _CONTEXT, at + _CONTEXT + 1):
            context *= _STEP
            if 0 <= near < len(ids):
                neighbours += 1
                if kinds[ids[near]] != FIGURE:
                    context += word_hashes[ids[near]]
                    words += 1
        if 5 * words >= 2 * neighbours:
            value = word_hashes[ids[at]] >> np.uint64(64 - FIGURE_BITS)
            figures[count] = np.uint32(mix(context) << np.uint64(FIGURE_BITS) | value)
            count += 1
    return count


@inlined
def _min_hash(shingles: np.ndarray, minima: np.ndarray, sketch: np.ndarray) -> None:
    """MinHash with one hash a shingle: each slot keeps the least value that falls into it.

    While a slot is empty, all are hashed again. The turn is the top bits of the value, so later turns fill
    only empty slots. Two sketches agree in a slot with the probability of their Jaccard index.
    """
    for slot in range(SLOTS):
        minima[slot] = _EMPTY
    turn, empty = np.uint64(0), SLOTS
    while empty:
        for shingle in shingles:
            value = mix(shingle + turn * _STEP)
            hit = value % np.uint64(SLOTS)
            minima[hit] = min(minima[hit], turn << np.uint64(48) | value >> np.uint64(16))
        turn += np.uint64(1)
        empty = 0
        for slot in range(SLOTS):
            empty += minima[slot] == _EMPTY
    for slot in range(SLOTS):
        sketch[slot] = minima[slot] & np.uint64(0xFF)
