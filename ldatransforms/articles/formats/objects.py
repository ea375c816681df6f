"""The records in a parsed JSON value, or in an object that Python code passed."""

from collections.abc import Iterator, Mapping
from typing import Any

from ldatransforms.articles import limits
from ldatransforms.articles.names import field_of, holds_words, is_class, recognise
from ldatransforms.articles.records import Origin, Record, with_label
from ldatransforms.articles.values import to_text

NOT_AN_OBJECT = "not an object with fields"

_SCALARS = frozenset([str, int, float, bool, type(None)])
_MONGO_TYPES = ("$oid", "$date", "$numberLong", "$numberInt", "$numberDouble", "$numberDecimal", "$uuid")
_LIST_KEYS = frozenset(
    [
        "articles",
        "data",
        "docs",
        "entries",
        "hits",
        "items",
        "list",
        "news",
        "posts",
        "records",
        "result",
        "results",
        "rows",
    ]
)
_LONGEST_NOTE = 200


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
        self._text = named.get("text") or "text"
        self._seen: dict[int, list[Any]] = {}

    def _has_words(self, key: str, member: Any) -> bool:
        """Whether a member is a title or text, rather than articles under a name such as "content"."""
        if key in self._named or not holds_words(key):
            return key in self._named
        first = member[0] if isinstance(member, list) and member else member
        return not (isinstance(first, dict) and any(field_of(name) == "title" for name in first))

    def _is_article(self, value: dict[str, Any]) -> bool:
        """Whether an object is itself an article. A feed or an API's answer may have a title too."""
        strings = {key: member for key, member in value.items() if isinstance(member, str)}
        if any(recognise(key) == ("text", 0) or key in self._named for key in strings):
            return True
        lists = [member for key, member in value.items() if key.lower() in _LIST_KEYS]
        # A title over a list of objects, with no other field, heads a box such as "related searches".
        is_box = set(map(field_of, value)) <= {"", "title"} and any(map(_is_list_of_objects, lists))
        if is_box or any(map(self._inside, lists)):
            return False
        return any(self._has_words(key, member) for key, member in value.items()) or any(
            len(string) > _LONGEST_NOTE and "://" not in string for string in strings.values()
        )

    def _inside(self, value: Any) -> list[Any]:
        """The articles that `value` is or holds."""
        if isinstance(value, list):
            held = [self._inside(member) for member in value]
            # The members that are not articles are kept too, to be rejected and counted.
            pairs = zip(held, value, strict=True) if any(held) else ()
            return [record for inner, member in pairs for record in inner or [member]]
        if not isinstance(value, dict):
            return []
        if id(value) not in self._seen:
            self._seen[id(value)] = self._inside_object(value)
        return self._seen[id(value)]

    def _inside_object(self, value: dict[str, Any]) -> list[Any]:
        if any(key in self._named or holds_words(key) for key in value) and (rows := _rows_of_columns(value)):
            return rows
        if isinstance(value.get("columns"), list) and isinstance(table := value.get("data"), list):
            names = [to_text(name) or "" for name in value["columns"]]
            return [dict(zip(names, row, strict=False)) if isinstance(row, list) else row for row in table]
        if self._is_article(value):
            return [value]
        members = {key: found for key, member in value.items() if (found := self._inside(member))}
        classes = {key for key in members if isinstance(value[key], list) and is_class(key)}
        records = [
            with_label(record, key)
            if len(classes) > 1 and key in classes and isinstance(record, dict)
            else record
            for key, found in members.items()
            for record in found
        ]
        # An object around one article, such as Elasticsearch's, gives it all its members. An object around a
        # list gives only a date, a source or a label.
        envelope = len(records) == 1 and isinstance(value[next(iter(members))], dict)
        outer = {key: value[key] for key in value if key not in members and (envelope or _is_shared(key))}
        outer |= feed_source(value)
        return [merged(outer, record) if isinstance(record, dict) else record for record in records]

    def text_record(self, text: str) -> dict[str, str]:
        """The object that a bare text stands for."""
        return {self._text: text}

    def records(self, value: Any, origin: Origin, place: str, text: str) -> Iterator[Record]:
        """At least one record for a value whose source is `text`."""
        if type(value) is dict and _SCALARS.issuperset(map(type, value.values())):
            yield Record(origin, place, text, value)
            return
        try:
            value = _plain(value)
            self._seen.clear()
            found = self._inside(value) or [value]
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
    if not all(label.isdigit() for label in columns[0]) and (len(columns) < 2 or len(columns[0]) < 4):
        return []
    return [{name: column[label] for name, column in value.items()} for label in columns[0]]


def _is_list_of_objects(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and isinstance(value[0], dict)


def feed_source(value: dict[str, Any]) -> dict[str, Any]:
    """The source of a JSON Feed's items, which is the feed's title."""
    is_feed = "jsonfeed.org" in str(value.get("version")) or "feed_url" in value or "home_page_url" in value
    return {"source": value["title"]} if is_feed and value.get("title") else {}


def _is_shared(key: str) -> bool:
    return recognise(key) in (recognise("date"), recognise("source"), recognise("label"))


def merged(outer: dict[str, Any], record: dict[str, Any]) -> dict[str, Any]:
    """A record with the values of the object around it, except for fields that it has itself."""
    own = set(map(field_of, record)) - {""} if outer else set()
    return {key: value for key, value in outer.items() if key == "_id" or field_of(key) not in own} | record
