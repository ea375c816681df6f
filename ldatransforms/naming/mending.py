"""Mending the names that segmenting cut: 泽 + 连斯基, 马克 + 龙, 扎克 + 伯格."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ldatransforms.kernels.jit import kernel
from ldatransforms.text.bonds import AFTER, BEFORE, bond_hashes, is_chinese
from ldatransforms.text.index import is_among
from ldatransforms.text.lexicon import TAGS, WordFacts
from ldatransforms.text.tokens import Tokens, id_at, offsets_of

# Verbs, measures and particles also stand next to a name again and again, as do "the case of" and the like.
_IS_GRAMMAR = np.array([tag[:1] in set("cemopqruvy") for tag in TAGS])
_NO_PART = "案称说方后前中上下内外时等版级式人队籍系市县省区村镇新老大小原现男女丨"
# Counts in jieba's dictionary, above which a character or a longer word is no part of a name.
_MOST_FREQUENT_PART, _MOST_FREQUENT_HALF = 30_000, 200
_LONGEST_NAME = 6
# Two names that both start with a common surname are two people: 陈冬、刘洋.
_SURNAMES = (
    "王李张刘陈杨黄赵吴周徐孙朱胡郭何林高郑梁谢宋唐许韩冯邓曹彭曾肖田董潘袁蔡蒋余于叶程魏吕丁沈姜崔汤江金汪"
)


def mended_words(tokens: Tokens, facts: WordFacts, best: np.ndarray, bonds: np.ndarray) -> pa.ListArray:
    """Each row of the word ids `best` as words, each joined with the other pieces of its name.

    Two pieces belong together if the sorted hashes `bonds` say so, or, for a name that is newer than the
    model, if they are side by side several times in the article and never apart.
    """
    words = tokens.words
    chinese = is_chinese(words, facts)
    is_character = chinese & (facts.length == 1) & ~tokens.spellings.start_with(_NO_PART)
    is_part = is_character & (facts.frequency < _MOST_FREQUENT_PART) & ~_IS_GRAMMAR[facts.part_of_speech]
    is_name = chinese & (facts.is_name | (facts.frequency == 0))
    # Two well-known names side by side are a list: 巴林、伊朗.
    is_half = is_name & (facts.length > 1) & (facts.frequency < _MOST_FREQUENT_HALF)
    is_person = tokens.spellings.start_with(_SURNAMES)

    found, may_join = np.zeros((*best.shape, 5), np.int32), np.zeros(best.shape, bool)
    room = np.full(len(words), -1, np.int32)
    _find_sides(tokens.offsets, tokens.ids, best, is_character, is_half, room, found, may_join)
    rows, ranks = np.nonzero(may_join)
    word_ids, found = best[rows, ranks], found[rows, ranks]
    neighbours, is_always, count = found[:, :2], found[:, 2:4] == found[:, 4:], found[:, 4]
    lengths = facts.length[word_ids]
    # An everyday word has to show it more often than a name.
    is_repeated = chinese[word_ids] & (lengths <= 3) & (count >= np.where(is_name[word_ids], 3, 5))
    bound, joined = [], []
    for side in BEFORE, AFTER:
        near = neighbours[:, side]
        is_bound = (near >= 0) & chinese[near] & (is_name[word_ids] | is_part[near])
        is_bound[is_bound] = is_among(bond_hashes(tokens, word_ids[is_bound], near[is_bound], side), bonds)
        are_halves = is_half[near] & is_half[word_ids] & (lengths + facts.length[near] <= _LONGEST_NAME)
        are_halves &= ~(is_person[near] & is_person[word_ids])
        is_local = is_repeated & is_always[:, side] & (near >= 0)
        bound.append(is_bound)
        joined.append(
            is_bound & (are_halves | is_part[near] | is_character[near] & is_name[word_ids])
            | is_local & (is_part[near] | are_halves & (lengths + facts.length[near] == 4))
        )
    # A guessed word that is bound on both sides straddles its neighbours: 核污染 + 水排 + 海.
    joined[BEFORE] |= bound[BEFORE] & joined[AFTER] & (facts.frequency[word_ids] == 0)
    # A piece that is a keyword too is said once, by the keyword that took it in or else by the better one.
    kept = best >= 0
    for side in BEFORE, AFTER:
        some = np.flatnonzero(joined[side])
        taker, taken = np.nonzero(best[rows[some]] == neighbours[some, side, None])
        taker = some[taker]
        joins_back = np.zeros(best.shape, bool)
        joins_back[rows, ranks] = joined[1 - side]
        is_mutual = joins_back[rows[taker], taken]
        kept[rows[taker], taken] &= (is_mutual & (taken < ranks[taker])) | (taken == ranks[taker])
    some = np.flatnonzero(joined[BEFORE] | joined[AFTER])
    head, tail = (
        words.take(pa.array(neighbours[some, side], mask=~joined[side][some])) for side in (BEFORE, AFTER)
    )
    whole = pc.binary_join_element_wise(head, words.take(word_ids[some]), tail, "", null_handling="skip")
    chosen = best.copy()
    chosen[rows[some], ranks[some]] = len(words) + np.arange(len(some))
    offsets = offsets_of(kept.sum(axis=1)).astype(np.int32)
    return pa.ListArray.from_arrays(offsets, pa.concat_arrays([words, whole]).take(chosen[kept]))


@kernel
def _find_sides(
    offsets: np.ndarray,
    ids: np.ndarray,
    best: np.ndarray,
    is_character: np.ndarray,
    is_half: np.ndarray,
    ranks: np.ndarray,
    found: np.ndarray,
    may_join: np.ndarray,
) -> None:
    """For each of `best`: the words before and after its first use or -1, their counts there, and its own.

    `may_join` marks the few that stand beside a lone character, or are half a name beside another half.
    """
    for article in range(len(best)):
        start, stop = offsets[article], offsets[article + 1]
        for rank in range(best.shape[1]):
            if best[article, rank] >= 0:
                ranks[best[article, rank]] = rank
        for at in range(start, stop):
            rank = ranks[id_at(ids, at)]
            if rank >= 0:
                for side in range(2):
                    near = at + 2 * side - 1
                    neighbour = ids[near] if start <= near < stop else -1
                    if found[article, rank, 4] == 0:
                        found[article, rank, side] = neighbour
                        may_join[article, rank] |= (neighbour >= 0) & (
                            is_character[neighbour] | is_half[neighbour] & is_half[ids[at]]
                        )
                    found[article, rank, 2 + side] += found[article, rank, side] == neighbour
                found[article, rank, 4] += 1
        for rank in range(best.shape[1]):
            if best[article, rank] >= 0:
                ranks[best[article, rank]] = -1
