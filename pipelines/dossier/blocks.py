"""The parts of a document. A dossier is laid out once in these, and each file format writes them."""

from collections.abc import Sequence
from typing import Literal, NamedTuple


class Run(NamedTuple):
    """Plain text, with the web address that it links to or the number of the source that it cites."""

    text: str
    url: str | None = None
    source: int | None = None
    bold: bool = False


Line = Sequence[Run]


class Paragraph(NamedTuple):
    """One line of text. A `detail` belongs to the `item` before it, and citations lead to a `source`."""

    style: Literal["title", "heading", "text", "note", "item", "detail", "quote", "source"]
    line: Line
    source: int | None = None


class Table(NamedTuple):
    """`widths` are the columns' shares of the page, in percent."""

    headings: Sequence[str]
    widths: Sequence[int]
    rows: Sequence[Sequence[Line]]


class Chart(NamedTuple):
    """A bar for each label. `marks` has the letter of each peak, by the place of its bar."""

    title: str
    labels: Sequence[str]
    values: Sequence[int]
    marks: dict[int, str]


Block = Paragraph | Table | Chart
