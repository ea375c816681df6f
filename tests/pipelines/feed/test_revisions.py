"""A feed's stored articles change their ids, and every way of reading them agrees."""

import json
import random
import shutil
import time
from contextlib import closing, suppress
from itertools import count

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from ldatransforms import UserError, find_stories, open_results
from ldatransforms.clustering.evaluation.metrics import score
from ldatransforms.clustering.settings import ClusterSettings
from ldatransforms.job.summaries import first_summaries
from ldatransforms.naming.summaries import SUMMARY_COLUMNS
from ldatransforms.results.edits.log import read_log
from ldatransforms.results.edits.obeying import pinned_groups
from ldatransforms.store import appending, files
from ldatransforms.store.manifest import ARTICLES, MOVES
from pipelines.batch import run_batch
from pipelines.cli.main import main
from pipelines.editing import Editor
from pipelines.feed import upkeep
from pipelines.feed.journal import Journal
from pipelines.feed.sources import growing_files, intake
from tests.news import read_records, write_records
from tests.pipelines.feed.feeding import append, catch_up, following, ids, lines, records, until

IDS = ["key", "story_id", "subtopic_id"]


@pytest.fixture(autouse=True)
def no_report(monkeypatch):
    monkeypatch.setattr(upkeep, "stage_report", lambda *_: None)


@pytest.fixture(scope="module")
def fed(tmp_path_factory):
    """A folder that was fed in four parts, and what was opened after each, with the ids that it then gave."""
    folder, opened = tmp_path_factory.mktemp("fed"), []
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(upkeep, "stage_report", lambda *_: None)
        patch.setattr(appending, "FULL_BYTES", 100_000)
        for start in range(0, 600, 150):
            append(folder / "news.jsonl", lines(records()[start : start + 150]))
            results = catch_up(folder / "news.jsonl", folder / "out")
            opened.append((open_results(folder / "out"), results.articles(IDS)))
    assert results.snapshot.manifest.rows(MOVES)
    return folder / "out", opened


def plain(folder, columns=IDS):
    return pd.read_parquet(folder / "articles", columns=columns).to_dict("records")


def test_a_plain_read_has_the_current_ids_and_they_are_close_to_a_runs(fed):
    folder, opened = fed
    assert plain(folder) == opened[-1][1].to_pylist()
    ours, runs = opened[-1][1].sort_by("key"), find_stories(records()[:600]).articles.sort_by("key")
    assert score(runs["story_id"].to_pylist(), ours["story_id"].to_pylist()).bcubed_f1 > 0.9


def test_an_earlier_reader_keeps_its_ids_and_each_still_leads_somewhere(fed):
    last, articles = fed[1][-1]
    for results, then in fed[1]:
        assert results.articles(IDS).equals(then)
        for table, column in ((last.stories, "story_id"), (last.subtopics, "subtopic_id")):
            targets = {row[column]: row["merged_into"] or row[column] for row in table.to_pylist()}
            assert {targets[id] for id in then[column].to_pylist()} <= set(articles[column].to_pylist())


def test_summaries_that_follow_the_changes_equal_a_rebuild(fed):
    results = open_results(fed[0])
    whole = first_summaries(lambda: results.article_parts(SUMMARY_COLUMNS))
    for stored, rebuilt in zip((results.stories, results.subtopics), whole, strict=True):
        columns = [name for name in stored.column_names if name not in ("split_from", "related")]
        live = stored.filter(stored["merged_into"].is_null())
        assert live.select(columns).to_pylist() == rebuilt.select(columns).to_pylist()


