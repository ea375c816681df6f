"""Mending the names that segmenting cut: 泽 + 连斯基, 马克 + 龙, 扎克 + 伯格."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ldatransforms.kernels.jit import kernel
from ldatransforms.text.lexicon import TAGS, WordFacts
from ldatransforms.text.tokens import Tokens

# Verbs, measures and particles also stand next to a name again and again, as do "the case of" and the like.
_IS_GRAMMAR = np.array([tag[:1] in set("cemopqruvy") for tag in TAGS])
_NO_PART = pa.array(list("案称说方后前中上下内外时等版级式人队籍系市县省区村镇新老大小原现男女"))
_MOST_FREQUENT_PART, _MOST_FREQUENT_HALF = 30_000, 200
# Two characters of the kind that spell foreign names by their sound.
_IS_SYLLABLES = (
    "^[阿埃艾安奥巴拜班贝本比波伯博布茨达戴德迪蒂多厄恩尔菲费芬夫弗福盖戈格根古哈赫胡霍基吉加贾杰卡凯坎科克肯库"
    "拉莱兰朗劳勒雷里利林卢鲁伦罗洛马玛迈曼梅蒙米莫默姆穆纳娜奈内尼涅纽努诺帕佩皮普齐奇恰乔切萨塞赛桑瑟森沙什"
    "施舒思斯索塔泰坦特提图托瓦万威韦维温沃乌西希谢辛逊雅亚耶伊尤约泽扎兹佐]{2}$"
)


def mended_words(tokens: Tokens, facts: WordFacts, best: np.ndarray) -> pa.StringArray:
    """The words `best[best >= 0]`, each with any piece of a name that is always beside it in its article."""
    words = tokens.words
    is_chinese = pc.binary_length(words).to_numpy() == 3 * facts.length
    is_part = is_chinese & (facts.length == 1) & (facts.frequency < _MOST_FREQUENT_PART)
    is_part &= ~_IS_GRAMMAR[facts.part_of_speech] & ~pc.is_in(words, _NO_PART).to_numpy(zero_copy_only=False)
    is_syllables = pc.match_substring_regex(words, _IS_SYLLABLES).to_numpy(zero_copy_only=False)
    sides = np.zeros((*best.shape, 3), np.int32)
    _find_sides(tokens.offsets, tokens.ids, best, np.full(len(words), -1, np.int32), sides)
    word_ids = best[best >= 0]
    before, after, count = sides[best >= 0].T
    # An everyday word has to show it more often than a name.
    is_name = (facts.is_name | (facts.frequency == 0))[word_ids]
    is_cut = is_chinese[word_ids] & (facts.length[word_ids] <= 3) & (count >= np.where(is_name, 3, 5))
    # Two well-known names side by side are a list: 巴林、伊朗.
    is_half = is_syllables & (facts.frequency < _MOST_FREQUENT_HALF)
    head, tail = (
        words.take(
            pa.array(side, mask=~(is_cut & (side >= 0) & (is_part[side] | is_half[side] & is_half[word_ids])))
        )
        for side in (before, after)
    )
    return pc.binary_join_element_wise(head, words.take(word_ids), tail, "", null_handling="skip")


@kernel
def _find_sides(
    offsets: np.ndarray, ids: np.ndarray, best: np.ndarray, ranks: np.ndarray, sides: np.ndarray
) -> None:
    """For each of `best`: the word that is always before it or -1, the same for after it, and its count."""
    for article in range(len(best)):
        start, stop = offsets[article], offsets[article + 1]
        for rank in range(best.shape[1]):
            if best[article, rank] >= 0:
                ranks[best[article, rank]] = rank
        for at in range(start, stop):
            rank = ranks[ids[at]]
            if rank >= 0 and best[article, rank] == ids[at]:
                before = ids[at - 1] if at > start else -1
                after = ids[at + 1] if at + 1 < stop else -1
                is_first = sides[article, rank, 2] == 0
                sides[article, rank, 0] = before if is_first or sides[article, rank, 0] == before else -1
                sides[article, rank, 1] = after if is_first or sides[article, rank, 1] == after else -1
                sides[article, rank, 2] += 1
