"""JSON Lines, and JSON documents of any size: arrays, or objects one after another."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any, TextIO

from ldatransforms.articles import limits
from ldatransforms.articles.formats.objects import Unwrapper, feed_source, merged
from ldatransforms.articles.formats.sheets import Sheet
from ldatransforms.articles.names import is_class
from ldatransforms.articles.printed import python_value
from ldatransforms.articles.records import Origin, Record, with_label
from ldatransforms.errors import UserError

if TYPE_CHECKING:
    from ldatransforms.articles.source import Source

INVALID = "not valid JSON"
PRINTED_DICTS = ("{'", "[{'", "{u'", "[{u'")

# The standard parser keeps long integers exact, and takes the NaN, lone surrogates and raw control
# characters that crawlers write.
_parse = json.JSONDecoder(strict=False).raw_decode

_SPACE = r"\s,\ufeff\x00\x1a\x1e"
_COMMENT = r"/\*[^\n]{0,200}?\*/|(?://|```)[^\n]*"
_BETWEEN = re.compile(rf"(?:[{_SPACE}\]]++|{_COMMENT})*+")
_BETWEEN_ITEMS = re.compile(rf"(?:[{_SPACE}\[\]]++|{_COMMENT})*+")
_STRING = r'"(?:[^"\\\n]++|\\.)*+"'
_SHELL_CALL = r"(?:ObjectId|ISODate|NumberLong|NumberInt|NumberDecimal)\("
_LAX = re.compile(rf"({_STRING})|,(?=\s*[}}\]])|{_SHELL_CALL}({_STRING}|-?\d+)\)")
_LAX_AT_ERROR = re.compile(rf",\s*[}}\]]|[}}\]]|{_SHELL_CALL}")
_SCALAR_MEMBER = rf"\s*{_STRING}\s*:\s*(?:{_STRING}|[-+.\w]++|\{{[^{{}}\[]*+\}})\s*,"
_WRAPPER = re.compile(rf"((?:\{{(?:{_SCALAR_MEMBER})*+\s*{_STRING}\s*:\s*){{1,4}})\[\s*(?=\{{)")
_FIRST_KEY = re.compile(rf"\{{\s*({_STRING})")
_LIST_KEY = re.compile(rf"[{{}}\],\s]*({_STRING})\s*:\s*\[\s*(?=\{{)")
_OF_TEXTS = re.compile(r'[\s\ufeff]*\[\s*"')
_OBJECT = re.compile(rf"[\s\ufeff]*\{{\s*(?:{_STRING}|u?'[^']*')\s*:")
_WINDOW = 1 << 20
_DEEPEST_INDENT = 16


def _after(pattern: re.Pattern[str], text: str, at: int) -> int:
    found = pattern.match(text, at)
    return found.end() if found else at


def _strict(text: str, error: Exception) -> str:
    """`text` with trailing commas and the MongoDB shell's calls blanked, if `error` was at one of them."""
    if not isinstance(error, json.JSONDecodeError) or not _LAX_AT_ERROR.match(text, error.pos):
        return text
    return _LAX.sub(lambda found: found[1] or (found[2] or "").ljust(len(found[0])), text)


def _reason(error: Exception) -> str:
    return limits.TOO_DEEP if isinstance(error, RecursionError) else INVALID


def _value(text: str, at: int) -> tuple[Any, int]:
    """The value at `at` in a line, and its end. A dict that Python printed counts as one."""
    try:
        return _parse(text, at)
    except ValueError as error:
        if text.startswith(PRINTED_DICTS, at):
            return python_value(text[at:].rstrip().rstrip(",")), len(text)
        return _parse(_strict(text, error), at)


def _appended_record(text: str, at: int) -> int:
    """Where a whole record starts within a broken line, as when a killed crawler was started again."""
    opening = _FIRST_KEY.match(text, at)
    start = text.rfind(opening[0], at + 1) if opening else -1
    try:
        whole = start > 0 and not text[:start].rstrip().endswith((":", "[", "},"))
        return start if whole and _after(_BETWEEN, text, _parse(text, start)[1]) == len(text) else len(text)
    except (ValueError, RecursionError):
        return len(text)


def is_object(text: str) -> bool:
    """Whether a text starts as a JSON object or a printed dict does."""
    return bool(_OBJECT.match(text))


def read_values(text: str, origin: Origin, place: str, unwrapper: Unwrapper) -> Iterator[Record]:
    """The records of one line or message."""
    if len(text) > limits.MAX_RECORD_CHARACTERS:
        yield Record(origin, place, text, {}, limits.TOO_LARGE)
        return
    end = 0
    while (at := _after(_BETWEEN, text, end)) < len(text):
        try:
            value, end = _value(text, at)
        except (ValueError, RecursionError) as error:
            if text[at:].strip() == "[" or (text.startswith('[{"', at) and not end):
                end = at + 1  # the first line of an array with a record on each line
                continue
            start, end = end, _appended_record(text, at)
            yield Record(origin, place, text[start:end].rstrip("\r\n"), {}, _reason(error))
        else:
            if not isinstance(value, dict | list):
                end = len(text.rstrip("\r\n"))
            yield from unwrapper.records(value, origin, place, text[at:end])


