"""The job: the one ordered list of stages that takes articles in time order to their clusters.

Beam runs it for `run` and `follow`, and `executor.run_stages` runs it in process for everything else.
"""

from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from enum import Enum
from functools import partial
from typing import Any, NamedTuple

from ldatransforms import stages
from ldatransforms.clustering.state import ClusterState
from ldatransforms.fitting import fit_model
from ldatransforms.job.models import SavedModel, resolve
from ldatransforms.job.settings import Settings
from ldatransforms.job.spreading import Spread
from ldatransforms.job.writing import stage_snapshot
from ldatransforms.lda.model import TopicModel
from ldatransforms.store.shards import Part
from ldatransforms.store.staging import Staging
from ldatransforms.store.temporary import temporary_folder


@dataclass(frozen=True)
class Job:
    """What the stages share.

    Without a `model`, the fitting stage makes one. With `staging`, the clusterer's state is staged there,
    so that a feed can go on from the result. With `many_workers` too, the clustering of shards is cut into
    steps that can be spread over them. `layer` names its working files.
    """

    settings: Settings
    model: TopicModel | SavedModel | None = None
    classifier: SavedModel | None = None
    staging: Staging | None = None
    many_workers: bool = False
    layer: str = "clusters"

    @property
    def is_spread(self) -> bool:
        """Whether clustering takes the steps of `Spread`. The published methods are one serial pass."""
        return self.many_workers and self.staging is not None and self.settings.clusters.method == "hybrid"

    @property
    def topic_model(self) -> TopicModel:
        """The model itself, for the stages after the fit."""
        assert self.model is not None, "The fitting stage was left out."
        return resolve(self.model)


class Scope(Enum):
    """What a stage's function takes and gives, beside the job and a number of threads."""

    EACH = "one part, and the same with more columns"
    ALL = "every part, and the parts for the next stage"
    MODEL = "every part, and a topic model"


class Stage(NamedTuple):
    """`name` is its key in a result's timings, and `description` is shown while it runs."""

    name: str
    description: str
    scope: Scope
    work: Callable[[Job, Any, int | None], Any]
    is_wanted: Callable[[Job], bool] = lambda job: True


def _tokenise(job: Job, part: Part, threads: int | None) -> Part:
    return stages.add_tokens(part, job.settings.words, threads)


def _fit(job: Job, parts: list[Part], threads: int | None) -> TopicModel:
    return fit_model(parts, job.settings.lda, job.settings.words, threads)


def _classify(job: Job, part: Part, threads: int | None) -> Part:
    assert job.classifier is not None
    return job.classifier.load().add_predictions(part, threads)


def _infer(job: Job, part: Part, threads: int | None) -> Part:
    return stages.add_topics(part, job.topic_model, threads)


def _weigh(job: Job, part: Part, _threads: int | None) -> Part:
    return stages.add_features(part, job.topic_model, job.settings.clusters)


def _cluster(job: Job, parts: list[Part], threads: int | None) -> list[Part]:
    """Cluster all the parts, which are in order, with a state of their own."""
    with (
        temporary_folder() as scratch,
        closing(ClusterState(job.settings.clusters, scratch)) as state,
    ):
        clustered = stages.add_clusters(parts, state, threads, job.layer)
        if job.staging is not None:
            stage_snapshot(job.staging, state.snapshot(), threads=threads)
    return clustered


def _spread(step: Callable[..., Any], job: Job, parts: Any, threads: int | None) -> Any:
    assert job.staging is not None
    return step(Spread(job.settings.clusters, job.staging, job.layer), parts, threads)


def _is_spread(job: Job) -> bool:
    return job.is_spread


MODELLING = (
    Stage("tokenise", "Tokenising", Scope.EACH, _tokenise),
    Stage("fit", "Fitting", Scope.MODEL, _fit),
)
PREPARING = (
    *MODELLING,
    Stage("classify", "Classifying", Scope.EACH, _classify, lambda job: job.classifier is not None),
    Stage("infer", "Inferring topics", Scope.EACH, _infer),
    Stage("weigh", "Weighing terms", Scope.EACH, _weigh),
)
CLUSTERING = (
    Stage("cluster", "Clustering", Scope.ALL, _cluster, lambda job: not job.is_spread),
    Stage("link", "Linking reprints", Scope.ALL, partial(_spread, Spread.link), _is_spread),
    Stage("merge", "Merging slices", Scope.EACH, partial(_spread, Spread.merge), _is_spread),
    Stage("join", "Joining stories", Scope.ALL, partial(_spread, Spread.join), _is_spread),
    Stage("divide", "Dividing stories", Scope.EACH, partial(_spread, Spread.divide), _is_spread),
    Stage("finish", "Giving ids", Scope.ALL, partial(_spread, Spread.finish), _is_spread),
)
STAGES = (*PREPARING, *CLUSTERING)

# What an article goes through under a model that is already fitted, as in a feed's step.
PER_ARTICLE = tuple(stage for stage in PREPARING if stage.scope is Scope.EACH)
