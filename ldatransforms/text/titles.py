"""Taking a site's name, channels and tags off a page's title."""

import re

import pyarrow as pa
import pyarrow.compute as pc

from ldatransforms.text.markup import plain_text
from ldatransforms.text.patterns import compiled, matches
from ldatransforms.text.placeholders import ENGLISH_OUTLET, is_placeholder

# Spaces, punctuation and symbols, for a character class. Arrow takes a millisecond to compile \pL.
NOT_LETTERS = r"\x00-/:-@\[-`{-\x{bf}\x{2000}-\x{3004}\x{3008}-\x{303f}\x{ff01}-\x{ff0f}\x{ff1a}-\x{ff20}"

_LONGEST_TRIMMED = 300
_BARS = "|｜丨"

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
_IS_ENGLISH_OUTLET = re.compile(rf"\b(?:{ENGLISH_OUTLET})\b|^The ")
# In a title with every word capitalised, these tell a clause from a name.
_IS_CLAUSE = re.compile(r" (?:By|In|On|At|To|As|For|From|With|After|Over|Is|Are|\w{2,}[^e]ed)\b")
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


def trim_titles(titles: pa.Array | pa.ChunkedArray) -> pa.StringArray:
    """`trim_title` for each title, on one line and without markup. A placeholder becomes empty."""
    titles = titles.combine_chunks() if isinstance(titles, pa.ChunkedArray) else titles
    lines = plain_text(titles.fill_null(""))
    is_short = pc.less_equal(pc.utf8_length(lines), _LONGEST_TRIMMED)
    may_change = pc.or_(
        pc.match_substring_regex(lines, _ODD_SPACE),
        pc.and_(is_short, matches(lines, _MAY_NEED_TRIMMING)),
    )
    trimmed = [trim_title(one_line(title)) for title in lines.filter(may_change).to_pylist()]
    lines = pc.replace_with_mask(lines, may_change, pa.array(trimmed, pa.string()))
    return pc.if_else(is_placeholder(lines), "", lines)


def trim_title(title: str) -> str:
    """Drop the names and tags that a site puts around a title, and labels such as (图)."""
    if len(title) > _LONGEST_TRIMMED:
        return title
    pieces = _SEPARATOR.split(without_labels(title))
    if len(pieces) > 1 and _IS_OUTLET.search(pieces[0]) and width(pieces[0]) <= min(16, width(pieces[2]) / 2):
        pieces = pieces[2:]
    whole = len(pieces)
    for at in range(2, len(pieces), 2):
        if _is_site("".join(pieces[: at - 1]), pieces[at - 1], pieces[at], "".join(pieces[at + 1 :])):
            pieces = pieces[: at - 1]
            break
    while len(pieces) > 1 and _is_suffix("".join(pieces[:-2]), pieces[-2], pieces[-1], len(pieces) < whole):
        pieces = pieces[:-2]
    return without_labels("".join(pieces)) or title


def _is_site(head: str, separator: str, name: str, rest: str) -> bool:
    """Whether `name` is the site's, so that the `rest` is its motto or its name in English."""
    if width(head) < 16 or width(name) > 24:
        return False
    if _IS_OUTLET.search(name):
        return True
    has_motto = rest.lstrip()[:1] in set("-–－") and not name.isascii() and width(name) <= 10
    is_named = _IS_SECTION.search(name) or (has_motto and 1.5 * width(head) >= width(rest))
    return separator.strip()[0] in _BARS + "_" and width(head) >= 20 and bool(is_named)


def _is_english_name(text: str) -> bool:
    """As in "Storm closes port - Harbour Times", but not "- and the airport" or "- Ferries Hit By Delays"."""
    words = text.split()
    if not all(word[0].isupper() or word in ("of", "the", "&") for word in words):
        return False
    return len(words) <= 5 and bool(_IS_ENGLISH_OUTLET.search(text) or not _IS_CLAUSE.search(text))


def _is_chinese_clause(text: str) -> bool:
    """A subject and then a verb, as in 中小学停课. Names of sites and columns are short or end in nouns."""
    from ldatransforms.text.lexicon import TAGS, describe  # loads numba, which `show` does without

    is_long = 10 <= width(text) <= 20 and not text[-1].isascii()
    return is_long and TAGS[describe(pa.array([text[-2:]])).part_of_speech[0]] in ("v", "vn")


def _is_suffix(head: str, separator: str, tail: str, in_list: bool) -> bool:
    head_width, tail_width, mark = width(head), width(tail), separator.strip()[0]
    if not tail:
        return True
    if head_width < 8:
        return False
    if _IS_SECTION.search(tail) and tail_width <= (24 if mark in _BARS + "_" or separator[-1] == " " else 16):
        return True
    if head.isascii() and tail.isascii():
        name = re.sub(r" \(.*\)$", "", tail)
        is_shorter = head_width > width(name) or bool(_IS_ENGLISH_OUTLET.search(name))
        return (separator[-1] == " " or mark == "|") and is_shorter and _is_english_name(name)
    if mark in _BARS and not in_list and not _SEPARATOR.search(head) and _is_chinese_clause(tail):
        return tail in head  # a tag repeats the title, where its second half would not
    if mark in _BARS + "_":
        if mark == "_" and head[-1].isascii() and tail[0].isascii() and not in_list:
            return False
        return tail_width <= 20 and head_width >= (1 if in_list else 1.5) * tail_width
    if separator[-1] == " ":
        return tail_width <= 20 and head_width >= 1.5 * tail_width and not tail[0].isdigit()
    # A bare hyphen or a dash also joins names, scores and subtitles: 勒布朗-詹姆斯, 歼-20.
    is_section = (
        in_list and mark != "—" and tail_width <= (12 if "·" in tail else 8) and not tail[0].isascii()
    )
    if separator == "--" and is_section:
        return True
    return head_width >= 20 and (is_section or (mark == "-" and bool(_TAGS.fullmatch(tail))))


def without_labels(line: str) -> str:
    return _LABELS.sub("", line).strip()


def one_line(text: str) -> str:
    return " ".join(re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", re.sub("[\u200b\ufeff]", "", text)).split())


def width(text: str) -> int:
    """Columns in a terminal, near enough: a Chinese character says as much as two letters."""
    return (len(text.encode()) + len(text)) // 2
