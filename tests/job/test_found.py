import pandas as pd
import pytest

from ldatransforms import UserError, find_stories
from pipelines.batch import run_batch
from tests.news import read_records, write_records


@pytest.fixture(scope="module")
def found(sample_path):
    return find_stories(sample_path)


@pytest.mark.parametrize("container", [list, pd.DataFrame])
def test_labels_follow_the_input(found, sample_path, container):
    records = read_records(sample_path)[::-1]
    records = [*records[:5], {"note": 1}, records[9], *records[5:]]
    ids = {row.pop("id"): row for row in found.articles.select(["id", "story_id", "subtopic_id"]).to_pylist()}
    expected = [ids.get(record.get("id"), {"story_id": None, "subtopic_id": None}) for record in records]
    assert find_stories(container(records), model=found).labels.to_pylist() == expected


def test_a_files_labels_follow_its_records_or_are_refused(found, sample_path, tmp_path):
    records = read_records(sample_path)
    assert found.labels.equals(find_stories(records, model=found).labels)
    with pytest.raises(UserError, match="Join `articles` on `id`"):
        find_stories(write_records(tmp_path / "in.jsonl", [*records, {}]), model=found).labels  # noqa: B018


@pytest.mark.parametrize("plain", [0, 4])
def test_strings_that_look_like_json_are_texts(sample_path, plain):
    texts = [record["text"] for record in read_records(sample_path)[:plain]]
    texts += ['{"code": 404} 页面不存在', '{"港口": "罢工"', "{'ok': 1} 台风登陆"]
    result = find_stories(texts)
    assert sorted(result.articles["text"].to_pylist()) == sorted(texts) and len(result.labels) == len(texts)


def test_questions_get_the_answers_that_a_folder_gives(found, sample_path, tmp_path):
    folder = run_batch([sample_path], tmp_path)
    assert found.briefing(since="3d") == folder.briefing(since="3d")
    assert found.search("台风") == folder.search("台风")
    assert found.counts("台风").equals(folder.counts("台风"))
    assert "search" in dir(found)


def test_a_notebook_shows_the_largest_stories_as_text():
    shown = find_stories([{"title": "港口罢工 a<b & 货轮排队"}])._repr_html_()
    assert "a&lt;b &amp; 货轮排队" in shown and "1 stories" in shown
