"""An article's heaviest words, weighed by how often and how early they come."""

import math

import numpy as np

from ldatransforms.clustering.background import english_counts
from ldatransforms.clustering.online.compiling import kernel_entry, wide
from ldatransforms.clustering.online.records import TERM, TERMS
from ldatransforms.clustering.online.vectors import cutoff
from ldatransforms.clustering.settings import Weights
from ldatransforms.text import lexicon
from ldatransforms.text.tokens import Tokens
from ldatransforms.text.vocabulary import Vocabulary
from ldatransforms.text.weights import inverse_document_frequency

_LEAD_WORDS = 35.0  # the lead's extra weight has halved by this word of the body
_REPEAT_POWER = 0.7
_NUMBER = 0.5
_UNKNOWN_IN_SUBTOPICS = 0.7
_SINGLE_CHARACTER = 0.05
_IS_NOUN = np.array([tag[:1] in ("n", "j", "") or tag in ("vn", "l", "i", "s") for tag in lexicon.TAGS])


@kernel_entry
def _heaviest(
    offsets: np.ndarray,
    ids: np.ndarray,
    title_lengths: np.ndarray,
    words: np.ndarray,
    rarities: np.ndarray,
    emphasis: tuple[float, float, float, float, float],
    sums: np.ndarray,
    seen: np.ndarray,
    ranks: np.ndarray,
    term_offsets: np.ndarray,
    terms: np.ndarray,
) -> None:
    """Each word's `TERM` scaled by its use in an article, in order of first use. Three arguments are room."""
    story_title, story_lead, subtopic_title, subtopic_lead, power = emphasis
    kept = 0
    for row in range(len(offsets) - 1):
        count, body = 0, offsets[row] + title_lengths[row]
        for at in range(offsets[row], offsets[row + 1]):
            word = ids[at]
            if sums[word, 0] == 0:
                seen[count], sums[word, 2] = word, at < body
                count += 1
            earliness = _LEAD_WORDS / (_LEAD_WORDS + at - body)
            sums[word, 0] += story_title if at < body else 1 + story_lead * earliness
            sums[word, 1] += subtopic_title if at < body else 1 + subtopic_lead * earliness
        for at in range(count):
            word = seen[at]
            sums[word, 0] = math.pow(sums[word, 0], np.float32(power)) * words[word].for_story
            ranks[at] = sums[word, 0] * rarities[word] / (1 + 1e-5 * at)  # of equals, the earlier
        least = cutoff(ranks[:count], wide(TERMS))
        for at in range(count):
            word = seen[at]
            if ranks[at] > least:
                term = terms[kept]
                term.hash, term.background, term.in_title = (
                    words[word].hash,
                    words[word].background,
                    sums[word, 2],
                )
                term.for_story = sums[word, 0]
                term.for_subtopic = math.pow(sums[word, 1], np.float32(power)) * words[word].for_subtopic
                kept += 1
            sums[word, 0] = sums[word, 1] = 0
        term_offsets[row + 1] = kept


def _select(
    tokens: Tokens, words: np.ndarray, rarities: np.ndarray, emphasis: tuple[float, ...]
) -> tuple[np.ndarray, np.ndarray]:
    words["hash"] = tokens.word_hashes >> np.uint64(32)
    offsets = np.zeros(len(tokens) + 1, np.int64)
    terms = np.empty(np.minimum(tokens.lengths, TERMS).sum(), TERM)
    room = (
        np.zeros((len(words), 3), np.float32),
        np.empty(len(words), np.int32),
        np.empty(len(words), np.float32),
    )
    constants: tuple = tuple(map(float, emphasis))
    rarities = rarities.astype(np.float32)
    _heaviest(
        tokens.offsets, tokens.ids, tokens.title_lengths, words, rarities, constants, *room, offsets, terms
    )
    return offsets, terms[: offsets[-1]]


def hybrid_terms(tokens: Tokens, weights: Weights) -> tuple[np.ndarray, np.ndarray]:
    """The offsets and `TERM`s of each article. Names tell stories apart, but not a story's sub-topics."""
    facts = lexicon.describe(tokens.words)
    counts = facts.frequency + english_counts(tokens)
    is_unknown = counts == 0  # as most names in the news are
    slight = np.where(facts.is_number, _NUMBER, np.where(facts.length == 1, _SINGLE_CHARACTER, 0))
    by_kind = np.where(_IS_NOUN[facts.part_of_speech], 1, weights.other_words)
    words = np.zeros(len(tokens.words), TERM)
    words["for_story"] = np.where(
        slight, slight, np.where(facts.is_name | is_unknown, weights.names, by_kind)
    )
    words["for_subtopic"] = np.where(slight, slight, np.where(is_unknown, _UNKNOWN_IN_SUBTOPICS, 1))
    words["background"] = np.minimum(counts, np.iinfo(np.uint16).max)
    rarities = np.log1p(60_000 / (counts + 10.0))
    emphasis = weights.story_title, weights.story_lead, weights.subtopic_title, weights.subtopic_lead
    return _select(tokens, words, rarities, (*emphasis, _REPEAT_POWER))


def vsm_terms(tokens: Tokens, vocabulary: Vocabulary) -> tuple[np.ndarray, np.ndarray]:
    """Tan and Wang's tf * log(N / df + 0.1) for content words. A word that the model lacks has a df of 1."""
    frequencies = np.append(vocabulary.document_frequency, 1)[vocabulary.lookup(tokens.words)]
    idf = inverse_document_frequency(frequencies, vocabulary.documents)
    words = np.zeros(len(tokens.words), TERM)
    words["for_story"] = words["for_subtopic"] = idf * lexicon.is_content_word(tokens.words)
    return _select(tokens, words, np.ones(len(words)), (1, 0, 1, 0, 1))
