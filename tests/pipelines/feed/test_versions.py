"""A page that a feed meets twice is one article."""

import csv
import io
import os

import pytest

from pipelines.feed import upkeep
from tests.news import read_records
from tests.pipelines.feed.feeding import append, catch_up


@pytest.mark.parametrize(
    "columns", [("id", "published", "title", "text"), ("published", "title", "text"), ("title", "text", "id")]
)
def test_a_csv_row_that_was_stored_half_written_counts_once(sample_path, tmp_path, monkeypatch, columns):
    monkeypatch.setattr(upkeep, "stage_report", lambda *_: None)
    news, text = read_records(sample_path)[:4], io.StringIO()
    rows = ([row[name].replace("\n", "").replace(",", "") for name in columns] for row in news)
    csv.writer(text, lineterminator="\n").writerows([columns, *rows])
    path, whole = tmp_path / "news.csv", text.getvalue()
    cut = len(whole) - len(news[-1]["text"]) // 2
    path.write_text(whole[:cut])
    os.utime(path, (0, 0))  # its writer has been silent for so long that the feed stops waiting
    catch_up(path, tmp_path / "out")
    append(path, whole[cut:].encode())
    results = catch_up(path, tmp_path / "out")

    half, whole_row = results.articles(start=3).to_pylist()
    assert whole_row["version_of"] == half["key"] and whole_row["story_id"] == half["story_id"]
    assert whole_row["text"].endswith(news[-1]["text"][-10:]) and len(half["text"]) < len(whole_row["text"])
    assert sum(results.stories["size"].to_pylist()) == 4
