"""The transform that sorts a whole corpus into stories and sub-topics."""

from functools import partial
from typing import Any

import apache_beam as beam

from ldatransforms.articles.order import in_order
from ldatransforms.clustering.settings import ClusterSettings
from ldatransforms.errors import UserError
from ldatransforms.job.models import SavedModel, resolve
from ldatransforms.job.plan import Job, cluster
from ldatransforms.job.settings import Settings
from ldatransforms.lda.model import TopicModel
from ldatransforms.stages import add_features
from ldatransforms.store.shards import Part, Shard
from ldatransforms.store.staging import Staging
from ldatransforms.transforms.models import ModelSource, as_argument
from ldatransforms.transforms.parts import Gather, Scatter, each_part, layer_name


class ClusterArticles(beam.PTransform):
    """Adds `story_id`, `subtopic_id`, `js_distance`, `duplicate_of`, `version_of` and `unclustered_reason`.

    It takes the bounded output of `InferTopics`, and the same `model`. One worker clusters all the
    articles, so the result does not depend on the runner, and a retry gives the same ids. Record batches are
    ordered in that worker's memory, where repeats of a `key` are dropped. Shards must have been through
    `OrderArticles`, and are streamed. With `staging`, the output is spread over the workers again, and
    the clusterer's state is staged with the result.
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
        clustering = beam.Map(_cluster, self._settings, self._staging, self._threads, layer_name("clusters"))
        clustered = (
            articles
            | weigh_terms(self._model, self._settings, self._threads)
            | Gather()
            | "Clustering" >> clustering.with_output_types(Any)
        )
        # Shuffling shards costs nothing, but record batches would all be copied several times over.
        return clustered | (Scatter() if self._staging else beam.FlatMap(iter).with_output_types(Any))


def weigh_terms(model: Any, settings: ClusterSettings, threads: int | None) -> Any:
    """The stateless part of clustering. `model` comes from `as_argument`."""
    return each_part(partial(_features, settings, layer_name("features")), "Weighing terms", threads, model)


def _features(
    settings: ClusterSettings, layer: str, part: Part, _threads: int | None, model: TopicModel | SavedModel
) -> list[Part]:
    return [add_features(part, resolve(model), settings, layer)]


def _cluster(
    parts: list[Part], settings: ClusterSettings, staging: Staging | None, threads: int | None, layer: str
) -> list[Part]:
    if not isinstance(parts[0], Shard):
        parts = in_order(parts)
    elif not parts[0].name.isdecimal():
        raise UserError("Shards must be in time order. Apply OrderArticles straight after ReadArticles.")
    return cluster(Job(Settings(clusters=settings), staging=staging), parts, threads, layer)
