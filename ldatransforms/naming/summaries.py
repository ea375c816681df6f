"""The tables of stories and sub-topics, from the stored columns of their articles."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ldatransforms.articles.schema import article_schema
from ldatransforms.kernels.threads import map_threads
from ldatransforms.naming.groups import plan_groups, sorted_run, spilled_run
from ldatransforms.naming.members import UNDATED, Articles, Members, members_of
from ldatransforms.naming.representative import representatives
from ldatransforms.naming.rhythm import rhythm_of
from ldatransforms.naming.series import SUBJECTS, is_recurring
from ldatransforms.naming.terms import ArticleTerms, best_keywords, profiles_of, subtopic_scores
from ldatransforms.naming.wording import Wording
from ldatransforms.store import files
from ldatransforms.store.shards import Part, as_batch
from ldatransforms.store.tables import stories_schema, subtopics_schema

SUMMARY_COLUMNS = [
    *("key", "published", "source", "url", "headline", "keywords"),
    *("story_id", "subtopic_id", "duplicate_of", "version_of"),
]
HELD_ROWS = 100_000

Parts = Callable[[], Iterator[pa.Table]]
Tables = tuple[pa.Table, pa.Table]


def summarize(
    parts: Parts,
    merges: pa.Table,
    threads: int | None = None,
    *,
    changed: Iterable[int] | None = None,
    previous: Tables | None = None,
    scratch: str | None = None,
) -> Tables:
    """The stories and the sub-topics, in the order of their ids.

    Args:
        parts: Gives the articles' `SUMMARY_COLUMNS` in stored order, with merges resolved.
        merges: Every merge so far.
        changed: If given, only these stories are worked out, and `parts` need give only their articles.
            Name each story that gained or lost an article, or whose sub-topics changed.
        previous: The tables from which the other stories and their sub-topics are carried over.
        scratch: As for `described`.
    """
    wanted = None if changed is None else pa.array(np.fromiter(changed, np.int64))
    chosen = parts()
    if wanted is not None:
        chosen = (part.filter(pc.is_in(part["story_id"], wanted)) for part in chosen)
    found = described(chosen, threads, scratch)

    tables = []
    for place, (level, live) in enumerate(zip(("story", "subtopic"), found, strict=True)):
        schema = _schemas((previous or found)[0]["first_published"].type)[place]
        live = live.cast(schema)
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


def described(parts: Iterable[pa.Table], threads: int | None = None, scratch: str | None = None) -> Tables:
    """The stories of some articles and their sub-topics, in the order of their ids.

    Args:
        parts: The `SUMMARY_COLUMNS` of all the articles of those stories, in stored order.
        scratch: A folder for working files, which the caller deletes. With one, memory holds the two tables,
            `HELD_ROWS` articles, and a group of stories for each thread.
    """
    runs: list[Part] = []
    rows = 0
    for part in parts:
        if "version_of" not in part.column_names:
            part = part.append_column("version_of", pa.nulls(len(part), pa.string()))
        run = sorted_run(as_batch(part.select(SUMMARY_COLUMNS)))
        rows += len(run)
        if scratch is not None and len(run) and rows > HELD_ROWS:
            run = spilled_run(run, files.join(scratch, f"run-{len(runs)}"))
        runs.append(run)
    if not runs:
        return _no_stories(article_schema().field("published").type)
    found = map_threads(lambda group: describe_stories(group.read()), plan_groups(runs, threads), threads)
    return joined([stories for stories, _ in found]), joined([subtopics for _, subtopics in found])


def joined(tables: Sequence[pa.Table]) -> pa.Table:
    """The stories or the sub-topics of several groups as one table, in the order of their ids."""
    table = pa.concat_tables(tables)
    is_sorted = (np.diff(table.column(0).to_numpy()) > 0).all()
    return table if is_sorted else table.sort_by(table.column_names[0])


def _schemas(time_type: pa.DataType) -> tuple[pa.Schema, pa.Schema]:
    return stories_schema(time_type), subtopics_schema(time_type)


def _no_stories(time_type: pa.DataType) -> Tables:
    stories, subtopics = _schemas(time_type)
    return stories.empty_table(), subtopics.empty_table()


def _merged(merges: pa.Table, level: str) -> pa.Table:
    return merges.filter(pc.equal(merges["level"], level))


def _table(columns: dict[str, Any], schema: pa.Schema) -> pa.Table:
    """The columns that `schema` names, with nulls for those that are missing."""
    count = len(columns[schema.names[0]])
    return pa.table(
        {field.name: columns.get(field.name, pa.nulls(count, field.type)) for field in schema}, schema
    )


def describe_stories(batch: pa.RecordBatch) -> Tables:
    """The rows of both tables, from the `SUMMARY_COLUMNS` of all the articles of some stories.

    A story's rows depend on its own articles alone, so it does not matter how stories are grouped.
    """
    if not len(batch):
        return _no_stories(batch["published"].type)
    table = pa.table(batch)
    articles = Articles.of(table)
    keys, headlines = batch["key"], batch["headline"].fill_null("")
    all_terms, all_wording = ArticleTerms.of(table["keywords"]), Wording.of(headlines)
    subtopics = members_of(articles.subtopic_id, articles)
    story_ids = articles.story_id[subtopics.latest]
    _, firsts, parents, counts = np.unique(
        story_ids, return_index=True, return_inverse=True, return_counts=True
    )
    # A story with one sub-topic has that sub-topic's row, so only the others are worked out.
    divided = articles.where(counts[parents[subtopics.of]] > 1)
    stories = members_of(divided.story_id, divided) if len(divided.row) else None
    rivals = np.zeros(len(batch), bool)
    rivals[articles.row[subtopics.rivals]] = True
    if stories is not None:
        rivals[divided.row[stories.rivals]] = True
    names = Wording.of_names(headlines, rivals)

    def describe(articles: Articles, members: Members, parents: np.ndarray | None) -> dict[str, Any]:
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

    story_schema, subtopic_schema = _schemas(batch["published"].type)
    columns = {"subtopic_id": subtopics.ids, "story_id": story_ids} | describe(articles, subtopics, parents)
    subtopic_rows = _table(columns, subtopic_schema)
    story_rows = [subtopic_rows.select(story_schema.names).take(firsts[counts == 1])]
    if stories is not None:
        story_rows.append(_table({"story_id": stories.ids} | describe(divided, stories, None), story_schema))
    return joined(story_rows), subtopic_rows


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
