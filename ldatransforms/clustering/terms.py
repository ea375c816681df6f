"""An article's terms: its heaviest words, and grams, which are the small pieces of its title.

Grams match where words do not, as when a name is segmented in two ways. They are each Chinese character or
the first four letters of each other word, and each pair of those that stand next to each other.
"""

import math

import numpy as np

from ldatransforms.clustering.background import english_counts, stems_of
from ldatransforms.clustering.compiling import kernel_entry, kernel_part, wide
from ldatransforms.clustering.groups.vectors import cutoff
from ldatransforms.clustering.records import (
    FULL,
    FULL_BYTE,
    GRAM,
    GRAMS,
    KIND_SHIFT,
    NAME,
    NUMBER,
    TERM,
    WORD,
    WORDS,
    record,
)
from ldatransforms.kernels.hashing import mix
from ldatransforms.kernels.strings import utf8_buffers
from ldatransforms.text import lexicon
from ldatransforms.text.spellings import Spellings
from ldatransforms.text.tokens import Tokens, id_at, renumber
from ldatransforms.text.vocabulary import Vocabulary
from ldatransforms.text.weights import inverse_document_frequency

_TITLE = 4.0  # what a use in the title counts for; one late in the body counts for 1, and the first for 2
_LEAD_WORDS = 30  # the words of the body that are its lead
_FIRST_DETAIL, _DETAIL_WORDS = 3.0, 20  # for sub-topics: the body's first word, and where that has halved
_UNTITLED_WORDS = 14  # the opening words that give the grams of an article with no title
_REPEAT_POWER = 0.7
_GRAM_LETTERS = 4
# Beside a noun's weight of 1.
_NAME, _OTHER_WORD, _NUMBER, _SINGLE_CHARACTER = 1.3, 0.75, 0.6, 0.05
_RARITY_POWER = 0.7
_IS_NOUN = np.array([tag[:1] in ("n", "j", "") or tag in ("vn", "l", "i", "s") for tag in lexicon.TAGS])

# A distinct word of a batch. The three kinds of uses are those of the article in hand.
_ENTRY = record(hash="u4", weight="f4", uses="f4", lead_uses="f4", detail_uses="f4")


def hybrid_terms(tokens: Tokens) -> tuple[np.ndarray, np.ndarray]:
    """The offsets and `TERM`s of each article. Names, and words that are rare in the language, weigh most."""
    stems = stems_of(tokens.words).dictionary_encode()
    words = Spellings(stems.dictionary)
    facts = lexicon.describe(words)
    counts = facts.frequency + english_counts(words)
    is_name = facts.is_name | (counts == 0)  # most names in the news are in no dictionary
    weights = np.select(
        [facts.is_number, facts.length == 1, is_name, _IS_NOUN[facts.part_of_speech]],
        [_NUMBER, _SINGLE_CHARACTER, _NAME, 1],
        _OTHER_WORD,
    )
    weights *= np.log1p(60_000 / (counts + 10.0)) ** _RARITY_POWER
    kinds = np.select([facts.is_number, is_name], [NUMBER, NAME], WORD)
    _, ids = renumber(tokens.offsets, tokens.ids, stems.indices.to_numpy())
    return _terms(tokens, ids, words, weights, kinds, is_hybrid=True)


def vsm_terms(tokens: Tokens, vocabulary: Vocabulary) -> tuple[np.ndarray, np.ndarray]:
    """Tan and Wang's tf * log(N / df + 0.1) for content words. A word that the model lacks has a df of 1."""
    frequencies = np.append(vocabulary.document_frequency, 1)[vocabulary.lookup(tokens.spellings)]
    idf = inverse_document_frequency(frequencies, vocabulary.documents)
    weights = idf * lexicon.is_content_word(tokens.words)
    return _terms(tokens, tokens.ids, tokens.spellings, weights, np.full(len(weights), WORD), is_hybrid=False)


def _terms(
    tokens: Tokens,
    ids: np.ndarray,
    words: Spellings,
    weights: np.ndarray,
    kinds: np.ndarray,
    is_hybrid: bool,
) -> tuple[np.ndarray, np.ndarray]:
    entries = np.zeros(len(weights), _ENTRY)
    entries["hash"] = words.hashes >> np.uint64(64 - KIND_SHIFT) | kinds.astype(np.uint64) << KIND_SHIFT
    entries["weight"] = weights
    offsets = np.zeros(len(tokens) + 1, np.int64)
    terms = np.empty(np.minimum(tokens.lengths, WORDS).sum() + GRAMS * len(tokens) * is_hybrid, TERM)
    room = np.empty(len(weights) + 1, np.int32), np.empty(len(weights), np.float32)
    _fill(
        tokens.offsets,
        ids,
        tokens.title_lengths,
        entries,
        *utf8_buffers(words.words),
        is_hybrid,
        *room,
        offsets,
        terms,
    )
    return offsets, terms[: offsets[-1]]


