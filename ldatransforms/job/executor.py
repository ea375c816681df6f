"""Running the job's stages, by default on this process's threads."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any

from ldatransforms.fitting import check_model_suits
from ldatransforms.job.models import SavedModel
from ldatransforms.job.plan import STAGES, Job, Scope, Stage
from ldatransforms.kernels.threads import map_threads
from ldatransforms.lda.model import TopicModel
from ldatransforms.store.shards import Part


def through_stages(job: Job, stages: Sequence[Stage], articles: Any, threads: int | None) -> Any:
    """Put one part, or the list of all parts, through stages of that scope."""
    for stage in stages:
        articles = stage.work(job, articles, threads)
    return articles


class Executor:
    """Runs stages in this process. A subclass runs them as Beam pipelines."""

    def apply(self, job: Job, stages: Sequence[Stage], parts: list[Part]) -> list[Part]:
        """Put the parts through `stages`, which have one scope: EACH or ALL."""
        threads = job.settings.threads
        if stages[0].scope is Scope.ALL:
            return through_stages(job, stages, parts, threads)
        return map_threads(lambda part: through_stages(job, stages, part, threads), parts, threads)

    def fit(self, job: Job, stage: Stage, parts: list[Part]) -> TopicModel | SavedModel:
        """Run the stage that gives the model."""
        model: TopicModel = stage.work(job, parts, job.settings.threads)
        return model


def run_stages(
    job: Job, parts: Sequence[Part], stages: Sequence[Stage] = STAGES, executor: Executor | None = None
) -> tuple[Job, list[Part]]:
    """The job with its model, and the parts with the columns that `stages` add.

    A job that has a model already is not fitted. Raises UserError if that model does not suit the articles.
    """
    executor, parts = executor or Executor(), list(parts)
    wanted = (stage for stage in stages if stage.is_wanted(job))
    for scope, neighbours in groupby(wanted, lambda stage: stage.scope):
        if scope is not Scope.MODEL:
            parts = executor.apply(job, list(neighbours), parts)
        elif job.model is None:
            job = replace(job, model=executor.fit(job, next(neighbours), parts))
        else:
            check_model_suits(job.topic_model, parts)
    return job, parts
