"""The stages of a feed's step that come before clustering, as a bounded Beam pipeline."""

import os
from pathlib import Path
from typing import Any

import apache_beam as beam
import pyarrow as pa
from apache_beam.runners.portability.fn_api_runner import FnApiRunner
from apache_beam.transforms.environments import EmbeddedPythonEnvironment

from ldatransforms.job.plan import PER_ARTICLE, Job
from ldatransforms.transforms.job import RunStages
from pipelines.runners import local_pipeline, plain_errors


class StepPipeline:
    """The pipeline for one model. It reads a batch from one file in `scratch` and writes it to another.

    Building a pipeline takes several times as long as a small step, so this one is built once and rerun.
    """

    def __init__(self, job: Job, scratch: str) -> None:
        self.job = job
        self._input, self._output = (os.path.join(scratch, name) for name in ("step-input", "step-output"))
        pipeline = local_pipeline()
        os.rmdir(pipeline.local_tempdir)  # only `pipeline.run` would delete it, and nothing here uses it
        (
            pipeline
            | beam.Impulse()
            | beam.Map(_read, self._input).with_output_types(Any)
            | RunStages(job, PER_ARTICLE)
            | beam.Map(_write, self._output)
        )
        self._options = pipeline.options
        self._graph = pipeline.to_runner_api(default_environment=EmbeddedPythonEnvironment.default())

    def run(self, articles: pa.RecordBatch) -> pa.RecordBatch:
        """`articles` with every column that the clusterer needs."""
        _write(articles, self._input)
        with plain_errors():
            FnApiRunner().run_via_runner_api(self._graph, self._options).wait_until_finish()
        return _read(None, self._output)


def _write(batch: pa.RecordBatch, path: str) -> None:
    with pa.ipc.new_stream(path, batch.schema) as writer:
        writer.write_batch(batch)


def _read(_: object, path: str) -> pa.RecordBatch:
    """The batch in a file, which is then deleted, so that no later step can take it for its own."""
    with pa.OSFile(path) as file:
        batch = pa.ipc.open_stream(file).read_next_batch()
    Path(path).unlink()
    return batch