def test_a_copy_that_follows_the_log_equals_the_tables(fed, tmp_path, capsys):
    folder = shutil.copytree(fed[0], tmp_path / "out")
    live = open_results(folder).articles(IDS)["story_id"].unique().to_pylist()
    Editor(folder, report=False).merge(*live[:2])
    first, then = fed[1][0]
    copy = {row.pop("key"): row for row in then.to_pylist()}
    main(["changes", str(folder), "--from", str(first.position)])
    for position, line in enumerate(capsys.readouterr().out.splitlines(), first.position):
        change = json.loads(line)
        assert change["position"] == position
        for article in change["articles"]:
            copy[article["key"]] = {"story_id": change["story_id"], "subtopic_id": article["subtopic_id"]}
        for row in copy.values() if change["change"] == "merged" else ():
            row["story_id"] = (
                change["story_id"] if row["story_id"] == change["from_story_id"] else row["story_id"]
            )
    assert copy == {row.pop("key"): row for row in plain(folder)}

    position = open_results(folder).position
    replaced = run_batch([write_records(tmp_path / "few.jsonl", records()[:9])], folder, overwrite=True)
    with pytest.raises(UserError, match="has been replaced"):
        replaced.changes(position)
    assert list(replaced.changes(replaced.position)) == []


def test_a_late_original_takes_its_place(tmp_path):
    def copy(number, hour):
        return records()[0] | {"id": f"copy{number}", "url": None, "published": f"2024-03-01 {hour:02d}:00"}

    for some in ([copy(1, 10), copy(2, 11), *records()[50:60]], [copy(3, 8)], [copy(4, 9)]):
        append(tmp_path / "news.jsonl", lines(some))
        catch_up(tmp_path / "news.jsonl", tmp_path / "out")
    rows = {row["id"]: row for row in plain(tmp_path / "out", ["id", "key", "duplicate_of"])}
    assert pd.isna(rows["copy3"]["duplicate_of"])
    assert {rows[f"copy{number}"]["duplicate_of"] for number in (1, 2, 4)} == {rows["copy3"]["key"]}


def test_corrections_steer_what_follows(sample_path, tmp_path):
    news = read_records(sample_path)
    whole = find_stories(news).labels["story_id"].to_pylist()
    bridge, typhoon, recall = sorted(set(whole), key=whole.count, reverse=True)[:3]
    later = [
        at
        for story in (bridge, typhoon, recall)
        for at in [n for n, id in enumerate(whole) if id == story][-2:]
    ]
    out = tmp_path / "out"
    run_batch(
        [write_records(tmp_path / "first.jsonl", [row for at, row in enumerate(news) if at not in later])],
        out,
    )

    def stories_of(story):
        wanted = {row["id"] for row, id in zip(news, whole, strict=True) if id == story}
        return {row["story_id"] for row in plain(out, ["id", "story_id"]) if row["id"] in wanted}

    editor = Editor(out, report=False)
    merged = editor.merge(*stories_of(typhoon), *stories_of(recall))["story_id"]
    (source,) = stories_of(bridge)
    # Moved out and back, an article is a sub-topic of its own, which any revision would put in its old story.
    article = news[whole.index(bridge)]["id"]
    editor.move(article, merged)
    editor.move(article, source)
    (subtopic,) = (row["subtopic_id"] for row in plain(out, ["id", "subtopic_id"]) if row["id"] == article)
    parted = editor.split(subtopic)["story_id"]
    before = [row for row in plain(out, ["key", "story_id"]) if row["story_id"] in (source, parted)]
    catch_up(sample_path, out)
    assert stories_of(typhoon) == stories_of(recall) == {merged}
    assert all(row in plain(out, ["key", "story_id"]) for row in before)


def test_a_plain_read_beside_a_feed_is_never_short_or_doubled(fed, tmp_path, monkeypatch):
    monkeypatch.setattr(growing_files, "_BLOCK_BYTES", 1000)
    monkeypatch.setattr(intake, "STEP_RECORDS", 3)
    monkeypatch.setattr(appending, "FULL_BYTES", 20_000)
    monkeypatch.setattr(upkeep, "_LEAST_SECONDS_BETWEEN_SUMMARIES", 0)
    append(tmp_path / "news.jsonl", lines(records()[:60]))
    out, found = tmp_path / "out", []
    with following(tmp_path / "news.jsonl", out, model=fed[0]) as steps:
        until(lambda: steps)
        while len(found) < 60:
            committed = steps[-1].articles_total
            with suppress(OSError, pa.ArrowInvalid):
                found = pd.read_parquet(out / "articles")["id"].tolist()
                assert len(found) >= committed and found == ids(records()[: len(found)])
            time.sleep(0.01)
    assert 1 < len(open_results(out).snapshot.manifest.under(ARTICLES)) < len(steps) / 2


