import gc
import json
import os
import threading
from pathlib import Path

import apache_beam as beam
import pyarrow as pa
import pytest
from apache_beam.options.pipeline_options import PipelineOptions
from apache_beam.testing.util import assert_that, equal_to
from apache_beam.transforms.window import GlobalWindows, SlidingWindows, TimestampedValue

from ldatransforms import Settings, UserError, find_stories, open_results
from ldatransforms.articles import order
from ldatransforms.store.commits import Writer
from ldatransforms.transforms import (
    ClusterArticles,
    FitLda,
    InferTopics,
    OrderArticles,
    ReadArticles,
    ToArticles,
    Tokenize,
    WriteResults,
)
from ldatransforms.transforms.parts import OnOneWorker, each_part
from pipelines.runners import local_pipeline
from tests.news import read_records, tables_of


@pytest.fixture(scope="module")
def expected(sample_path):
    return find_stories(sample_path)


def test_a_plain_pipeline_of_dicts_gives_the_same_result(expected, sample_path, tmp_path):
    with local_pipeline() as pipeline:
        tokens = pipeline | beam.Create(read_records(sample_path)[::-1]) | ToArticles() | Tokenize()
        model = tokens | FitLda()
        tokens | InferTopics(model) | ClusterArticles(model) | WriteResults(tmp_path, model)
    assert tables_of(open_results(tmp_path)) == tables_of(expected)


def test_many_small_tables_with_a_saved_model(expected, sample_path, tmp_path):
    expected.model.save(tmp_path / "model")
    records = read_records(sample_path)
    tables = [pa.Table.from_pylist(records[n::7]) for n in (*range(7), 0)]
    with local_pipeline() as pipeline:
        inferred = (
            pipeline | beam.Create(tables) | ToArticles() | Tokenize() | InferTopics(tmp_path / "model")
        )
        inferred | ClusterArticles(expected.model) | WriteResults(tmp_path / "out", expected.model)
    assert tables_of(open_results(tmp_path / "out")) == tables_of(expected)


def test_one_pipeline_of_shards_gives_the_same_result(expected, sample_path, tmp_path, monkeypatch):
    monkeypatch.setattr(order, "SHARD_BYTES", 20_000)
    with Writer(tmp_path) as writer:
        staging = writer.begin()
        with local_pipeline() as pipeline:
            tokens = pipeline | ReadArticles(sample_path, staging=staging) | OrderArticles() | Tokenize()
            model = tokens | FitLda()
            (
                tokens
                | InferTopics(model)
                | ClusterArticles(model, staging=staging)
                | WriteResults(staging, model)
            )
        writer.commit(staging)
    assert tables_of(open_results(tmp_path)) == tables_of(expected)


def test_an_existing_result_is_refused_before_any_work(expected, sample_path, tmp_path):
    model = expected.model
    for overwrite in (False, True):
        with local_pipeline() as pipeline:
            inferred = pipeline | ReadArticles(sample_path) | Tokenize() | InferTopics(model)
            inferred | ClusterArticles(model) | WriteResults(tmp_path, model, overwrite=overwrite)
    with pytest.raises(UserError, match="already holds"):
        WriteResults(tmp_path, model)
    assert len(open_results(tmp_path).articles()) == len(expected.articles)


@pytest.mark.parametrize(
    ("steps", "message"),
    [
        (lambda model: Tokenize(), "ToArticles"),
        (lambda model: ToArticles() | InferTopics(model), "Tokenize"),
        (lambda model: ToArticles() | Tokenize() | ClusterArticles(model), "InferTopics"),
        (
            lambda model: ToArticles() | Tokenize(Settings.of(stop_words=["港口"]).words) | FitLda(),
            "other settings",
        ),
        (lambda model: beam.Map(lambda _: {"title": ""}) | ToArticles(), "no title or text"),
    ],
)
def test_a_mistake_in_a_pipeline_is_named(expected, steps, message):
    with pytest.raises(Exception, match=message), local_pipeline() as pipeline:
        pipeline | beam.Create([{"title": "港口罢工"}]) | steps(expected.model)


def stamped_batches(pipeline, count):
    batches = [pa.record_batch({"n": [number]}) for number in range(count)]
    return (
        pipeline
        | beam.Create(batches)
        | beam.Map(lambda batch: TimestampedValue(batch, batch["n"][0].as_py()))
    )


def plus(batch, _threads, offset):
    return [batch["n"][0].as_py() + offset]


@pytest.mark.parametrize(("windows", "copies"), [(GlobalWindows(), 1), (SlidingWindows(10, 5), 2)])
@pytest.mark.parametrize("options", [[], ["--direct_runner_bundle_repeat=1"]])
def test_batches_keep_their_timestamps_and_windows_beside_a_side_input(windows, copies, options):
    with local_pipeline(PipelineOptions(options)) as pipeline:
        offset = beam.pvalue.AsSingleton(pipeline | "Offset" >> beam.Create([100]))
        sums = stamped_batches(pipeline, 40) | beam.WindowInto(windows) | each_part(plus, "Adding", 2, offset)
        found = sums | beam.Map(
            lambda sum, at=beam.DoFn.TimestampParam, _=beam.DoFn.WindowParam: (sum, int(at))
        )
        assert_that(found, equal_to([(number + 100, number) for number in range(40)] * copies))


def test_the_in_memory_runner_gathers_batches_without_copying_them():
    def noted(number):
        batch = pa.record_batch({"n": [number, 0]})
        return batch.append_column("address", pa.array([batch["n"].buffers()[1].address] * 2))

    def are_in_place(batches):
        return [batch["n"].buffers()[1].address == batch["address"][0].as_py() for batch in batches]

    with local_pipeline() as pipeline:
        assert_that(
            pipeline | beam.Create(range(3)) | beam.Map(noted) | OnOneWorker(are_in_place),
            equal_to([True] * 3),
        )


def test_each_reader_has_its_own_copy_of_a_named_pipe_until_it_is_dropped(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    readers = []
    for title in ("one", "two"):
        writer = threading.Thread(target=pipe.write_text, args=[f'{{"title": "{title}"}}'])
        writer.start()
        readers.append(ReadArticles(pipe))
        writer.join()
    copies = [Path(reader.splits[0].path) for reader in readers]
    assert [json.loads(copy.read_text())["title"] for copy in copies] == ["one", "two"]
    readers.clear()
    gc.collect()
    assert not any(copy.exists() for copy in copies)
