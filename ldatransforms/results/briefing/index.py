"""A few numbers for every article of a result, from which any period can be ranked."""

from collections.abc import Sequence
from datetime import datetime
from functools import cached_property
from typing import Any
from zoneinfo import ZoneInfo

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ldatransforms.articles.publishers import publishers
from ldatransforms.naming.starts import set_aside_dates
from ldatransforms.reprints.newest import is_outdated
from ldatransforms.results.briefing.links import web_links
from ldatransforms.results.folder import ResultTables
from ldatransforms.results.search.texts import Texts

_SHORT_COLUMNS = ("key", "id", "headline", "keywords", "source", "url", "duplicate_of", "subtopic_id")
# Up to this many articles, a short column is kept once it has been read.
_HELD = 100_000
_KEYS_AT_ONCE = 200_000


class Level:
    """The stories or the sub-topics. A cluster's *place* is its position in `ids`.

    Attributes:
        ids: The ids that have articles, sorted.
        of: The place of each article's cluster, or -1.
    """

    def __init__(self, index: "ArticleIndex", article_ids: pa.ChunkedArray) -> None:
        ids = pc.unique(article_ids).drop_null().sort()
        self._index = index
        self.ids: np.ndarray = ids.to_numpy()
        self.of = places_in(article_ids, ids)
        self._flags: dict[str, np.ndarray] = {}

    @cached_property
    def stored(self) -> pa.Table:
        """The row of the result's table for each place; all null where a feed has not yet written it."""
        results = self._index.results
        table = results.stories if self is self._index.stories else results.subtopics
        if np.array_equal(self.ids, table.column(0).to_numpy()):
            return table
        return table.take(pc.index_in(self.ids, table.column(0)))

    @property
    def representative(self) -> np.ndarray:
        """The row of the article that each stored name was taken from, or -1."""
        return self._index.cited[0 if self is self._index.stories else 1]

    def flag(self, name: str) -> np.ndarray:
        """A true-or-false column of `stored`, such as `recurring`. It is false where it is missing."""
        if name not in self._flags:
            is_missing = name not in self.stored.column_names
            column = pa.repeat(False, len(self.ids)) if is_missing else self.stored[name].fill_null(False)
            self._flags[name] = np.asarray(column)
        return self._flags[name]

    def count(self, rows: np.ndarray) -> np.ndarray:
        """How many of the clustered articles at `rows` each cluster has."""
        return np.bincount(self.of[rows], minlength=len(self.ids))

    def extreme(self, pick: np.ufunc, rows: np.ndarray, values: np.ndarray) -> np.ndarray:
        """`np.fmin` or `np.fmax` of `values[rows]` for each cluster; NaN where it has none."""
        found = np.full(len(self.ids), np.nan)
        pick.at(found, self.of[rows], values[rows])
        return found


