"""A few numbers for every article of a result, from which any period can be ranked."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from zoneinfo import ZoneInfo

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ldatransforms.articles.publishers import publishers
from ldatransforms.results.folder import ResultTables

_NUMBERS = ["duplicate_of", "published", "source", "url", "story_id", "subtopic_id"]
_WORDS = ["key", "id", "headline", "keywords"]
# Up to this many articles, their short columns are kept, which saves reading them several times.
_HELD = 100_000
_KEYS_AT_ONCE = 200_000


@dataclass(frozen=True)
class Level:
    """The stories or the sub-topics. A cluster's *place* is its position in `ids`.

    Attributes:
        ids: The ids that have articles, sorted.
        of: The place of each article's cluster, or -1.
        stored: The row of the result's table for each place; all null where a feed has not yet written it.
        representative: The article row of each stored representative, or -1.
    """

    ids: np.ndarray
    of: np.ndarray
    stored: pa.Table
    representative: np.ndarray

    @staticmethod
    def build(article_ids: pa.ChunkedArray, table: pa.Table, row_of: "_RowOf") -> "Level":
        ids = pc.unique(article_ids).drop_null().sort()
        stored = table.take(pc.index_in(ids, table.column(0)))
        of = _places(article_ids, ids)
        return Level(ids.to_numpy(), of, stored, row_of(stored["representative_key"]))

    def count(self, rows: np.ndarray) -> np.ndarray:
        """How many of the clustered articles at `rows` each cluster has."""
        return np.bincount(self.of[rows], minlength=len(self.ids))

    def extreme(self, pick: np.ufunc, rows: np.ndarray, values: np.ndarray) -> np.ndarray:
        """`np.fmin` or `np.fmax` of `values[rows]` for each cluster; NaN where it has none."""
        found = np.full(len(self.ids), np.nan)
        pick.at(found, self.of[rows], values[rows])
        return found


class ArticleIndex:
    """About 30 bytes an article, in the order of the result's rows. Text is fetched by row when wanted.

    Attributes:
        time: Whole seconds since 1970, or NaN.
        source: A place in `sources`, or -1.
        original: The row that a reprint repeats, or -1.
    """

    def __init__(self, results: ResultTables) -> None:
        self.results = results
        self.time_type = results.schema.field("published").type
        self.zone = ZoneInfo(self.time_type.tz)
        is_held = len(results) <= _HELD
        parts = []
        for part in results.article_parts(_NUMBERS + _WORDS * is_held):
            part = part.set_column(
                part.column_names.index("source"), "source", publishers(part).dictionary_encode()
            )
            parts.append(part if is_held else part.drop_columns("url"))
        table = pa.concat_tables(parts)
        self._held = table if is_held else None

        microseconds = table["published"].cast(pa.int64())
        is_dated = microseconds.is_valid().to_numpy()
        self.time = np.where(is_dated, microseconds.fill_null(0).to_numpy() // 1_000_000, np.nan)
        sources = table["source"].combine_chunks()
        is_named = pc.not_equal(sources.dictionary, "")
        self.sources = sources.dictionary.filter(is_named)
        self.source = _places(sources.dictionary, self.sources)[sources.indices.to_numpy()]
        self.is_reprint = table["duplicate_of"].is_valid().to_numpy()
        cited = [results.stories["representative_key"], results.subtopics["representative_key"]]
        row_of = _RowOf([table["duplicate_of"], *cited], self)
        self.original = row_of(table["duplicate_of"])
        self.stories = Level.build(table["story_id"], results.stories, row_of)
        self.subtopics = Level.build(table["subtopic_id"], results.subtopics, row_of)

    def __len__(self) -> int:
        return len(self.time)

    def take(self, rows: np.ndarray, columns: Sequence[str]) -> pa.Table:
        if self._held is not None and set(columns) <= set(self._held.column_names):
            return self._held.select(columns).take(rows)
        return self.results.take(rows, columns)

    def timestamps(self, seconds: np.ndarray) -> pa.TimestampArray:
        microseconds = np.nan_to_num(seconds).astype(np.int64) * 1_000_000
        return pa.array(microseconds, self.time_type, mask=np.isnan(seconds))

    def moment(self, seconds: float | None) -> datetime | None:
        return None if seconds is None else datetime.fromtimestamp(seconds, self.zone)


def ranks_within(groups: np.ndarray) -> np.ndarray:
    """0, 1, 2... along each run of equal values of the sorted `groups`."""
    return np.arange(len(groups)) - np.searchsorted(groups, groups)


def _places(values: pa.Array | pa.ChunkedArray, among: pa.Array) -> np.ndarray:
    return pc.index_in(values, among).fill_null(-1).to_numpy()


class _RowOf:
    """The rows of some keys, found without holding all the others."""

    def __init__(self, wanted: Sequence[pa.ChunkedArray], index: ArticleIndex) -> None:
        self._keys = pc.unique(pa.concat_arrays([keys.drop_null().combine_chunks() for keys in wanted]))
        self._rows = np.full(len(self._keys) + 1, -1, np.int32)
        for start in range(0, len(index), _KEYS_AT_ONCE):
            rows = np.arange(start, min(start + _KEYS_AT_ONCE, len(index)))
            places = _places(index.take(rows, ["key"])["key"], self._keys)
            self._rows[places[places >= 0]] = rows[places >= 0]

    def __call__(self, keys: pa.ChunkedArray) -> np.ndarray:
        """-1 for a key that is null or not stored."""
        return self._rows[_places(keys, self._keys)]
