"""An article's headline: its title without markup or the site's name, or else its first sentence."""

import re

import pyarrow as pa
import pyarrow.compute as pc

from ldatransforms.clustering.names import titles
from ldatransforms.clustering.names.titles import trim_titles
from ldatransforms.text.markup import plain_text

MAX_CHARACTERS = 160

_DATELINE = re.compile(
    r"^(?:[(（【][^)）】]{0,20}[)）】]\s*)?"
    r"(?:[^，。,]{0,20}?(?:日电(?![影视力话子])|日讯|[报网]讯)\s*(?:[(（][^)）]{0,30}[)）])?[\s，,:：]*)?"
    r"(?:[A-Z][A-Za-z ,.\d]{2,30}\([A-Za-z]+\) [-–—]+ )?"
)
# A line that goes on in lower case was only wrapped.
_SENTENCE_END = re.compile(r"[。！？]|\n(?! *[a-z])|(?<=[a-z]{3})[.!?](?:\s|$)")
_CREDIT_LINE = re.compile(
    r"\W*(?:来源|作者|编辑|责任编辑|记者|发布时间|时间)\s*[:：]|[\W\d年月日]*$|By [A-Z]"
)


def article_headlines(batch: pa.RecordBatch | pa.Table) -> pa.StringArray:
    """One line for each article, of at most `MAX_CHARACTERS`; empty only if it has no words at all."""
    headlines = pc.utf8_slice_codeunits(trim_titles(batch["title"]), 0, MAX_CHARACTERS)
    untitled = pc.invert(pc.match_substring_regex(headlines, f"[^{titles.NOT_LETTERS}]"))
    if not untitled.true_count or "text" not in batch.schema.names:
        return headlines
    texts = pa.chunked_array([batch["text"]] if isinstance(batch, pa.RecordBatch) else batch["text"])
    visible = plain_text(texts.filter(untitled).combine_chunks().fill_null(""))
    openings = pc.utf8_slice_codeunits(pc.utf8_ltrim_whitespace(visible), 0, 1000).to_pylist()
    return pc.replace_with_mask(headlines, untitled, pa.array(map(first_sentence, openings), pa.string()))


def first_sentence(text: str, width: int = 100) -> str:
    """The first sentence that is no credit or dateline, cut at a comma or a space if wider than `width`."""
    for sentence in _SENTENCE_END.split(text):
        lead = titles.without_labels(_DATELINE.sub("", titles.one_line(sentence), 1))
        if titles.width(lead) >= 8 and not _CREDIT_LINE.match(lead):
            break
    else:
        lead = titles.one_line(text)
    if titles.width(lead) <= width:
        return lead
    start = lead[: width * len(lead) // titles.width(lead)]
    cut = max(start.rfind(mark) for mark in "，；,; ")
    return (start[:cut] if cut > len(start) // 2 else start) + "…"
