"""What the first release wrote still opens, and a feed goes on from it."""

import pyarrow.parquet as pq
import pytest

from ldatransforms import TopicModel, find_stories, open_results, progress
from pipelines.batch import run_batch
from tests.news import read_records
from tests.pipelines.feed.feeding import catch_up, ids
from tests.released.archive import unpack


@pytest.fixture
def released(tmp_path):
    return unpack(tmp_path)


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
    assert pq.read_table(released / name / "articles").equals(articles)
    now = articles.select(["key", "story_id"]).to_pylist()
    assert sum(old == new for old, new in zip(before, now, strict=False)) > 0.8 * len(before)
    assert {row["story_id"] for row in now[len(before) :]} & {row["story_id"] for row in before}


def test_a_model_and_a_classifier_apply(released, sample_path):
    model = TopicModel.load(released / "model")
    assert find_stories(sample_path, model=model).articles["model_version"][0].as_py() == model.version
    results = run_batch([sample_path], released / "out", classifier=released / "classifier")
    rows = results.articles(["label", "predicted"]).to_pylist()[:50]
    assert sum(row["label"] == row["predicted"] for row in rows) >= 45


@pytest.mark.parametrize("name", ["result", "feed"])
def test_the_upgrade_alone_keeps_every_stored_value(released, name):
    before = open_results(released / name).articles().drop_columns("duplicate_of")
    (released / "nothing").mkdir()
    with progress.noticed_by((notices := []).append):
        for _ in range(2):
            catch_up(released / "nothing", released / name)
    assert pq.read_table(released / name / "articles").drop_columns("duplicate_of").equals(before)
    assert sum(line.startswith("Upgrading") for line in notices) == 1
