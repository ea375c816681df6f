"""Text files in which a crawler wrote article after article, with labels such as 标题： and 时间：."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from ldatransforms.articles.names import field_of
from ldatransforms.articles.prose import sentences
from ldatransforms.articles.records import Origin, Record
from ldatransforms.articles.streams import bounded_lines

if TYPE_CHECKING:
    from ldatransforms.articles.source import Source

_LABEL = re.compile(
    r"(?:^|(?<=[\r\n]))[ \t]*(?:\d+[.、] ?)?[\[【]?(\w[\w ]{0,15}?)(?:[\]】] ?[:：]?|[:：])[ \t]*"
)
_LONGEST_COVER = 200
_RULE = re.compile(r"\s*([-=*_#~])\1{3,}\s*")


def _labels(text: str) -> list[str]:
    """The labels of fields in a text, if no more than a short cover comes before the first."""
    first = next((found for found in _LABEL.finditer(text, 0, _LONGEST_COVER) if field_of(found[1])), None)
    if first is None or sentences(text[: first.start()]):
        return []
    return list(filter(field_of, _LABEL.findall(text)))


def labelled_articles(text: str) -> int:
    """How many articles in a text have a labelled title, and also a labelled time, address or text."""
    fields = Counter(map(field_of, _labels(text)))
    return min(fields["title"], max(fields["published"], fields["url"], fields["text"]))


def labelled_values(lines: Iterable[str]) -> dict[str, str]:
    """One article's fields. Its text is every line except the first one for each of the other fields."""
    values: dict[str, str] = {}
    body = []
    for line in lines:
        label = _LABEL.match(line)
        if label and field_of(label[1]) == "text":
            body.append(line[label.end() :])
        elif label and field_of(label[1]) not in ("", *map(field_of, values)):
            values[label[1]] = line[label.end() :].strip()
        elif not _RULE.fullmatch(line):
            body.append(line)
    return values | {"text": "\n".join(filter(None, map(str.strip, body)))}


def labelled_records(lines: Iterable[str], head: str, origin: Origin) -> Iterator[Record]:
    """A record from each line with the first label that `head` repeats, up to the next such line."""
    counts = Counter(_labels(head))
    opening = next((label for label, count in counts.items() if count > 1), None)
    start, held = 0, list[str]()
    for number, line in enumerate(lines, 1):
        if (label := _LABEL.match(line)) and label[1] == opening:
            if start:  # what precedes the first is a cover
                yield Record(origin, f"line {start}", "".join(held), labelled_values(held))
            start, held = number, []
        held.append(line)
    yield Record(origin, f"line {start or 1}", "".join(held), labelled_values(held))


def read_labelled(source: "Source") -> Iterator[Record]:
    """The articles of a text file."""
    with source.text() as text:
        yield from labelled_records(bounded_lines(text), source.head_text, source.origin)
