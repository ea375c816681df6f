import os
import random
import shutil

import duckdb
import pandas as pd
import polars as pl
import pytest

from ldatransforms import Settings, UserError, find_stories, open_results
from ldatransforms.articles import order
from ldatransforms.clustering.evaluation.metrics import score
from ldatransforms.naming import groups
from ldatransforms.store import files
from ldatransforms.transforms import write
from pipelines.batch import run_batch
from tests.news import generated_records, read_records, tables_of, write_records


@pytest.fixture(scope="module")
def result(sample_path, tmp_path_factory):
    return run_batch([sample_path], tmp_path_factory.mktemp("batch") / "out")


def test_the_sample_falls_into_its_events(result, sample_path):
    articles = result.articles()
    assert sorted(articles["id"].to_pylist()) == sorted(record["id"] for record in read_records(sample_path))
    assert score(articles["label"].to_pylist(), articles["story_id"].to_pylist()).bcubed_f1 > 0.85
    assert len(result.subtopics) > len(result.stories)
    assert (
        sum(result.stories["size"].to_pylist()) == sum(result.subtopics["size"].to_pylist()) == len(articles)
    )
    assert set(articles["duplicate_of"].drop_null().to_pylist()) <= set(articles["key"].to_pylist())


def test_other_tools_read_the_tables_directly(result):
    count = result.summary["articles"]
    assert len(pd.read_parquet(f"{result.folder}/articles")) == count
    assert len(pl.read_parquet(f"{result.folder}/articles")) == count
    assert duckdb.connect().execute(
        "select count(*) from read_parquet(?)", [f"{result.folder}/articles/*"]
    ).fetchone() == (count,)
    assert list(pd.read_parquet(f"{result.folder}/rejected")) == ["input", "place", "reason", "raw"]


def test_python_gives_the_same_tables(result, sample_path):
    assert (
        tables_of(find_stories(sample_path))
        == tables_of(find_stories(read_records(sample_path)))
        == tables_of(result)
    )


def test_a_saved_model_gives_the_same_tables(result, sample_path, tmp_path):
    again = run_batch([sample_path], tmp_path, model=f"{result.folder}/model")
    assert tables_of(again) == tables_of(result)


def test_a_model_of_other_words_is_refused(result, tmp_path):
    texts = [
        {"title": f"Harbour strike: dockers reject offer {first}{second}x"}
        for first in "abcdef"
        for second in "abcde"
    ]
    with pytest.raises(UserError, match="words"):
        run_batch([write_records(tmp_path / "in.jsonl", texts)], tmp_path / "out", model=result.folder)
    assert not (tmp_path / "out").exists()


def test_files_order_threads_and_shards_change_nothing(tmp_path, monkeypatch):
    records = generated_records(900)
    whole = run_batch([write_records(tmp_path / "all.jsonl", records)], tmp_path / "a", Settings(threads=1))
    random.Random(0).shuffle(records)
    inputs = [write_records(tmp_path / f"{n}.jsonl", records[n::3]) for n in range(3)]
    monkeypatch.setattr(order, "SHARD_BYTES", 100_000)
    cut = run_batch(inputs, tmp_path / "b", Settings(threads=8))
    assert len(os.listdir(tmp_path / "b" / "articles")) > 5
    assert tables_of(cut) == tables_of(whole)


def test_ids_and_labels_do_not_move_the_clusters(result, sample_path):
    records = read_records(sample_path)
    bare = [
        {name: value for name, value in record.items() if name not in ("label", "id")} for record in records
    ]
    for number, record in enumerate(reversed(bare)):
        record["id"] = str(number)
    columns = ["title", "story_id", "subtopic_id"]
    assert find_stories(bare).articles.select(columns).to_pylist() == result.articles(columns).to_pylist()


def test_every_record_is_accounted_for(sample_path, tmp_path):
    records = read_records(sample_path)
    path = write_records(tmp_path / "in.jsonl", [*records, *records[:3], {"id": "x", "title": "的 了 和"}])
    with open(path, "ab") as file:
        file.write(b'{"title": "cut off\n')
    result = run_batch([path], tmp_path / "out")
    counts = [result.summary[name] for name in ("records", "articles", "rejected", "repeats")]
    assert counts == [len(records) + 5, len(records) + 1, 1, 3]
    assert result.rejected()["raw"][0].as_py().startswith(b'{"title": "cut off')
    (wordless,) = [row for row in result.articles().to_pylist() if row["id"] == "x"]
    assert wordless["story_id"] is wordless["topic_mixture"] is None and wordless["unclustered_reason"]


@pytest.mark.parametrize("method", ["hybrid", "lda-js", "vsm"])
@pytest.mark.parametrize(
    ("titles", "stories"), [(["港口工人罢工进入第二周"], 1), (["的了和"], 0), (["港口罢工", "的了"], 1)]
)
def test_tiny_inputs_with_more_topics_than_articles(titles, stories, method, tmp_path):
    path = write_records(tmp_path / "in.jsonl", [{"title": title} for title in titles])
    result = run_batch([path], tmp_path / "out", Settings.of(topics=30, method=method))
    assert (len(result.articles()), len(result.stories)) == (len(titles), stories)


def test_empty_input_leaves_nothing_behind(tmp_path):
    (tmp_path / "in.jsonl").touch()
    with pytest.raises(UserError, match="no records"):
        run_batch([tmp_path / "in.jsonl"], tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_a_result_is_replaced_only_on_request_and_by_a_complete_one(
    result, sample_path, tmp_path, monkeypatch
):
    out = shutil.copytree(result.folder, tmp_path / "out")
    few = write_records(tmp_path / "few.jsonl", read_records(sample_path)[:9])
    with pytest.raises(UserError, match="--overwrite"):
        run_batch([few], out)
    before = files.list_files(out)
    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
        patch.setattr(write, "name_group", lambda *_, **__: os.write(os.open("/dev/full", os.O_WRONLY), b"x"))
        run_batch([few], out, overwrite=True)
    assert files.list_files(out) == before
    run_batch([few], out, overwrite=True)
    assert len(open_results(out).articles()) == len(pd.read_parquet(out / "articles")) == 9


@pytest.mark.parametrize("inside", ["", "articles"])
def test_an_input_is_never_overwritten(result, tmp_path, inside):
    out = shutil.copytree(result.folder, tmp_path / "out")
    (tmp_path / "link").symlink_to(out)
    with pytest.raises(UserError, match="another --out"):
        run_batch([tmp_path / "link" / inside], out, overwrite=True)


def test_stories_named_in_many_groups_are_the_same(result, sample_path, tmp_path, monkeypatch):
    monkeypatch.setattr(order, "SHARD_BYTES", 20_000)
    monkeypatch.setattr(groups, "GROUP_ROWS", 10)
    assert tables_of(run_batch([sample_path], tmp_path, Settings(threads=3))) == tables_of(result)
    assert not files.list_files(tmp_path / "_newstopics" / "staging")


def test_a_result_can_be_reprocessed(result, tmp_path):
    assert tables_of(run_batch([result.folder], tmp_path)) == tables_of(result)


def test_input_model_and_result_on_s3(result, sample_path, s3_folder):
    files.upload(sample_path, f"{s3_folder}/in/news.jsonl")
    first = run_batch([f"{s3_folder}/in"], f"{s3_folder}/first")
    second = run_batch(
        [f"{s3_folder}/in/news.jsonl"], f"{s3_folder}/second", model=f"{s3_folder}/first/model"
    )
    assert tables_of(first) == tables_of(second) == tables_of(result)
    assert not files.list_files(f"{s3_folder}/first/_newstopics/staging")
