"""RSS and Atom feeds, and Sogou's `<doc>` dumps.

Each item is cut out of the text and parsed alone. So a broken item costs only itself, and the document's
type declaration is never read: no entity that it defines is resolved.
"""

import html
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, TextIO

from lxml import etree

from ldatransforms.articles import limits
from ldatransforms.articles.garbled import mostly_undecoded
from ldatransforms.articles.records import UNDECODABLE, Record
from ldatransforms.articles.values import valid_text

if TYPE_CHECKING:
    from ldatransforms.articles.source import Source

UNCLOSED = "an item is not closed"
INVALID = "not valid XML"

_CDATA = r"<!\[CDATA\[.*?(?:\]\]>|\Z)"
_DOC_FIELD = re.compile(r"<(\w{1,40})>(.*?)(?:</\1>|\Z)", re.DOTALL)
_ENTITY = r"(?:amp|lt|gt|quot|apos|#\d{1,8}|#x[\da-fA-F]{1,8});"
_ESCAPE = re.compile(rf"^\s*<!\[CDATA\[(.*)\]\]>\s*$|&{_ENTITY}", re.DOTALL)
_UNSAFE = re.compile(rf"({_CDATA})|&(?!{_ENTITY})", re.DOTALL)
_CONTROLS = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_FEED_TITLE = re.compile(r"<title[^<>]*>(?:<!\[CDATA\[)?([^<]{1,200}?)(?:\]\]>)?</title>")
_RENAMED = {"encoded": "content", "creator": "author"}


def _items(source: "Source", tag: str) -> Iterator[tuple[int, str, bool, str]]:
    """Each element named `tag`: its line, its text, whether it was closed, and the text before it."""
    marks = re.compile(rf"{_CDATA}|<!--.*?(?:-->|\Z)|<(/?)(?:{tag})(?:\s[^<>]*)?(?<!/)>", re.DOTALL)
    if tag == "doc":  # a dump does not escape its text, so "<!--" there opens nothing
        marks = re.compile(r"<(/?)doc(?:\s[^<>]*)?>", re.IGNORECASE)
    with source.text() as stream:
        yield from _cut(stream, marks)


def _cut(source: TextIO, marks: re.Pattern[str]) -> Iterator[tuple[int, str, bool, str]]:
    text, line, ended = "", 1, False
    while not ended:
        more = source.read(max(1 << 20, len(text)))
        text, ended = text + more, not more
        done, start = 0, None
        tags = [(mark.start(), mark.end(), mark[1]) for mark in marks.finditer(text) if mark[1] is not None]
        if ended or len(text) > 2 * limits.MAX_RECORD_CHARACTERS:
            tags.append((len(text), len(text), ""))
        for begin, end, closing in tags:
            if start is not None:
                stop = end if closing else begin
                line += text.count("\n", done, start)
                yield line, text[start:stop], bool(closing), text[done:start]
                line, done = line + text.count("\n", start, stop), stop
            start = None if closing else begin
        done = len(text) if start == len(text) else done
        text = text[done:]


def _unescaped(value: str) -> str:
    """XML's own escapes decoded. Any other "&" stays, as in the address "?a=1&copy=2"."""
    if "&" not in value and "<![CDATA[" not in value:
        return value
    return _ESCAPE.sub(lambda found: html.unescape(found[0]) if found[1] is None else found[1], value)


def read_docs(source: "Source") -> Iterator[Record]:
    """The records of a dump, which looks like XML but has no root and may leave "&" and "<" bare."""
    for line, text, closed, _ in _items(source, "doc"):
        values = {
            name: _unescaped(value) or None for name, value in _DOC_FIELD.findall(text.partition(">")[2])
        }
        yield Record(source.origin, f"line {line}", text, values, "" if closed else UNCLOSED)


def _content(element: Any) -> str:
    if not len(element):
        return str(element.text or "").strip()
    if (name := element.find("name")) is not None or (name := element.find("title")) is not None:
        return str(name.text or "")
    markup = (etree.tostring(child, encoding="unicode") for child in element)
    return html.escape(element.text or "", quote=False) + "".join(markup)


def _item_values(item: Any) -> dict[str, Any]:
    values: dict[str, Any] = {}
    categories = []
    for element in item.iterchildren(etree.Element):
        prefix, _, name = element.tag.rpartition("}")[2].rpartition(":")
        name = f"{prefix}_{name}" if prefix in ("media", "itunes") else _RENAMED.get(name, name)
        value = _content(element) or element.get("term") or element.get("href") or element.get("url")
        if name == "category":
            categories.append(value or "")
        elif value and (name != "link" or element.get("rel", "alternate") == "alternate"):
            values.setdefault(name, value)
    return values | {"category": categories} if categories else values


def read_feed(source: "Source") -> Iterator[Record]:
    """The items of RSS or the entries of Atom. The feed's title is the source of those that name none."""
    parser = etree.XMLParser(recover=True, resolve_entities=False, no_network=True, huge_tree=True)
    origin, feed = source.origin._replace(header="<rss>"), None
    for number, (line, text, closed, before) in enumerate(_items(source, "item|entry"), 1):
        if title := _FEED_TITLE.search(before):
            feed = html.unescape(title[1]).strip()
        # The parser would drop a bare "&" and entities such as "&nbsp;". Escaped, they stay as text.
        safe = _UNSAFE.sub(lambda found: found[1] or "&amp;", _CONTROLS.sub(" ", text))
        item = etree.fromstring(valid_text(safe).encode(), parser) if closed else None
        values = {} if item is None else {"source": feed} | _item_values(item)
        reason = "" if values else INVALID if closed else UNCLOSED
        if mostly_undecoded(text):
            reason = UNDECODABLE
        yield Record(origin, f"item {number}, line {line}", text, values, reason)
