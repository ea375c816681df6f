"""The data that a page carries, as columns. Times are seconds since 1970 on the articles' own clock."""

import posixpath
import time
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ldatransforms.results import Results
from ldatransforms.results.briefing.briefing import Briefing
from ldatransforms.results.briefing.leads import article_leads
from ldatransforms.results.briefing.window import DAY, HOUR, WEEK, Window
from pipelines.report.account import account
from pipelines.report.listing import Listing, choose_listing, count_unlisted
from pipelines.report.topics import topic_content

Columns = dict[str, Any]

# Leads are the only reason to read the articles' text, which is most of a result's bytes.
_LEADS, _LEADS_IF_LARGE, _LARGE = 300, 10, 100_000


def periods_of(asked: Briefing) -> dict[str, Briefing]:
    """The window that was asked for, the last day and week if there is more than that, and the whole."""
    index, window = asked.index, asked.window
    whole = Window(None, window.as_of, window.start, window.end)
    windows = {} if window.since is None else {"window": window}
    for name, length in (("day", DAY), ("week", WEEK)):
        if window.start is not None and window.end is not None and window.end - window.start > length:
            if window.length is not None and abs(window.length - length) <= 1:
                windows = {name: windows.pop("window"), **windows}
            else:
                windows[name] = whole.last(length)
    everything = Briefing(index, whole, asked.watchlist)
    return {name: everything.within(each) for name, each in windows.items()} | {"all": everything}


class PageContent:
    """The slow parts, leads and topics, are made once and serve any number of calls of `listed`."""

    def __init__(self, periods: dict[str, Briefing]) -> None:
        self._periods, self._whole = periods, periods["all"]
        index = self._whole.index
        self._clock = _clock(index.timestamps(index.time))
        most = _LEADS if len(index) <= _LARGE else _LEADS_IF_LARGE
        rows = [_rows_for_leads(period, most) for period in periods.values()]
        self._leads = article_leads(index, np.concatenate(rows))
        self._topics, self._main_topics = topic_content(self._whole, self._clock)

    def listed(self, most_articles: int) -> Columns:
        whole, index, clock = self._whole, self._whole.index, self._clock
        listing = choose_listing(list(self._periods.values()), most_articles)
        positions = np.full(len(index) + 1, -1)
        positions[listing.rows] = np.arange(len(listing.rows))
        stories, times, counts = count_unlisted(whole, listing, clock)
        return {
            "title": posixpath.basename(index.results.folder),
            "timezone": index.zone.key,
            "built": _seconds(index.timestamps(np.array([time.time()])))[0],
            # Where most articles have a day and no hour, an axis of hours would mislead.
            "least_step": DAY if 2 * (clock % DAY == 0).sum() > (~np.isnan(clock)).sum() else HOUR,
            "totals": {"articles": int(whole.known.sum()), "stories": int((whole.counts.total > 0).sum())},
            "story_ids": index.stories.ids[listing.stories].tolist(),
            "merged": _merged(index.results, index.stories.ids[listing.stories]),
            "subtopics": _subtopics(whole, listing),
            "articles": _articles(whole, listing, positions)
            | {"topic": self._main_topics[listing.rows].tolist()},
            "topics": self._topics,
            "unlisted": {
                "story": np.searchsorted(listing.stories, stories).tolist(),
                "time": times.astype(int).tolist(),
                "count": counts.tolist(),
            },
            "watchlist": [
                {"name": entry.name, "articles": np.sort(positions[rows][positions[rows] >= 0]).tolist()}
                for entry, rows in zip(whole.watchlist, whole.mentions, strict=True)
            ],
            "account": account(whole),
            "periods": [self._period(name, period, listing) for name, period in self._periods.items()],
        }

    def _period(self, name: str, period: Briefing, listing: Listing) -> Columns:
        """Its listed stories come largest first, and the bulletins last."""
        places = np.concatenate([period.ranked(), period.ranked(recurring=True)])
        places = places[np.isin(places, listing.stories)]
        table, named_for = period.story_table(places)
        window, rising = period.window, period.rising
        bounds = np.array([window.since, window.start, window.end, rising.period.since], float)
        since, start, end, rising_since = _seconds(period.index.timestamps(bounds))
        return {
            "name": name,
            "since": since,
            "start": start,
            "end": end,
            "rising_since": rising_since,
            "rising_unknown": rising.unknown,
            "articles": int(period.inside.sum()),
            "story_count": int((period.counts.articles > 0).sum()),
            "mentions": [len(rows) for rows in period.mentions],
            "stories": {
                **_columns(table.drop_columns("story_id")),
                "story": np.searchsorted(listing.stories, places).tolist(),
                "lead": list(map(self._leads.get, named_for.tolist())),
            },
        }


def _rows_for_leads(period: Briefing, most: int) -> np.ndarray:
    return period.story_table(np.union1d(period.ranked()[:most], period.ranked("rising")[:most]))[1]


def _merged(results: Results, story_ids: np.ndarray) -> dict[int, int]:
    """Where the ids on a feed's earlier pages lead now, so that bookmarks keep working."""
    merges = results.merges.filter((pc.field("level") == "story") & pc.field("merged_into").isin(story_ids))
    return dict(zip(merges["id"].to_pylist(), merges["merged_into"].to_pylist(), strict=True))


def _subtopics(whole: Briefing, listing: Listing) -> Columns:
    table = whole.subtopic_table(listing.subtopics)
    return {
        "story": np.searchsorted(listing.stories, whole.parents[listing.subtopics]).tolist(),
        **_columns(
            table.select(
                ["subtopic_id", "headline", "keywords", "articles", "first_published", "last_published"]
            )
        ),
    }


def _articles(whole: Briefing, listing: Listing, positions: np.ndarray) -> Columns:
    """`original` is the position of the article that a reprint repeats, or -1."""
    index, rows = whole.index, listing.rows
    table = whole.article_table(rows)
    sources = table["source"].combine_chunks().dictionary_encode()
    subtopics = index.subtopics.of[rows]
    return {
        **_columns(table.select(["id", "headline", "keywords", "published", "url"])),
        "sources": sources.dictionary.to_pylist(),
        "source": sources.indices.fill_null(-1).to_numpy().tolist(),
        "subtopic": np.where(subtopics < 0, -1, np.searchsorted(listing.subtopics, subtopics)).tolist(),
        "original": positions[index.original[rows]].tolist(),
        "reprint": index.is_reprint[rows].astype(int).tolist(),
        "earliest": np.flatnonzero(whole.is_earliest[rows]).tolist(),
    }


def _columns(table: pa.Table) -> Columns:
    columns = {}
    for name, column in zip(table.column_names, table.columns, strict=True):
        if name == "keywords":
            column = pc.binary_join(column, "\t").fill_null("")
        columns[name] = _seconds(column) if pa.types.is_timestamp(column.type) else column.to_pylist()
    return columns


def _clock(times: pa.Array) -> np.ndarray:
    return pc.local_timestamp(times).cast(pa.int64()).to_numpy(zero_copy_only=False) // 1_000_000


def _seconds(times: pa.Array) -> list[int | None]:
    return list(pa.array(_clock(times), from_pandas=True).cast(pa.int64()).to_pylist())
