"""A feed that starts, steps, stops and goes on."""

import json
import mmap
import os
import signal
import subprocess
import sys
from itertools import pairwise
from pathlib import Path

import pyarrow.parquet as pq
import pytest

from ldatransforms.clustering import blocks
from ldatransforms.errors import UserError
from ldatransforms.job.settings import Settings
from ldatransforms.job.writing import SNAPSHOT
from ldatransforms.results import open_results
from ldatransforms.store import compaction
from ldatransforms.store.manifest import ARTICLES, latest_manifest
from pipelines.batch import run_batch
from pipelines.cli.main import main
from pipelines.feed import journal
from pipelines.feed.revisions import Reviser
from tests.news import write_records
from tests.pipelines.feed.feeding import (
    append,
    catch_up,
    contents,
    following,
    ids,
    lines,
    records,
    small_steps,
    stored_ids,
    until,
)

ASSIGNMENTS = ["id", "story_id", "subtopic_id", "js_distance", "duplicate_of", "topic_mixture", "keywords"]


def test_a_cold_start_clusters_from_the_first_article_and_grows_its_topics(crawl, out):
    append(crawl, lines(records()[:1]))
    first = catch_up(crawl.parent, out)
    assert first.articles()["story_id"].null_count == 0
    for start, stop in ((1, 10), (10, 200)):
        append(crawl, lines(records()[start:stop]))
        results = catch_up(crawl.parent, out)
    assert stored_ids(results) == ids(records()[:200])
    assert results.articles()["story_id"].null_count == 0
    assert first.model.topics < 3 and len(results.topics) == results.model.topics > 10
    assert sum(results.stories["size"].to_pylist()) == 200
    assert (out / "report.html").stat().st_size


def test_first_assignments_do_not_depend_on_steps_or_restarts(
    tmp_path, crawl, out, batch_result, monkeypatch
):
    monkeypatch.setattr(Reviser, "_revise", lambda _: None)
    odd = [{**records()[5], "id": "far", "published": "3732-01-01"}, {"id": "undated", "title": "台风登陆"}]
    news = [*records()[:150], *odd, *records()[200:500], *records()[150:200]]
    whole = catch_up(write_records(tmp_path / "all.jsonl", news), tmp_path / "whole", model=batch_result)
    monkeypatch.setattr(compaction, "_FILES_AT_ONCE", 3)
    for start, stop, count, journal_bytes in (
        (0, 160, 37, 1 << 30),
        (160, 330, 60, 0),
        (330, 502, 90, 1 << 30),
    ):
        small_steps(monkeypatch, count)
        monkeypatch.setattr(journal, "_LEAST_BYTES_BETWEEN_CHECKPOINTS", journal_bytes)
        append(crawl, lines(news[start:stop]))
        pieces = catch_up(crawl.parent, out, model=batch_result if not start else None)
    assert pieces.articles(ASSIGNMENTS).to_pylist() == whole.articles(ASSIGNMENTS).to_pylist()
    assert pieces.articles()["story_id"].null_count == 0
    assert pieces.stories.equals(whole.stories)
    assert pieces.model.version == open_results(batch_result).model.version


def test_a_feed_goes_on_from_a_batch_run(crawl, continued, batch_result):
    before = open_results(batch_result).articles()
    reprint = {**records()[299], "id": "reprint"}
    append(crawl, lines([*records()[290:320], {**reprint, "editor": "甲"}]))
    results = catch_up(crawl.parent, continued)
    articles = {row["id"]: row for row in results.articles().to_pylist()}
    assert results.summary["repeats"] == 10 and len(results.articles()) == len(articles) == 321
    assert articles["reprint"]["duplicate_of"] == articles[records()[299]["id"]]["key"]
    assert json.loads(articles["reprint"]["extra"]) == {"editor": "甲"}
    old_stories = set(before["story_id"].to_pylist())
    assert any(articles[name]["story_id"] in old_stories for name in ids(records()[300:320]))
    assert pq.read_table(continued / "articles").schema == before.schema


def test_a_refresh_learns_new_words_and_keeps_topics(crawl, continued):
    before = open_results(continued).model
    event = [
        {
            "id": f"new{n}",
            "title": f"Zorblat quake day{n}",
            "text": f"Zorblat Quenmore tremor Vashti rescue w{n}x",
        }
        for n in range(5)
    ]
    append(crawl, lines([*records()[300:450], *event]))
    results = catch_up(crawl.parent, continued)
    rows = results.articles().to_pylist()
    (story,) = {row["story_id"] for row in rows[-5:]}
    assert story is not None and story not in {row["story_id"] for row in rows[:-5]}
    assert "zorblat" in set(results.model.vocabulary.words.to_pylist()) - set(
        before.vocabulary.words.to_pylist()
    )
    old, new = before.counts_of(results.model.vocabulary), results.model.counts.word_topic
    overlap = (old / (old**2).sum(axis=0) ** 0.5).T @ (new / (new**2).sum(axis=0).clip(1) ** 0.5)
    assert overlap.argmax(axis=1).tolist() == list(range(before.topics))


