"""Taking a site's name, channels and tags off a page's title."""

import re
from functools import lru_cache

import pyarrow as pa
import pyarrow.compute as pc

from ldatransforms.text.markup import plain_text
from ldatransforms.text.patterns import compiled, matches
from ldatransforms.text.placeholders import ENGLISH_OUTLET, is_placeholder

# Spaces, punctuation and symbols, for a character class. Arrow takes a millisecond to compile \pL.
NOT_LETTERS = r"\x00-/:-@\[-`{-\x{bf}\x{2000}-\x{3004}\x{3008}-\x{303f}\x{ff01}-\x{ff0f}\x{ff1a}-\x{ff20}"

_LONGEST_TRIMMED = 300
_BARS = "|｜丨"
_CHINESE = re.compile("[一-鿿]")

# A hyphen between letters or digits is no separator.
_SEPARATOR = re.compile(
    r"(\s*(?:[|｜丨_]+|(?<=\s)[-–—－]+(?=\s)|--+|—+|(?<![A-Za-z0-9])[-–－]|[-–－](?=[一-鿿]))\s*)"
)
_OUTLET = (
    r"(?<![电落联断入上法澳温])网|网站|之家|在线|热线|门户|[日晚时商早周快晨子字]报|周刊|周末|杂志|客户端|电视台"
    r"|(?i:\.(?:com|cn|net|org))"
)
_IS_OUTLET = compiled(rf"(?:{_OUTLET})$")
_IS_SECTION = compiled(
    rf"(?:{_OUTLET}|频道|新闻|资讯|财经|视频|论坛|社区|博客|专栏|百科|知乎|文库|新闻中心|手机版|首页|体育|娱乐"
    rf"|新闻云|(?:{ENGLISH_OUTLET}) ?中文)$"
)
# Capitalised words around one that names a kind of outlet: Harbour Times, The Daily Reed, News of the Isle.
_NAME = r"(?:[A-Z][\w.'’]*|of|the|&)"
_IS_ENGLISH_OUTLET = re.compile(
    rf"(?:{_NAME} ){{0,3}}(?:{ENGLISH_OUTLET})(?: \(.*\))?"
    rf"|(?:The )?(?:Daily|Times of|BBC|CNN)(?: {_NAME}){{1,2}}"
)
_IS_CAPITALISED = re.compile(rf"{_NAME}(?: {_NAME}){{0,3}}")
_NOT_IN_A_NAME = re.compile(r"^the\b|\W+")
_TAGS = re.compile(r"[^,，]{1,8}(?:[,，][^,，]{1,8}){2,}[,，]?|(?:[^,，]{1,8},)+")
_NEUTRAL = (
    r"快讯|组图|高清组图|多图|图|图文|视频|[附含]视频|附图|全文|转载|转发|转|原创|独家"
    r"|最新|滚动|双语|video|photos?|update ?\d*"
)
_OPENING = rf"(?:{_NEUTRAL}|原标题|breaking)"
_WIRE_FLAG = r"(?:(?:UPDATE|WRAPUP) ?\d+|CORRECTED|REFILE|RPT|EXCLUSIVE|BRIEF) ?-"
_LABELS = compiled(
    rf"^(?:(?:(?i:[【\[(（](?:{_NEUTRAL})[】\])）]|{_OPENING}\s*[:：|｜丨／])|快讯/|{_WIRE_FLAG})\s*)+"
    rf"|(?i:\s*[【\[(（](?:{_NEUTRAL}|\d+图|图[|/].{{1,4}}|\d)[】\])）]$|\.(?:pptx?|docx?|pdf|html?)$)"
)
_MAY_NEED_TRIMMING = rf"(?i)[-|｜丨_–—－]|[】\])）]$|^[【\[(（]|^{_OPENING}|\.[a-z]{{3,4}}$"
_ODD_SPACE = (
    r"[\x00-\x1f\x7f-\xa0\x{1680}\x{2000}-\x{200b}\x{2028}\x{2029}\x{202f}\x{205f}\x{3000}\x{feff}]|  |^ | $"
)


def trim_titles(
    titles: pa.Array | pa.ChunkedArray, publishers: pa.StringArray | None = None
) -> pa.StringArray:
    """`trim_title` for each title, on one line and without markup.

    A placeholder becomes empty, and so does a title that is just its publisher's name.
    """
    titles = titles.combine_chunks() if isinstance(titles, pa.ChunkedArray) else titles
    publishers = pa.repeat("", len(titles)) if publishers is None else publishers
    lines = plain_text(titles.fill_null(""))
    may_change = pa.array(matches(lines, f"{_ODD_SPACE}|{_MAY_NEED_TRIMMING}"))
    pairs = zip(lines.filter(may_change).to_pylist(), publishers.filter(may_change).to_pylist(), strict=True)
    trimmed = [trim_title(one_line(title), publisher) for title, publisher in pairs]
    lines = pc.replace_with_mask(lines, may_change, pa.array(trimmed, pa.string()))
    return pc.if_else(pc.or_(pc.equal(lines, publishers), is_placeholder(lines)), "", lines)


