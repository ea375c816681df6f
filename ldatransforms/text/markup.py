"""HTML and character entities turned into the text that a reader sees."""

import html
import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ldatransforms.kernels.strings import rows_holding

_BLOCKS = (
    "address|article|aside|blockquote|body|br|caption|center|dd|div|dl|dt|figcaption|figure|footer|form|h1|"
    "h2|h3|h4|h5|h6|header|hr|html|li|main|nav|ol|option|p|pre|section|table|tbody|td|th|title|tr|ul"
)
_HIDDEN = "iframe|noscript|script|style|svg|template"
_INLINE = "a|b|em|embed|font|i|img|input|link|meta|span|strong|sub|sup|u|video"
_blocks, _hidden = frozenset(_BLOCKS.split("|")), frozenset(_HIDDEN.split("|"))

# Prose has angle brackets too, as in "a<b", <书名>, the ticker <B> and "centre a <div>". So markup is a
# closing tag, a comment, a line break, a known tag with an attribute, or a bare one that opens a line.
_KNOWN = f"{_BLOCKS}|{_HIDDEN}|{_INLINE}"
_TAG = (
    r"</[a-zA-Z][a-zA-Z0-9:]*>|<!--|<!\[CDATA\[|<(?:br|BR|hr) ?/?>|[^ ]<[pP]>|<[pP]>(?:[^ ]|$)"
    rf"|(?:^|\n)[ \t]*<(?:{_KNOWN})>(?:[^ ]|$)|<(?:{_KNOWN}) ?/>|<(?i:{_KNOWN})\s+[a-zA-Z-]+\s?="
)
_ENTITY = r"&(?:[a-zA-Z][a-zA-Z0-9]{1,31};|#[0-9]{1,7};|#[xX][0-9a-fA-F]{1,6};|nbsp)"
_tags, _entities = re.compile(_TAG), re.compile(_ENTITY)
_cdata = re.compile(r"<!\[CDATA\[|\]\]>")

# Feeds often escape their HTML once or twice more.
_ESCAPINGS = 3


class _VisibleText:
    """A parser target that builds no tree, so that no depth of unclosed tags loses text."""

    def __init__(self) -> None:
        self.pieces: list[str] = []
        self.hidden = 0

    def start(self, tag: str, attributes: object) -> None:
        self.hidden += tag in _hidden
        self.pieces.append("\n" * (tag in _blocks))

    def end(self, tag: str) -> None:
        self.hidden -= tag in _hidden
        self.pieces.append("\n" * (tag in _blocks))

    def data(self, text: str) -> None:
        if not self.hidden:
            self.pieces.append(text)

    def close(self) -> str:
        return "\n".join(filter(None, map(str.strip, "".join(self.pieces).split("\n"))))


def _without_markup(text: str) -> str:
    from lxml import etree

    for _ in range(_ESCAPINGS):
        if "<" in text and _tags.search(text):
            parser = etree.HTMLParser(target=_VisibleText(), encoding="utf-8", huge_tree=True)
            text = etree.fromstring(_cdata.sub("", text).replace("\0", " ").encode(), parser)
        elif _entities.search(text):
            text = _entities.sub(lambda entity: html.unescape(entity[0]), text)
        else:
            break
    return text


def _rows_with_markup(strings: pa.StringArray) -> np.ndarray:
    rows = rows_holding(strings, b"<&")
    if not len(rows):
        return rows
    matched = pc.match_substring_regex(strings.take(rows), f"{_TAG}|{_ENTITY}").fill_null(False)
    return rows[matched.to_numpy(zero_copy_only=False)]


def plain_text(strings: pa.StringArray) -> pa.StringArray:
    """Drop tags, scripts and styles, end a line at each block, and resolve entities.

    Strings without markup are unchanged.
    """
    if not len(strings) or not len(rows := _rows_with_markup(strings)):
        return strings
    cleaned = pa.array(map(_without_markup, strings.take(rows).to_pylist()), pa.string())
    chosen = np.zeros(len(strings), bool)
    chosen[rows] = True
    return pc.replace_with_mask(strings, chosen, cleaned)
