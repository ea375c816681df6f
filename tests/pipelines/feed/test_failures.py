"""What a feed refuses, and what it does when its folder or its disk fails it."""

import errno
import json
import random
import resource

import pytest

from ldatransforms import progress
from ldatransforms.errors import UserError
from ldatransforms.job.settings import Settings
from ldatransforms.results import open_results
from ldatransforms.store.commits import Writer
from ldatransforms.store.manifest import latest_manifest, manifest_path
from pipelines.cli.main import main
from pipelines.feed import journal, upkeep
from tests.pipelines.feed.feeding import (
    append,
    catch_up,
    contents,
    ids,
    lines,
    records,
    stored_ids,
)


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


@pytest.mark.parametrize(
    ("settings", "options"),
    [({}, {"method": "vsm"}), ({}, {"threshold": 0.77}), ({"topics": 7}, {}), ({"stop_words": ["的"]}, {})],
)
def test_other_settings_than_the_folders_are_refused(crawl, continued, settings, options):
    before = contents(continued)
    with pytest.raises(UserError, match="was made with.*newstopics run"):
        catch_up(crawl.parent, continued, Settings.of(**settings), **options)
    assert contents(continued) == before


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


def test_a_report_that_fails_does_not_stop_the_feed(crawl, continued, monkeypatch):
    monkeypatch.setattr(upkeep, "stage_report", lambda *_: 1 / 0)
    append(crawl, lines(records()[300:310]))
    with progress.noticed_by((notices := []).append):
        assert sum(catch_up(crawl.parent, continued).stories["size"].to_pylist()) == 310
    assert any("ZeroDivisionError" in line for line in notices)