def trim_title(title: str, publisher: str = "") -> str:
    """Drop the names and tags that a site puts around a title, and labels such as (图).

    An ending that might be news is kept: `site_names` decides on those from the whole corpus.
    """
    if len(title) > _LONGEST_TRIMMED:
        return title
    pieces = _SEPARATOR.split(without_labels(title))
    if len(pieces) > 1 and _IS_OUTLET.search(pieces[0]) and width(pieces[0]) <= min(16, width(pieces[2]) / 2):
        pieces = pieces[2:]
    whole = len(pieces)
    for at in range(2, len(pieces), 2):
        head, rest = "".join(pieces[: at - 1]), "".join(pieces[at + 1 :])
        is_publisher = width(head) >= 8 and _names_publisher(pieces[at], publisher)
        if is_publisher or _is_site(head, pieces[at - 1], pieces[at], rest):
            pieces = pieces[: at - 1]
            break
    while len(pieces) > 1 and _is_suffix("".join(pieces[:-2]), pieces[-2], pieces[-1], len(pieces) < whole):
        pieces = pieces[:-2]
    return without_labels("".join(pieces)) or title


@lru_cache(1 << 12)
def _names_publisher(piece: str, publisher: str) -> bool:
    """Whether a piece of a title spells the publisher's name, or a part of its host name."""
    name = _NOT_IN_A_NAME.sub("", piece.lower())
    known = [publisher, *publisher.split(".")[:-1]]
    return width(name) > 2 and any(name == _NOT_IN_A_NAME.sub("", part.lower()) for part in known)


def _is_site(head: str, separator: str, name: str, rest: str) -> bool:
    """Whether `name` is the site's, so that the `rest` is its motto or its name in English."""
    if width(head) < 16 or width(name) > 24:
        return False
    if _IS_OUTLET.search(name):
        return True
    has_motto = rest.lstrip()[:1] in set("-–－") and not name.isascii() and width(name) <= 10
    is_named = _IS_SECTION.search(name) or (has_motto and 1.5 * width(head) >= width(rest))
    return separator.strip()[0] in _BARS + "_" and width(head) >= 20 and bool(is_named)


def _is_chinese_clause(text: str) -> bool:
    """A subject and then a verb, as in 中小学停课. Names of sites and columns are short or end in nouns."""
    from ldatransforms.text.lexicon import TAGS, describe  # loads numba, which `show` does without

    is_long = 10 <= width(text) <= 20 and not text[-1].isascii()
    return is_long and TAGS[describe(pa.array([text[-2:]])).part_of_speech[0]] in ("v", "vn")


def _is_suffix(head: str, separator: str, tail: str, in_list: bool) -> bool:
    """Whether `tail` is a section or a tag. `in_list` says that a later piece has already been dropped."""
    head_width, tail_width, mark = width(head), width(tail), separator.strip()[0]
    if not tail:
        return True
    if head_width < 8:
        return False
    if _IS_SECTION.search(tail) and tail_width <= (24 if mark in _BARS + "_" or separator[-1] == " " else 16):
        return True
    if not _CHINESE.search(head + tail):
        if _IS_ENGLISH_OUTLET.fullmatch(tail):
            return separator[-1] == " " or mark == "|"
        return mark == "|" and head_width >= 1.5 * tail_width and bool(_IS_CAPITALISED.fullmatch(tail))
    if mark in _BARS and not in_list and not _SEPARATOR.search(head) and _is_chinese_clause(tail):
        return tail in head  # a tag repeats the title, where its second half would not
    if mark in _BARS + "_":
        if mark == "_" and head[-1].isascii() and tail[0].isascii() and not in_list:
            return False
        return tail_width <= 20 and head_width >= 1.5 * tail_width
    if separator[-1] == " ":
        # One dash may join two teams. Several are a path of sections: 标题 - 国际 - 即时国际.
        is_path = in_list or separator.strip() + " " in head
        return is_path and tail_width <= 20 and head_width >= 1.5 * tail_width and not tail[0].isdigit()
    # A bare hyphen or a dash also joins names, scores and subtitles: 勒布朗-詹姆斯, 歼-20.
    is_section = (
        in_list and mark != "—" and tail_width <= (12 if "·" in tail else 8) and not tail[0].isascii()
    )
    if separator == "--" and is_section:
        return True
    return head_width >= 20 and (is_section or (mark == "-" and bool(_TAGS.fullmatch(tail))))


def without_labels(line: str) -> str:
    """Drop labels such as 【快讯】, (图) and "UPDATE 2-" from both ends."""
    return _LABELS.sub("", line).strip()


def one_line(text: str) -> str:
    """The text with single spaces, and without control or zero-width characters."""
    if not text.isprintable():
        text = re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", re.sub("[\u200b\ufeff]", "", text))
    return " ".join(text.split())


def width(text: str) -> int:
    """Columns in a terminal, near enough: a Chinese character says as much as two letters."""
    return (len(text.encode()) + len(text)) // 2
