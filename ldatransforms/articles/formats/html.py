"""HTML as a tree and as lines of text, and the HTML tables that many sites export as workbooks."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from lxml import etree, html

from ldatransforms.articles.formats.sheets import Sheet
from ldatransforms.articles.records import Record
from ldatransforms.articles.values import valid_text

if TYPE_CHECKING:
    from ldatransforms.articles.source import Source

# lxml parses these characters, but raises when text that holds one is moved.
_CONTROLS = re.compile(
    r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]|&#(?:0*(?:[1-8]|1[124-9]|2\d|3[01])|[xX]0*(?:[1-8bcefBCEF]|1[\da-fA-F]));"
)
_UNSEEN = frozenset(["head", "script", "style", "noscript", "template", "select", "textarea", "svg"])
_INLINE = frozenset(html.defs.special_inline_tags | html.defs.phrase_tags | html.defs.font_style_tags)
_INLINE |= {"time", "mark", "label", "wbr"}


def parse_html(text: str) -> Any:
    """The tree of a page, however broken or empty it is."""
    parser = html.HTMLParser(encoding="utf-8", no_network=True, huge_tree=True, remove_comments=True)
    page = etree.fromstring(_CONTROLS.sub(" ", valid_text(text)).encode() or b" ", parser)
    return html.Element("html") if page is None else page


def text_lines(root: Any, breaks: bool = True) -> list[str]:
    """The visible text of each block of a tree. With `breaks`, a <br> starts a new line too."""
    pieces, walk = [], etree.iterwalk(root, events=("start", "end"))
    for event, element in walk:
        if element.tag not in _INLINE or element.tag == "br":
            pieces.append(" " if element.tag == "br" and not breaks else "\0")
        if event == "end":
            pieces.append(element.tail or "")
        elif element.tag in _UNSEEN:
            walk.skip_subtree()
        else:
            pieces.append(element.text or "")
    return list(filter(None, (" ".join(line.split()) for line in "".join(pieces).split("\0"))))


def _cell(element: Any) -> str | None:
    for inner in element.iterdescendants("br", "p", "div"):
        inner.tail = "\n" + (inner.tail or "")
    return "".join(element.itertext()).strip() or None


def table_rows(text: str) -> Iterator[list[str | None]]:
    """The text of each cell, row by row. A cell that spans columns is followed by blank ones."""
    for row in parse_html(text).iter("tr"):
        cells: list[str | None] = []
        for cell in row.iterchildren("td", "th"):
            span = cell.get("colspan", "")[:3]
            cells += [_cell(cell), *[None] * (int(span) - 1 if span.isdecimal() else 0)]
        yield cells


def read_table(source: "Source") -> Iterator[Record]:
    """A record for each row below the table's header."""
    return Sheet(table_rows(source.read_text()), source.settings).records(source.origin)
