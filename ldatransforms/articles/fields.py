"""Which columns of a block hold an article's fields."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ldatransforms.articles import limits
from ldatransforms.articles.names import CRAWL_TIME_RANK, SUMMARY_RANK, holds_words, plain_name, recognise
from ldatransforms.articles.records import Block
from ldatransforms.articles.settings import FIELDS, ReadSettings
from ldatransforms.articles.unnamed import (
    MAYBE_TITLES,
    OTHER_TIMES,
    holds_addresses,
    holds_headlines,
    holds_times,
)
from ldatransforms.articles.values import Column, as_list, filled, matches, text_column
from ldatransforms.errors import UserError

# Long columns that are known not to be the article.
_ASIDE = re.compile(
    "comment|repl[yi]|keyword|tags?$|author|image|img|caption|related|token|agent|label|categor"
    "|评论|評論|留言|关键|關鍵|标签|標籤|作者|图片|圖片|分词|分詞"
)
# Where an article has a text, columns with these names hold the page that it was taken from.
_PAGE = re.compile("html|raw|rich|origin")
_PROSE = r"^\s*[^\s{](?s:.{0,60})[ \p{Han}]"
_LINK = r"^\s*(?:[a-z]+:)?/"

# An ignored column stops the run from this many bytes: for an article with no text, and for one with text.
_LONG_ALONE, _LONG_BESIDE = 60, 600


def listing(names: Iterable[str]) -> str:
    """Names for a message."""
    shown = [repr(name[:40]) for name in names]
    return ", ".join(shown[:30]) + (", ..." if len(shown) > 30 else "") or "none"


def competition(block: Block, field: str, names: list[str]) -> UserError:
    """The error for equally good columns that disagree."""
    return UserError(
        f"{block.name}: the columns {listing(names)} could each be the {field}. "
        f"Choose one with --field {field}=COLUMN."
    )


def _nested(name: str, column: Column, depth: int = 3) -> Iterator[tuple[str, Column]]:
    """The members of a column of objects, under dotted names."""
    if depth and (dict in map(type, column) if isinstance(column, list) else pa.types.is_struct(column.type)):
        objects = [value if isinstance(value, dict) else {} for value in as_list(column)]
        keys = list(dict.fromkeys(key for value in objects for key in value))
        for key in keys if len(keys) <= limits.MAX_COLUMNS >> 3 else ():
            member = [value.get(key) for value in objects]
            yield f"{name}.{key}", member
            yield from _nested(f"{name}.{key}", member, depth - 1)


def _lengths(strings: pa.StringArray) -> np.ndarray:
    return pc.binary_length(strings).fill_null(0).to_numpy()


class Fields:
    """A block's columns sorted into fields.

    `groups` gives each field's columns, in groups of equally good names, best first. A row takes its value
    from the best column that has one, so the result does not depend on which rows share a block.
    """

    def __init__(self, block: Block, settings: ReadSettings) -> None:
        self.block, self.settings = block, settings
        self.repairs: dict[int, str] = {}
        self.used: dict[str, list[str]] = {}
        self._strings: dict[str, pa.StringArray] = {}
        nested = (member for name, column in block.columns.items() for member in _nested(name, column))
        self._columns = block.columns | {name: column for name, column in nested if name not in block.columns}

        self.named = {field: self._find(column) for field, column in settings.fields.items() if column}
        ranked: dict[str, dict[int, list[str]]] = defaultdict(lambda: defaultdict(list))
        for name in block.columns:
            if name not in self.named.values() and (known := recognise(name)):
                ranked[known[0]][known[1]].append(name)
        self.groups = {field: [group for _, group in sorted(ranked[field].items())] for field in FIELDS}
        self.groups["label"] = []
        self.groups |= {field: [] for field, column in settings.fields.items() if not column}
        self._lacking = {field: self._rows_without(name) for field, name in self.named.items() if name}
        for field, rows in self._lacking.items():
            self.groups[field] = [[self.named[field] or ""], *(self.groups[field] if rows.any() else [])]
        self._summaries_only = min(ranked["text"], default=0) >= SUMMARY_RANK
        self.unused_times: list[str] = []
        if "title" not in settings.fields and self.groups["text"]:
            self._choose_titles(ranked["title"].get(0, []))
        if "published" not in settings.fields and not self.groups["published"]:
            self._choose_time()
        if "url" not in settings.fields and not self.groups["url"]:
            taken = self.names(*self.groups)
            columns = block.columns.items()
            self.groups["url"] = [
                [name] for name, cells in columns if name not in taken and holds_addresses(name, cells)
            ]

    def offer(self, field: str, name: str, strings: pa.StringArray) -> None:
        """Add values that were found inside another field, for the rows whose own columns lack them.

        A time goes ahead of columns such as `timestamp`, which may be the time of the crawl.
        """
        if self.settings.fields.get(field) == "" or not filled(strings).any():
            return
        self._strings[name] = strings
        groups = self.groups[field]
        doubtful = (
            index
            for index, group in enumerate(groups)
            if field == "published"
            and field not in self.named
            and (recognise(group[0]) or ("", 0))[1] >= CRAWL_TIME_RANK
        )
        groups.insert(next(doubtful, len(groups)), [name])

    def _choose_titles(self, certain: list[str]) -> None:
        """Keep a column with a name such as `subject` only if it holds headlines."""
        taken = self.names(*self.groups)
        maybe = [
            [name] for name in self.block.columns if plain_name(name) in MAYBE_TITLES and name not in taken
        ]
        texts = self.names("text")[0]
        self.groups["title"] = [
            group
            for group in self.groups["title"] + ([] if certain else maybe)
            if group is certain
            or any(holds_headlines(self.strings(name), self.strings(texts)) for name in group)
        ]

    def _choose_time(self) -> None:
        """Take the one column of dates, whatever its name, unless that is a name such as `crawl_time`."""
        taken = self.names(*self.groups)
        self.unused_times = [
            name
            for name, column in self.block.columns.items()
            if name not in taken and holds_times(name, column)
        ]
        if len(own := [name for name in self.unused_times if not OTHER_TIMES.search(name)]) == 1:
            self.groups["published"], self.unused_times = [own], []

    def _find(self, wanted: str) -> str | None:
        alike = (name for name in self._columns if plain_name(name) == plain_name(wanted))
        return wanted if wanted in self._columns else next(alike, None)

    def _rows_without(self, name: str) -> np.ndarray:
        """Which records have no such key at all, as opposed to a blank value."""
        rows = np.zeros(self.block.rows, bool)
        for row in np.flatnonzero(self.strings(name).is_null()).tolist():
            rows[row] = self.block.record(row).values.keys().isdisjoint([name, name.partition(".")[0]])
        return rows

    def rows_for(self, field: str, group: list[str]) -> np.ndarray:
        """The rows that a group may fill: where --field names a column, only the records that lack it."""
        if field in self._lacking and group is not self.groups[field][0]:
            return self._lacking[field]
        return np.ones(self.block.rows, bool)

    def names(self, *fields: str) -> list[str]:
        """Every column that may hold one of `fields`."""
        return [name for field in fields for group in self.groups[field] for name in group]

    def strings(self, name: str) -> pa.StringArray:
        """A column as text."""
        if name not in self._strings:
            words = holds_words(name) or name in (self.named.get("title"), self.named.get("text"))
            self._strings[name] = text_column(self._columns[name], self.repairs, words)
        return self._strings[name]

    def note_use(self, field: str, name: str) -> None:
        """Record, for the summary, that a column gave values to a field."""
        self.used.setdefault(field, []).append(name)

    def read(self, field: str) -> pa.StringArray:
        """One field of every row, null where no column has it."""
        values = pa.nulls(self.block.rows, pa.string())
        found = np.zeros(self.block.rows, bool)
        for group in self.groups[field]:
            open_rows = ~found & self.rows_for(field, group)
            for name in group if open_rows.any() else ():
                strings = self.strings(name)
                offered = filled(strings) & open_rows
                if (both := offered & found).any() and not strings.filter(both).equals(values.filter(both)):
                    raise competition(self.block, field, group)
                if offered.any() or group is self.groups[field][0]:
                    values = pc.if_else(offered, strings, values) if field in self.used else strings
                    self.note_use(field, name)
                found |= offered
        return values

    def other_columns(self) -> dict[str, Column]:
        """The columns that pass through to the result: all but the best-named one of each field."""
        taken = {name for groups in self.groups.values() for group in groups[:1] for name in group}
        # Of several columns for the time, one may be something else, such as a video's length.
        taken -= {name for group in self.groups["published"] if len(group) > 1 for name in group}
        taken -= {"label"} & set(self.names("published"))  # folders named by day give both a time and a label
        return {name: column for name, column in self.block.columns.items() if name not in taken}

    def check_nothing_ignored(self, titles: pa.StringArray, texts: pa.StringArray) -> None:
        """Raise if a column that is not a field holds much more prose than the article does."""
        if self.named.get("text") or self.settings.fields.get("text") == "":
            return
        beside = np.maximum(_LONG_BESIDE, _lengths(texts) * (2 if self._summaries_only else 4))
        has_text = filled(texts)
        long = np.where(has_text, beside, np.maximum(_LONG_ALONE, _lengths(titles)))
        fields = set(self.names(*self.groups))
        wordless = ~(has_text | filled(titles))
        for name, column in self._columns.items():
            if fields & {name, name.partition(".")[0]} or _ASIDE.search(name.lower()):
                continue
            if not isinstance(column, list) and pa.types.is_primitive(column.type):
                continue
            strings = text_column(column, {})
            longer = _lengths(strings) >= long
            # A list of search results has items that are not articles, such as a box of related searches.
            if not wordless.all() and ("." in name or 2 * wordless.sum() < len(wordless)):
                longer &= ~wordless
            if _PAGE.search(name.lower()):
                longer &= ~has_text
            if longer.any() and not any(other.startswith(f"{name}.") for other in self._columns):
                prose = longer & matches(strings, _PROSE) & ~matches(strings, _LINK)
                if prose.any() and 2 * prose.sum() >= filled(strings).sum():
                    raise UserError(
                        f"{self.block.name}: the column {name!r} holds long text that would be ignored. "
                        f"Use it with --field text={name}, or choose another (--field text= for none). "
                        f"The columns are {listing(self.block.columns)}."
                    )
