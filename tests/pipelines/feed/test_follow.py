import errno
import json
import os
import random
import resource
import signal
import subprocess
import sys

import pyarrow.parquet as pq
import pytest

from ldatransforms import progress
from ldatransforms.clustering.evaluation.metrics import score
from ldatransforms.errors import UserError
from ldatransforms.job.settings import Settings
from ldatransforms.results import open_results
from ldatransforms.store import compaction
from ldatransforms.store.commits import Writer
from ldatransforms.store.manifest import ARTICLES, latest_manifest, manifest_path
from pipelines.batch import run_batch
from pipelines.cli.main import main
from pipelines.feed import journal, upkeep
from pipelines.feed.revisions import Reviser
from pipelines.feed.sources import growing_files, intake
from tests.news import write_records
from tests.pipelines.feed.feeding import append, catch_up, following, ids, lines, records, stored_ids, until

ASSIGNMENTS = ["id", "story_id", "subtopic_id", "js_distance", "duplicate_of", "topic_mixture", "keywords"]


@pytest.fixture
def crawl(tmp_path):
    (tmp_path / "crawl").mkdir()
    return tmp_path / "crawl" / "news.jsonl"


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture(scope="module")
def batch_result(tmp_path_factory):
    folder = tmp_path_factory.mktemp("batch")
    run_batch([write_records(folder / "old.jsonl", records()[:300])], folder / "out")
    return folder / "out"


@pytest.fixture
def continued(batch_result, out):
    subprocess.run(["cp", "-r", batch_result, out], check=True)
    return out


def small_steps(monkeypatch, count):
    monkeypatch.setattr(growing_files, "_BLOCK_BYTES", 1000)
    monkeypatch.setattr(intake, "STEP_RECORDS", count)


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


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


def test_repeats_and_bad_lines_are_stored_once(crawl, out):
    append(crawl, lines(records()[:30]) + b"broken\n" + lines(records()[:5]))
    catch_up(crawl.parent, out)
    crawl.write_bytes(lines(records()[10:40]) + b"broken\n")
    results = catch_up(crawl.parent, out)
    assert stored_ids(results) == ids(records()[:40])
    assert [results.summary[kind] for kind in ("records", "articles", "rejected", "repeats")] == [
        66,
        40,
        1,
        25,
    ]
    assert results.rejected()["raw"].to_pylist() == [b"broken"]


def renamed(some):
    return [{"id": record["id"], "title": record["title"], "zw": record["text"]} for record in some]


def test_a_renamed_field_stops_the_feed_and_loses_nothing(crawl, continued):
    append(crawl, lines(renamed(records()[300:330])))
    assert len(catch_up(crawl.parent, continued).rejected()) == 30
    append(crawl, lines(renamed(records()[330:360])))
    with pytest.raises(UserError, match="nearly every record.*'zw'"):
        catch_up(crawl.parent, continued)
    assert json.loads((continued / "_newstopics/status.json").read_text())["state"] == "failed"
    assert len(catch_up(crawl.parent, continued, Settings.of(fields={"text": "zw"})).articles()) == 330
    results = catch_up(continued / "rejected", continued)
    texts = {row["id"]: row["text"] for row in results.articles().to_pylist()}
    assert texts == {record["id"]: record["text"] for record in records()[:360]}
    assert len(results.rejected()) == 30


@pytest.mark.parametrize(
    ("odd", "mend"),
    [
        ({"sj": "2024-03-01 08:00"}, {"fields": {"published": "sj"}}),
        ({"bt": "台风", "published": "2024-03-01 08:00"}, {"fields": {"title": "bt"}}),
        ({"meta": {"lai": "晚报"}}, {"fields": {"source": "meta.lai"}}),
        ({"bh": 7, "url": "https://example.com/7"}, {"fields": {"id": "bh"}}),
        ({"source": "晚报"}, {"fields": {"source": ""}}),
        ({"published": "01/02/2024"}, {"date_order": "dmy"}),
    ],
)
def test_articles_that_come_again_after_a_mend_are_repeats(crawl, continued, odd, mend):
    plain = [{"text": records()[300 + n]["text"], "published": f"2024-03-01 09:0{n}"} for n in range(5)]
    news = [*plain, {"text": "沿海地区发布预警。", **odd}]
    append(crawl, lines(news))
    assert len(catch_up(crawl.parent, continued)) == 306
    append(crawl, lines([*news, {"text": "预警已经解除。", **odd}]))
    assert len(catch_up(crawl.parent, continued, Settings.of(**mend))) == 307
    append(crawl, lines(news))
    results = catch_up(crawl.parent, continued)
    assert (len(results), len(results.rejected())) == (307, 0)


@pytest.mark.parametrize(
    ("option", "first", "other"), [("--timezone", "UTC", "Asia/Shanghai"), ("--date-order", "dmy", "mdy")]
)
def test_stored_times_are_not_read_another_way(crawl, out, option, first, other):
    command = ["follow", str(crawl.parent), "--out", str(out), "--until-idle"]
    for options in ([option, first], [], [option, first]):
        append(
            crawl,
            lines(
                [{"title": "台风登陆", "published": "01/02/2024 08:00" if "date" in option else "2024-02-01"}]
            ),
        )
        main([*command, *options])
    with pytest.raises(SystemExit, match=f"made with {option} {first}"):
        main([*command, option, other])
    assert len(open_results(out)) == 1


def test_a_start_that_fails_shows_in_the_status_file(tmp_path, crawl, continued, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "full")

    status = tmp_path / "status.json"
    with Writer(continued), pytest.raises(UserError, match="Another process"):
        catch_up(crawl.parent, continued, status_file=str(status))
    assert not status.exists()
    for stage in ("begin", "__enter__"):
        monkeypatch.setattr(Writer, stage, full)
        with pytest.raises(UserError, match="disk is full"):
            catch_up(crawl.parent, continued, status_file=str(status))
        shown = json.loads(status.read_text())
        assert (shown["state"], shown["source"], shown["articles_total"]) == (
            "failed",
            str(crawl.parent),
            300,
        )
        status.unlink()


