"""What goes into a result folder, and under which names. Everything is staged; a `Writer` commits it."""

import json
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import pyarrow as pa

from ldatransforms.articles.order import order_label
from ldatransforms.articles.schema import REJECTED_SCHEMA
from ldatransforms.articles.tally import Tally
from ldatransforms.errors import UserError
from ldatransforms.job.settings import Settings
from ldatransforms.job.summaries import Summarised, first_summaries, stage_summaries
from ldatransforms.lda.model import TopicModel
from ldatransforms.naming.summaries import SUMMARY_COLUMNS
from ldatransforms.stages import stored_rows
from ldatransforms.store import files
from ldatransforms.store.commits import Writer
from ldatransforms.store.manifest import ARTICLES, REJECTED, STATE
from ldatransforms.store.moves import Rewritten
from ldatransforms.store.shards import Part, Shard
from ldatransforms.store.staging import Staging

SNAPSHOT = f"{STATE}/snapshot"
OUR_NAMES = (
    *(ARTICLES, REJECTED, "model", "report.html"),
    *(f"{table}.parquet" for table in ("stories", "subtopics", "topics")),
)


def refuse_to_replace(writer: Writer, overwrite: bool) -> None:
    """Raise UserError unless a new result may take the writer's folder."""
    if writer.manifest.entries and not overwrite:
        raise UserError(
            f"{writer.folder} already holds a result. To add articles and keep its story ids, use "
            f"`newstopics follow INPUT --out {writer.folder} --until-idle`. To start afresh, add --overwrite."
        )
    writer.refuse_foreign(OUR_NAMES)


def stage_articles(staging: Staging, part: Part) -> str:
    """Stage clustered articles under a name that sorts in their order, and give its path."""
    rows = stored_rows(part)
    name = staging.part_name(ARTICLES, part.name if isinstance(part, Shard) else order_label(part))
    staging.write_table(name, rows)
    return staging.path(name)


def stage_model(staging: Staging, model: TopicModel) -> None:
    """Stage model/ and the tables that describe the model."""
    for name, data in model.files().items():
        staging.write_bytes(f"model/{name}", data)
    staging.write_table("topics.parquet", model.topics_table())
    if model.k_curve is not None:
        staging.write_table("k_curve.parquet", model.k_curve)


def stage_snapshot(staging: Staging, snapshot: Mapping[str, bytes | Path]) -> None:
    """Stage the clusterer's state, from which a feed can go on."""
    for name, content in snapshot.items():
        if isinstance(content, bytes):
            staging.write_bytes(f"{SNAPSHOT}/{name}", content)
        else:
            staging.upload(f"{SNAPSHOT}/{name}", content)


def stage_rest(
    staging: Staging,
    article_files: list[str],
    model: TopicModel,
    related: pa.Table | None = None,
    threads: int | None = None,
) -> None:
    """Complete a result whose articles are staged. `related` has `story_id` and `related`."""

    def parts() -> Iterator[pa.Table]:
        return (files.read_table(path, list(SUMMARY_COLUMNS)) for path in sorted(article_files))

    stage_summaries(staging, *first_summaries(parts, related, threads))
    stage_model(staging, model)
    if not files.list_files(staging.path(REJECTED)):
        # With no file at all, other tools could not open the folder as a table.
        staging.append(REJECTED, REJECTED_SCHEMA.empty_table())


def first_notes(articles: int) -> dict[str, Any]:
    """The manifest's notes that say that a new result's files and summaries are up to date."""
    return Rewritten(articles=articles).to_notes() | Summarised(articles, 0, 0, 0).to_notes()


def record_tally(staging: Staging, name: str, tally: Tally) -> None:
    """Keep a worker's count of one split, for `recorded_tallies`. A retry replaces it."""
    files.write_bytes(staging.scratch("tallies", name), json.dumps(tally.to_dict()).encode())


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
