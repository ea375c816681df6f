"""What goes into a result folder, and under which names. Everything is staged; a `Writer` commits it."""

import json
from collections.abc import Container, Mapping, Sequence
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow as pa

from ldatransforms.articles.order import order_label
from ldatransforms.articles.schema import REJECTED_SCHEMA
from ldatransforms.articles.spilling import ShardReader
from ldatransforms.articles.splits import Split
from ldatransforms.articles.tally import Tally
from ldatransforms.clustering.blocks import Content
from ldatransforms.errors import UserError
from ldatransforms.job.settings import Settings
from ldatransforms.job.summaries import (
    Summarised,
    first_summaries,
    related_in,
    stage_summaries,
    with_first_history,
)
from ldatransforms.kernels.threads import map_threads
from ldatransforms.kernels.together import side_by_side
from ldatransforms.lda.model import TopicModel
from ldatransforms.naming.groups import Group, sorted_run, spilled_run
from ldatransforms.naming.summaries import SUMMARY_COLUMNS, describe_stories, joined
from ldatransforms.stages import RELATED_COLUMN, stored_rows
from ldatransforms.store import files
from ldatransforms.store.commits import Writer
from ldatransforms.store.manifest import ARTICLES, REJECTED, STATE
from ldatransforms.store.moves import Rewritten
from ldatransforms.store.shards import Part, Shard, as_batch, columns_of, extend, read_part
from ldatransforms.store.staging import Staging

SNAPSHOT = f"{STATE}/snapshot"
_LEVELS = ("stories", "subtopics")
OUR_NAMES = (
    *(ARTICLES, REJECTED, "model", "report.html"),
    *(f"{table}.parquet" for table in (*_LEVELS, "topics")),
)


def refuse_to_replace(writer: Writer, overwrite: bool) -> None:
    """Raise UserError unless a new result may take the writer's folder."""
    if writer.manifest.entries and not overwrite:
        raise UserError(
            f"{writer.folder} already holds a result. To add articles and keep its story ids, use "
            f"`newstopics follow INPUT --out {writer.folder} --until-idle`. To start afresh, add --overwrite."
        )
    writer.refuse_foreign(OUR_NAMES)


def stage_articles(staging: Staging, part: Part) -> Shard:
    """Stage clustered articles under a name that sorts in their order, and give their run for naming."""
    rows, label = stored_rows(part), part.name if isinstance(part, Shard) else order_label(part)
    staging.append(ARTICLES, rows, label)
    columns = columns_of(as_batch(rows.select(SUMMARY_COLUMNS)))
    if RELATED_COLUMN in part.column_names:
        columns |= columns_of(read_part(part, [RELATED_COLUMN]))
    return spilled_run(sorted_run(pa.record_batch(columns)), staging.scratch("runs", label))


def name_group(staging: Staging, group: Group) -> list[Shard]:
    """The rows of a group's stories and those of its sub-topics, in working files for `stage_tables`."""
    articles = group.read()
    tables = with_first_history(*describe_stories(articles), related_in(articles))
    return [
        extend(
            Shard(staging.scratch("named", f"{level}-{group.number:06d}"), len(table)),
            "table",
            columns_of(as_batch(table)),
        )
        for level, table in zip(_LEVELS, tables, strict=True)
    ]


def stage_tables(
    staging: Staging, named: Sequence[Shard], model: TopicModel, threads: int | None = None
) -> None:
    """Complete a result whose articles are staged. `named` is what `name_group` gave for every group."""

    def stage_level(level: str) -> None:
        tables = [pa.table(read_part(shard)) for shard in named if shard.name.startswith(level)]
        staging.write_table(f"{level}.parquet", joined(tables))

    levels = (partial(stage_level, level) for level in _LEVELS)
    side_by_side(*levels, partial(_stage_others, staging, model), threads=threads)


def stage_empty_result(staging: Staging, articles: pa.Table, model: TopicModel) -> None:
    """Stage a whole result that has no articles yet. `articles` has their columns and no rows."""
    staging.append(ARTICLES, articles)
    stage_summaries(staging, *first_summaries(lambda: iter([articles])))
    _stage_others(staging, model)


def stage_model(staging: Staging, model: TopicModel) -> None:
    """Stage model/ and the tables that describe the model."""
    for name, data in model.files().items():
        staging.write_bytes(f"model/{name}", data)
    staging.write_table("topics.parquet", model.topics_table())
    if model.k_curve is not None:
        staging.write_table("k_curve.parquet", model.k_curve)


def stage_snapshot(
    staging: Staging,
    snapshot: Mapping[str, Content],
    skipped: Container[str] = (),
    threads: int | None = None,
) -> None:
    """Stage the clusterer's state, from which a feed can go on. The `skipped` names are stored already."""

    def stage(name: str) -> None:
        if isinstance(content := snapshot[name], Path):
            staging.upload(f"{SNAPSHOT}/{name}", content)
        else:
            staging.write_bytes(f"{SNAPSHOT}/{name}", content)

    map_threads(stage, (name for name in snapshot if name not in skipped), threads)


def _stage_others(staging: Staging, model: TopicModel) -> None:
    stage_model(staging, model)
    if not files.list_files(staging.path(REJECTED)):
        # With no file at all, other tools could not open the folder as a table.
        staging.append(REJECTED, REJECTED_SCHEMA.empty_table())


def first_notes(articles: int) -> dict[str, Any]:
    """The manifest's notes that say that a new result's files and summaries are up to date."""
    return Rewritten(articles=articles).to_notes() | Summarised(articles, 0, 0, 0).to_notes()


def read_and_tally(
    reader: ShardReader, splits: int, numbered: tuple[int, Split], threads: int
) -> list[Shard]:
    """The shards of one of so many splits. Its count is kept for `recorded_tallies`, even after a retry."""
    shards, tally = reader.read(*numbered, max(1, threads // splits))
    path = reader.staging.scratch("tallies", f"{numbered[0]:08d}")
    files.write_bytes(path, json.dumps(tally.to_dict()).encode())
    return shards


def recorded_tallies(staging: Staging) -> list[Tally]:
    """The count of each split that has been read."""
    names = files.list_files(staging.scratch("tallies"))
    return [Tally.from_dict(json.loads(files.read_bytes(staging.scratch("tallies", name)))) for name in names]


def summary(tally: Tally, articles: int, settings: Settings, timings: Mapping[str, float]) -> dict[str, Any]:
    """The account of a result: records = articles + rejected + repeats + out_of_range."""
    return {
        "records": tally.records,
        "articles": articles,
        "rejected": tally.rejected,
        "repeats": tally.articles - articles,
        "out_of_range": tally.out_of_range,
        "reading": tally.to_dict(),
        "settings": settings.to_dict(),
        "seconds": {stage: round(seconds, 2) for stage, seconds in timings.items()},
        "written": datetime.now(UTC).isoformat(timespec="seconds"),
    }