class ArticleIndex:
    """About 30 bytes an article, in the order of the result's rows. Most of it is read when first used.

    With `hold`, headlines and other short columns stay in memory however large the result is.

    Attributes:
        time: Whole seconds since 1970, or NaN.
        searches: The answers to the latest searches.
        remembered: What other modules have worked out from the whole result, by a key of their own.
    """

    def __init__(self, results: ResultTables, hold: bool = False) -> None:
        self.results = results
        self.time_type = results.schema.field("published").type
        self.zone = ZoneInfo(self.time_type.tz)
        self.texts = Texts(results)
        self.searches: dict[str, np.ndarray] = {}
        self.remembered: dict[Any, Any] = {}
        self._holds = hold or len(results) <= _HELD
        self._held: dict[str, pa.ChunkedArray] = {}

        table = results.articles(["published", "story_id", "version_of"])
        self._version_of = table["version_of"]
        microseconds = table["published"].cast(pa.int64())
        is_dated = microseconds.is_valid().to_numpy()
        self.time = np.where(is_dated, microseconds.fill_null(0).to_numpy() // 1_000_000, np.nan)
        self.stories = Level(self, table["story_id"])

    def __len__(self) -> int:
        return len(self.time)

    @cached_property
    def subtopics(self) -> Level:
        """The sub-topics."""
        return Level(self, self._links["subtopic_id"])

    @cached_property
    def is_hidden(self) -> np.ndarray:
        """Whether an editor has hidden each article's story."""
        return np.append(self.stories.flag("hidden"), False)[self.stories.of]

    @cached_property
    def is_misdated(self) -> np.ndarray:
        """Whether each article's date is too long before the rest of its story to be believed."""
        return set_aside_dates(self.stories.of, self.subtopics.of, self.time)

    @cached_property
    def first_version(self) -> np.ndarray:
        """The row of each article's first stored version, which for most is their own."""
        rows = np.arange(len(self), dtype=np.int32)
        later = np.flatnonzero(self._version_of.is_valid().to_numpy())
        if len(later):
            among = np.flatnonzero(np.isin(self.stories.of, self.stories.of[later]))
            firsts = self.rows_of(self._version_of.drop_null(), among)
            rows[later] = np.where(firsts >= 0, firsts, later)
        return rows

    def current(self, among: np.ndarray) -> np.ndarray:
        """The mask `among`, with only the newest that it has of each article's versions."""
        firsts = self.first_version
        has_versions = np.zeros(len(self), bool)
        has_versions[firsts[firsts != np.arange(len(self))]] = True
        rows, kept = np.flatnonzero(among & has_versions[firsts]), among.copy()
        kept[rows[is_outdated(firsts[rows], self.time[rows])]] = False
        return kept

    @cached_property
    def is_reprint(self) -> np.ndarray:
        """Whether each article repeats another, as opposed to being an original or a version of one."""
        return np.asarray(self._links["duplicate_of"].is_valid().to_numpy())[self.first_version]

    @cached_property
    def original(self) -> np.ndarray:
        """The row that each reprint repeats, or -1."""
        return self.cited[2][self.first_version]

    @cached_property
    def cited(self) -> list[np.ndarray]:
        """The rows of the stories' representatives, of the sub-topics', and of the articles' originals.

        They are found together, since looking up any keys means reading all of them.
        """
        lists = [level.stored["representative_key"] for level in (self.stories, self.subtopics)]
        lists.append(self._links["duplicate_of"])
        keys = pa.chunked_array([chunk for each in lists for chunk in each.chunks], pa.string())
        return np.split(self.rows_of(keys), np.cumsum([len(each) for each in lists[:-1]]))

    @cached_property
    def _links(self) -> pa.Table:
        """Two columns that all counting needs, read in one pass."""
        return self.columns(["subtopic_id", "duplicate_of"])

    @property
    def sources(self) -> pa.StringArray:
        """The names of the publishers."""
        return self._publishers[0]

    @property
    def source(self) -> np.ndarray:
        """Each article's place in `sources`, or -1."""
        return self._publishers[1]

    @cached_property
    def _publishers(self) -> tuple[pa.StringArray, np.ndarray]:
        parts = self.results.map_parts(
            lambda _, part: publishers(part).dictionary_encode(), ["source", "url"]
        )
        coded = pa.chunked_array(parts, pa.dictionary(pa.int32(), pa.string())).combine_chunks()
        names = coded.dictionary.filter(pc.not_equal(coded.dictionary, ""))
        return names, places_in(coded.dictionary, names)[coded.indices.to_numpy()]

    @cached_property
    def related(self) -> tuple[np.ndarray, np.ndarray]:
        """Pairs of places: stories in order, and the stories related to each, nearest first."""
        stories = self.stories
        lists = stories.stored["related"].combine_chunks()
        owners, others = pc.list_parent_indices(lists).to_numpy(), places_in(lists.flatten(), stories.ids)
        kept = (others >= 0) & (others != owners) & ~stories.flag("hidden")[others]
        return owners[kept], others[kept]

    def columns(self, names: Sequence[str]) -> pa.Table:
        """Whole columns of the articles."""
        if not (self._holds and set(names) <= set(_SHORT_COLUMNS)):
            return self.results.articles(names)
        if missing := [name for name in names if name not in self._held]:
            self._held |= zip(missing, self.results.articles(missing).combine_chunks().columns, strict=True)
        return pa.table({name: self._held[name] for name in names})

    def take(self, rows: np.ndarray, columns: Sequence[str]) -> pa.Table:
        """Some columns of the articles at `rows`."""
        # Rows that lie close together, such as the newest hits of a search, are in few of the files.
        is_local = len(rows) and 4 * np.ptp(rows) < len(self) and not self._held.keys() >= set(columns)
        if self._holds and set(columns) <= set(_SHORT_COLUMNS) and not is_local:
            return self.columns(columns).take(rows)
        return self.results.take(rows, columns)

    def rows_of(self, keys: pa.ChunkedArray, among: np.ndarray | None = None) -> np.ndarray:
        """The row of the article with each key, or -1. `among` narrows the search to some sorted rows."""
        among = np.arange(len(self)) if among is None else among
        coded = keys.combine_chunks().dictionary_encode()
        wanted = coded.dictionary
        found = np.full(len(wanted) + 1, -1, np.int32)
        for start in range(0, len(among) if len(wanted) else 0, _KEYS_AT_ONCE):
            rows = among[start : start + _KEYS_AT_ONCE]
            places = places_in(self.take(rows, ["key"])["key"], wanted)
            found[places[places >= 0]] = rows[places >= 0]
        return found[coded.indices.fill_null(-1).to_numpy()]

    def article_table(self, rows: np.ndarray, more: Sequence[str] = ()) -> pa.Table:
        """What a list of articles shows, and `more` columns. `url` is null unless it is a web address."""
        as_stored = ["key", "id", "headline", *more, "subtopic_id", "duplicate_of"]
        stored = self.take(rows, [*as_stored, "source", "url"])
        sources, stories = publishers(stored), self.stories.of[rows]
        return pa.table(
            {
                **{name: stored[name] for name in as_stored[:-2]},
                "published": self.timestamps(self.time[rows]),
                "source": pc.if_else(pc.equal(sources, ""), None, sources),
                "url": web_links(stored["url"]),
                "story_id": pa.array(self.stories.ids, pa.int64()).take(pa.array(stories, mask=stories < 0)),
                **{name: stored[name] for name in as_stored[-2:]},
            }
        )

    def timestamps(self, seconds: np.ndarray) -> pa.TimestampArray:
        """Times as Arrow's, in the result's zone. NaN becomes null."""
        microseconds = np.nan_to_num(seconds).astype(np.int64) * 1_000_000
        return pa.array(microseconds, self.time_type, mask=np.isnan(seconds))

    def clock(self, seconds: np.ndarray) -> np.ndarray:
        """What a clock in the result's zone read at each of these times, as seconds since 1970, or NaN."""
        local = pc.local_timestamp(self.timestamps(seconds))
        return np.asarray(local.cast(pa.int64()).to_numpy(zero_copy_only=False) // 1_000_000)

    @cached_property
    def zone_offset(self) -> np.ndarray:
        """The seconds by which that clock was ahead of UTC at each article's time, or else in 1970."""
        seconds = np.nan_to_num(self.time)
        return (self.clock(seconds) - seconds).astype(np.int32)

    def moment(self, seconds: float | None) -> datetime | None:
        """One time as a datetime in the result's zone."""
        return None if seconds is None or np.isnan(seconds) else datetime.fromtimestamp(seconds, self.zone)


def ranks_within(groups: np.ndarray) -> np.ndarray:
    """0, 1, 2... along each run of equal values of the sorted `groups`."""
    places = np.arange(len(groups))
    starts = places.copy()
    starts[1:] *= groups[1:] != groups[:-1]
    return places - np.maximum.accumulate(starts)


def places_in(values: pa.Array | pa.ChunkedArray, among: pa.Array | np.ndarray) -> np.ndarray:
    """The position of each value in `among`, or -1."""
    return np.asarray(pc.index_in(values, pa.array(among)).fill_null(-1).to_numpy())
