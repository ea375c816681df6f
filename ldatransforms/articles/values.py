"""Python values as text and as Arrow columns. No number is rounded, and all text is valid UTF-8."""

import json
import re
from collections.abc import Callable, Mapping
from datetime import date, time
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ldatransforms.articles.printed import ESCAPED, PRINTED, PRINTED_OPENINGS, unescaped, unprinted
from ldatransforms.kernels.strings import rows_holding, utf8_buffers

Column: TypeAlias = list[Any] | pa.Array

_SURROGATE = re.compile("[\ud800-\udfff]")

# Where an object keeps its value: WordPress's titles, NewsAPI's sources, XML turned into JSON.
_VALUE_KEYS = ("rendered", "#text", "text", "value", "content", "main", "name", "title", "href")
# In rich text, such as {"type": "p", "data": "..."}, members with these names are markup and not words.
_NOT_WORDS = re.compile(
    r"(?i)(type|kind|tag|style|class|format|lang|align|version|url|src|href|id|key)s?$|^[@_]"
)

# Tables over what `_first_bytes` gives. It settles most strings far sooner than a regular expression does.
_NO_BYTE = 256
_OPENS_PRINTED = np.isin(np.arange(_NO_BYTE + 1), list(PRINTED_OPENINGS))
# Visible ASCII, and the characters from U+4000 to U+DFFF, which include Chinese.
_OPENS_VISIBLE = np.isin(np.arange(_NO_BYTE + 1), [*range(0x21, 0x7F), *range(0xE4, 0xEE)])


def valid_text(text: str) -> str:
    """`text` with U+FFFD for each lone surrogate, which UTF-8 cannot hold."""
    return _SURROGATE.sub("\ufffd", text)


def is_missing(value: Any) -> bool:
    """Whether a value is None or NaN."""
    return value is None or (isinstance(value, float) and value != value)


def to_json(value: Any) -> str:
    """Any value as JSON that is valid in UTF-8."""
    return valid_text(json.dumps(value, ensure_ascii=False, default=to_text))


def to_text(value: Any) -> str | None:
    """Any value as a string: times in ISO form, whole numbers without a point, containers as JSON."""
    if isinstance(value, str):
        return value
    if is_missing(value):
        return None
    if isinstance(value, bytes):
        return value.decode("utf-8", "surrogateescape")
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return to_json(value) if isinstance(value, bool | list | tuple | dict) else str(value)


def _joined(value: Any, words: bool) -> str | None:
    """The text of a field that a crawler saved as a list of pieces, or inside an object.

    An object with none of the usual keys gives its JSON. For a title or text (`words`), it gives its words.
    """
    if isinstance(value, list | tuple):
        return "\n".join(filter(None, ((_joined(piece, words) or "").strip() for piece in value)))
    if isinstance(value, Mapping):
        for key in _VALUE_KEYS:
            if value.get(key) and not (words and key == "href"):
                return _joined(value[key], words)
        if words:
            members = (member for key, member in value.items() if not _NOT_WORDS.search(str(key)))
            return _joined([member for member in members if isinstance(member, str | list | dict)], words)
        return to_json(value) if value else None
    return to_text(value)


def as_list(column: Column) -> list[Any]:
    """A column as Python values."""
    return column if isinstance(column, list) else list(column.to_pylist())


def text_column(column: Column, repairs: dict[int, str], words: bool = False) -> pa.StringArray:
    """One field of each record as a string. Strings with invalid characters are added to `repairs` by row."""
    strings = _strings(column, repairs, words)
    is_printed = matches(strings, PRINTED, _OPENS_PRINTED[_first_bytes(strings)])
    strings = _changed(strings, is_printed, lambda cell: _printed_text(cell, words))
    rows = rows_holding(strings, b"\\")
    may_be_escaped = np.zeros(len(strings), bool)
    may_be_escaped[rows] = pc.string_is_ascii(strings.take(rows)).fill_null(False)
    return _changed(strings, matches(strings, ESCAPED, may_be_escaped), unescaped)


def _printed_text(cell: str, words: bool) -> str | None:
    """The text of a printed value. An object with no words in it stays as it came."""
    return _joined(unprinted(cell, words), words) or (cell if cell.startswith("{") else "")


def _strings(column: Column, repairs: dict[int, str], words: bool) -> pa.StringArray:
    if not isinstance(column, list) and pa.types.is_string(column.type):
        return column
    values = as_list(column)
    try:
        return pa.array(values, pa.string())
    except (pa.ArrowException, UnicodeError):
        texts = [_joined(value, words) for value in values]
    for row, text in enumerate(texts):
        if text and _SURROGATE.search(text):
            repairs[row] = repairs.get(row, "") + text
            texts[row] = valid_text(text)
    return pa.array(texts, pa.string())


def _changed(
    strings: pa.StringArray, rows: np.ndarray, change: Callable[[str], str | None]
) -> pa.StringArray:
    if not rows.any():
        return strings
    cells = [valid_text(change(cell) or "") for cell in strings.filter(rows).to_pylist()]
    return pc.replace_with_mask(strings, pa.array(rows), pa.array(cells, pa.string()))


def typed_column(column: Column) -> pa.Array:
    """An input's own column in the one Arrow type that holds all its values exactly, or else as text."""
    if not isinstance(column, list):
        return column
    values = [None if is_missing(value) else value for value in as_list(column)]
    kinds = set(map(type, values)) - {type(None)}
    if kinds == {list}:
        exact = {type(item) for value in values for item in value or ()} in ({str}, {int}, {float}, set())
    else:
        exact = kinds == {int, float} or (len(kinds) <= 1 and dict not in kinds)
    if exact:
        try:
            return pa.array(values)
        except (pa.ArrowException, UnicodeError, OverflowError):
            pass
    return as_texts(values)


def as_texts(values: list[Any]) -> pa.StringArray:
    """`to_text` of each value."""
    return pa.array([text and valid_text(text) for text in map(to_text, values)], pa.string())


def matches(strings: pa.StringArray, pattern: str, among: np.ndarray | None = None) -> np.ndarray:
    """Whether each string has a match of an RE2 pattern. With a mask, only the strings `among` it can."""
    if among is None:
        return pc.match_substring_regex(strings, pattern).fill_null(False).to_numpy(zero_copy_only=False)
    found = np.zeros(len(strings), bool)
    if among.any():
        found[among] = matches(strings.filter(among), pattern)
    return found


def filled(strings: pa.StringArray) -> np.ndarray:
    """Whether each string holds anything but white space."""
    firsts = _first_bytes(strings)
    is_visible = _OPENS_VISIBLE[firsts]
    pattern = r"^[\s\pZ\x00\x{200b}\x{feff}]*[^\s\pZ\x00\x{200b}\x{feff}]"
    return is_visible | matches(strings, pattern, ~is_visible & (firsts != _NO_BYTE))


def _first_bytes(strings: pa.StringArray) -> np.ndarray:
    """Each string's first byte, or `_NO_BYTE` for one that is empty or null."""
    data, offsets = utf8_buffers(strings)
    has_bytes = offsets[1:] > offsets[:-1]
    if strings.null_count:
        has_bytes &= np.asarray(strings.is_valid())
    firsts = np.full(len(strings), _NO_BYTE)
    firsts[has_bytes] = data[offsets[:-1][has_bytes]]
    return firsts
