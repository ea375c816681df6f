"""One step of a feed as a bounded Beam pipeline: articles in, the same with their clusters out."""

import uuid
from typing import Any
from weakref import WeakValueDictionary

import apache_beam as beam
import pyarrow as pa
from apache_beam.runners.portability.fn_api_runner import FnApiRunner
from apache_beam.transforms.environments import EmbeddedPythonEnvironment

from ldatransforms.clustering.features import CLUSTER_INPUTS
from ldatransforms.clustering.state import ClusterState
from ldatransforms.clustering.step import Change, step
from ldatransforms.job.settings import Settings
from ldatransforms.stages import stored_rows
from ldatransforms.store.shards import columns_of, extend
from ldatransforms.transforms import Classify, InferTopics, Tokenize
from ldatransforms.transforms.clusters import weigh_terms
from ldatransforms.transforms.models import SavedModel
from pipelines.runners import local_pipeline, plain_errors

# Beam pickles a pipeline's functions even to run them in this process, so they find their step by name.
_steps: "WeakValueDictionary[str, Step]" = WeakValueDictionary()


class Step:
    """The pipeline for one model. Building it costs several times a small step, so it is built once."""

    def __init__(
        self, model: SavedModel, settings: Settings, state: ClusterState, classifier: SavedModel | None
    ) -> None:
        self.state = state
        self.articles: pa.RecordBatch | None = None
        self.outputs: list[tuple[pa.Table, Change]] = []
        _steps[name := uuid.uuid4().hex] = self
        pipeline = local_pipeline()
        articles = pipeline | beam.Impulse() | beam.Map(_articles, name).with_output_types(Any)
        if classifier is not None:
            articles |= Classify(classifier, settings.threads)
        (
            articles
            | Tokenize(model.load().tokenizer, settings.threads)
            | InferTopics(model, settings.threads)
            | weigh_terms(model, settings.clusters, settings.threads)
            | beam.Map(_cluster, name)
        )
        self._options = pipeline.options
        self._graph = pipeline.to_runner_api(default_environment=EmbeddedPythonEnvironment.default())

    def run(self, articles: pa.RecordBatch) -> tuple[pa.Table, Change]:
        """Cluster `articles` in their order, and give the rows to store."""
        self.articles = articles
        with plain_errors():
            FnApiRunner().run_via_runner_api(self._graph, self._options).wait_until_finish()
        self.articles, (output,), self.outputs = None, self.outputs, []
        return output


def _articles(_: bytes, name: str) -> pa.RecordBatch:
    return _steps[name].articles


def _cluster(batch: pa.RecordBatch, name: str) -> None:
    rows, change = step(_steps[name].state, batch.select(CLUSTER_INPUTS))
    _steps[name].outputs.append((stored_rows(extend(batch, "", columns_of(rows))), change))
