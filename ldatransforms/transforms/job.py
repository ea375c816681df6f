"""The job's stages as a Beam transform."""

from collections.abc import Sequence
from functools import partial

import apache_beam as beam

from ldatransforms.job.executor import through_stages
from ldatransforms.job.plan import Job, Stage
from ldatransforms.store.shards import Part
from ldatransforms.transforms.parts import each_part


class RunStages(beam.PTransform):
    """Puts each part through `stages`, which must all take one part at a time.

    They share one ParDo, since every transform adds to the time that a pipeline takes to start.
    """

    def __init__(self, job: Job, stages: Sequence[Stage]) -> None:
        super().__init__()
        self._job = job
        self._stages = [stage for stage in stages if stage.is_wanted(job)]

    def expand(self, parts: beam.PCollection) -> beam.PCollection:
        work = partial(_through, self._job, self._stages)
        return parts | each_part(work, self._stages[0].description, self._job.settings.threads)


def _through(job: Job, stages: Sequence[Stage], part: Part, threads: int | None) -> list[Part]:
    return [through_stages(job, stages, part, threads)]
