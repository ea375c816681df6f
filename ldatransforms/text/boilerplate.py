"""Disclaimers, credits and adverts: sentences that come with an article but are not part of it."""

import numpy as np

from ldatransforms.text.index import is_among
from ldatransforms.text.salient import salient_words
from ldatransforms.text.sentences import CONTENT, Sentences, read_sentences, word_kinds
from ldatransforms.text.tokens import Tokens, offsets_of, rows_of

MIN_ARTICLES = 3
_SUBJECT_WORDS = 12
_TOKENS_AT_ONCE = 1 << 20


def learn_boilerplate(tokens: Tokens) -> np.ndarray:
    """The sorted uint64 hashes of the boilerplate sentences in `tokens`, which should hold no reprints.

    A statement that a story's articles all quote is repeated too, so a repeated sentence needs two of three
    signs: its articles are about different things, it has little to do with their titles, and it uses
    the words of credits and adverts.
    """
    kinds = word_kinds(tokens.spellings)
    sentences = read_sentences(tokens, kinds)
    articles = rows_of(tokens.sentence_offsets)
    is_repeated = _is_repeated(tokens, sentences)
    found = np.flatnonzero(is_repeated)
    if not len(found):
        return np.empty(0, np.uint64)
    found = found[np.argsort(sentences.hashes[found], kind="stable")]
    hashes, holders = sentences.hashes[found], articles[found]
    is_new = np.append(True, (hashes[1:] != hashes[:-1]) | (holders[1:] != holders[:-1]))
    found, holders = found[is_new], holders[is_new]
    hashes, firsts, sizes = np.unique(hashes[is_new], return_index=True, return_counts=True)
    groups = np.repeat(np.arange(len(hashes)), sizes)

    # To see whether a sentence's articles are related, each is compared with one partner. Partners are half
    # the list apart, since neighbours in time are often of one story.
    partners = firsts[groups] + (np.arange(len(found)) - firsts[groups] + sizes[groups] // 2) % sizes[groups]
    subjects = _subjects(tokens, kinds, sentences, is_repeated)
    related = _share_a_word(subjects[holders], subjects[holders[partners]])
    unrelated = np.bincount(groups, related) < sizes / 3
    off_topic = np.bincount(groups, sentences.title_words[found] > 0) < sizes / 3
    has_cues = np.bincount(groups, sentences.cues[found] >= 2) > sizes / 2
    return hashes[(sizes >= MIN_ARTICLES) & (unrelated.astype(int) + off_topic + has_cues >= 2)]


def without_boilerplate(tokens: Tokens, boilerplate: np.ndarray) -> Tokens:
    """Empty the sentences that `learn_boilerplate` found, and plain credits. Titles are kept whole."""
    sentences = read_sentences(tokens, word_kinds(tokens.spellings))
    dropped = sentences.is_credit | is_among(sentences.hashes, boilerplate)
    dropped[tokens.sentence_offsets[:-1]] = False
    return _without(tokens, sentences, dropped)


def _without(tokens: Tokens, sentences: Sentences, dropped: np.ndarray) -> Tokens:
    """Empty the `dropped` sentences. This equals `tokens.keep`, with less memory."""
    if not dropped.any():
        return tokens
    ends = offsets_of(np.where(dropped, 0, sentences.lengths))
    return tokens.with_ids(ends, tokens.ids[np.repeat(~dropped, sentences.lengths)])


def _is_repeated(tokens: Tokens, sentences: Sentences) -> np.ndarray:
    in_body = sentences.lengths > 0
    in_body[tokens.sentence_offsets[:-1]] = False
    hashes = np.sort(sentences.hashes[in_body])
    later = hashes[MIN_ARTICLES - 1 :]
    return in_body & is_among(sentences.hashes, np.unique(later[later == hashes[: len(later)]]))


def _subjects(tokens: Tokens, kinds: np.ndarray, sentences: Sentences, is_repeated: np.ndarray) -> np.ndarray:
    """Each article's main words, from its title and the sentences that few other articles have."""
    own = _without(tokens, sentences, is_repeated | sentences.is_credit)
    counts = np.zeros(len(kinds))
    for start in range(0, len(own.ids), _TOKENS_AT_ONCE):
        counts += np.bincount(own.ids[start : start + _TOKENS_AT_ONCE], minlength=len(kinds))
    weights = np.log1p(len(own.ids) / np.maximum(counts, 1)) * (kinds == CONTENT) * (counts > 1)
    return salient_words(own, weights, _SUBJECT_WORDS)


def _share_a_word(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    both = np.sort(np.hstack([first, second]), axis=1)
    return ((both[:, 1:] == both[:, :-1]) & (both[:, 1:] >= 0)).any(axis=1)
