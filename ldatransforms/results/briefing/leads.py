"""The sentence of an article that tells its news, to print under its headline."""

import re
from collections.abc import Iterator

import numpy as np

from ldatransforms.results.briefing.index import ArticleIndex
from ldatransforms.results.sentences import split_sentences
from ldatransforms.text.headlines import shortened, without_dateline
from ldatransforms.text.titles import width

_WIDTH, _LEAST_WIDTH = 240, 24
_SEARCHED = 1500
# A later sentence must share this much more with the headline, for each place, to be preferred.
_PLACE_FACTOR = 0.8
_WHEN_MERIT = 0.2
# Each pair of Chinese characters, and the start of each longer Latin word.
_WORDS = re.compile(r"(?=([一-鿿]{2}|(?<![a-z])(?:[a-z]{4}|[a-z]{3}(?![a-z]))))")
_LITTLE_WORDS = re.compile(r"[的了是在和与]|\b(?:the|and|for|with|from|that|this)\b")
# A sentence that says when is news, even under a headline that is all metaphor.
WHEN = re.compile(r"[0-9]日|[今昨近]日|[今昨]天|日前|(?:Mon|Tues|Wednes|Thurs|Fri|Satur|Sun)day")
_FURNITURE = re.compile(
    r"_.*_|\|.*\||>.*>|(?:来源|作者|编辑|原标题|时间)\s*[:：]|摄\W?$|供图|^\W?(?:资料图|图为)"
)
# The sentence says that people met or spoke, and stops before what they said.
ONLY_THE_OCCASION = re.compile(
    r"(?:(?:召开|举行|举办|出席|主持)[^，,]*(?:会|会议|会上)|(?:会|会议)[^，,]{0,20}(?:召开|举行|举办)"
    r"|(?:介绍|通报|发布)[^，,]*(?:情况|通报)|[答回]记者[提]?问|(?:作出?|进行)了?(?:回应|解答|介绍|解读)|发表(?:重要)?讲话|表态"
    r"|(?:held|gave|hosted) an? (?:\w+ )?(?:conference|briefing|meeting)(?: \w+){0,5})\W*$"
)
# It points back to a sentence that the reader will not see, or is a quotation with no speaker.
LEANS_BACK = re.compile(
    r"[他她它这那其该但而]|对此|此外|同时|另外|因此|所以|不过|然而|随后|与此|为此|上述|[一二三四五]是"
    r"|(?:He|She|It|They|This|That|These|But|And|However|Meanwhile)\b|.*如是说|[“\"][^“”\"]*[”\"]$"
)
_STOP = re.compile(r"[。！？.!?][”’」\"]?$")


def article_leads(index: ArticleIndex, rows: np.ndarray) -> dict[int, str]:
    """The lead of each article at `rows` that has one."""
    rows = np.unique(rows)
    segment, headlines = index.texts.only(rows), index.take(rows, ["headline"])["headline"].to_pylist()
    leads = (lead_of(headline or "", segment.text(2 * n + 1)) for n, headline in enumerate(headlines))
    return {row: lead for row, lead in zip(rows.tolist(), leads, strict=True) if lead}


def words_of(text: str) -> set[str]:
    """Rough words, for telling how much two sentences share."""
    return set(_WORDS.findall(_LITTLE_WORDS.sub(" ", text.lower())))


def is_whole(sentence: str) -> bool:
    """Whether a sentence ends with a stop, unlike a heading or one that was cut short."""
    return bool(_STOP.search(sentence))


def lead_of(headline: str, text: str) -> str:
    """The sentence near the start that covers most of the headline, or "" if none is related to it."""
    wanted, best, best_merit = words_of(headline), "", 0.0
    for place, sentence in enumerate(prose(headline, text[:_SEARCHED], _WIDTH)):
        shared = len(wanted & words_of(sentence)) / len(wanted) if wanted else 1.0
        merit = (shared + _WHEN_MERIT * bool(WHEN.search(sentence))) * _PLACE_FACTOR**place
        merit *= 0.05 if ONLY_THE_OCCASION.search(sentence) else 0.3 if LEANS_BACK.match(sentence) else 1
        merit *= 1 if is_whole(sentence) else 0.7 if sentence.endswith("…") else 0.01
        if merit > best_merit:
            best, best_merit = sentence, merit
        if best_merit >= (1 + _WHEN_MERIT) * _PLACE_FACTOR ** (place + 1):
            break  # no later sentence can do better
    return best


def prose(headline: str, text: str, widest: int) -> Iterator[str]:
    """The sentences of a text without its dateline, credits, captions and repeats of its headline.

    One that is wider than `widest` is cut at a comma, and ends with an ellipsis.
    """
    text = text.strip()
    # Pages often run the title into the text. In English, a first sentence may rightly start with it.
    if (
        not headline.isascii()
        and text.startswith(headline)
        and text[len(headline) :][:1] not in "，,、；;：:"
    ):
        text = text[len(headline) :]
    title = _letters(headline)
    for sentence in split_sentences(text):
        sentence = without_dateline(sentence.lstrip('" ')) if width(sentence) >= _LEAST_WIDTH else ""
        is_title = len(_letters(sentence).replace(title, "")) < 4 or _letters(sentence) in title
        if width(sentence) >= _LEAST_WIDTH and not is_title and not _FURNITURE.search(sentence):
            yield shortened(sentence, widest)


def _letters(text: str) -> str:
    return re.sub(r"[\W_]+", "", text).lower()
