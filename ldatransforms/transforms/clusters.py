"""The transform that sorts a whole corpus into stories and sub-topics."""

from functools import partial
from typing import Any

import apache_beam as beam

from ldatransforms.articles.order import in_order
from ldatransforms.clustering.settings import ClusterSettings
from ldatransforms.errors import UserError
from ldatransforms.job.models import SavedModel, resolve
from ldatransforms.job.plan import CLUSTERING, Job, Stage
from ldatransforms.job.settings import Settings
from ldatransforms.lda.model import TopicModel
from ldatransforms.stages import add_features
from ldatransforms.store.shards import Part, Shard, read_part, spill
from ldatransforms.store.staging import Staging
from ldatransforms.transforms.job import RunStages
from ldatransforms.transforms.models import ModelSource, as_argument
from ldatransforms.transforms.parts import Gather, OnOneWorker, Scatter, each_part, layer_name


class ClusterArticles(beam.PTransform):
    """Adds `story_id`, `subtopic_id`, `js_distance`, `duplicate_of`, `version_of` and `unclustered_reason`.

    It takes the bounded output of `InferTopics`, and the same `model`. The result does not depend on the
    runner, and a retry gives the same ids. Record batches are ordered in one worker's memory, where repeats
    of a `key` are dropped. Shards must have been through `OrderArticles`, and are streamed. Without
    `staging`, one worker clusters all the articles. With it, most of the work is spread over all workers
    through files there, and the clusterer's state is staged with the result.
    """

    def __init__(
        self,
        model: ModelSource,
        settings: ClusterSettings | None = None,
        *,
        staging: Staging | None = None,
        threads: int | None = None,
    ) -> None:
        super().__init__()
        self._model = as_argument(model)
        self._settings = settings or ClusterSettings()
        self._staging = staging
        self._threads = threads

    def expand(self, articles: beam.PCollection) -> beam.PCollection:
        settings = Settings(clusters=self._settings, threads=self._threads)
        job = Job(settings, staging=self._staging, many_workers=True, layer=layer_name("clusters"))
        first, *others = (stage for stage in CLUSTERING if stage.is_wanted(job))
        weighed = articles | weigh_terms(self._model, self._settings, self._threads)
        if self._staging is None:
            # Shuffling shards costs nothing, but record batches would all be copied several times over.
            return weighed | first.description >> OnOneWorker(_begin, job, first)
        parts = weighed | first.description >> OnOneWorker(_begin_as_one_list, job, first)
        for each, whole in zip(others[::2], others[1::2], strict=True):
            parts = (
                parts
                | f"Spread to {each.name}" >> Scatter()
                | each.description >> RunStages(job, [each])
                | f"Gather to {whole.name}" >> Gather()
                | whole.description >> beam.Map(_apply, job, whole).with_output_types(Any)
            )
        return parts | Scatter() | beam.Map(_as_it_came, job).with_output_types(Any)


def weigh_terms(model: Any, settings: ClusterSettings, threads: int | None) -> Any:
    """The stateless part of clustering. `model` comes from `as_argument`."""
    return each_part(partial(_features, settings, layer_name("features")), "Weighing terms", threads, model)


def _features(
    settings: ClusterSettings, layer: str, part: Part, _threads: int | None, model: TopicModel | SavedModel
) -> list[Part]:
    return [add_features(part, resolve(model), settings, layer)]


def _begin(parts: list[Part], job: Job, stage: Stage) -> list[Part]:
    """Apply the first stage to the parts in order. Record batches for other workers are spilled."""
    if not isinstance(parts[0], Shard):
        batches = iter(parts.copy())
        parts.clear()  # so that each column is freed once it is in order
        parts = in_order(batches)
        if job.is_spread:
            parts = [spill(part, f"{_spilled(job)}/{at:08d}") for at, part in enumerate(parts)]
    elif not parts[0].name.isdecimal():
        raise UserError("Shards must be in time order. Apply OrderArticles straight after ReadArticles.")
    return _apply(parts, job, stage)


def _begin_as_one_list(parts: list[Part], job: Job, stage: Stage) -> list[list[Part]]:
    return [_begin(parts, job, stage)]


def _apply(parts: list[Part], job: Job, stage: Stage) -> list[Part]:
    return list(stage.work(job, parts, job.settings.threads))


def _as_it_came(part: Part, job: Job) -> Part:
    return read_part(part) if isinstance(part, Shard) and part.stem.startswith(_spilled(job)) else part


def _spilled(job: Job) -> str:
    assert job.staging is not None
    return job.staging.scratch(job.layer, "batches")
