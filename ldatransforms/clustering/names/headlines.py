"""An article's headline: its title without markup or the site's name, or else its first sentence."""

import re

import pyarrow as pa
import pyarrow.compute as pc

from ldatransforms.text.markup import plain_text

MAX_CHARACTERS = 160

_SEPARATOR = re.compile(
    r"(\s*(?:[|｜丨_]+|(?<=\s)[-–—－]+(?=\s)|--+|(?<![\x21-\x7e—])[-–－—](?!—)|[-–－](?=[一-鿿]))\s*)"
)
_SITE = re.compile(
    r"(?:网|网站|频道|新闻|资讯|财经|视频|之家|在线|门户|[日晚时商早周快晨]报|周刊|杂志|论坛|社区|博客|专栏|百科|知乎|文库"
    r"|新闻中心|客户端|手机版|平台|电视台|体育|娱乐|科技|\.(?:com|cn|net|org))\W?$"
)
_NEUTRAL = r"快讯|组图|高清组图|多图|图|图文|视频|附图|附视频|全文|转载|转|原创|独家|最新|滚动|双语|video|photos?|update ?\d*"
_LABELS = re.compile(
    rf"^(?:[【\[(（](?:{_NEUTRAL})[】\])）]|(?:{_NEUTRAL}|原标题|breaking)\s*[:：|｜丨])\s*"
    rf"|\s*[【\[(（](?:{_NEUTRAL}|\d+图|图[|/].{{1,4}}|\d)[】\])）]$|\.(?:pptx?|docx?|pdf|html?)$",
    re.IGNORECASE,
)
_MAY_NEED_TRIMMING = (
    rf"(?i)[-|｜丨_–—－]|[】\])）]$|^[【\[(（]|^(?:{_NEUTRAL}|原标题|breaking)|\.[a-z]{{3,4}}$"
)
_DATELINE = re.compile(
    r"^(?:[(（【][^)）】]{0,20}[)）】]\s*)?(?:[^，。,]{0,20}?(?:日电|日讯|[报网]讯)\s*(?:[(（][^)）]{0,30}[)）])?[\s，,:：]*)?"
    r"(?:[A-Z][A-Za-z ,.\d]{2,30}\([A-Za-z]+\) [-–—]+ )?"
)
_SENTENCE_END = re.compile(r"[。！？\n]|(?<=[a-z]{3})[.!?](?:\s|$)")
_CREDIT_LINE = re.compile(
    r"\W*(?:来源|作者|编辑|责任编辑|记者|发布时间|时间)\s*[:：]|[\W\d年月日]*$|By [A-Z]"
)


def article_headlines(batch: pa.RecordBatch | pa.Table) -> pa.StringArray:
    """One line for each article, of at most `MAX_CHARACTERS`; empty only if it has no words at all."""
    headlines = pc.utf8_slice_codeunits(trim_titles(batch["title"]), 0, MAX_CHARACTERS)
    untitled = pc.invert(pc.match_substring_regex(headlines, r"[\pL\pN]"))
    if untitled.true_count and "text" in batch.schema.names:
        openings = pc.utf8_slice_codeunits(plain_text(_strings(batch["text"].filter(untitled))), 0, 1000)
        leads = pa.array([first_sentence(text) for text in openings.to_pylist()], pa.string())
        headlines = pc.replace_with_mask(headlines, untitled, _one_line(leads))
    return headlines


def trim_titles(titles: pa.Array | pa.ChunkedArray) -> pa.StringArray:
    """`trim_title` for each title, on one line and without markup."""
    lines = _one_line(plain_text(_strings(titles)))
    is_short = pc.less_equal(pc.utf8_length(lines), 2 * MAX_CHARACTERS)
    untrimmed = pc.and_(is_short, pc.match_substring_regex(lines, _MAY_NEED_TRIMMING))
    trimmed = [trim_title(title) for title in lines.filter(untrimmed).to_pylist()]
    return pc.replace_with_mask(lines, untrimmed, pa.array(trimmed, pa.string()))


def trim_title(title: str) -> str:
    """Drop what follows a title on a site's page (its name, channel and tags), and labels such as (图)."""
    pieces = _SEPARATOR.split(title)
    after_site = False
    while len(pieces) > 1:
        *head, separator, tail = pieces
        if not _is_suffix("".join(head), separator, tail, after_site):
            break
        pieces, after_site = head, True
    return _LABELS.sub("", "".join(pieces)).strip() or title


def _is_suffix(head: str, separator: str, tail: str, after_site: bool) -> bool:
    head_width, tail_width = _width(head), _width(tail)
    if not tail:
        return True
    if head_width < 8:
        return False
    if _SITE.search(tail) and tail_width <= (20 if separator == "-" and head_width < 2 * tail_width else 36):
        return True
    if tail.isascii() and " " in tail:
        # "Storm closes port - Harbour Times", but not "Storm closes port - and the airport".
        words = tail.split()
        is_name = all(not word[0].islower() or word in ("of", "the") for word in words)
        return is_name and len(words) <= 5 and head_width > tail_width
    if separator.strip()[0] in "|｜丨_":
        is_identifier = separator == "_" and head[-1].isascii() and tail[0].isascii() and not after_site
        return tail_width <= 20 and head_width > tail_width and not is_identifier
    # A bare hyphen also joins names and scores: 勒布朗-詹姆斯, 歼-20.
    is_set_off = separator[0] == " " or after_site
    is_word = not tail[0].isdigit() and not tail[0].islower()
    return is_set_off and is_word and tail_width <= 12 and head_width > 2 * tail_width


def first_sentence(text: str, width: int = 100) -> str:
    """The first sentence that is no credit or dateline, cut at a comma or a space if it is wider than `width`."""
    for sentence in _SENTENCE_END.split(text):
        lead = _LABELS.sub("", _DATELINE.sub("", sentence.strip(), 1)).strip()
        if _width(lead) >= 8 and not _CREDIT_LINE.match(lead):
            break
    else:
        lead = text.strip()
    if _width(lead) <= width:
        return lead
    start = lead[: width * len(lead) // _width(lead)]
    cut = max(start.rfind(mark) for mark in "，；,; ")
    return (start[:cut] if cut > len(start) // 2 else start) + "…"


def _width(text: str) -> int:
    """Columns in a terminal, near enough: a Chinese character says as much as two letters."""
    return (len(text.encode()) + len(text)) // 2


def _one_line(strings: pa.StringArray) -> pa.StringArray:
    visible = pc.replace_substring_regex(strings, r"[\x{200b}\x{feff}]+", "")
    spaced = pc.replace_substring_regex(visible, r"[\pZ\p{Cc}]+", " ")
    return pc.utf8_trim_whitespace(spaced)


def _strings(column: pa.Array | pa.ChunkedArray) -> pa.StringArray:
    return (column.combine_chunks() if isinstance(column, pa.ChunkedArray) else column).fill_null("")
