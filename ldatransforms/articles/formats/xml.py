"""RSS and Atom feeds, and Sogou's `<doc>` dumps.

Each item is cut out of the text and parsed alone. So a broken item costs only itself, and the document's
type declaration is never read: no entity that it defines is resolved.
"""

import html
import re
from collections.abc import Iterator
from typing import Any, TextIO

from lxml import etree

from ldatransforms.articles import limits
from ldatransforms.articles.garbled import mostly_undecoded
from ldatransforms.articles.records import UNDECODABLE, Origin, Record
from ldatransforms.articles.values import valid_text

UNCLOSED = "an item is not closed"
INVALID = "not valid XML"

_CDATA = r"<!\[CDATA\[.*?(?:\]\]>|\Z)"
_DOC_FIELD = re.compile(r"<(\w{1,40})>(.*?)(?:</\1>|\Z)", re.DOTALL)
_UNSAFE = re.compile(rf"({_CDATA})|&(?!(?:amp|lt|gt|quot|apos|#\d+|#x[\da-fA-F]+);)", re.DOTALL)
_CONTROLS = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_FEED_TITLE = re.compile(r"<title[^<>]*>(?:<!\[CDATA\[)?([^<]{1,200}?)(?:\]\]>)?</title>")
_RENAMED = {"encoded": "content", "creator": "author"}


def _items(source: TextIO, tag: str) -> Iterator[tuple[int, str, bool, str]]:
    """Each element named `tag`: its line, its text, whether it was closed, and the text before it."""
    marks = re.compile(rf"{_CDATA}|<!--.*?(?:-->|\Z)|<(/?)(?:{tag})(?:\s[^<>]*)?(?<!/)>", re.DOTALL)
    if tag == "doc":  # a dump does not escape its text, so "<!--" there opens nothing
        marks = re.compile(r"<(/?)doc(?:\s[^<>]*)?>", re.IGNORECASE)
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


def read_docs(source: TextIO, origin: Origin) -> Iterator[Record]:
    """The records of a dump, which looks like XML but has no root and leaves "&" and "<" unescaped."""
    for line, text, closed, _ in _items(source, "doc"):
        values = {name: value or None for name, value in _DOC_FIELD.findall(text.partition(">")[2])}
        yield Record(origin, f"line {line}", text, values, "" if closed else UNCLOSED)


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


def read_feed(source: TextIO, origin: Origin) -> Iterator[Record]:
    """The items of RSS or the entries of Atom. The feed's title is the source of those that name none."""
    parser = etree.XMLParser(recover=True, resolve_entities=False, no_network=True, huge_tree=True)
    origin, feed = origin._replace(header="<rss>"), None
    for number, (line, text, closed, before) in enumerate(_items(source, "item|entry"), 1):
        if title := _FEED_TITLE.search(before):
            feed = html.unescape(title[1]).strip()
        # Escaping a bare "&" keeps it, and keeps an entity that XML does not define as the text it is.
        safe = _UNSAFE.sub(lambda found: found[1] or "&amp;", _CONTROLS.sub(" ", text))
        item = etree.fromstring(valid_text(safe).encode(), parser) if closed else None
        values = {} if item is None else {"source": feed} | _item_values(item)
        reason = "" if values else INVALID if closed else UNCLOSED
        if mostly_undecoded(text):
            reason = UNDECODABLE
        yield Record(origin, f"item {number}, line {line}", text, values, reason)
