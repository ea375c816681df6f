"""The whole job in one call, in memory and without Beam."""

import os
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from ldatransforms import stages, writing
from ldatransforms.articles.order import in_order
from ldatransforms.articles.read import Chunk, read_data, read_split
from ldatransforms.articles.schema import REJECTED_SCHEMA
from ldatransforms.articles.settings import ReadSettings
from ldatransforms.articles.splits import plan_splits
from ldatransforms.articles.tally import Tally, check_tally
from ldatransforms.clustering.names.summaries import SUMMARY_COLUMNS, summarize
from ldatransforms.clustering.state import ClusterState
from ldatransforms.fitting import check_model_suits, fit_model
from ldatransforms.kernels.threads import map_threads
from ldatransforms.lda.model import TopicModel
from ldatransforms.results import require_columns
from ldatransforms.settings import Settings
from ldatransforms.store.files import StrPath
from ldatransforms.store.tables import MERGES_SCHEMA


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

    def article_parts(self, columns: Sequence[str] | None = None) -> Iterator[pa.Table]:
        """As `Results.article_parts`, so that `evaluate` and `nearest_articles` take either."""
        require_columns(self.articles.schema, columns)
        return iter([self.articles if columns is None else self.articles.select(columns)])

    def __repr__(self) -> str:
        sizes = (f"{len(getattr(self, name)):,} {name}" for name in ("articles", "stories", "subtopics"))
        return f"<Stories: {', '.join(sizes)}, {len(self.rejected):,} rejected>"


def find_stories(data: Any, model: TopicModel | StrPath | None = None, **options: Any) -> Stories:
    """Sort articles into stories and sub-topics, with the same result as `newstopics run`.

    Args:
        data: A list of dicts or of texts; an Arrow, pandas or Polars table; or a path, a glob or
            a list of `pathlib.Path`s.
        model: A fitted model, or its folder, to apply instead of fitting one.
        options: `threads`, and any field of `ReadSettings`, `TokenizerSettings`, `LdaSettings` or
            `ClusterSettings`, such as `topics=60` or `fields={"text": "body"}`.
    """
    settings = Settings.of(**options)
    if model is not None and not isinstance(model, TopicModel):
        model = TopicModel.load(model)
    settings = settings.for_fitting() if model is None else settings.for_model(model.tokenizer)
    threads = settings.threads

    chunks = list(_read(data, settings.reading))
    tally = sum((chunk.tally for chunk in chunks), Tally())
    check_tally(tally)
    rejected = pa.Table.from_batches([chunk.rejected for chunk in chunks], REJECTED_SCHEMA)
    parts = in_order(chunk.articles for chunk in chunks)
    del chunks

    parts = map_threads(lambda part: stages.add_tokens(part, settings.words, 1), parts, threads)
    if model is None:
        fitted = fit_model(parts, settings.lda, settings.words, threads)
    else:
        check_model_suits(fitted := model, parts)
    parts = map_threads(lambda part: stages.add_topics(part, fitted, 1), parts, threads)
    parts = map_threads(lambda part: stages.add_features(part, fitted, settings.clusters), parts, threads)
    with tempfile.TemporaryDirectory() as scratch, closing(ClusterState(settings.clusters, scratch)) as state:
        tables = [stages.stored_rows(part) for part in stages.add_clusters(parts, state)]

    stories, subtopics = summarize(
        lambda: (table.select(SUMMARY_COLUMNS) for table in tables), MERGES_SCHEMA.empty_table()
    )
    articles = pa.concat_tables(tables)
    summary = writing.summary(tally, len(articles), settings, {})
    return Stories(articles, stories, subtopics, fitted.topics_table(), rejected, fitted, summary)


def _read(data: Any, settings: ReadSettings) -> Iterator[Chunk]:
    if isinstance(data, str | os.PathLike):
        paths = [data]
    elif isinstance(data, list | tuple) and data and all(isinstance(item, os.PathLike) for item in data):
        paths = list(data)
    else:
        yield from read_data(data, settings)
        return
    with tempfile.TemporaryDirectory() as spool:
        for split in plan_splits([os.fspath(path) for path in paths], settings, spool):
            yield from read_split(split, settings)
