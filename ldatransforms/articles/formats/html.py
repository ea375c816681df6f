"""HTML tables, which many sites export under the name of a workbook."""

from collections.abc import Iterator
from typing import Any

from lxml import etree

from ldatransforms.articles.values import valid_text


def _cell(element: Any) -> str | None:
    for inner in element.iterdescendants("br", "p", "div"):
        inner.tail = "\n" + (inner.tail or "")
    return "".join(element.itertext()).strip() or None


def table_rows(text: str) -> Iterator[list[str | None]]:
    """The text of each cell, row by row. A cell that spans columns is followed by blank ones."""
    parser = etree.HTMLParser(encoding="utf-8", no_network=True, huge_tree=True, remove_comments=True)
    page = etree.fromstring(valid_text(text).encode(), parser)
    for row in () if page is None else page.iter("tr"):
        cells: list[str | None] = []
        for cell in row.iterchildren("td", "th"):
            span = cell.get("colspan", "")[:3]
            cells += [_cell(cell), *[None] * (int(span) - 1 if span.isdecimal() else 0)]
        yield cells
