"""The whole job in one call, in memory and without Beam."""

import os
import re
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pyarrow as pa

from ldatransforms import stages
from ldatransforms.articles.order import in_order
from ldatransforms.articles.python_data import table_or_list
from ldatransforms.articles.read import Chunk, read_data, read_split
from ldatransforms.articles.schema import REJECTED_SCHEMA
from ldatransforms.articles.settings import ReadSettings
from ldatransforms.articles.sniff import SUFFIXES, Format, suffix
from ldatransforms.articles.source import Source
from ldatransforms.articles.splits import plan_splits
from ldatransforms.articles.tally import Tally, check_tally
from ldatransforms.job import writing
from ldatransforms.job.executor import run_stages
from ldatransforms.job.plan import Job
from ldatransforms.job.settings import Settings
from ldatransforms.job.summaries import first_summaries
from ldatransforms.lda.model import TopicModel
from ldatransforms.results import Results
from ldatransforms.results.folder import require_columns
from ldatransforms.store.files import StrPath


@dataclass(frozen=True, eq=False)
class Stories:
    """The tables that `newstopics run` would write, its model, and its summary."""

    articles: pa.Table
    stories: pa.Table
    subtopics: pa.Table
    topics: pa.Table
    rejected: pa.Table
    model: TopicModel
    summary: dict[str, Any]

    @property
    def schema(self) -> pa.Schema:
        return self.articles.schema

    def article_parts(self, columns: Sequence[str] | None = None) -> Iterator[pa.Table]:
        """As `Results.article_parts`, so that `evaluate` and `nearest_articles` take either."""
        require_columns(self.schema, columns)
        return iter([self.articles if columns is None else self.articles.select(columns)])

    def __repr__(self) -> str:
        sizes = (f"{len(getattr(self, name)):,} {name}" for name in ("articles", "stories", "subtopics"))
        return f"<Stories: {', '.join(sizes)}, {len(self.rejected):,} rejected>"


def find_stories(
    data: Any, model: TopicModel | Stories | Results | StrPath | None = None, **options: Any
) -> Stories:
    """Sort articles into stories and sub-topics, with the same result as `newstopics run`.

    Args:
        data: A list of dicts, texts or JSON lines; an Arrow, pandas or Polars table; an open file; or a
            path, a glob or a list of them.
        model: A fitted model, its folder or an earlier result, to apply instead of fitting one.
        options: `threads`, and any field of `ReadSettings`, `TokenizerSettings`, `LdaSettings` or
            `ClusterSettings`, such as `topics=60` or `fields={"text": "body"}`.
    """
    settings = Settings.of(**options)
    if isinstance(model, Stories | Results):
        model = model.model
    if model is not None and not isinstance(model, TopicModel):
        model = TopicModel.load(model)
    settings = settings.for_job(model and model.tokenizer)

    chunks = list(_read(data, settings.reading, settings.threads))
    tally = sum((chunk.tally for chunk in chunks), Tally())
    check_tally(tally)
    rejected = pa.Table.from_batches([chunk.rejected for chunk in chunks], REJECTED_SCHEMA)
    parts = in_order(chunk.articles for chunk in chunks)
    del chunks

    job, parts = run_stages(Job(settings, model), parts)
    fitted, tables = job.topic_model, [stages.stored_rows(part) for part in parts]

    stories, subtopics = first_summaries(lambda: iter(tables), threads=settings.threads)
    articles = pa.concat_tables(tables)
    summary = writing.summary(tally, len(articles), settings, {})
    return Stories(articles, stories, subtopics, fitted.topics_table(), rejected, fitted, summary)


def _is_path(item: Any) -> bool:
    """Whether an item of a list names files, as opposed to being a text."""
    if not isinstance(item, str) or "\n" in item or item.startswith("http"):
        return isinstance(item, os.PathLike)
    named = not re.search(r"\s", item) and bool(
        suffix(item) in SUFFIXES[1:] or re.match(r"[a-z\d]+://|.*/\*", item)
    )
    return named or os.path.exists(item)


def _copied(file: Any, spool: str, settings: ReadSettings) -> tuple[str, ReadSettings]:
    """The path of a copy of an open file, and how to read it. Plain text gives an article a line."""
    content, name = file.read(), getattr(file, "name", None)
    if isinstance(content, str):
        content, settings = content.encode("utf-8", "surrogateescape"), replace(settings, encoding="utf-8")
    path = Path(spool, (os.path.basename(name) if isinstance(name, str) else "") or "data")
    path.write_bytes(content)
    if Source(str(path), settings).format is Format.TEXT:
        settings = replace(settings, columns=["text"])
    return str(path), settings


def _read(data: Any, settings: ReadSettings, threads: int | None) -> Iterator[Chunk]:
    with tempfile.TemporaryDirectory() as spool:
        if hasattr(data, "readline"):
            data, settings = _copied(data, spool, settings)
        if isinstance(data, str | os.PathLike):
            data = [data]
        elif not (isinstance(data := table_or_list(data), list) and data and all(map(_is_path, data))):
            yield from read_data(data, settings, threads)
            return
        for split in plan_splits(data, settings, spool):
            yield from read_split(split, settings, threads)
