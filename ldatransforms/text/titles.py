"""Taking a site's name, channels and tags off a page's title."""

import re
from collections.abc import Callable
from functools import lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ldatransforms.text.markup import plain_text
from ldatransforms.text.patterns import compiled, in_both_scripts, matches
from ldatransforms.text.pieces import HAS_SEPARATOR, Pieces, widths
from ldatransforms.text.placeholders import ENGLISH_OUTLET, is_placeholder

# Spaces, punctuation and symbols, for a character class. Arrow takes a millisecond to compile \pL.
NOT_LETTERS = r"\x00-/:-@\[-`{-\x{bf}\x{2000}-\x{3004}\x{3008}-\x{303f}\x{ff01}-\x{ff0f}\x{ff1a}-\x{ff20}"

_LONGEST_TRIMMED = 300
_OUTLET = (
    r"(?:^|[^电落联断入上法澳温])网|网站|之家|在线|热线|门户|[日晚时商早周快晨子字]报|周刊|周末|杂志|客户端|电视台"
    r"|(?i:\.(?:com|cn|net|org))"
)
_IS_OUTLET = rf"(?:{_OUTLET})$"
_IS_SECTION = (
    rf"(?:{_OUTLET}|频道|新闻|资讯|财经|视频|论坛|社区|博客|专栏|百科|知乎|文库|新闻中心|手机版|首页|体育|娱乐"
    rf"|新闻云|(?:{ENGLISH_OUTLET}) ?中文)$"
)
_NAME = r"(?:[A-Z][\w.'’]*|of|the|&)"
# Capitalised words around one that names a kind of outlet: Harbour Times, The Daily Reed.
_IS_ENGLISH_OUTLET = (
    rf"^(?:(?:{_NAME} ){{0,3}}(?:{ENGLISH_OUTLET})(?: \(.*\))?"
    rf"|(?:The )?(?:Daily|Times of|BBC|CNN)(?: {_NAME}){{1,2}})$"
)
_IS_CAPITALISED = rf"^{_NAME}(?: {_NAME}){{0,3}}$"
_NOT_IN_A_NAME = re.compile(r"^the\b|\W+")
_ARE_TAGS = r"^(?:[^,，]{1,8}(?:[,，][^,，]{1,8}){2,}[,，]?|(?:[^,，]{1,8},)+)$"
_NEUTRAL = (
    r"快讯|组图|高清组图|多图|图|图文|视频|[附含]视频|附图|全文|转载|转发|转|原创|独家"
    r"|最新|滚动|双语|video|photos?|update ?\d*"
)
_WIRE_FLAG = r"(?:(?:UPDATE|WRAPUP) ?\d+|CORRECTED|REFILE|RPT|EXCLUSIVE|BRIEF) ?-"
_LABELS = (
    rf"^(?:(?:(?i:[【\[(（](?:{_NEUTRAL})[】\])）]|(?:{_NEUTRAL}|原标题|breaking)\s*[:：|｜丨／])|快讯/"
    rf"|{_WIRE_FLAG})\s*)+"
    rf"|(?i:\s*[【\[(（](?:{_NEUTRAL}|\d+图|图[|/].{{1,4}}|\d)[】\])）]$|\.(?:pptx?|docx?|pdf|html?)$)"
)
_INVISIBLE = "[\u200b\ufeff]"
_ODD_SPACE = "[\x00-\x1f\x7f-\xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000]"


