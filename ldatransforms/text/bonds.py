"""Learning which rare Chinese words are pieces of a name that segmenting cut: 泽 + 连斯基, 苏享 + 茂.

A piece has the same neighbour nearly every time. Such a *bond* is stored as a hash of the two words.
"""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ldatransforms.kernels.jit import kernel
from ldatransforms.text.lexicon import WordFacts, describe
from ldatransforms.text.tokens import Tokens, id_at

MIN_ARTICLES = 3
_LEAST_SHARE = 0.7
_MOST_FREQUENT_PIECE = 3000  # a count in jieba's dictionary
_LONGEST_PIECE = 3
BEFORE, AFTER = 0, 1


def is_chinese(words: pa.StringArray, facts: WordFacts) -> np.ndarray:
    """A mask of the words that are wholly in three-byte characters."""
    return pc.binary_length(words).to_numpy() == 3 * facts.length


def learn_bonds(tokens: Tokens) -> np.ndarray:
    """The `bond_hashes` of the short, rare words that have one neighbour in most of their articles."""
    facts = describe(tokens.spellings)
    chinese = is_chinese(tokens.words, facts)
    may_be_piece = chinese & (facts.length > 1) & (facts.length <= _LONGEST_PIECE)
    may_be_piece &= facts.frequency < _MOST_FREQUENT_PIECE
    votes = np.zeros((len(chinese), 2, 3), np.int32)
    articles = np.zeros((len(chinese), 2), np.int32)
    _vote(tokens.offsets, tokens.ids, may_be_piece, articles, votes)
    bonds = []
    for side in BEFORE, AFTER:
        neighbours, counts = votes[:, side, 0], votes[:, side, 2]
        is_bound = (counts >= np.maximum(MIN_ARTICLES, _LEAST_SHARE * articles[:, 0])) & (neighbours >= 0)
        words = np.flatnonzero(is_bound & chinese[neighbours])
        bonds.append(bond_hashes(tokens, words, neighbours[words], side))
    return np.concatenate(bonds)


def bond_hashes(tokens: Tokens, words: np.ndarray, neighbours: np.ndarray, side: int) -> np.ndarray:
    """A uint64 for each word id with the neighbour on that `side` of it. Models store these."""
    hashes = tokens.word_hashes
    return hashes[words] * np.uint64(0x9E3779B97F4A7C15) + hashes[neighbours] + np.uint64(side)


@kernel
def _vote(
    offsets: np.ndarray, ids: np.ndarray, wanted: np.ndarray, articles: np.ndarray, votes: np.ndarray
) -> None:
    """Find each wanted word's commonest neighbours, by its first use in each article.

    The first pass is Boyer and Moore's majority vote, and the second counts the winners. `votes[word, side]`
    is the neighbour, its lead and its count. `articles[word]` is its count and a mark of the last one.
    """
    for counting in range(2):
        for article in range(len(offsets) - 1):
            start, stop, mark = offsets[article], offsets[article + 1], 2 * article + counting + 1
            for at in range(start, stop):
                word = id_at(ids, at)
                if not wanted[word] or articles[word, 1] == mark:
                    continue
                articles[word, 0] += counting
                articles[word, 1] = mark
                for side in range(2):
                    near = at + 2 * side - 1
                    neighbour = ids[near] if start <= near < stop else -1
                    if counting:
                        votes[word, side, 2] += votes[word, side, 0] == neighbour
                    else:
                        if votes[word, side, 1] == 0:
                            votes[word, side, 0] = neighbour
                        votes[word, side, 1] += 1 if votes[word, side, 0] == neighbour else -1
