from copy import deepcopy

import apache_beam as beam
import pytest
from apache_beam.options.pipeline_options import PipelineOptions
from apache_beam.runners.direct.direct_runner import BundleBasedDirectRunner
from apache_beam.testing import test_stream
from apache_beam.testing.util import assert_that, equal_to
from apache_beam.transforms.window import FixedWindows

from ldatransforms import Settings, UserError, find_stories, stages
from ldatransforms.articles.order import in_order
from ldatransforms.articles.read import read_data
from ldatransforms.clustering.state import ClusterState
from ldatransforms.clustering.step import step
from ldatransforms.transforms import ClusterStream, FitLda, InferTopics, Tokenize, stream
from tests.news import read_records

SETTINGS = Settings()


@pytest.fixture(scope="module")
def articles(sample_path):
    (batch,) = in_order(chunk.articles for chunk in read_data(read_records(sample_path), SETTINGS.reading))
    return batch


@pytest.fixture(scope="module")
def model(sample_path):
    return find_stories(sample_path).model


def arriving(articles, size):
    events = test_stream.TestStream(coder=beam.coders.PickleCoder())
    for at in range(0, len(articles), size):
        events = events.advance_watermark_to(at).add_elements([articles[at : at + size]])
    return events.advance_watermark_to_infinity()


def streaming_pipeline():
    return beam.Pipeline(BundleBasedDirectRunner(), PipelineOptions(["--streaming"]))


def assignments(batch):
    return [
        tuple(row.values())
        for row in batch.select(["key", "story_id", "subtopic_id", "duplicate_of"]).to_pylist()
    ]


@pytest.fixture(scope="module")
def ready(articles, model):
    inferred = stages.add_topics(stages.add_tokens(articles, model.tokenizer), model)
    return stages.add_features(inferred, model, SETTINGS.clusters)


@pytest.fixture(scope="module")
def at_once(ready, tmp_path_factory):
    rows, change = step(ClusterState(SETTINGS.clusters, str(tmp_path_factory.mktemp("state"))), ready)
    expected = assignments(rows.append_column("key", ready["key"]))
    assert len({row[1] for row in expected}) > 2
    return expected, change


@pytest.fixture(params=[0, 1 << 30], ids=["snapshots", "changes alone"])
def with_snapshots(request, monkeypatch):
    monkeypatch.setattr(stream, "_LEAST_BYTES_BETWEEN_SNAPSHOTS", request.param)
    monkeypatch.setattr(stream, "_PIECE_BYTES", 1000)
    return not request.param


def test_a_stream_is_clustered_as_one_batch_would_be(articles, model, at_once, with_snapshots):
    expected, change = at_once
    with streaming_pipeline() as pipeline:
        outputs = pipeline | arriving(articles, 9) | Tokenize() | InferTopics(model) | ClusterStream(model)
        merged = outputs["merges"] | beam.FlatMap(
            lambda table: list(zip(table["level"].to_pylist(), table["id"].to_pylist(), strict=True))
        )
        assert_that(outputs["articles"] | beam.FlatMap(assignments), equal_to(expected))
        assert_that(
            merged, equal_to([(row["level"], row["id"]) for row in change.merges.to_pylist()]), label="merges"
        )


class Bag(list):
    add = list.append

    def read(self):
        return self[::-1]  # a bag has no order


class Cell:
    value = None

    def read(self):
        return self.value

    def write(self, value):
        self.value = value


def test_a_bundle_that_is_retried_or_moved_starts_from_the_stored_state(ready, at_once, with_snapshots):
    """No local runner does either, so this plays the runner: it keeps only a finished bundle's writes."""
    workers = [stream._Step(SETTINGS.clusters) for _ in range(2)]
    for worker in workers:
        worker.setup()
    stored, found = (Cell(), Bag(), Bag()), []
    for number, at in enumerate(range(0, len(ready), 7)):
        worker = workers[number // 2 % 2]  # each comes back to a state that the other has changed
        if number % 3 == 1:
            list(worker.process((0, ready[at : at + 7]), *deepcopy(stored)))
        batch, *_ = worker.process((0, ready[at : at + 7]), *stored)
        found += assignments(batch)
    for worker in workers:
        worker.teardown()
    assert found == at_once[0]
    assert len(stored[1]) > 1 if with_snapshots else len(stored[2]) == 10


def test_stateless_steps_keep_windows(articles, model):
    def sized(batch, window=beam.DoFn.WindowParam):
        return int(window.start), len(batch["topic_mixture"].drop_null())

    with streaming_pipeline() as pipeline:
        windowed = pipeline | arriving(articles[:30], 10) | beam.WindowInto(FixedWindows(20))
        found = windowed | Tokenize() | InferTopics(model) | beam.Map(sized)
        assert_that(found, equal_to([(0, 10), (0, 10), (20, 10)]))


def test_a_step_that_needs_every_article_refuses_a_stream(articles):
    with pytest.raises(UserError, match="bounded"):
        streaming_pipeline() | arriving(articles, 10) | Tokenize() | FitLda()
