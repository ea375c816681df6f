"""The transform that writes a result folder."""

from functools import partial

import apache_beam as beam
import pyarrow as pa

from ldatransforms.job.models import SavedModel, resolve
from ldatransforms.job.summaries import related_in
from ldatransforms.job.writing import refuse_to_replace, stage_articles, stage_rest
from ldatransforms.lda.model import TopicModel
from ldatransforms.store import files
from ldatransforms.store.commits import Writer
from ldatransforms.store.shards import Part
from ldatransforms.store.staging import Staging
from ldatransforms.transforms.models import ModelSource, as_argument
from ldatransforms.transforms.parts import Gather, each_part


class WriteResults(beam.PTransform):
    """Writes clustered articles, their stories and sub-topics, and `model`. Gives the folder's path.

    Articles are written in parallel under names that a retry repeats. If `out` is a folder, all is then
    committed at once: a pipeline that fails or is empty leaves the folder's earlier result as it was, and
    one is replaced only with `overwrite`. If `out` is a `Staging`, the `Writer` that began it commits.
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
            | each_part(partial(_stage, self._staging), "Writing", self._threads)
            | Gather()
            | "Naming" >> beam.Map(_complete, self._staging, self._model, self._threads)
        )
        return staged | beam.Map(_commit, self._staging, self._overwrite) if self._commits else staged


def _stage(staging: Staging, part: Part, _threads: int | None) -> list[tuple[str, pa.Table]]:
    return [(stage_articles(staging, part), related_in(part))]


def _complete(
    staged: list[tuple[str, pa.Table]], staging: Staging, model: TopicModel | SavedModel, threads: int | None
) -> str:
    # A runner may fuse this step with the commit, and retry both after the commit has succeeded.
    if not staging.is_committed():
        related = dict(staged)
        stage_rest(staging, sorted(related), resolve(model), pa.concat_tables(related.values()), threads)
    return staging.folder


def _commit(folder: str, staging: Staging, overwrite: bool) -> str:
    with Writer(folder, adopt=staging) as writer:
        if not staging.is_committed():
            refuse_to_replace(writer, overwrite)
            writer.commit(staging, replace_all=True)
    return folder
