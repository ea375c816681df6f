import base64
import json
import re
import subprocess
import sys
import tomllib
import zlib
from collections import Counter
from datetime import datetime, timedelta
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest

import ldatransforms
from ldatransforms.clustering.divergence import js_matrix
from ldatransforms.results import open_results
from ldatransforms.results.briefing.briefing import Briefing
from ldatransforms.results.briefing.watchlist import Entry
from ldatransforms.store.commits import Writer
from pipelines.report import page
from pipelines.report.account import short_names
from pipelines.report.saving import stage_report
from pipelines.report.topic_map import lay_out, topic_divergences
from tests.results.briefing.folders import COFFEE, MORNING, ZONE, article, at, newsroom, write_result


def data_of(html):
    """The page's data, with lists in place of its packed columns."""
    packed = zlib.decompress(base64.b64decode(re.search(rb'octet-stream">(.*?)<', html)[1]))
    size = int.from_bytes(packed[:8], "little")

    def unpacked(value):
        if "$array" in value:
            kind, start, length = value["$array"]
            return np.frombuffer(packed, kind, length, 8 + size + start).tolist()
        if "$texts" in value:
            sizes, data = value["$texts"]
            return [bytes(data[a:b]).decode() for a, b in pairwise([0, *np.cumsum(sizes)])]
        return value

    return json.loads(packed[8 : 8 + size], object_hook=unpacked)


def refresh(writer):
    staging = writer.begin()
    stage_report(staging, open_results(writer.folder))
    writer.commit(staging)
    return data_of(Path(writer.folder, "report.html").read_bytes())


def test_report_commits_the_page_or_writes_it_elsewhere(newstopics, tmp_path):
    folder = write_result(tmp_path / "out", newsroom()).folder
    newstopics("report", folder, *MORNING, "--out", tmp_path / "morning.html")
    assert data_of((tmp_path / "morning.html").read_bytes())["overview"]["opening"] == "day"
    assert not Path(folder, "report.html").exists()
    newstopics("report", folder)
    assert "report.html" in open_results(folder).snapshot.manifest.entries


def test_report_works_beside_a_writer_before_and_after_its_first_page(newstopics, tmp_path):
    write_result(tmp_path, newsroom())
    with Writer(tmp_path) as feed:
        for _ in range(2):
            newstopics("report", tmp_path, *MORNING)
            assert data_of((tmp_path / "report.html").read_bytes())["overview"]["opening"] == "day"
            assert refresh(feed)["overview"]["opening"] == "all"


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
        assert [len(hits) for hits in refresh(feed)["watchlist"]] == [1]
        (tmp_path / "watchlist.txt").write_text("-oops")
        assert refresh(feed)["overview"]["notices"][0].startswith("watchlist.txt has the line")


def test_a_live_feed_opens_on_its_last_day(tmp_path):
    rows = [article(1, datetime.now(ZONE) - timedelta(days=days)) for days in (3, 0)]
    assert (
        data_of(page.render_page(Briefing.of(write_result(tmp_path, rows))))["overview"]["opening"] == "day"
    )


def test_the_page_names_no_folder_of_the_machine(newsroom_folder):
    text = json.dumps(data_of(page.render_page(Briefing.of(open_results(newsroom_folder)))))
    assert "news.jsonl" in text and "/home/private" not in text and newsroom_folder not in text


def test_a_large_result_is_cut_to_fit_and_keeps_what_matters(tmp_path, monkeypatch):
    random = np.random.default_rng(0)
    crowd = [article(100 + n % 7, at(1, n / 20), random.bytes(60).hex()) for n in range(3000)]
    briefing = Briefing.of(
        write_result(tmp_path, newsroom() + crowd, file_rows=1000), watchlist=[Entry("瑞幸")]
    )
    monkeypatch.setattr(page, "MAX_DATA_BYTES", 60_000)
    html = page.render_page(briefing)
    data = data_of(html)
    assert len(re.search(rb'octet-stream">(.*?)<', html)[1]) <= 80_000
    assert len(data["articles"]["headline"]) < 600 < data["overview"]["articles"]
    assert COFFEE in data["stories"]["id"] and len(data["watchlist"][0]) == 1

    firsts = {min(n for n, row in enumerate(crowd) if row["story_id"] == story) for story in range(100, 107)}
    assert {crowd[n]["headline"] for n in firsts} <= set(data["articles"]["headline"])

    sizes = Counter(data["articles"]["story"])
    for story, count in zip(data["unlisted"]["story"], data["unlisted"]["count"], strict=True):
        sizes[story] += count
    assert sizes[data["stories"]["id"].index(100)] == 429


