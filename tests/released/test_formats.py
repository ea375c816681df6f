"""format_1.tar.xz holds a result, a feed, a model and a classifier that the first release wrote.

All four come from the sample. The result has its first 50 articles. The feed took the first 60, shuffled,
in three steps: its state is only a journal, and a story and a sub-topic in it have merged.
"""

import tarfile
from pathlib import Path

import pyarrow.parquet as pq
import pytest

from ldatransforms import TopicModel, find_stories, open_results
from pipelines.batch import run_batch
from tests.news import read_records
from tests.pipelines.feed.feeding import catch_up, ids


@pytest.fixture
def released(tmp_path):
    with tarfile.open(Path(__file__).with_name("format_1.tar.xz")) as archive:
        archive.extractall(tmp_path, filter="data")
    return tmp_path


@pytest.mark.parametrize(("name", "count"), [("result", 50), ("feed", 60)])
def test_a_folder_opens_whole(released, sample_path, name, count):
    results = open_results(released / name)
    articles = results.articles()
    assert sorted(articles["id"].to_pylist()) == sorted(ids(read_records(sample_path)[:count]))
    sizes = {row["story_id"]: row["size"] for row in results.stories.to_pylist() if row["size"]}
    assert sizes == {row["values"]: row["counts"] for row in articles["story_id"].value_counts().to_pylist()}
    assert len(results.topics) == results.model.topics == 6
    assert results.briefing(since="30d")["stories"]


def test_a_merged_id_still_leads_to_its_story(released):
    assert 1 in pq.read_table(released / "feed" / "articles")["story_id"].to_pylist()
    assert open_results(released / "feed").live_story(1) == 2


@pytest.mark.parametrize("name", ["result", "feed"])
def test_a_feed_goes_on_and_holds_every_article_once(released, sample_path, name):
    before = open_results(released / name).articles(["key", "story_id"]).to_pylist()
    results = catch_up(sample_path, released / name)
    articles = results.articles()
    assert sorted(articles["id"].to_pylist()) == sorted(ids(read_records(sample_path)))
    assert sum(results.stories["size"].to_pylist()) == len(articles)
    now = articles.select(["key", "story_id"]).to_pylist()
    assert sum(old == new for old, new in zip(before, now, strict=False)) > 0.8 * len(before)
    assert {row["story_id"] for row in now[len(before) :]} & {row["story_id"] for row in before}


def test_a_model_and_a_classifier_apply(released, sample_path):
    model = TopicModel.load(released / "model")
    assert find_stories(sample_path, model=model).articles["model_version"][0].as_py() == model.version
    results = run_batch([sample_path], released / "out", classifier=released / "classifier")
    rows = results.articles(["label", "predicted"]).to_pylist()[:50]
    assert sum(row["label"] == row["predicted"] for row in rows) >= 45
