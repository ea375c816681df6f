"""Text files in which a crawler wrote article after article, with labels such as 标题： and 时间：."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING

from ldatransforms.articles.names import field_of
from ldatransforms.articles.records import Record
from ldatransforms.articles.streams import bounded_lines

if TYPE_CHECKING:
    from ldatransforms.articles.source import Source

_LABEL = re.compile(r"(?:^|(?<=[\r\n]))[ \t]*[\[【]?(\w[\w ]{0,15}?)(?:[\]】] ?[:：]?|[:：])[ \t]*")
_RULE = re.compile(r"\s*([-=*_#~])\1{3,}\s*")


def is_labelled(head: str) -> bool:
    """Whether a text starts with a field's label, and labels two titles and two times, addresses or texts."""
    first = _LABEL.match(head.lstrip("-=*_#~ \r\n"))
    if not (first and field_of(first[1])):
        return False
    fields = Counter(map(field_of, _LABEL.findall(head)))
    return fields["title"] > 1 and max(fields["published"], fields["url"], fields["text"]) > 1


def _record(source: "Source", number: int, lines: list[str]) -> Record:
    """The text is every line except the first one for each of the other fields."""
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
    text = "\n".join(filter(None, map(str.strip, body)))
    return Record(source.origin, f"line {number}", "".join(lines), values | {"text": text})


def read_labelled(source: "Source") -> Iterator[Record]:
    """A record from each line that has the file's first label up to the next such line."""
    opening, start, held = "", 1, list[str]()
    with source.text() as text:
        for number, line in enumerate(bounded_lines(text), 1):
            if (label := _LABEL.match(line)) and opening in ("", label[1]):
                if opening:
                    yield _record(source, start, held)
                opening, start, held = label[1], number, []
            held.append(line)
    yield _record(source, start, held)
