import base64
import json
import re
import subprocess
import sys
import zlib
from collections import Counter
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import pytest

from ldatransforms.clustering.divergence import js_matrix
from ldatransforms.results import open_results
from ldatransforms.results.briefing.briefing import Briefing
from ldatransforms.results.briefing.watchlist import Entry
from ldatransforms.store.commits import Writer
from pipelines.report import page
from pipelines.report.saving import stage_report
from pipelines.report.topic_map import lay_out, topic_divergences
from tests.results.briefing.folders import COFFEE, MORNING, ZONE, article, at, newsroom, write_result


def data_of(html):
    return json.loads(zlib.decompress(base64.b64decode(re.search(rb'octet-stream">(.*?)<', html)[1])))


def refresh(writer):
    staging = writer.begin()
    stage_report(staging, open_results(writer.folder))
    writer.commit(staging)
    return data_of(Path(writer.folder, "report.html").read_bytes())


def test_report_commits_the_page_or_writes_it_elsewhere(newstopics, tmp_path):
    folder = write_result(tmp_path / "out", newsroom()).folder
    newstopics("report", folder, *MORNING, "--out", tmp_path / "morning.html")
    assert data_of((tmp_path / "morning.html").read_bytes())["opening"] == "day"
    assert not Path(folder, "report.html").exists()
    newstopics("report", folder)
    assert "report.html" in open_results(folder).snapshot.manifest.entries


def test_report_works_beside_a_writer_before_and_after_its_first_page(newstopics, tmp_path):
    write_result(tmp_path, newsroom())
    with Writer(tmp_path) as feed:
        for _ in range(2):
            newstopics("report", tmp_path, *MORNING)
            assert data_of((tmp_path / "report.html").read_bytes())["opening"] == "day"
            assert refresh(feed)["opening"] == "all"


def test_report_replaces_no_other_file(newstopics, tmp_path):
    write_result(tmp_path, newsroom())
    (tmp_path / "report.html").write_text("my own")
    with pytest.raises(SystemExit, match="not a page of ours"):
        newstopics("report", tmp_path)
    with pytest.raises(SystemExit, match="End it in .html"):
        newstopics("report", tmp_path, "--out", tmp_path / "stories.parquet")
    assert (tmp_path / "report.html").read_text() == "my own"


def test_each_refresh_reads_the_folders_watchlist_and_survives_a_bad_one(tmp_path):
    write_result(tmp_path, newsroom())
    with Writer(tmp_path) as feed:
        (tmp_path / "watchlist.txt").write_text("瑞幸", "utf-8")
        assert [len(entry["articles"]) for entry in refresh(feed)["watchlist"]] == [1]
        (tmp_path / "watchlist.txt").write_text("-oops")
        assert refresh(feed)["notices"][0].startswith("watchlist.txt has the line")


def test_a_live_feed_opens_on_its_last_day(tmp_path):
    rows = [article(1, datetime.now(ZONE) - timedelta(days=days)) for days in (3, 0)]
    assert data_of(page.render_page(Briefing.of(write_result(tmp_path, rows))))["opening"] == "day"


def test_the_page_names_no_folder_of_the_machine(newsroom_folder):
    text = json.dumps(data_of(page.render_page(Briefing.of(open_results(newsroom_folder)))))
    assert "news.jsonl" in text and "/home/private" not in text and newsroom_folder not in text


def test_a_large_result_is_cut_to_fit_and_keeps_what_matters(tmp_path, monkeypatch):
    random = np.random.default_rng(0)
    crowd = [article(100 + n % 7, at(1, n / 20), random.bytes(60).hex()) for n in range(3000)]
    briefing = Briefing.of(
        write_result(tmp_path, newsroom() + crowd, file_rows=1000), watchlist=[Entry("瑞幸")]
    )
    monkeypatch.setattr(page, "MAX_DATA_BYTES", 30_000)
    html = page.render_page(briefing)
    data = data_of(html)
    assert len(re.search(rb'octet-stream">(.*?)<', html)[1]) <= 40_000
    assert len(data["articles"]["headline"]) < 400 < data["totals"]["articles"]
    assert COFFEE in data["story_ids"] and len(data["watchlist"][0]["articles"]) == 1

    sizes = Counter(data["subtopics"]["story"][subtopic] for subtopic in data["articles"]["subtopic"])
    for story, count in zip(data["unlisted"]["story"], data["unlisted"]["count"], strict=True):
        sizes[story] += count
    assert sizes[data["story_ids"].index(100)] == 429


def test_shares_over_time_take_mixtures_of_any_length(tmp_path):
    mixtures = [[1], [1], None, [0.5, 0.5], [0, 0, 1], [0, 0, 0.9, 0.1]]
    rows = [
        article(1, at(1 + n // 3), topic_mixture=mixture) for n, mixture in enumerate(mixtures) for _ in "ab"
    ]
    data = data_of(page.render_page(Briefing.of(write_result(tmp_path, rows))))
    expected = [[1, 0.5 / 2.9], [0, 0.5 / 2.9], [0, 1.9 / 2.9]]
    assert np.allclose(data["topics"]["over_time"], expected, atol=1e-3)
    assert data["articles"]["topic"][::2] == [0, 0, -1, 0, 2, 2]


def test_topic_divergences_equal_the_dense_ones():
    random = np.random.default_rng(0)
    counts = random.poisson(random.pareto(0.8, (500, 12)) * 0.2).astype(np.float32)
    exact = js_matrix((counts / counts.sum(axis=0)).T)
    assert np.allclose(topic_divergences(counts), exact, atol=1e-5)
    excess = topic_divergences(counts, most_pairs=1000) - exact
    assert excess.min() > -1e-5 and 0 < excess.max() < 0.1


def test_the_map_keeps_groups_together():
    groups = np.repeat(np.arange(3), 5)
    same = groups[:, None] == groups
    points = lay_out(np.where(same, 0.7, 0.95) * (1 - np.eye(15)))
    apart = np.linalg.norm(points[:, None] - points, axis=2)
    assert np.array_equal(groups[apart.argsort(axis=1)[:, 1]], groups)
    assert 2 * apart[same].mean() < apart[~same].mean() and np.abs(points).max() <= 1 + 1e-9


def test_the_worked_example_reads_a_run_of_the_sample(newstopics, sample_path, tmp_path):
    newstopics("run", sample_path, "--out", tmp_path)
    example = Path(__file__).parents[3] / "examples" / "read_results.py"
    text = subprocess.run(
        [sys.executable, example, tmp_path], capture_output=True, check=True
    ).stdout.decode()
    largest = open_results(tmp_path).stories.sort_by([("size", "descending")])["name"][0].as_py()
    assert text.startswith("70 articles") and largest in text and "continuing" in text
