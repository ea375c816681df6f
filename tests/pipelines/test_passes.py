"""Variational EM over every shard, and stages that a runner repeats."""

from contextlib import suppress

import pytest

from ldatransforms import Settings, UserError
from ldatransforms.articles import order
from ldatransforms.lda.model import TopicModel
from pipelines import fitting, runners
from pipelines.batch import run_batch
from tests.news import generated_records, tables_of, write_records

SETTINGS = Settings.of(topics=8, sweeps=5)


@pytest.fixture(scope="module")
def news(tmp_path_factory):
    records = generated_records(400)
    reprints = [record | {"id": f"again-{record['id']}"} for record in records[:20]]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(order, "SHARD_BYTES", 80_000)
        yield [write_records(tmp_path_factory.mktemp("passes") / "news.jsonl", records + reprints)]


@pytest.fixture(scope="module")
def refined(news, tmp_path_factory):
    return run_batch(news, tmp_path_factory.mktemp("refined"), SETTINGS, passes=3)


def test_each_pass_sums_every_original_and_raises_the_bound(news, tmp_path, monkeypatch):
    passes, read_statistics = [], fitting.read_statistics
    monkeypatch.setattr(
        fitting, "read_statistics", lambda path: passes.append(read_statistics(path)) or passes[-1]
    )
    bounds = []
    for count in (1, 2, 3):
        counts = TopicModel.load(run_batch(news, tmp_path / str(count), SETTINGS, passes=count).folder).counts
        assert counts.sweeps == count
        bounds.append(counts.log_likelihood)
    assert bounds[0] < bounds[1] < bounds[2]
    assert [statistics.articles for statistics in passes] == [400] * 6


def test_the_refined_model_is_the_one_that_is_applied(news, refined, tmp_path):
    assert tables_of(run_batch(news, tmp_path, model=refined.folder)) == tables_of(refined)


def test_a_stage_that_ends_again_during_the_next_changes_nothing(news, refined, tmp_path, monkeypatch):
    """So it is when a worker that was given up for lost finishes its task."""
    earlier = []

    def execute(_name, options, transform):
        pipeline = runners.local_pipeline(options)
        pipeline | transform
        pipeline.run()
        if earlier:
            with suppress(FileNotFoundError), runners.plain_errors():  # its input may have been deleted
                earlier.pop().run()
        earlier.append(pipeline)

    monkeypatch.setattr(runners, "_execute", execute)
    assert tables_of(run_batch(news, tmp_path, SETTINGS, passes=3)) == tables_of(refined)


def test_articles_without_words_need_no_pass(tmp_path):
    path = write_records(tmp_path / "in.jsonl", [{"title": "的了和"}])
    assert len(run_batch([path], tmp_path / "out", passes=2).articles()) == 1


def test_a_given_model_is_never_refitted(news, refined, tmp_path):
    with pytest.raises(UserError, match="--passes"):
        run_batch(news, tmp_path, model=refined.folder, passes=1)