def test_paths_that_cannot_serve_are_explained(crawl, out):
    append(crawl, lines(records()[:1]))
    for source in (crawl, crawl.parent):
        with pytest.raises(UserError, match="is the folder that is being followed"):
            catch_up(source, crawl.parent)
    with pytest.raises(UserError, match="Cannot write .*status.json: Not a directory"):
        catch_up(crawl.parent, out, status_file=f"{__file__}/status.json")


def test_a_feed_may_start_with_nothing_but_bad_records(crawl, out):
    append(crawl, b"broken\n" * 60)
    with pytest.raises(UserError, match="nearly every record"):
        catch_up(crawl.parent, out)
    assert not out.exists()
    results = catch_up(crawl.parent, out, keep_rejecting=True)
    assert (len(results.articles()), len(results.rejected())) == (0, 60)
    append(crawl, lines(records()[:20]))
    assert catch_up(crawl.parent, out).model.topics > 1
    assert pq.read_table(out / "articles")["label"].null_count == 0


@pytest.mark.parametrize(
    ("settings", "options"),
    [({}, {"method": "vsm"}), ({}, {"threshold": 0.77}), ({"topics": 7}, {}), ({"stop_words": ["的"]}, {})],
)
def test_other_settings_than_the_folders_are_refused(crawl, continued, settings, options):
    before = contents(continued)
    with pytest.raises(UserError, match="was made with.*newstopics run"):
        catch_up(crawl.parent, continued, Settings.of(**settings), **options)
    assert contents(continued) == before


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


@pytest.mark.parametrize("limit", [100, 40_000])
def test_a_full_disk_is_explained_and_the_feed_resumes(crawl, continued, limit):
    append(crawl, lines(records()[300:600]))
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (limit, before[1]))
    try:
        with pytest.raises(UserError, match="disk is full"):
            catch_up(crawl.parent, continued)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
    assert sorted(stored_ids(catch_up(crawl.parent, continued))) == sorted(ids(records()[:600]))


def test_damaged_and_newer_state_are_explained(crawl, continued):
    append(crawl, lines(records()[300:310]))
    catch_up(crawl.parent, continued)
    manifest = latest_manifest(str(continued))
    (continued / next(iter(manifest.under(journal.JOURNAL)))).write_bytes(random.randbytes(100))
    with pytest.raises(UserError, match="state in .* is damaged"):
        catch_up(crawl.parent, continued)
    manifest.notes["feed"]["format_version"] += 1
    with open(manifest_path(str(continued), manifest.number), "wb") as file:
        file.write(manifest.to_bytes())
    with pytest.raises(UserError, match="newer ldatransforms"):
        catch_up(crawl.parent, continued)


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


def test_wrong_dates_do_not_end_live_stories(tmp_path, batch_result):
    news = records()[:400]
    odd = [
        {"id": f"odd{n}", "title": f"Quenmore{n} Zorblat{n}", "published": published}
        for n, published in enumerate(["3732-05-01", None, "1971-01-01", "2031-01-01"] * 3)
    ]
    stories = []
    for name, some in {"plain": news, "odd": [*news[:200], *odd, *news[200:]]}.items():
        results = catch_up(
            write_records(tmp_path / f"{name}.jsonl", some), tmp_path / name, model=batch_result
        )
        rows = results.articles().to_pylist()
        assert all(row["story_id"] for row in rows)
        stories.append([row["story_id"] for row in rows if not row["id"].startswith("odd")])
    assert score(*stories).bcubed_f1 > 0.97


ODD_VALUES = [{}, [], [[]], [{}], {"a": {"b": []}}, None, 2**70, -1, 1.5, True, "\ud800", "", [1, "a"], "\0"]


@pytest.mark.parametrize("seed", range(2))
def test_no_message_is_poison(crawl, out, seed):
    chance, names = random.Random(seed), ["id", "published", "url", "text", "a", "A", "story_id", "", "extra"]
    for start in range(0, 60, 20):
        odd = [
            {**record, **{name: chance.choice(ODD_VALUES) for name in chance.sample(names, 3)}}
            for record in records()[start : start + 20]
        ]
        append(crawl, "".join(f"{json.dumps(value)}\n" for value in [*odd, 7, None, "text"]).encode())
        results = catch_up(crawl.parent, out)
    assert len(pq.read_table(out / "articles")) + len(results.rejected()) == 69
    assert len(results) > 50


def test_a_report_that_fails_does_not_stop_the_feed(crawl, continued, monkeypatch):
    monkeypatch.setattr(upkeep, "stage_report", lambda *_: 1 / 0)
    append(crawl, lines(records()[300:310]))
    with progress.noticed_by((notices := []).append):
        assert sum(catch_up(crawl.parent, continued).stories["size"].to_pylist()) == 310
    assert any("ZeroDivisionError" in line for line in notices)


def test_a_classifier_adds_its_columns_from_the_start(tmp_path, crawl, continued, sample_path):
    main(["classify", "train", str(sample_path), "--out", (classifier := str(tmp_path / "classifier"))])
    append(crawl, sample_path.read_bytes())
    with pytest.raises(UserError, match="made with no classifier"):
        catch_up(crawl.parent, continued, classifier=classifier)
    rows = catch_up(crawl.parent, tmp_path / "new", classifier=classifier).articles().to_pylist()
    assert sum(row["predicted"] == row["label"] for row in rows) > 0.8 * len(rows)
