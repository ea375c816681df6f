"""The opening of an article, to print under its headline."""

import re

import numpy as np
import pyarrow.compute as pc

from ldatransforms.briefing.index import ArticleIndex
from ldatransforms.clustering.names.headlines import first_sentence
from ldatransforms.clustering.names.titles import width
from ldatransforms.text.markup import plain_text

_WIDTH, _LEAST_WIDTH = 240, 24
_SEARCHED = 1200
# A line that goes on in lower case was only wrapped.
_LINE_END = re.compile(r"(?<=[。！？])|\n(?! *[a-z])")
_FURNITURE = re.compile(r"_.*_|\|.*\||>.*>|(?:来源|作者|编辑|原标题|时间)\s*[:：]|摄$|供图|^(?:资料图|图为)")


def article_leads(index: ArticleIndex, rows: np.ndarray) -> dict[int, str]:
    """The first sentence of each article at `rows` that has one besides its title."""
    leads = {}
    for part_rows, part in index.results.parts_at(np.unique(rows), ["headline", "text"]):
        openings = pc.utf8_slice_codeunits(plain_text(part["text"].combine_chunks()), 0, _SEARCHED)
        texts = zip(part["headline"].to_pylist(), openings.to_pylist(), strict=True)
        for row, (headline, opening) in zip(part_rows.tolist(), texts, strict=True):
            if lead := _lead(headline or "", opening):
                leads[row] = lead
    return leads


def _lead(headline: str, text: str) -> str:
    """Pages often start with their title again, alone or run into the text, then bylines and captions."""
    text = text.strip()
    if (
        not headline.isascii()
        and text.startswith(headline)
        and text[len(headline) :][:1] not in "，,、；;：:"
    ):
        text = text[len(headline) :]
    title, unfinished = _letters(headline), ""
    for line in _LINE_END.split(text):
        lead = first_sentence(line, _WIDTH).lstrip('" ')
        is_title = len(_letters(lead).replace(title, "")) < 4 or _letters(lead) in title
        if width(lead) >= _LEAST_WIDTH and not is_title and not _FURNITURE.search(lead):
            stop = "。" if re.search("[一-鿿]", lead) else "."
            if f"{lead[-3:]}{stop}" in line:
                return lead + stop
            if lead.endswith("…"):
                return lead
            unfinished = unfinished or lead
    return unfinished


def _letters(text: str) -> str:
    return re.sub(r"[\W_]+", "", text).lower()
