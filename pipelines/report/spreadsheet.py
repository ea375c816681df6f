"""A briefing or a search as the sheets of an Excel workbook."""

from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa

from ldatransforms import progress
from ldatransforms.errors import UserError
from ldatransforms.results.briefing.briefing import Briefing, checked_limit
from ldatransforms.results.briefing.clients import client_hits
from ldatransforms.results.briefing.digest import Record, listed_stories
from ldatransforms.results.briefing.sections import in_sections
from ldatransforms.results.counts import periods_table
from ldatransforms.results.found import matching_rows, search
from ldatransforms.store import files
from pipelines.report.sheets import Sheets, write_sheets

MAX_ROWS = 1_048_575
_ROWS_AT_ONCE = 50_000
_HIT_COLUMNS = ["published", "source", "headline", "sentence", "url", "story_id", "subtopic_id", "id", "key"]


def write_workbook(
    path: files.StrPath,
    briefing: Briefing,
    order: str,
    limit: int | None = None,
    story_id: int | None = None,
    new_only: bool = False,
    sections: str | None = None,
) -> dict[str, int]:
    """Write the window's stories, or one story, and give the number of rows on each sheet."""
    index, limit = briefing.index, checked_limit(limit)
    if story_id is not None:
        places = np.array([briefing.find_story(story_id)])
    else:
        places = listed_stories(briefing, order, new_only)
        if order != "rising" and limit is None:
            places = np.concatenate([places, listed_stories(briefing, order, new_only, recurring=True)])
    parts = [(None, places)] if sections is None else in_sections(briefing, sections, places)
    places = np.concatenate([places[:0], *(part[:limit] for _, part in parts)])
    is_everything = story_id is None and order != "rising" and limit is None and not new_only
    is_listed = np.isin(index.stories.of, places) | (is_everything & (index.stories.of < 0))
    rows = np.flatnonzero(briefing.inside & is_listed)
    _check_rows(len(rows))

    stories, _ = briefing.story_table(places)
    stories = stories.append_column("watched", pa.array(briefing.watched(places), pa.list_(pa.string())))
    if sections is not None:
        names = [name for name, part in parts for _ in part[:limit]]
        stories = stories.add_column(0, "section", pa.array(names, pa.string()))
    subtopics = briefing.subtopics_of(places)
    subtopics = subtopics[briefing.subtopic_counts.articles[subtopics] > 0]
    sheets: Sheets = {
        "Stories": [stories],
        "Sub-topics": [briefing.subtopic_table(subtopics)],
        "Articles": _articles(briefing, rows, places, stories["headline"]),
    }
    if briefing.watchlist:
        sheets |= _client_sheets(briefing if story_id is None else briefing.only(is_listed))
    return write_sheets(path, sheets)


def write_search(
    path: files.StrPath, briefing: Briefing, query: str, by: str | None = None, limit: int | None = None
) -> dict[str, int]:
    """Write a search's counts with a chart, its stories and its articles, and give each sheet's rows."""
    _check_rows(len(matching_rows(briefing, query)[: checked_limit(limit)]))
    found = search(briefing, query, by, limit)
    facts = {name: found[name] for name in ("query", "by", "articles", "undated", "share")}
    facts |= {name: found["window"][name] for name in ("since", "as_of")}
    sheets: Sheets = {
        "Counts": [periods_table(briefing.index, found)],
        "Stories": [_table(found["stories"], ["story_id", "headline", "matches", "articles"])],
        "Articles": [_table(found["hits"], _HIT_COLUMNS)],
        "Search": [pa.Table.from_pylist([facts])],
    }
    return write_sheets(path, sheets, charted="Counts")


def _client_sheets(briefing: Briefing) -> Sheets:
    _check_rows(sum(map(len, briefing.mentions)))
    clients = client_hits(briefing)
    hits = [{"client": client["name"], **hit} for client in clients for hit in client["articles"]]
    return {
        "Clients": [_table(hits, ["client", "about", "unsure", "mentions", *_HIT_COLUMNS])],
        "Client counts": [_table(clients, ["name", "count", "about", "previous"])],
    }


def _table(records: Sequence[Record], columns: Sequence[str]) -> pa.Table:
    return pa.table({name: [record[name] for record in records] for name in columns})


def _check_rows(count: int) -> None:
    if count > MAX_ROWS:
        raise UserError(f"Excel opens {MAX_ROWS:,} rows, not {count:,}. Narrow it with --since or --limit.")


def _articles(
    briefing: Briefing, rows: np.ndarray, places: np.ndarray, names: pa.ChunkedArray
) -> Iterator[pa.Table]:
    """Story by story, and in each by time."""
    turns = np.full(len(briefing.index.stories.ids) + 1, len(places))
    turns[places] = np.arange(len(places))
    rows = briefing.by_time(rows)
    rows = rows[np.argsort(turns[briefing.index.stories.of[rows]], kind="stable")]
    first = ["story_id", "subtopic_id", "story", "headline", "published", "source", "url"]
    with progress.task("Writing the workbook", len(rows)) as advance:
        for piece in np.array_split(rows, 1 + len(rows) // _ROWS_AT_ONCE):
            turn = turns[briefing.index.stories.of[piece]]
            table = briefing.article_table(piece)
            table = table.append_column("story", names.take(pa.array(turn, mask=turn == len(places))))
            yield table.select(first + [name for name in table.column_names if name not in first])
            advance(len(piece))
