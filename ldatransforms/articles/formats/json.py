"""JSON Lines, and JSON documents of any size: arrays, or objects one after another."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import TextIO

from ldatransforms.articles import limits
from ldatransforms.articles.formats.objects import Unwrapper
from ldatransforms.articles.records import Origin, Record

INVALID = "not valid JSON"

# The standard parser keeps long integers exact, and takes the NaN, lone surrogates and raw control
# characters that crawlers write.
_parse = json.JSONDecoder(strict=False).raw_decode

_BETWEEN = re.compile(r"[\s,\[\]\ufeff\x00\x1a\x1e]*")
_STRING = r'"(?:[^"\\]|\\.)*+"'
_SCALAR_MEMBER = rf"\s*{_STRING}\s*:\s*(?:{_STRING}|[-+.\w]++|\{{[^{{}}\[]*+\}})\s*,"
_WRAPPER = re.compile(rf"(?:\{{(?:{_SCALAR_MEMBER})*+\s*{_STRING}\s*:\s*){{1,4}}\[\s*(?=\{{)")
_FIRST_KEY = re.compile(rf"\{{\s*({_STRING})")
_WINDOW = 1 << 20


def read_lines(
    lines: Iterable[str], origin: Origin, unwrapper: Unwrapper, first: int = 1
) -> Iterator[Record]:
    """A record for each line that is not blank, or for each value on a line that has several."""
    for number, line in enumerate(lines, first):
        yield from read_values(line, origin, f"line {number}", unwrapper)


def read_values(text: str, origin: Origin, place: str, unwrapper: Unwrapper) -> Iterator[Record]:
    """The records of one line or message."""
    at = _skip(text, 0)
    while at < len(text):
        try:
            value, end = _parse(text, at)
        except (ValueError, RecursionError) as error:
            reason = limits.TOO_DEEP if isinstance(error, RecursionError) else INVALID
            # A crawler that was killed mid-record appends its next record to the same line.
            opening = _FIRST_KEY.match(text, at)
            end = text.find(opening[0], at + 1) if opening and reason == INVALID else -1
            end = end if end > 0 else len(text)
            rest = text if "}" not in text[:at] and end == len(text) else text[at:end]
            yield Record(origin, place, rest.rstrip("\r\n"), {}, reason)
        else:
            yield from unwrapper.records(value, origin, place, text[at:end])
        at = _skip(text, end)


def _skip(text: str, at: int) -> int:
    between = _BETWEEN.match(text, at)
    return between.end() if between else at


class _Window:
    """The unread part of a document, with the line and column of its start."""

    def __init__(self, source: TextIO) -> None:
        self.source, self.text, self.at, self.ended = source, "", 0, False
        self.line, self.column = 1, 1

    @property
    def left(self) -> int:
        return len(self.text) - self.at

    def grow(self) -> bool:
        """Read on, at least doubling what is unread, unless the document or the size limit has ended."""
        if self.ended or self.left > limits.MAX_RECORD_CHARACTERS:
            return False
        more = self.source.read(max(_WINDOW, self.left))
        self.text, self.at, self.ended = self.text[self.at :] + more, 0, not more
        return bool(more)

    def take(self, end: int) -> str:
        taken, self.at = self.text[self.at : end], end
        if (newline := taken.rfind("\n")) < 0:
            self.column += len(taken)
        else:
            self.line, self.column = self.line + taken.count("\n"), len(taken) - newline
        return taken

    def skip_separators(self) -> bool:
        """Move to the next value, if there is one."""
        while True:
            self.take(_skip(self.text, self.at))
            if self.left >= _WINDOW // 8 or not self.grow():
                return self.left > 0


def _next_record(window: _Window, opening: str) -> int:
    """Where a record seems to start after a broken one: at an object that opens as the last one did."""
    indent = rf"^[ \t]{{0,{min(window.column - 1, 16)}}}"
    start = re.compile(rf"(?:{indent}|\}}\s*,\s*)(?=\{{)|(?=\{{\s*{re.escape(opening)})", re.MULTILINE)
    while not (found := start.search(window.text, window.at + 1)):
        if not window.grow():
            return len(window.text)
    return found.end()


def read_document(source: TextIO, origin: Origin, unwrapper: Unwrapper) -> Iterator[Record]:
    """The values of a document, one at a time. A broken one is rejected, and reading resumes after it."""
    window = _Window(source)
    wrapped = False
    while window.skip_separators():
        place = f"line {window.line}" + (f", column {window.column}" if window.column > 16 else "")
        try:
            value, end = _parse(window.text, window.at)
        except (ValueError, RecursionError) as error:
            cut_short = isinstance(error, json.JSONDecodeError) and (
                error.msg.startswith("Unterminated") or error.pos > len(window.text) - 16
            )
            if cut_short and window.grow():
                continue
            if not wrapped and (wrapper := _WRAPPER.match(window.text, window.at)):
                wrapped = True
                window.take(wrapper.end())
                continue
            opening = _FIRST_KEY.match(window.text, window.at)
            broken = window.take(_next_record(window, opening[1] if opening else '"'))
            reason = limits.TOO_DEEP if isinstance(error, RecursionError) else INVALID
            if not (wrapped and broken.startswith("}") or wrapped and broken.startswith('"')):
                yield Record(origin, place, broken, {}, reason)
        else:
            taken = window.take(end)
            if wrapped and not isinstance(value, dict):
                continue
            yield from unwrapper.records(value, origin, place, taken)
