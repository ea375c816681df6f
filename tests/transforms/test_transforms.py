import apache_beam as beam
import pyarrow as pa
import pytest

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
