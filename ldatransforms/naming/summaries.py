"""The tables of stories and sub-topics, from the stored columns of their articles."""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ldatransforms.articles.schema import article_schema
from ldatransforms.kernels.threads import map_threads, thread_count
from ldatransforms.naming.groups import story_groups
from ldatransforms.naming.members import UNDATED, Articles, Members, members_of
from ldatransforms.naming.representative import representatives
from ldatransforms.naming.rhythm import rhythm_of
from ldatransforms.naming.series import SUBJECTS, is_recurring
from ldatransforms.naming.terms import ArticleTerms, best_keywords, profiles_of, subtopic_scores
from ldatransforms.naming.wording import Wording
from ldatransforms.store.tables import stories_schema, subtopics_schema

SUMMARY_COLUMNS = [
    *("key", "published", "source", "url", "headline", "keywords"),
    *("story_id", "subtopic_id", "duplicate_of", "version_of"),
]

Parts = Callable[[], Iterator[pa.Table]]
Tables = tuple[pa.Table, pa.Table]


def summarize(
    parts: Parts,
    merges: pa.Table,
    threads: int | None = None,
    *,
    changed: Iterable[int] | None = None,
    previous: Tables | None = None,
) -> Tables:
    """The stories and the sub-topics, in the order of their ids.

    A story's rows depend on its own articles alone. Memory holds the two tables, and a bounded number of
    articles or the largest story.

    Args:
        parts: Gives the articles' `SUMMARY_COLUMNS` in stored order, with merges resolved.
        merges: Every merge so far.
        changed: If given, only these stories are worked out, and `parts` need give only their articles.
            Name each story that gained or lost an article, or whose sub-topics changed.
        previous: The tables from which the other stories and their sub-topics are carried over.
    """
    time_type = previous[0]["first_published"].type if previous else article_schema().field("published").type
    wanted = None if changed is None else pa.array(np.fromiter(changed, np.int64))

    def clustered() -> Iterator[pa.Table]:
        nonlocal time_type
        for part in parts():
            time_type, ids = part["published"].type, part["story_id"]
            if "version_of" not in part.column_names:
                part = part.append_column("version_of", pa.nulls(len(part), pa.string()))
            part = part.select(SUMMARY_COLUMNS)
            if wanted is not None:
                yield part.filter(pc.is_in(ids, wanted))
            else:
                yield part.filter(ids.is_valid()) if ids.null_count else part

    groups, described = story_groups(clustered()), []
    while some := list(islice(groups, 2 * thread_count(threads))):
        described += map_threads(_describe_stories, some, threads)

    tables = []
    for place, (level, schema) in enumerate(_schemas(time_type).items()):
        live = pa.concat_tables([schema.empty_table(), *(pair[place] for pair in described)])
        if previous and wanted is not None:
            old = previous[place]
            kept = old.filter(old["merged_into"].is_null()).filter(~pc.field("story_id").isin(wanted))
            kept = kept.filter(
                pc.invert(pc.is_in(kept.column(0), _merged(merges, level)["id"].combine_chunks()))
            )
            if level == "subtopic":
                gone = _merged(merges, "story")["id"].combine_chunks()
                kept = kept.filter(pc.invert(pc.is_in(kept["story_id"], gone)))
            live = pa.concat_tables(
                [live, _table(dict(zip(kept.column_names, kept.columns, strict=True)), schema)]
            )
        tables.append(_with_merged(live, _merged(merges, level)).sort_by(schema.names[0]))
    return tables[0], tables[1]


def _schemas(time_type: pa.DataType) -> dict[str, pa.Schema]:
    return {"story": stories_schema(time_type), "subtopic": subtopics_schema(time_type)}


def _merged(merges: pa.Table, level: str) -> pa.Table:
    return merges.filter(pc.equal(merges["level"], level))


def _table(columns: dict[str, Any], schema: pa.Schema) -> pa.Table:
    """The columns that `schema` names, with nulls for those that are missing."""
    count = len(columns[schema.names[0]])
    return pa.table(
        {field.name: columns.get(field.name, pa.nulls(count, field.type)) for field in schema}, schema
    )


def _describe_stories(table: pa.Table) -> Tables:
    """The rows of both tables for some whole stories."""
    articles = Articles.of(table)
    stories, subtopics = members_of(articles.story_id, articles), members_of(articles.subtopic_id, articles)
    story_ids = articles.story_id[subtopics.latest]
    keys, headlines = table["key"].combine_chunks(), table["headline"].combine_chunks().fill_null("")
    all_terms, all_wording = ArticleTerms.of(table["keywords"]), Wording.of(headlines)
    names = Wording.of_names(headlines)

    def describe(members: Members, parents: np.ndarray | None) -> dict[str, Any]:
        offsets, rows, times = members.offsets, articles.row[members.sample], articles.time[members.sample]
        profiles, on_topic = profiles_of(all_terms, offsets, rows)
        scores = profiles.shares if parents is None else subtopic_scores(profiles, parents, members.size)
        lines, wording = headlines.take(rows), all_wording.take(rows)
        rhythm = rhythm_of(
            members.of[~articles.is_reprint], articles.time[~articles.is_reprint], len(members.ids)
        )
        recurring = is_recurring(offsets, lines, wording, times, all_terms.leading(rows, SUBJECTS), rhythm)
        best = rows[representatives(offsets, lines, wording, names.take(rows), times, on_topic, recurring)]
        return {
            "name": headlines.take(best),
            "latest_headline": headlines.take(
                np.where(members.last == UNDATED, best, articles.row[members.latest])
            ),
            "keywords": best_keywords(profiles, scores, all_terms.words, len(members.ids)),
            "representative_key": keys.take(best),
            "size": members.size,
            "reprints": members.reprints,
            "sources": members.sources,
            "first_published": pa.array(members.first, mask=members.first == UNDATED),
            "last_published": pa.array(members.last, mask=members.last == UNDATED),
            "recurring": recurring,
        }

    schemas, parents = _schemas(table["published"].type), np.searchsorted(stories.ids, story_ids)
    subtopic_columns = {"subtopic_id": subtopics.ids, "story_id": story_ids} | describe(subtopics, parents)
    return (
        _table({"story_id": stories.ids} | describe(stories, None), schemas["story"]),
        _table(subtopic_columns, schemas["subtopic"]),
    )


def _with_merged(live: pa.Table, merged: pa.Table) -> pa.Table:
    """Add a row of size 0 for each merged id, so that an id that was once published can be followed."""
    if not len(merged):
        return live
    id_column, zeros = live.column_names[0], np.zeros(len(merged), np.int64)
    targets = live.take(pc.index_in(merged["merged_into"], live[id_column].combine_chunks()))
    columns = {name: targets[name] for name in ("story_id", "name")}
    columns |= {"size": zeros, "reprints": zeros, "sources": zeros, "recurring": zeros.astype(bool)}
    columns |= {id_column: merged["id"], "merged_into": merged["merged_into"], "keywords": [[]] * len(merged)}
    return pa.concat_tables([live, _table(columns, live.schema)])
