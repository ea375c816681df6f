"""The transforms that write a result folder."""

from functools import partial
from typing import Any

import apache_beam as beam

from ldatransforms.job.models import SavedModel, resolve
from ldatransforms.job.writing import name_group, refuse_to_replace, stage_articles, stage_tables
from ldatransforms.lda.model import TopicModel
from ldatransforms.naming.groups import Group, plan_groups
from ldatransforms.store import files
from ldatransforms.store.commits import Writer
from ldatransforms.store.shards import Part, Shard
from ldatransforms.store.staging import Staging
from ldatransforms.transforms.models import ModelSource, as_argument
from ldatransforms.transforms.parts import Gather, Scatter, each_part


class WriteResults(beam.PTransform):
    """Writes clustered articles, their stories and sub-topics, and `model`. Gives the folder's path.

    Articles are written, and then stories named, on all the workers, in files that a retry writes again.
    If `out` is a folder, all is then committed at once: a pipeline that fails or is empty leaves the folder's
    earlier result as it was, and one is replaced only with `overwrite`. If `out` is a `Staging`, the `Writer`
    that began it commits.
    """

    def __init__(
        self,
        out: files.StrPath | Staging,
        model: ModelSource,
        *,
        overwrite: bool = False,
        threads: int | None = None,
    ) -> None:
        super().__init__()
        self._commits = not isinstance(out, Staging)
        if not isinstance(out, Staging):
            with Writer(out) as writer:
                refuse_to_replace(writer, overwrite)
                out = writer.begin()
        self._staging = out
        self._model = as_argument(model)
        self._overwrite = overwrite
        self._threads = threads

    def expand(self, articles: beam.PCollection) -> beam.PCollection:
        staged = (
            articles
            | write_articles(self._staging, self._threads)
            | "Runs" >> Gather()
            | beam.Map(plan_groups, self._threads).with_output_types(Any)
            | Scatter()
            | name_stories(self._staging, self._threads)
            | "Names" >> Gather()
            | beam.Map(_complete, self._staging, self._model, self._threads)
        )
        return staged | beam.Map(_commit, self._staging, self._overwrite) if self._commits else staged


def write_articles(staging: Staging, threads: int | None) -> Any:
    """Stages each part's articles, and gives the runs that `plan_groups` takes."""
    return each_part(partial(_stage, staging), "Writing", threads)


def name_stories(staging: Staging, threads: int | None) -> Any:
    """Names each group's stories, and gives the shards that `stage_tables` takes."""
    return each_part(partial(_name, staging), "Naming", threads)


def _stage(staging: Staging, part: Part, _threads: int | None) -> list[Shard]:
    return [stage_articles(staging, part)]


def _name(staging: Staging, group: Group, _threads: int | None) -> list[Shard]:
    return name_group(staging, group)


def _complete(
    named: list[Shard], staging: Staging, model: TopicModel | SavedModel, threads: int | None
) -> str:
    # A runner may fuse this step with the commit, and retry both after the commit has succeeded.
    if not staging.is_committed():
        stage_tables(staging, named, resolve(model), threads)
    return staging.folder


def _commit(folder: str, staging: Staging, overwrite: bool) -> str:
    with Writer(folder, adopt=staging) as writer:
        if not staging.is_committed():
            refuse_to_replace(writer, overwrite)
            writer.commit(staging, replace_all=True)
    return folder