def read_lines(lines: Iterable[str], origin: Origin, unwrapper: Unwrapper, first: int) -> Iterator[Record]:
    """A record for each line that is not blank, or for each article on a line that has several."""
    for number, line in enumerate(lines, first):
        yield from read_values(line, origin, origin.line(number), unwrapper)


class _Window:
    """The unread part of a document, with the line and column of its start."""

    def __init__(self, source: TextIO) -> None:
        self.source, self.text, self.at, self.ended = source, "", 0, False
        self.line, self.column = 1, 1
        self.shared: dict[str, Any] = {}  # what the wrapper says of all its records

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

    def skip_separators(self, separators: re.Pattern[str] = _BETWEEN_ITEMS) -> bool:
        """Move to the next value, if there is one."""
        while True:
            self.take(_after(separators, self.text, self.at))
            if self.left >= _WINDOW // 8 or not self.grow():
                return self.left > 0

    def next_record(self) -> int:
        """Where the record after a broken one starts: at the next object with its indent or first key."""
        key = _FIRST_KEY.match(self.text, self.at)
        patterns = [rf"\}}\s*,\s*(?=\{{)|(?=\{{\s*{re.escape(key[1]) if key else chr(34)})"]
        if self.column <= _DEEPEST_INDENT:
            patterns.insert(0, rf"\n[ \t]{{0,{self.column - 1}}}(?:\}}, ?)?(?=\{{)")
        while True:
            for pattern in patterns:
                if found := re.compile(pattern).search(self.text, self.at + 1):
                    return found.end()
            if not self.grow():
                return len(self.text)

    def label(self) -> str | None:
        """The label, or "", that the key of a list of objects gives. None if no such list starts here."""
        key = _LIST_KEY.match(self.text, self.at)
        try:
            name: str | None = _parse(key[1])[0] if key else None
        except ValueError:
            return None
        return name if not name or is_class(name) else ""

    def enter_wrapper(self, unwrapper: Unwrapper) -> bool:
        """Move into the list of a document such as {"data": [...]}, so that it is read a record at a time."""
        wrapper = _WRAPPER.match(self.text, self.at)
        if wrapper is None:
            return False
        opened = wrapper[1].count("{") - wrapper[1].count("}")
        try:
            skeleton = _parse(wrapper[1] + '[{"title": ""}, {"title": ""}]' + "}" * opened)[0]
        except (ValueError, RecursionError):
            return False
        if len(list(unwrapper.records(skeleton, Origin(""), "", ""))) < 2:
            return False
        self.shared = feed_source(skeleton)
        self.take(wrapper.end())
        return True


def read_document(source: TextIO, origin: Origin, unwrapper: Unwrapper) -> Iterator[Record]:
    """The values of a document, one at a time. A broken one is rejected, and reading resumes after it."""
    window = _Window(source)
    window.grow()
    first, wrapped, of_texts, label = True, False, bool(_OF_TEXTS.match(window.text)), ""
    while window.skip_separators():
        place = f"line {window.line}" + (
            f", column {window.column}" if window.column > _DEEPEST_INDENT else ""
        )
        # What follows a wrapper's list, such as a total, is not a record.
        trailer = wrapped and window.text[window.at] != "{"
        if trailer and (following := window.label()) is not None:
            label = following
            window.take(_after(_LIST_KEY, window.text, window.at))
            continue
        try:
            value, end = _parse(window.text, window.at)
        except (ValueError, RecursionError) as error:
            opening = window.label()
            if first and (wrapped := window.enter_wrapper(unwrapper)):
                first, label = False, opening or ""
                continue
            if (strict := _strict(window.text, error)) != window.text:
                window.text = strict
                continue
            if _is_cut_short(error, window.text) and window.grow():
                continue
            broken = window.take(window.next_record())
            if not trailer or len(broken) > 1000:
                yield Record(origin, place, broken, {}, _reason(error))
        else:
            taken = window.take(end)
            if of_texts and isinstance(value, str):
                value, taken = unwrapper.text_record(value), ""
            for record in () if trailer else unwrapper.records(value, origin, place, taken):
                if label or window.shared:
                    record = record._replace(values=with_label(merged(window.shared, record.values), label))
                yield record
        first = False


def read_json(source: "Source") -> Iterator[Record]:
    """The records of a JSON document."""
    with source.text() as text:
        yield from read_document(text, source.origin, Unwrapper(source.settings.fields))


def read_json_rows(source: "Source") -> Iterator[Record]:
    """The records of a table that was saved as an array of arrays."""
    with source.text() as text:
        yield from Sheet(_arrays(text, source.origin), source.settings).records(source.origin)


def _arrays(source: TextIO, origin: Origin) -> Iterator[list[Any]]:
    window = _Window(source)
    window.grow()
    window.take(window.text.index("[") + 1)
    while window.skip_separators(_BETWEEN):
        try:
            row, end = _parse(window.text, window.at)
        except (ValueError, RecursionError) as error:
            if _is_cut_short(error, window.text) and window.grow():
                continue
            raise UserError(
                f"{origin.name}, line {window.line}, column {window.column}: {_reason(error)}."
            ) from error
        window.take(end)
        yield row if isinstance(row, list) else [row]


def _is_cut_short(error: Exception, text: str) -> bool:
    if not isinstance(error, json.JSONDecodeError):
        return False
    return error.msg.startswith("Unterminated") or error.pos > len(text) - 64
