"""The whole job in one call, in memory and without Beam."""

from typing import Any

import pyarrow as pa

from ldatransforms import stages
from ldatransforms.articles.order import in_order
from ldatransforms.articles.schema import REJECTED_SCHEMA
from ldatransforms.articles.tally import Tally, check_tally
from ldatransforms.job import writing
from ldatransforms.job.executor import run_stages
from ldatransforms.job.found import Stories
from ldatransforms.job.plan import Job
from ldatransforms.job.reading import read_anything
from ldatransforms.job.settings import Settings
from ldatransforms.job.summaries import first_summaries, related_in
from ldatransforms.lda.model import TopicModel
from ldatransforms.results import Results
from ldatransforms.store.files import StrPath


def find_stories(
    data: Any, model: TopicModel | Stories | Results | StrPath | None = None, **options: Any
) -> Stories:
    """Sort articles into stories and sub-topics, with the same result as `newstopics run`.

    Args:
        data: A list of dicts or texts; an Arrow, pandas or Polars table; an open file; or a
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
    settings = settings.for_job(model.tokenizer if model else None)

    chunks, item_keys = read_anything(data, settings.reading, settings.threads)
    tally = sum((chunk.tally for chunk in chunks), Tally())
    check_tally(tally)
    rejected = pa.Table.from_batches([chunk.rejected for chunk in chunks], REJECTED_SCHEMA)
    parts = in_order(chunk.articles for chunk in chunks)
    del chunks

    job, parts = run_stages(Job(settings, model), parts)
    fitted, tables = job.topic_model, [stages.stored_rows(part) for part in parts]

    related = pa.concat_tables(map(related_in, parts))
    stories, subtopics = first_summaries(lambda: iter(tables), related, settings.threads)
    articles = pa.concat_tables(tables)
    summary = writing.summary(tally, len(articles), settings, {})
    return Stories(articles, stories, subtopics, fitted.topics_table(), rejected, fitted, summary, item_keys)