def test_shares_over_time_take_mixtures_of_any_length(tmp_path):
    mixtures = [[1], [1], None, [0.5, 0.5], [0, 0, 1], [0, 0, 0.9, 0.1]]
    rows = [
        article(1, at(1 + n // 3), topic_mixture=mixture) for n, mixture in enumerate(mixtures) for _ in "ab"
    ]
    data = data_of(page.render_page(Briefing.of(write_result(tmp_path, rows))))
    expected = [[1, 0.5 / 2.9], [0, 0.5 / 2.9], [0, 1.9 / 2.9]]
    assert np.allclose(data["topics"]["over_time"], expected, atol=1e-3)
    assert data["articles"]["topic"][::2] == [0, 0, -1, 0, 2, 2]


def test_a_topic_lists_only_stories_that_are_mostly_on_it(tmp_path):
    on = np.eye(3).tolist()
    rows = [article(1, at(1), topic_mixture=on[n < 2]) for n in range(20)]
    rows.append(article(2, at(1), topic_mixture=on[1]))
    results = write_result(tmp_path, rows)
    topics = data_of(page.render_page(Briefing.of(results)))["topics"]
    listed = [[(story["story_id"], story["on_topic"]) for story in some] for some in topics["stories"]]
    assert listed == [[(1, 18)], [(2, 1)], []]
    assert np.allclose(topics["share_of_words"], results.topics["share"], atol=1e-4)


def test_the_run_locates_the_rejects_of_every_file_and_names_the_skipped(newstopics, sample_path, tmp_path):
    lines = sample_path.read_bytes().splitlines(keepends=True)
    for day, part, broken in [("mon", lines[:35], b"{broken\n" * 7), ("tue", lines[35:], b"{broken\n")]:
        (tmp_path / "in" / day).mkdir(parents=True)
        (tmp_path / "in" / day / "a@b?.jsonl").write_bytes(b"".join(part) + broken)
    (tmp_path / "in" / "README.md").write_text("About this crawl")
    newstopics("run", tmp_path / "in", "--out", tmp_path / "out")
    run = data_of((tmp_path / "out" / "report.html").read_bytes())["account"]
    found = [
        (each["input"], each["rejected"], each["examples"][0]["place"]) for each in run["rejected_inputs"]
    ]
    assert sorted(found) == [("mon/a@b?.jsonl", 7, "line 36"), ("tue/a@b?.jsonl", 1, "line 36")]
    assert run["skipped"] == ["README.md"]


def test_a_short_name_drops_an_address_s_password_and_query():
    paths = ["redis://me:p@ss@host:6379/0/news?password=x", "/a/x.csv", "/b/a/x.csv", "s3://bucket/y@1.csv"]
    assert [short_names(paths)[path] for path in paths] == ["news", "/a/x.csv", "b/a/x.csv", "y@1.csv"]


def test_every_label_that_the_scripts_use_is_in_both_languages_with_the_same_blanks():
    english, chinese = page.page_labels().values()
    script = page.script_of([*page.script_names("offline"), *page.script_names("served"), "frame/app"])
    assert set(re.findall(r'\b(?:t|badge)\("(\w+)"[,)]', script)) - {"watched", "versions"} <= english.keys()
    for name, label in english.items():
        assert set(re.findall(r"{\w+}", str(label))) == set(re.findall(r"{\w+}", chinese[name])), name


def test_each_translated_reason_is_one_that_a_reader_gives():
    sources = "".join(path.read_text("utf-8") for path in Path(ldatransforms.__file__).parent.rglob("*.py"))
    table = (Path(page.__file__).parent / "assets" / "translations.toml").read_text("utf-8")
    reasons = tomllib.loads(table)["rejects"]
    unknown = [reason for reason in reasons if not all(part in sources for part in reason.split("{}"))]
    # Only the released version stores the first, and the second is a feed's own.
    assert [reason.split()[1] for reason in unknown] == ["compressed", "reasons"]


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
