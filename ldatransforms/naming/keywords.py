"""The words that say what an article is about."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ldatransforms.naming.mending import mended_words
from ldatransforms.text import credits
from ldatransforms.text.index import WordIndex
from ldatransforms.text.lexicon import TAGS, describe
from ldatransforms.text.salient import salient_words
from ldatransforms.text.titles import NOT_LETTERS
from ldatransforms.text.tokens import Tokens
from ldatransforms.text.vocabulary import Vocabulary

KEYWORDS = 10

# Words of reporting itself, such as "reporter" and "said", which occur in news on every subject.
_REPORTING = """
记者 报道 消息 日电 日讯 本报讯 标题 原标题 图片 图为 资料 视频 新闻 媒体 网友 表示 介绍 指出 认为 据悉 获悉
了解 相关 有关 进行 情况 问题 目前 近日 日前 今天 今日 昨天 昨日 今年 去年 当天 时间 最新 最新消息 事件 方面
管理处 办公室 负责人 工作人员 有关部门 相关部门 两人 工作 成为 出现 有限公司 新华社 新华网 中新网 中新社
人民网 央视网 环球网 环球时报 客户端 频道 责任编辑 责编 编辑 来源 作者 通讯员 新闻网 本台 播发 本文 本站
本网 小编 外媒 美媒 英媒 俄媒 日媒 韩媒 台媒 港媒 法媒 德媒 央媒 官媒
said say told according reuters reuter ap afp news report reported mr mrs ms year new
monday tuesday wednesday thursday friday saturday sunday http https www com cn html nbsp
"""
_NEVER = pa.array(_REPORTING.split())
_SELDOM = pa.array((credits.LABELS + credits.STRONG).split())
_IS_QUANTITY = rf"^[0-9{NOT_LETTERS}]+(?:[a-z]{{0,2}}|[^\x00-\x7f]{{1,2}})$"
# Segmenting guesses at words that it does not know, and glues function words to their neighbours: 已致, 日起.
_IS_PHRASE = r"^[已未被称将致与及等或且并就这之日].$"
_IS_GLUED = (
    r"^[已未获被称将致案不为在与及等或且从对并就向日月年名例条人后这之愿].{1,2}$"
    r"|^.{1,2}[已被称将的在与及等或且后时起下系要也都还]$|某|女士$|先生$"
)

# By the first letter of jieba's tag. Words that it does not know are mostly names, and English.
_WEIGHT_OF_CLASS = {"": 1.0, "n": 1.0, "j": 1.0, "v": 0.75, "l": 0.7, "s": 0.6, "b": 0.6, "i": 0.5, "a": 0.4}
_WEIGHT_OF_TAG = np.array([_WEIGHT_OF_CLASS.get(tag[:1], 0.2) for tag in TAGS])
# Counts in jieba's dictionary. A word's rarity in the language is measured between these two.
_COMMON, _RARE = 100_000, 100


def article_keywords(tokens: Tokens, vocabulary: Vocabulary, bonds: np.ndarray | None = None) -> pa.ListArray:
    """Up to `KEYWORDS` words for each article, best first. Words that are new to the model count too.

    A word weighs by its rarity in the corpus and in the language. The second keeps an event's own name
    among the keywords when the whole corpus is about it. `bonds` are the model's learnt hashes, by which
    the pieces of a name are joined.
    """
    words, facts = tokens.words, describe(tokens.spellings)
    frequency = np.append(vocabulary.document_frequency, 2)[vocabulary.lookup(tokens.spellings)]
    # Rarity is capped at one article in 300, since still rarer words are often miscut or misspelt.
    in_corpus = np.log1p(np.minimum(max(vocabulary.documents, 1) / frequency, 300))
    in_language = np.log1p(_COMMON / (facts.frequency + _RARE))
    weights = (in_corpus + 0.5 * in_language) * _WEIGHT_OF_TAG[facts.part_of_speech]
    weights[WordIndex.of(_SELDOM).find(tokens.word_hashes) >= 0] *= 0.5
    weights[(facts.length < 2) | (WordIndex.of(_NEVER).find(tokens.word_hashes) >= 0)] = 0
    unknown = np.flatnonzero((facts.frequency == 0) & (weights > 0))
    guessed = words.take(unknown)
    for pattern, factor in (f"{_IS_QUANTITY}|{_IS_PHRASE}", 0), (_IS_GLUED, 0.15):
        weights[unknown[np.asarray(pc.match_substring_regex(guessed, pattern))]] *= factor
    best = salient_words(tokens, weights, KEYWORDS)
    return mended_words(tokens, facts, best, np.empty(0, np.uint64) if bonds is None else bonds)