@kernel_entry
def _fill(
    offsets: np.ndarray,
    ids: np.ndarray,
    title_lengths: np.ndarray,
    entries: np.ndarray,
    letters: np.ndarray,
    letter_offsets: np.ndarray,
    is_hybrid: bool,
    seen: np.ndarray,
    ranks: np.ndarray,
    term_offsets: np.ndarray,
    terms: np.ndarray,
) -> None:
    """Fill `term_offsets` and `terms`. `seen` and `ranks` are room to work."""
    for row in range(len(offsets) - 1):
        article, title, start = (
            ids[offsets[row] : offsets[row + 1]],
            wide(title_lengths[row]),
            term_offsets[row],
        )
        stop = start + _add_words(article, title, entries, is_hybrid, seen, ranks, terms[start:])
        if is_hybrid and stop > start:
            stop += _add_grams(article[: title or _UNTITLED_WORDS], letters, letter_offsets, terms[stop:])
        term_offsets[row + 1] = stop


@kernel_part
def _add_words(
    article: np.ndarray,
    title: int,
    entries: np.ndarray,
    is_hybrid: bool,
    seen: np.ndarray,
    ranks: np.ndarray,
    terms: np.ndarray,
) -> int:
    """Write an article's heaviest words in the order of their first use, and give their number."""
    count = 0
    for at in range(len(article)):
        entry = entries[id_at(article, at)]
        seen[np.uint64(count)] = article[at]  # kept only if the word is new, without a branch to mispredict
        count += entry.uses == 0
        entry.uses += (
            1 if not is_hybrid else _TITLE if at < title else 1 + _LEAD_WORDS / (_LEAD_WORDS + at - title)
        )
        entry.lead_uses += 2 if at < title else at < title + _LEAD_WORDS
        entry.detail_uses += _TITLE if at < title else _FIRST_DETAIL / (1 + (at - title) / _DETAIL_WORDS)
    for at in range(count):
        entry = entries[id_at(seen, at)]
        entry.uses = entry.weight * (
            math.pow(entry.uses, np.float32(_REPEAT_POWER)) if is_hybrid else entry.uses
        )
        ranks[at] = entry.uses / (1 + 1e-5 * at)  # of equals, the earlier
    least, kept = cutoff(ranks[:count], wide(WORDS)), 0
    for at in range(count):
        entry, is_kept = entries[id_at(seen, at)], ranks[at] > least
        entry.uses *= np.float32(is_kept)
        entry.lead_uses *= np.float32(is_kept)
        entry.detail_uses *= np.float32(is_kept)
        seen[np.uint64(kept)] = seen[at]
        kept += is_kept
    squares = lead_squares = detail_squares = 1e-20
    for at in range(kept):
        entry = entries[id_at(seen, at)]
        entry.lead_uses = entry.weight * math.sqrt(entry.lead_uses)
        entry.detail_uses = math.pow(entry.detail_uses, np.float32(_REPEAT_POWER))
        squares, lead_squares = squares + entry.uses**2, lead_squares + entry.lead_uses**2
        detail_squares += entry.detail_uses**2
    scale = FULL / math.sqrt(squares)
    lead_scale, detail_scale = FULL_BYTE / math.sqrt(lead_squares), FULL_BYTE / math.sqrt(detail_squares)
    for at in range(kept):
        entry, term = entries[id_at(seen, at)], terms[at]
        term.hash, term.weight = entry.hash, max(1, entry.uses * scale)
        term.lead, term.detail = entry.lead_uses * lead_scale + 0.5, entry.detail_uses * detail_scale + 0.5
        entry.uses = entry.lead_uses = entry.detail_uses = 0
    return kept


@kernel_part
def _add_gram(terms: np.ndarray, count: int, value: np.uint64) -> int:
    gram = np.uint32(mix(value) >> np.uint64(64 - KIND_SHIFT) | np.uint64(GRAM << KIND_SHIFT))
    for at in range(count):
        if terms[at].hash == gram:
            return count
    if count < GRAMS:
        terms[count].hash = gram
    return min(count + 1, GRAMS)


@kernel_part
def _add_grams(title: np.ndarray, letters: np.ndarray, letter_offsets: np.ndarray, terms: np.ndarray) -> int:
    """Write a title's first distinct grams, all of one weight, and give their number."""
    count, previous = wide(0), np.uint64(0)
    for token in range(len(title)):
        at, stop = wide(letter_offsets[title[token]]), wide(letter_offsets[title[token] + 1])
        while at < stop:
            is_wide = (
                letters[at] >= 0xE3
            )  # the first of the three bytes of a Chinese, Japanese or Korean letter
            size = 3 if is_wide else _GRAM_LETTERS * (1 if letters[at] < 0x80 else 2)
            piece = np.uint64(0)
            for byte in range(at, min(at + size, stop)):
                piece = piece << np.uint64(8) | np.uint64(letters[byte])
            count = _add_gram(terms, count, piece)
            if previous:
                count = _add_gram(terms, count, mix(previous) + piece)
            at, previous = at + size if is_wide else stop, piece
    for at in range(count):
        term = terms[at]
        term.weight, term.lead, term.detail = FULL / math.sqrt(count), 0, FULL_BYTE / math.sqrt(count)
    return count
