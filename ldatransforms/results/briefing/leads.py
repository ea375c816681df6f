"""The opening of an article, to print under its headline."""

import re

import numpy as np
import pyarrow.compute as pc

from ldatransforms.results.briefing.index import ArticleIndex
from ldatransforms.text.headlines import first_sentence
from ldatransforms.text.markup import plain_text
from ldatransforms.text.titles import width

_WIDTH, _LEAST_WIDTH = 240, 24
_SEARCHED = 1200
# A line that goes on in lower case was only wrapped.
_LINE_END = re.compile(r"(?<=[。！？])|\n(?! *[a-z])")
_ENCLOSED = re.compile(r"[(（][^()（）\n]{1,80}[)）]|《[^《》\n]{1,80}》|“[^“”\n]{1,80}”")
# Inside brackets or quotes these end no sentence, so private characters stand in while a text is split.
_STOPS, _STAND_INS = "。！？.!?", "\ue000\ue001\ue002\ue003\ue004\ue005"
_HIDE, _RESTORE = str.maketrans(_STOPS, _STAND_INS), str.maketrans(_STAND_INS, _STOPS)
# Each pair of Chinese characters, and the start of each longer Latin word.
_WORDS = re.compile(r"(?=([一-鿿]{2}|(?<![a-z])(?:[a-z]{4}|[a-z]{3}(?![a-z]))))")
_LITTLE_WORDS = re.compile(r"[的了是在和与]|\b(?:the|and|for|with|from|that|this)\b")
# A sentence that says when is news, even under a headline that is all metaphor.
_WHEN = re.compile(r"[0-9]日|[今昨近]日|[今昨]天|日前|(?:Mon|Tues|Wednes|Thurs|Fri|Satur|Sun)day")
_FURNITURE = re.compile(r"_.*_|\|.*\||>.*>|(?:来源|作者|编辑|原标题|时间)\s*[:：]|摄$|供图|^(?:资料图|图为)")


def article_leads(index: ArticleIndex, rows: np.ndarray) -> dict[int, str]:
    """The first sentence of each article at `rows` that shares a word with its headline or says when."""
    leads = {}
    for part_rows, part in index.results.parts_at(np.unique(rows), ["headline", "text"]):
        openings = pc.utf8_slice_codeunits(plain_text(part["text"].combine_chunks()), 0, _SEARCHED)
        texts = zip(part["headline"].to_pylist(), openings.to_pylist(), strict=True)
        for row, (headline, opening) in zip(part_rows.tolist(), texts, strict=True):
            if lead := _lead(headline or "", opening):
                leads[row] = lead
    return leads


def _lead(headline: str, text: str) -> str:
    """Pages often start with their title again, alone or run into the text, then bylines and adverts."""
    text = text.strip()
    if (
        not headline.isascii()
        and text.startswith(headline)
        and text[len(headline) :][:1] not in "，,、；;：:"
    ):
        text = text[len(headline) :]
    title, unfinished = _letters(headline), ""
    words = set(_WORDS.findall(_LITTLE_WORDS.sub(" ", headline.lower())))

    def is_related(sentence: str) -> bool:
        return not words or any(map(sentence.lower().__contains__, words)) or bool(_WHEN.search(sentence))

    for line in filter(is_related, _LINE_END.split(_ENCLOSED.sub(_without_stops, text))):
        lead = first_sentence(line, _WIDTH).lstrip('" ').translate(_RESTORE)
        is_title = len(_letters(lead).replace(title, "")) < 4 or _letters(lead) in title
        if width(lead) >= _LEAST_WIDTH and not is_title and is_related(lead) and not _FURNITURE.search(lead):
            stop = "。" if re.search("[一-鿿]", lead) else "."
            if f"{lead[-3:]}{stop}" in line.translate(_RESTORE):
                return lead + stop
            if lead.endswith("…"):
                return lead
            unfinished = unfinished or lead
    return unfinished


def _without_stops(enclosed: re.Match[str]) -> str:
    """A quotation that ends with a full stop ends its sentence too."""
    if enclosed[0].endswith(("。”", ".”")):
        return f"{enclosed[0][:-2].translate(_HIDE)}”{enclosed[0][-2]}"
    return enclosed[0].translate(_HIDE)


def _letters(text: str) -> str:
    return re.sub(r"[\W_]+", "", text).lower()