def trim_titles(
    titles: pa.Array | pa.ChunkedArray, publishers: pa.StringArray | None = None
) -> pa.StringArray:
    """Each title on one line, without markup, labels such as (图), or the names and tags of its site.

    An ending that might be news is kept: `site_names` decides on those from the whole corpus. A placeholder
    becomes empty, and so does a title that is just its publisher's name.
    """
    titles = titles.combine_chunks() if isinstance(titles, pa.ChunkedArray) else titles
    publishers = pa.repeat("", len(titles)) if publishers is None else publishers
    lines = plain_text(titles.fill_null("").cast(pa.string()))
    lines = _change(lines, matches(lines, f"{_INVISIBLE}|{_ODD_SPACE}|  |^ | $"), _on_one_line)
    chosen = matches(lines, f"{HAS_SEPARATOR}|{_LABELS}")
    chosen &= pc.utf8_length(lines).to_numpy() <= _LONGEST_TRIMMED
    lines = _change(lines, chosen, lambda some: _trimmed(some, publishers.filter(chosen)))
    return pc.if_else(pc.or_(pc.equal(lines, publishers), is_placeholder(lines)), "", lines)


def _change(
    lines: pa.StringArray, mask: np.ndarray, function: Callable[[pa.StringArray], pa.StringArray]
) -> pa.StringArray:
    return pc.replace_with_mask(lines, mask, function(lines.filter(mask))) if mask.any() else lines


def _on_one_line(lines: pa.StringArray) -> pa.StringArray:
    visible = pc.replace_substring_regex(lines, _INVISIBLE, "")
    return pc.ascii_trim(pc.replace_substring_regex(visible, f"(?:{_ODD_SPACE}| )+", " "), " ")


def _unlabelled(lines: pa.StringArray) -> pa.StringArray:
    pattern = in_both_scripts(_LABELS)
    return _change(lines, matches(lines, _LABELS), lambda some: pc.replace_substring_regex(some, pattern, ""))


def _trimmed(titles: pa.StringArray, publishers: pa.StringArray) -> pa.StringArray:
    pieces = Pieces(_unlabelled(titles))
    is_outlet, sizes = matches(pieces.texts, _IS_OUTLET), pieces.widths
    is_prefix = (pieces.places == 0) & ~pieces.is_last & is_outlet & (sizes <= 16)
    is_prefix &= 2 * sizes <= np.roll(sizes, -1)
    is_tail = pieces.sum_before(~is_prefix) > 0
    spans = (sizes + widths(pieces.separators) * is_tail) * ~is_prefix
    head, rest = pieces.sum_before(spans), pieces.sum_after(spans)

    # What follows a site's name is its motto, or its name in English.
    is_section = matches(pieces.texts, _IS_SECTION)
    has_motto = np.roll(matches(pieces.separators, "^ ?[-–－]"), -1) & (sizes <= 10) & (1.5 * head >= rest)
    is_named = is_section | (has_motto & ~np.asarray(pc.string_is_ascii(pieces.texts)))
    is_site = is_outlet | (matches(pieces.separators, "[|｜丨_]") & (head >= 20) & is_named)
    is_site &= (head >= 16) & (sizes <= 24)
    rows = np.flatnonzero((head >= 8) & ~is_site & np.asarray(pc.not_equal(publishers, ""))[pieces.rows])
    names, known = pieces.texts.take(rows).to_pylist(), publishers.take(pieces.rows[rows]).to_pylist()
    is_site[rows] = list(map(_names_publisher, names, known))

    dropped = is_site | (pieces.sum_before(is_site) > 0)
    dropped = pieces.at_the_end(dropped | (is_tail & _are_suffixes(pieces, head, is_section)))
    trimmed = pc.ascii_trim(_unlabelled(pieces.without(dropped | is_prefix)), " ")
    return pc.if_else(pc.equal(trimmed, ""), titles, trimmed)


def _names_publisher(piece: str, publisher: str) -> bool:
    """Whether a piece of a title spells the publisher's name, or a part of its host name."""
    return _NOT_IN_A_NAME.sub("", piece.lower()) in _names_of(publisher)


@lru_cache(1 << 12)
def _names_of(publisher: str) -> frozenset[str]:
    names = (_NOT_IN_A_NAME.sub("", part.lower()) for part in (publisher, *publisher.split(".")[:-1]))
    return frozenset(name for name in names if width(name) > 2)


