"""The data that a page carries, as columns. Times are seconds since 1970 on the articles' own clock."""

import posixpath
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ldatransforms.briefing.briefing import Briefing
from ldatransforms.briefing.leads import article_leads
from ldatransforms.briefing.window import DAY, HOUR, WEEK, Window
from pipelines.report.account import account
from pipelines.report.listing import Listing, choose_listing, count_unlisted
from pipelines.report.topics import topic_content

Columns = dict[str, Any]

_KEYWORDS = 6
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


def page_content(periods: dict[str, Briefing], most_articles: int) -> Columns:
    whole = periods["all"]
    index = whole.index
    listing = choose_listing(list(periods.values()), most_articles)
    clock = _clock(index.timestamps(index.time))
    tables = {name: _period_stories(period, listing) for name, period in periods.items()}
    lead_rows = np.concatenate([_worth_a_lead(periods[name], *tables[name][:2]) for name in periods])
    with ThreadPoolExecutor(1) as pool:
        leads = pool.submit(article_leads, index, lead_rows)
        topics, main_topics = topic_content(whole, clock)
        positions = np.full(len(index) + 1, -1)
        positions[listing.rows] = np.arange(len(listing.rows))
        stories, times, counts = count_unlisted(whole, listing, clock)
        content = {
            "title": posixpath.basename(index.results.folder),
            "timezone": index.zone.key,
            # Where most articles have a day and no hour, an axis of hours would mislead.
            "least_step": DAY if 2 * (clock % DAY == 0).sum() > (~np.isnan(clock)).sum() else HOUR,
            "totals": {"articles": int(whole.known.sum()), "stories": int((whole.counts.total > 0).sum())},
            "story_ids": index.stories.ids[listing.stories].tolist(),
            "subtopics": _subtopics(whole, listing),
            "articles": _articles(whole, listing, positions) | {"topic": main_topics[listing.rows].tolist()},
            "unlisted": {
                "story": np.searchsorted(listing.stories, stories).tolist(),
                "time": times.astype(int).tolist(),
                "count": counts.tolist(),
            },
            "watchlist": [
                {"name": entry.name, "articles": np.sort(positions[rows][positions[rows] >= 0]).tolist()}
                for entry, rows in zip(whole.watchlist, whole.mentions, strict=True)
            ],
            "topics": topics,
            "account": account(whole),
        }
        sentences = leads.result()
    content["periods"] = [_period(name, periods[name], listing, *tables[name], sentences) for name in periods]
    return content


def _period_stories(period: Briefing, listing: Listing) -> tuple[np.ndarray, np.ndarray, pa.Table]:
    """The listed stories of a period, largest first, with the articles that name them."""
    places = np.concatenate([period.ranked(), period.ranked(recurring=True)])
    places = places[np.isin(places, listing.stories)]
    table, rows = period.story_table(places)
    return places, rows, table


def _worth_a_lead(period: Briefing, places: np.ndarray, rows: np.ndarray) -> np.ndarray:
    most = _LEADS if len(period.index) <= _LARGE else _LEADS_IF_LARGE
    return np.concatenate([rows[:most], rows[~np.isnan(period.rising.score[places])][:most]])


def _period(
    name: str,
    period: Briefing,
    listing: Listing,
    places: np.ndarray,
    rows: np.ndarray,
    table: pa.Table,
    leads: dict[int, str],
) -> Columns:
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
            "story": np.searchsorted(listing.stories, places).tolist(),
            "lead": [leads.get(row) for row in rows.tolist()],
            **_columns(table.drop_columns("story_id")),
        },
    }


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
            column = pc.binary_join(pc.list_slice(column, 0, _KEYWORDS), "\t").fill_null("")
        columns[name] = _seconds(column) if pa.types.is_timestamp(column.type) else column.to_pylist()
    return columns


def _clock(times: pa.Array) -> np.ndarray:
    return pc.local_timestamp(times).cast(pa.int64()).to_numpy(zero_copy_only=False) // 1_000_000


def _seconds(times: pa.Array) -> list[int | None]:
    return list(pa.array(_clock(times), from_pandas=True).cast(pa.int64()).to_pylist())