class Killed(BaseException):
    pass


def test_a_kill_at_any_commit_of_a_correction_or_a_revision_loses_nothing(fed, tmp_path, monkeypatch):
    """Each start dies in its first commit, after recording it and before publishing its files."""
    out = shutil.copytree(fed[0], tmp_path / "out")
    append(tmp_path / "news.jsonl", lines(records()[:700]))
    live = open_results(out).articles(IDS)["story_id"].unique().to_pylist()
    write_new = files.write_new

    def dying(*arguments):
        write_new(*arguments)
        raise Killed

    monkeypatch.setattr(files, "write_new", dying)
    with pytest.raises(Killed):
        Editor(out, report=False).merge(*live[:2])
    for deaths in count():
        assert deaths < 30
        with suppress(Killed):
            results = catch_up(tmp_path / "news.jsonl", out)
            break
        stored = open_results(out).articles(["id"])["id"].to_pylist()
        assert stored == ids(records()[: len(stored)])
    assert deaths >= 5 and results.live_story(live[0]) == results.live_story(live[1])
    assert plain(out, ["id", *IDS]) == results.articles(["id", *IDS]).to_pylist()
    assert len(results) == sum(results.stories["size"].to_pylist()) == 700


def test_the_report_follows_a_step_of_only_rejected_records(fed, tmp_path, monkeypatch):
    monkeypatch.setattr(
        upkeep, "stage_report", lambda _, results: reported.append(results.summary["rejected"])
    )
    out, reported = shutil.copytree(fed[0], tmp_path / "out"), []
    append(tmp_path / "news.jsonl", b"broken\n")
    for _ in range(2):
        catch_up(tmp_path / "news.jsonl", out)
    assert reported == [1]


@pytest.mark.parametrize("seed", range(2))
def test_random_corrections_between_steps_leave_tables_and_clusterer_in_agreement(fed, tmp_path, seed):
    chance, out = random.Random(seed), shutil.copytree(fed[0], tmp_path / "out")
    editor, seen = Editor(out, report=False), set()
    for start in range(600, 900, 100):
        for _ in range(5):
            first, second = chance.sample(plain(out, ["id", *IDS]), 2)
            seen |= {first["story_id"], second["story_id"]}
            action, *operands = chance.choice(
                [
                    (editor.merge, first["story_id"], second["story_id"]),
                    (editor.split, first["subtopic_id"], *[second["subtopic_id"]] * chance.randrange(2)),
                    (editor.move, first["key"], second["story_id"]),
                    (editor.undo, chance.randint(1, 6)),
                ]
            )
            with suppress(UserError):
                seen.add(action(*operands)["story_id"])
        groups = pinned_groups(open_results(out), read_log(str(out)))
        append(tmp_path / "news.jsonl", lines(records()[start : start + 100]))
        results = catch_up(tmp_path / "news.jsonl", out)

        stories, subtopics = (column.to_numpy() for column in results.articles(IDS[1:]).columns)
        homes = [set(stories[group]) for group in groups]
        assert all(len(home) == 1 for home in homes) and len(set().union(*homes)) == len(homes)
        assert {results.live_story(id) for id in seen} <= set(stories)
        assert len(set(zip(stories, subtopics, strict=True))) == len(set(subtopics))
        live = results.stories.filter(results.stories["merged_into"].is_null())
        assert live["story_id"].to_pylist() == sorted(set(stories))
        assert results.subtopics["merged_into"].null_count == len(set(subtopics))
        journal = Journal(str(out), results.snapshot.manifest, ClusterSettings(), str(tmp_path / str(start)))
        with closing(journal.clusters) as state:
            assert np.array_equal(state.labels(np.arange(len(results))), (stories, subtopics))


def test_a_correction_reaches_an_object_store(sample_path, s3_folder):
    run_batch([sample_path], s3_folder)
    merged = Editor(s3_folder, report=False).merge(1, 2)["story_id"]
    results = catch_up(sample_path, s3_folder)
    assert results.live_story(1) == results.live_story(2) == merged
    assert [change["change"] for change in results.changes()] == ["merged"]