def _are_suffixes(pieces: Pieces, head: np.ndarray, is_section: np.ndarray) -> np.ndarray:
    """Whether each piece is a section or a tag, if the later ones are. `head` is the width before it."""
    texts, sizes, in_list = pieces.texts, pieces.widths, ~pieces.is_last
    kinds = pieces.separators.dictionary_encode()
    is_bar, is_underscore, is_spaced, is_long_dash, is_double = (
        matches(kinds.dictionary, pattern)[kinds.indices.to_numpy()]
        for pattern in ("[|｜丨]", "_", " $", "—", "^--$")
    )
    is_chinese, starts_ascii = matches(texts, "[一-鿿]"), matches(texts, r"^[\x00-\x7f]")
    is_short = (sizes <= 20) & (head >= 1.5 * sizes)

    # An underscore also joins the parts of a file's name, and a bar the two halves of a headline.
    is_in_a_word = is_underscore & starts_ascii & np.roll(matches(texts, r"[\x00-\x7f]$"), 1) & ~in_list
    may_be_half = is_bar & (pieces.counts[pieces.rows] == 2)
    after_bar = is_short & ~is_in_a_word & ~_are_new_clauses(pieces, may_be_half & is_short)
    # One spaced dash may join two teams. Several are a path of sections: 标题 - 国际 - 即时国际.
    is_path = in_list | (pieces.sum_before(is_spaced & ~is_bar & ~is_underscore) > 0)
    after_space = is_short & is_path & ~matches(texts, "^[0-9]")
    # A bare hyphen or a dash also joins names, scores and subtitles: 勒布朗-詹姆斯, 歼-20.
    is_channel = in_list & ~is_long_dash & ~starts_ascii & (sizes <= np.where(matches(texts, "·"), 12, 8))
    are_tags = ~is_long_dash & matches(texts, _ARE_TAGS)
    after_dash = (is_channel & is_double) | ((head >= 20) & (is_channel | are_tags))
    in_chinese = np.select([is_bar | is_underscore, is_spaced], [after_bar, after_space], after_dash)

    in_others = (is_spaced | is_bar) & matches(texts, _IS_ENGLISH_OUTLET)
    in_others |= is_bar & (head >= 1.5 * sizes) & matches(texts, _IS_CAPITALISED)
    is_suffix = np.where(is_chinese | (pieces.sum_before(is_chinese) > 0), in_chinese, in_others)
    is_suffix |= is_section & (sizes <= np.where(is_bar | is_underscore | is_spaced, 24, 16))
    return (sizes == 0) | (is_suffix & (head >= 8))


def _are_new_clauses(pieces: Pieces, mask: np.ndarray) -> np.ndarray:
    """Which pieces of `mask` end in a verb, as 中小学停课 does, and do not repeat their title as tags do."""
    found = np.zeros(len(mask), bool)
    rows = np.flatnonzero(mask & (pieces.widths >= 10))
    if not len(rows):
        return found
    from ldatransforms.text.lexicon import TAGS, describe  # loads numba, which `show` does without

    tags = describe(pc.utf8_slice_codeunits(pieces.texts.take(rows), -2)).part_of_speech
    rows = rows[np.isin(tags, [TAGS.index("v"), TAGS.index("vn")])]
    pairs = zip(pieces.texts.take(rows).to_pylist(), pieces.texts.take(rows - 1).to_pylist(), strict=True)
    found[rows] = [tail not in head for tail, head in pairs]
    return found


def without_labels(line: str) -> str:
    """Drop labels such as 【快讯】, (图) and "UPDATE 2-" from both ends."""
    return compiled(_LABELS).sub("", line).strip()


def one_line(text: str) -> str:
    """The text with single spaces, and without control or zero-width characters."""
    if not text.isprintable():
        text = re.sub(_ODD_SPACE, " ", re.sub(_INVISIBLE, "", text))
    return " ".join(text.split())


def width(text: str) -> int:
    """`pieces.widths` for one string."""
    return (len(text.encode()) + len(text)) // 2
