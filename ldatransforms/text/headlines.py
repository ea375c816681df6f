"""An article's headline: its title without markup or the site's name, or else its first sentence."""

import re
from collections.abc import Iterator

import pyarrow as pa
import pyarrow.compute as pc

from ldatransforms.articles.publishers import publishers
from ldatransforms.text import titles
from ldatransforms.text.markup import plain_text
from ldatransforms.text.patterns import compiled
from ldatransforms.text.titles import trim_titles

MAX_CHARACTERS = 160

_DATELINE = compiled(
    r"^(?:[(（【][^)）】]{0,20}[)）】]\s*)?"
    r"(?:[^，。,]{0,20}?(?:日电(?![影视力话子])|日讯|[报网]讯)\s*(?:[(（][^)）]{0,30}[)）])?[\s，,:：]*)?"
    r"(?:[A-Z][A-Za-z ,.\d]{2,30}\([A-Za-z]+\) [-–—]+ )?"
)
# A line break before a lower-case letter is a wrapped line, and ends no sentence.
_SENTENCE_END = re.compile(r"[。！？]|\n(?! *[a-z])|(?<=[a-z]{3})[.!?](?:\s|$)")
_MONTH = r"(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]*"
_FURNITURE = compiled(
    r"\W*(?:来源|作者|编辑|责任编辑|记者|(?:发布|更新|发表)?(?:时间|日期)|.{0,4}位置)\s*[:：]|By [A-Z]"
    r"|\W*(?:网站)?(?:[首主]页\s*[\s>»›/|]|Home\s*[>»›/|])|[^>»›，,]{1,12}(?:[>»›]+[^>»›，,]{1,20}){2}"
    r"|Skip to "
    # A date and nothing else.
    r"|(?i:(?:first |last )?(?:published|updated|posted|modified)(?: on| at)?)?"
    rf"(?:[\W\d年月日时分]|星期.|{_MONTH}|[A-Z][a-z]+day|(?i:[ap]\.?m|st|nd|rd|th|at)\b|[A-Z]{{1,2}}T\b|UTC)*+$"
)
_IS_PROSE = re.compile(r"\A.*(?:。|\.\s*\n|\n *[a-z])")
_LETTER = f"[^{titles.NOT_LETTERS}]"


def article_titles(batch: pa.RecordBatch | pa.Table) -> pa.StringArray:
    """`trim_titles` for a batch, with its `source` and `url` as evidence where it has them."""
    return trim_titles(
        batch["title"], publishers(batch) if {"source", "url"} <= {*batch.schema.names} else None
    )


def article_headlines(
    batch: pa.RecordBatch | pa.Table, trimmed: pa.StringArray | None = None
) -> pa.StringArray:
    """One line for each article, of at most `MAX_CHARACTERS`; empty only if it has no words at all.

    `trimmed` is the batch's `article_titles`, for a caller that has them already.
    """
    headlines = pc.utf8_slice_codeunits(
        article_titles(batch) if trimmed is None else trimmed, 0, MAX_CHARACTERS
    )
    untitled = pc.invert(pc.match_substring_regex(headlines, _LETTER))
    if not untitled.true_count or "text" not in batch.schema.names:
        return headlines
    texts = pa.chunked_array([batch["text"]] if isinstance(batch, pa.RecordBatch) else batch["text"])
    visible = plain_text(texts.filter(untitled).combine_chunks().fill_null(""))
    openings = pc.utf8_slice_codeunits(pc.utf8_ltrim_whitespace(visible), 0, 1000).to_pylist()
    leads = pa.array(map(first_sentence, _without_site_names(openings)), pa.string())
    # An article with no text keeps even a placeholder title, as there is nothing else to show.
    titled = pa.array(map(titles.one_line, batch["title"].fill_null("").filter(untitled).to_pylist()))
    is_bare = pc.and_(pc.equal(leads, ""), pc.match_substring_regex(titled, _LETTER))
    last_resort = pc.utf8_slice_codeunits(titled, 0, MAX_CHARACTERS)
    return pc.replace_with_mask(headlines, untitled, pc.if_else(is_bare, last_resort, leads))


def _without_site_names(texts: list[str]) -> list[str]:
    """Trim each text's first line as a title, unless it reads as prose. Saved pages start with one."""
    lines = [text.partition("\n") for text in texts]
    trimmed = trim_titles(pa.array([first for first, _, _ in lines], pa.string())).to_pylist()
    return [
        f"{title}\n{rest}" if rest and not _IS_PROSE.search(text) else text
        for text, title, (_, _, rest) in zip(texts, trimmed, lines, strict=True)
    ]


def first_sentence(text: str, width: int = 100) -> str:
    """The first sentence that is no credit, date or menu, `shortened` to `width`."""
    leads = map(without_dateline, _sentences(text))
    return shortened(
        next((lead for lead in leads if titles.width(lead) >= 8), None) or titles.one_line(text), width
    )


def _sentences(text: str) -> Iterator[str]:
    """`_SENTENCE_END.split(text)`, which looks no further than the caller takes."""
    start = 0
    for end in _SENTENCE_END.finditer(text):
        yield text[start : end.start()]
        start = end.end()
    yield text[start:]


def without_dateline(sentence: str) -> str:
    """The sentence on one line, without its dateline and labels, or "" if it is a credit, date or menu."""
    lead = titles.without_labels(_DATELINE.sub("", titles.one_line(sentence), 1))
    return "" if _FURNITURE.match(lead) else lead


def shortened(lead: str, width: int) -> str:
    """The line, cut at a comma or a space if it takes more than `width` columns."""
    if titles.width(lead) <= width:
        return lead
    start = lead[: width * len(lead) // titles.width(lead)]
    cut = max(start.rfind(mark) for mark in "，；,; ")
    return (start[:cut] if cut > len(start) // 2 else start) + "…"
