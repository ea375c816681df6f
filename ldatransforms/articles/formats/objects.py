"""The records in a parsed JSON value, or in an object that Python code passed."""

from collections.abc import Iterator, Mapping
from typing import Any

from ldatransforms.articles import limits
from ldatransforms.articles.names import holds_words, recognise
from ldatransforms.articles.records import Origin, Record
from ldatransforms.articles.values import to_text

NOT_AN_OBJECT = "not an object with fields"

_SCALARS = frozenset([str, int, float, bool, type(None)])
_MONGO_TYPES = ("$oid", "$date", "$numberLong", "$numberInt", "$numberDouble", "$numberDecimal", "$uuid")


def _plain(value: Any, depth: int = 1) -> Any:
    """`value` as plain lists and dicts, with MongoDB's typed wrappers replaced by what they hold."""
    if type(value) in _SCALARS:
        return value
    if depth > limits.MAX_NESTING:
        raise RecursionError
    if isinstance(value, Mapping):
        if len(value) == 1 and (key := next(iter(value))) in _MONGO_TYPES:
            return _plain(value[key], depth + 1)
        return {str(key): _plain(member, depth + 1) for key, member in value.items()}
    if isinstance(value, list | tuple | set):
        return [_plain(member, depth + 1) for member in value]
    if hasattr(value, "tolist"):
        return _plain(value.tolist(), depth + 1)
    return None if type(value).__name__ in ("NaTType", "NAType") else value


class Unwrapper:
    """Finds the articles in what APIs and export tools wrap around them. `named` are the user's columns."""

    def __init__(self, named: Mapping[str, str]) -> None:
        self._named = {named[field].partition(".")[0] for field in ("title", "text") if named.get(field)}

    def _word_keys(self, value: dict[str, Any]) -> list[str]:
        return [key for key in value if key in self._named or holds_words(key)]

    def _inside(self, value: Any) -> list[dict[str, Any]]:
        """The articles that `value` is or holds."""
        if isinstance(value, list):
            found = [self._inside(member) for member in value]
            if not any(found):
                return []
            # The members that are no articles are kept too, to be rejected and counted.
            pairs = zip(found, value, strict=True)
            return [record for inner, member in pairs for record in inner or [member]]
        if not isinstance(value, dict):
            return []
        if isinstance(value.get("columns"), list) and isinstance(rows := value.get("data"), list):
            names = [to_text(name) or "" for name in value["columns"]]
            return [dict(zip(names, row, strict=False)) if isinstance(row, list) else row for row in rows]
        words = [value[key] for key in self._word_keys(value)]
        if words and (rows := _rows_of_columns(value)):
            return rows
        if words and not self._is_feed(value):
            return [value]
        members = {key: found for key, member in value.items() if (found := self._inside(member))}
        if (
            len(members) == 1
            and isinstance(value[key := next(iter(members))], dict)
            and len(members[key]) == 1
        ):
            # An envelope, such as Elasticsearch's `_source`: its other values belong to the article.
            outer = {name: member for name, member in value.items() if name != key}
            return [outer | inner if isinstance(inner, dict) else inner for inner in members[key]]
        return [record for found in members.values() for record in found]

    def _is_feed(self, value: dict[str, Any]) -> bool:
        """Whether an object's title is that of a list of articles, as in JSON Feed."""
        lists = (value.get(key) for key in ("items", "entries", "articles"))
        has_body = any(recognise(key) == ("text", 0) and isinstance(value[key], str) for key in value)
        return not has_body and any(isinstance(found, list) and self._inside(found) for found in lists)

    def records(self, value: Any, origin: Origin, place: str, text: str) -> Iterator[Record]:
        """At least one record for a value whose source is `text`, unless it is an empty list."""
        if type(value) is dict and _SCALARS.issuperset(map(type, value.values())):
            yield Record(origin, place, text, value)
            return
        try:
            value = _plain(value)
            found = self._inside(value) or (value if isinstance(value, list) else [value])
        except RecursionError:
            yield Record(origin, place, text, {}, limits.TOO_DEEP)
            return
        for number, record in enumerate(found, 1):
            at, source = (place, text) if len(found) == 1 else (f"{place}, item {number}", "")
            if isinstance(record, dict):
                yield Record(origin, at, source, record)
            else:
                yield Record(origin, at, source or to_text(record) or "null", {}, NOT_AN_OBJECT)


def _rows_of_columns(value: dict[str, Any]) -> list[dict[str, Any]]:
    """The rows of a table saved a column at a time, which is the default of pandas's `to_json`."""
    columns = list(value.values())
    if not all(isinstance(column, dict) and column.keys() == columns[0].keys() for column in columns):
        return []
    if not all(label.isdigit() for label in columns[0]) and len(columns[0]) < 4:
        return []
    return [{name: column[label] for name, column in value.items()} for label in columns[0]]