def test_an_archive_is_redone_and_followed_on(tmp_path, crawl, out, batch_result):
    append(crawl, lines(records()[:100]))
    catch_up(crawl.parent, out)
    with pytest.raises(UserError, match="another model"):
        catch_up(crawl.parent, out, model=batch_result)
    before = contents(out)
    run_batch([out], tmp_path / "new", Settings.of(method="vsm"))
    append(crawl, lines(records()[100:120]))
    results = catch_up(crawl.parent, tmp_path / "new")
    assert sorted(stored_ids(results)) == sorted(ids(records()[:120]))
    assert results.summary["settings"]["clusters"]["method"] == "vsm"
    assert contents(out) == before


def test_files_stay_few_and_a_second_writer_is_refused(crawl, out, batch_result, monkeypatch):
    small_steps(monkeypatch, 2)
    monkeypatch.setattr(compaction, "_FILES_AT_ONCE", 4)
    append(crawl, lines(records()[:60]))
    with following(crawl.parent, out, model=batch_result) as steps:
        until(lambda: steps)
        with pytest.raises(UserError, match="Another process"):
            catch_up(crawl.parent, out)
        until(
            lambda: (
                (found := stored_ids(open_results(out))) == ids(records()[: len(found)]) and len(found) == 60
            )
        )
    manifest = latest_manifest(str(out))
    assert (
        len(steps) >= 20 and len(manifest.under(ARTICLES)) < 10 and len(manifest.under(journal.JOURNAL)) < 10
    )
    assert pq.read_table(out / "articles")["id"].to_pylist() == ids(records()[:60])


def test_a_feed_writes_to_an_object_store(crawl, s3_folder, batch_result):
    for start in (0, 20):
        append(crawl, lines(records()[start : start + 20]))
        results = catch_up(crawl.parent, s3_folder, model=batch_result)
    assert stored_ids(results) == ids(records()[:40])


def test_the_command_reports_each_step_and_finishes_on_sigterm(tmp_path, crawl, out):
    append(crawl, lines(records()[:50]) + b"broken\n")
    command = ["follow", crawl.parent, "--out", out, "--json", "--status-file", tmp_path / "feed.prom"]
    with subprocess.Popen([sys.executable, "-m", "pipelines", *command], stdout=subprocess.PIPE) as process:
        step = json.loads(process.stdout.readline())
        os.kill(process.pid, signal.SIGTERM)
    assert process.returncode == 0
    assert (step["articles"], step["rejected"], step["backlog"]) == (50, 1, 0)
    assert step["new_stories"] > 0 and step["lag_seconds"] > 0
    assert sum(open_results(out).stories["size"].to_pylist()) == 50
    assert (
        f'newstopics_articles_total{{source="{crawl.parent}"}} 50\n' in (tmp_path / "feed.prom").read_text()
    )


@pytest.mark.parametrize(
    ("settings", "method"), [({"topics": 12}, None), ({"topics": "auto"}, "vsm"), ({}, "lda-js")]
)
def test_every_method_starts_cold_from_an_article_with_no_words(crawl, out, settings, method):
    for some in ([{"id": "marks", "title": "！！"}], records()[:60], records()[60:80]):
        append(crawl, lines(some))
        results = catch_up(crawl.parent, out, Settings.of(**settings), method=method)
    assert results.articles()["story_id"][-20:].null_count == 0
    assert results.model.topics == 12 if settings.get("topics") == 12 else results.model.topics > 3


def test_a_classifier_adds_its_columns_from_the_start(tmp_path, crawl, continued, sample_path):
    main(["classify", "train", str(sample_path), "--out", (classifier := str(tmp_path / "classifier"))])
    append(crawl, sample_path.read_bytes())
    with pytest.raises(UserError, match="made with no classifier"):
        catch_up(crawl.parent, continued, classifier=classifier)
    rows = catch_up(crawl.parent, tmp_path / "new", classifier=classifier).articles().to_pylist()
    assert sum(row["predicted"] == row["label"] for row in rows) > 0.8 * len(rows)


def test_a_checkpoint_leaves_full_blocks_alone(crawl, out, batch_result, monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", mmap.PAGESIZE)
    monkeypatch.setattr(journal, "_MOST_CHANGES", 1)
    saved = []
    for start in (0, 100, 200):
        append(crawl, lines(records()[start : start + 100]))
        results = catch_up(crawl.parent, out, model=batch_result)
        saved.append(results.snapshot.manifest.under(SNAPSHOT))
    assert sorted(stored_ids(results)) == sorted(ids(records()[:300]))
    for before, after in pairwise(saved):
        # The small file, the reprint index, and the last block of each of two arrays.
        assert len(before.items() - after.items()) <= 4 < len(before) < len(after)
    assert {path.name for path in (out / SNAPSHOT).iterdir()} == {Path(name).name for name in saved[-1]}
