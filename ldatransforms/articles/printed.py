"""Restoring values that a crawler printed or escaped when it saved them, such as "['a', 'b']"."""

import ast
import codecs
import json
import re
from datetime import UTC, datetime, timedelta, timezone
from typing import Any

from ldatransforms.articles.encodings import choose_encoding

_QUOTED = r"""(?:'(?:[^'\\]|\\[\\'rntxuU])*+'|"(?:[^"\\]|\\[\\"rntxuU])*+")"""
_STRINGS = re.compile(rf"\[(?:\s*u?{_QUOTED}\s*(?:,\s*u?{_QUOTED}\s*)*+)?\]|b{_QUOTED}")
_FORMULA = re.compile(r'=(?:HYPERLINK\("[^"]*"\s*[,;]\s*)?"((?:[^"]|"")*+)"\)?', re.IGNORECASE)
_ESCAPES = re.compile(r"""(?:\\(?:u[\da-fA-F]{4}|U000[\da-fA-F]{5}|x[\da-fA-F]{2}|[nrt\\'"]))+""")
_LONGEST = 4_000_000

# RE2 patterns that find the cells which may be printed or escaped. An escaped cell must also be all ASCII.
PRINTED = r"""^(?:\[\s*(?:u?['"]|[\]{])|\{\s*u?['"]|b['"]|=(?i:"|HYPERLINK))"""
PRINTED_OPENINGS = b"[{b="  # the bytes that a match of PRINTED can start with
ESCAPED = r"\\u[\da-fA-F]{4}"

_NAMES: dict[str, Any] = {"nan": None, "NaT": None, "utc": UTC, "UTC": UTC}


def _moment(*parts: int, tzinfo: timezone | None = None) -> str:
    year, month, day, hour, minute, second = (*parts, 0, 0, 0)[:6]
    return datetime(year, month, day, hour, minute, second, tzinfo=tzinfo).isoformat()


_CALLS: dict[str, Any] = {
    "datetime": _moment,
    "date": _moment,
    "timedelta": timedelta,
    "timezone": timezone,
    "tzutc": lambda: UTC,
    **dict.fromkeys(("Timestamp", "ObjectId", "Decimal", "UUID"), lambda text, **_: text),
}


class _Constants(ast.NodeTransformer):
    """Replaces the calls and names that stand for plain values. Nothing in the input is run."""

    def visit_Call(self, node: ast.Call) -> ast.AST:
        build = _CALLS[ast.unparse(node.func).rpartition(".")[2]]
        options = {str(option.arg): self.value(option.value) for option in node.keywords}
        return ast.Constant(build(*map(self.value, node.args), **options))

    def visit_Name(self, node: ast.expr) -> ast.AST:
        return ast.Constant(_NAMES[ast.unparse(node).rpartition(".")[2]])

    visit_Attribute = visit_Name  # noqa: N815

    def value(self, node: ast.AST) -> Any:
        return ast.literal_eval(self.visit(node))


def python_value(text: str) -> Any:
    """What Python printed as `text`. Raises `ValueError` for anything but plain values and times."""
    try:
        if len(text) <= _LONGEST:
            return _Constants().value(ast.parse(text, mode="eval").body)
    except (SyntaxError, KeyError, TypeError, OverflowError, MemoryError, RecursionError):
        pass
    raise ValueError("not a printed value")


def unprinted(cell: str, objects: bool) -> Any:
    """The value of a formula, printed bytes or a printed list of strings. With `objects`, also of a dict."""
    if formula := _FORMULA.fullmatch(cell):
        return formula[1].replace('""', '"')
    parsers = (python_value,) if _STRINGS.fullmatch(cell) else (json.loads, python_value) * objects
    for parse in parsers:
        try:
            value = parse(cell)
        except (ValueError, RecursionError):
            continue
        return value.decode(choose_encoding(value, None), "replace") if isinstance(value, bytes) else value
    return cell


def unescaped(cell: str) -> str:
    """`cell` with Python's and JSON's backslash escapes decoded."""
    text = _ESCAPES.sub(lambda found: codecs.decode(found[0], "unicode_escape"), cell)
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
