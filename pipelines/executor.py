"""Running the job's stages on a Beam runner."""

from collections.abc import Sequence
from typing import Any

import apache_beam as beam

from ldatransforms.articles.order import Merge
from ldatransforms.job.executor import Executor, through_stages
from ldatransforms.job.models import SavedModel, save_model
from ldatransforms.job.plan import Job, Scope, Stage
from ldatransforms.store.shards import Part, delete_shard
from ldatransforms.store.staging import Staging
from ldatransforms.transforms.job import RunStages
from ldatransforms.transforms.order import MergeRuns
from pipelines.fitting import refine_model
from pipelines.reading import expect_rows
from pipelines.runners import Runner


class BeamExecutor(Executor):
    """Runs each group of stages as a short pipeline over shards, and checks that no row goes missing.

    The first pipeline may take the merges that put the shards in order. The fit is followed by up to
    `passes` of variational EM over every shard.
    """

    def __init__(self, runner: Runner, staging: Staging, passes: int = 0) -> None:
        self._runner, self._staging, self._passes = runner, staging, passes

    def apply(self, job: Job, stages: Sequence[Stage], parts: list[Part]) -> list[Part]:
        name, merges = (
            "+".join(stage.name for stage in stages),
            [part for part in parts if isinstance(part, Merge)],
        )
        if stages[0].scope is Scope.ALL:
            transform = beam.FlatMap(_on_one_worker, job, stages).with_output_types(Any)
            shards = self._runner.shards(name, transform, [parts])
        elif merges:
            shards = self._runner.shards(
                name, MergeRuns(job.settings.threads) | RunStages(job, stages), merges
            )
        else:
            shards = self._runner.shards(name, RunStages(job, stages), parts)
        if stages[0].scope is Scope.EACH:
            expect_rows(shards, sum(part.num_rows for part in parts))
        for run in {run for merge in merges for run, _, _ in merge.ranges}:
            delete_shard(run)
        return list(shards)

    def fit(self, job: Job, stage: Stage, parts: list[Part]) -> SavedModel:
        folder = self._staging.scratch("model")
        self._runner.run(stage.name, beam.Map(_fit_and_save, job, stage, folder), [parts])
        model = SavedModel.at(folder)
        if not self._passes:
            return model
        return refine_model(self._runner, parts, self._staging, job.settings.threads, model, self._passes)


def _on_one_worker(parts: list[Part], job: Job, stages: Sequence[Stage]) -> Any:
    return through_stages(job, stages, parts, job.settings.threads)


def _fit_and_save(parts: list[Part], job: Job, stage: Stage, folder: str) -> None:
    save_model(_on_one_worker(parts, job, [stage]), folder)
