"""The tables of stories and sub-topics, from the stored columns of their articles."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ldatransforms.articles.schema import article_schema
from ldatransforms.naming.members import UNDATED, Articles, Members, members_of
from ldatransforms.naming.representative import representatives
from ldatransforms.naming.series import SUBJECTS, is_recurring
from ldatransforms.naming.style import headline_merit
from ldatransforms.naming.terms import (
    ArticleTerms,
    Profiles,
    best_keywords,
    profiles_of,
    story_scores,
    subtopic_scores,
)
from ldatransforms.store.tables import stories_schema, subtopics_schema

SUMMARY_COLUMNS = [
    "key",
    "published",
    "source",
    "url",
    "headline",
    "keywords",
    "story_id",
    "subtopic_id",
    "duplicate_of",
]

Parts = Callable[[], Iterator[pa.Table]]


class _Chosen(NamedTuple):
    """The text of the articles at `rows` of all the clustered ones."""

    rows: np.ndarray
    keys: pa.StringArray
    headlines: pa.StringArray
    times: np.ndarray
    terms: ArticleTerms
    merit: np.ndarray


def summarize(parts: Parts, merges: pa.Table) -> tuple[pa.Table, pa.Table]:
    """The stories and the sub-topics, in the order of their ids.

    `parts()` gives the articles' `SUMMARY_COLUMNS` with merges resolved, and is read twice. Some 40 bytes
    are held for each article, and the headlines and keywords of a bounded sample of each cluster.
    """
    time_type = article_schema().field("published").type

    def clustered() -> Iterator[pa.Table]:
        nonlocal time_type
        for part in parts():
            time_type = part.schema.field("published").type
            part = part.select(SUMMARY_COLUMNS)
            yield part.filter(part["story_id"].is_valid()) if part["story_id"].null_count else part

    articles = Articles.of(clustered())
    schemas = stories_schema(time_type), subtopics_schema(time_type)
    tables = _live_clusters(articles, clustered) if len(articles.time) else [{}, {}]
    stories, subtopics = (
        pa.table(columns, schema) if columns else schema.empty_table()
        for columns, schema in zip(tables, schemas, strict=True)
    )
    return _with_merged(stories, merges, "story"), _with_merged(subtopics, merges, "subtopic")


def _live_clusters(articles: Articles, parts: Parts) -> list[dict[str, Any]]:
    stories, subtopics = members_of(articles.story_id, articles), members_of(articles.subtopic_id, articles)
    chosen = _choose(parts, articles, stories, subtopics)
    story_ids = articles.story_id[subtopics.latest_row]
    parents = np.searchsorted(stories.ids, story_ids)
    story_columns = _describe(stories, chosen, lambda profiles: story_scores(profiles, len(stories.ids)))
    subtopic_columns = _describe(
        subtopics, chosen, lambda profiles: subtopic_scores(profiles, parents, subtopics.size)
    )
    return [
        {"story_id": stories.ids, **story_columns},
        {"subtopic_id": subtopics.ids, "story_id": story_ids, **subtopic_columns},
    ]


def _choose(parts: Parts, articles: Articles, *levels: Members) -> _Chosen:
    wanted = np.zeros(len(articles.time), bool)
    for level in levels:
        wanted[level.sample] = wanted[level.latest_row] = True
    taken, start = [], 0
    for part in parts():
        taken.append(part.select(["key", "headline", "keywords"]).filter(wanted[start : start + len(part)]))
        start += len(part)
    table = pa.concat_tables(taken)
    headlines = table["headline"].combine_chunks().fill_null("")
    return _Chosen(
        np.flatnonzero(wanted),
        table["key"].combine_chunks(),
        headlines,
        articles.time[wanted],
        ArticleTerms.of(table["keywords"]),
        headline_merit(headlines),
    )


def _describe(members: Members, chosen: _Chosen, score: Callable[[Profiles], np.ndarray]) -> dict[str, Any]:
    offsets, rows = members.offsets, np.searchsorted(chosen.rows, members.sample)
    profiles, on_topic = profiles_of(chosen.terms, offsets, rows)
    keywords = best_keywords(profiles, score(profiles), chosen.terms.words, len(members.ids))
    headlines, times = chosen.headlines.take(rows), chosen.times[rows]
    recurring = is_recurring(offsets, headlines, times, chosen.terms.leading(rows, SUBJECTS))
    merit, in_series = chosen.merit[rows], np.repeat(recurring, np.diff(offsets))
    merit[in_series] = headline_merit(headlines.filter(in_series), in_series=True)
    best = rows[representatives(offsets, headlines, times, merit, on_topic, keywords)]
    latest = np.where(members.last == UNDATED, best, np.searchsorted(chosen.rows, members.latest_row))
    return {
        "name": chosen.headlines.take(best),
        "latest_headline": chosen.headlines.take(latest),
        "keywords": keywords,
        "representative_key": chosen.keys.take(best),
        "size": members.size,
        "reprints": members.reprints,
        "sources": members.sources,
        "first_published": pa.array(members.first, mask=members.first == UNDATED),
        "last_published": pa.array(members.last, mask=members.last == UNDATED),
        "recurring": recurring,
        "merged_into": pa.nulls(len(members.ids), pa.int64()),
    }


def _with_merged(live: pa.Table, merges: pa.Table, level: str) -> pa.Table:
    """Add a row of size 0 for each merged id, so that an id that was once published can be followed."""
    merged = merges.filter(pc.equal(merges["level"], level))
    if not len(merged):
        return live
    id_column, zeros = live.column_names[0], np.zeros(len(merged), np.int64)
    targets = live.take(pc.index_in(merged["merged_into"], live[id_column].combine_chunks()))
    columns = {field.name: pa.nulls(len(merged), field.type) for field in live.schema}
    columns |= {name: targets[name] for name in ("story_id", "name")}
    columns |= {"size": zeros, "reprints": zeros, "sources": zeros, "recurring": zeros.astype(bool)}
    columns |= {id_column: merged["id"], "merged_into": merged["merged_into"], "keywords": [[]] * len(merged)}
    return pa.concat_tables([live, pa.table(columns, live.schema)]).sort_by(id_column)
