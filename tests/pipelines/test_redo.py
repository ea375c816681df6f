"""Redoing a folder and following its source again must not store an article twice."""

import os

import pytest

from ldatransforms import Settings, UserError
from pipelines.batch import run_batch
from tests.news import write_records
from tests.pipelines.feed.feeding import catch_up, records


@pytest.fixture
def source(tmp_path):
    """Records with no id, whose keys therefore depend on how their fields and times are read."""
    news = [
        {
            "title": record["title"],
            "text": record["text"],
            "published": f"01/02/2024 08:{minute:02d}",
            "lai": "晚报",
        }
        for minute, record in enumerate(records()[:20])
    ]
    return write_records(tmp_path / "news.jsonl", news)


READING = {"timezone": "UTC", "date_order": "dmy"}


@pytest.mark.parametrize(
    ("mend", "redo"),
    [({}, {}), ({"fields": {"source": "lai"}}, {}), ({}, {"fields": {"source": "lai"}})],
)
def test_a_redo_inherits_the_way_of_reading(source, tmp_path, mend, redo):
    catch_up(source, tmp_path / "old", Settings.of(**READING))
    catch_up(source, tmp_path / "old", Settings.of(**mend))
    run_batch([tmp_path / "old"], tmp_path / "new", Settings.of(**redo))
    results = catch_up(source, tmp_path / "new")
    assert (len(results), results.summary["repeats"]) == (20, 20)


def test_files_beside_a_result_are_read_as_it_was(source, tmp_path):
    run_batch([source], tmp_path / "old", Settings.of(**READING))
    assert len(run_batch([tmp_path / "old", source], tmp_path / "new")) == 20
    with pytest.raises(UserError, match="made with --timezone UTC"):
        run_batch([tmp_path / "old"], tmp_path / "other", Settings.of(timezone="Asia/Tokyo"))


def test_an_article_that_a_redo_left_out_can_come_again(source, tmp_path):
    catch_up(source, tmp_path / "old", Settings.of(**READING))
    catch_up(source, tmp_path / "old", Settings.of(fields={"source": "lai"}))
    assert len(run_batch([tmp_path / "old"], tmp_path / "new", Settings.of(since="2024-02-01T08:10"))) == 10
    assert len(catch_up(source, tmp_path / "new")) == 20


@pytest.mark.parametrize("folders", [["day1"], ["", "day1"]])
def test_text_files_that_run_stored_are_repeats_to_a_feed(tmp_path, folders):
    for number, record in enumerate(records()[:6]):
        path = tmp_path / "texts" / folders[number % len(folders)] / f"{number}.txt"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(record["text"], "utf-8")
        os.utime(path, (0, 0))  # a feed waits for a text file that has just been written
    run_batch([tmp_path / "texts"], tmp_path / "out")
    assert len(catch_up(tmp_path / "texts", tmp_path / "out")) == 6
