"""The job's stages as a Beam transform."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import apache_beam as beam

from ldatransforms.job.plan import Job, Scope, Stage
from ldatransforms.store.shards import Part
from ldatransforms.transforms.parts import Gather, Scatter, each_part


class RunStages(beam.PTransform):
    """Puts parts through `stages` in order. A stage that needs them all runs on one worker.

    After the stage that fits, the collection holds the model and not the parts, so it must come last.
    """

    def __init__(self, job: Job, stages: Sequence[Stage]) -> None:
        super().__init__()
        self._job = job
        self._stages = [stage for stage in stages if stage.is_wanted(job)]

    def expand(self, parts: beam.PCollection) -> beam.PCollection:
        job, threads = self._job, self._job.settings.threads
        for stage in self._stages:
            if stage.scope is Scope.EACH:
                parts |= each_part(partial(_one_part, stage.work, job), stage.description, threads)
                continue
            parts |= f"Gather for {stage.name}" >> Gather()
            parts |= stage.description >> beam.Map(_all_parts, stage.work, job).with_output_types(Any)
            if stage.scope is Scope.ALL:
                parts |= f"Scatter after {stage.name}" >> Scatter()
        return parts


def _one_part(work: Any, job: Job, part: Part, threads: int | None) -> list[Part]:
    return [work(job, part, threads)]


def _all_parts(parts: list[Part], work: Any, job: Job) -> Any:
    return work(job, parts, job.settings.threads)
