"""A name, or being hidden, stays on the news that the editor chose."""

import shutil
from dataclasses import replace

import numpy as np
import pytest

from ldatransforms import Settings, UserError, open_results
from ldatransforms.job.revising import stage_revision
from ldatransforms.job.summaries import current_summaries
from ldatransforms.results.edits.log import Obeyed, Parting
from ldatransforms.results.edits.partition import Partition
from ldatransforms.store import files
from ldatransforms.store.commits import Writer
from pipelines import mending
from pipelines.batch import run_batch
from pipelines.editing import Editor
from pipelines.feed import upkeep
from tests.news import read_records, write_records
from tests.pipelines.feed.feeding import append, catch_up, lines
from tests.pipelines.test_editing import largest, members, placed, stories_of, story
from tests.released.archive import unpack


@pytest.fixture(autouse=True)
def no_report(monkeypatch):
    for module in (upkeep, mending):
        monkeypatch.setattr(module, "stage_report", lambda *_: None)


@pytest.fixture(scope="module")
def result(sample_path, tmp_path_factory):
    return run_batch([sample_path], tmp_path_factory.mktemp("marks") / "out").folder


def marked(folder, column):
    stories = {row["story_id"] for row in open_results(folder).stories.to_pylist() if row[column]}
    return {id for story_id in stories for id in members(folder, story_id=story_id)}


def mark(editor, column, story_id):
    return editor.hide(story_id) if column == "hidden" else editor.rename(story_id, "我的")


@pytest.mark.parametrize(("column", "which"), [("hidden", 0), ("hidden", -1), ("renamed", 0)])
def test_a_mark_does_not_spread_when_a_feed_joins_stories(result, sample_path, tmp_path, column, which):
    """An event starts as two stories, and a further report makes a revision join them."""
    out = shutil.copytree(result, tmp_path / "out")
    editor, event = Editor(out, report=False), members(out, story_id=largest(out)[0][0])
    originals = {row["id"] for row in open_results(out).articles().to_pylist() if not row["duplicate_of"]}
    article = [id for id in event if id in originals][-1]
    editor.move(article, largest(out)[0][1])
    editor.split(int(placed(out).loc[article, "subtopic_id"]))
    (out / "edits.jsonl").unlink()
    parts = sorted((members(out, story_id=id) for id in stories_of(out, event)), key=len)
    (own,), (larger,) = stories_of(out, parts[which]), stories_of(out, parts[1])
    mark(editor, column, own)
    news = [row for row in read_records(sample_path) if row["id"] in parts[1]]
    for number, row in enumerate(news[:2]):
        later = {"id": f"later{number}", "title": row["title"] + "，进展", "text": news[-1]["title"]}
        append(tmp_path / "news.jsonl", lines([later]))
        results = catch_up(tmp_path / "news.jsonl", out)
        assert marked(out, column) - {"later0", "later1"} == set(parts[which])
        assert (stories_of(out, parts[which]), stories_of(out, parts[1])) == ({own}, {larger})
    assert "merged" in [change["change"] for change in results.changes()][2:]


def test_a_parting_that_a_kill_interrupts_is_made_by_the_next_writer(result, tmp_path):
    out = shutil.copytree(result, tmp_path / "out")
    editor, ((large, small, *_), _) = Editor(out, report=False), largest(out)
    before, time = placed(out), editor.hide(small)["time"]
    with Writer(out) as writer:
        results = open_results(out)
        partition = Partition(results)
        lists = [np.flatnonzero(partition.story == id) for id in (small, large)]
        partition.merge(lists)
        stage_revision(staging := writer.begin(), results, *partition.revision())
        parting = Parting(time, [rows.tolist() for rows in lists], [small, large])
        writer.commit(staging, replace(Obeyed.noted(writer.manifest), partings=[parting]).to_notes())
    assert not any(current_summaries(open_results(out))[0]["hidden"].to_pylist())
    with Writer(out) as writer:
        mending.mend(writer, report=False)
    assert placed(out).equals(before) and marked(out, "hidden") == set(members(out, story_id=small))


def test_marks_do_not_spread_in_a_coarser_run(sample_path, tmp_path):
    """Two stories of one event are hidden and one is renamed. The new clustering joins them and the rest."""
    out, whole = tmp_path / "out", tmp_path / "whole"
    run_batch([sample_path], out, Settings.of(method="vsm", threshold=0.6))
    run_batch([out], whole)
    event = members(whole, story_id=largest(whole)[0][0])
    by_size, chosen = [id for id in largest(out)[0] if id in stories_of(out, event)], {}
    for column, own in zip(("hidden", "renamed", "hidden"), by_size, strict=False):
        chosen.setdefault(column, set()).update(members(out, story_id=own))
        mark(Editor(out, report=False), column, own)
    run_batch([out], whole, overwrite=True)
    run_batch([sample_path], out, overwrite=True)
    for folder in (out, whole):
        assert {column: marked(folder, column) for column in chosen} == chosen
        assert len(stories_of(folder, event)) == 4


def test_a_hidden_story_stays_hidden_in_a_finer_run(result, sample_path, tmp_path):
    out = shutil.copytree(result, tmp_path / "out")
    chosen = members(out, story_id=(own := largest(out)[0][0]))
    Editor(out, report=False).hide(own)
    run_batch([sample_path], out, Settings.of(method="vsm", threshold=0.6), overwrite=True)
    assert marked(out, "hidden") == set(chosen)


def test_a_name_returns_to_its_story_after_a_finer_run(result, sample_path, tmp_path):
    out = shutil.copytree(result, tmp_path / "out")
    chosen = members(out, story_id=(own := largest(out)[0][0]))
    Editor(out, report=False).rename(own, "我的")
    run_batch([sample_path], out, Settings.of(method="vsm", threshold=0.9), overwrite=True)
    run_batch([sample_path], out, Settings.of(method="vsm", threshold=0.001), overwrite=True)
    assert len(chosen) / 3 < len(marked(out, "renamed")) and marked(out, "renamed") <= set(chosen)


def test_a_mark_stays_behind_when_articles_are_moved_or_split_off(tmp_path):
    editor = Editor(out := unpack(tmp_path) / "result", report=False)
    (first, second, *_, last), (*parts, _) = largest(out)
    (article,) = members(out, story_id=last)
    editor.hide(last)
    editor.move(article, second)
    assert not marked(out, "hidden")
    editor.undo()
    assert marked(out, "hidden") == {article}
    editor.rename(first, "我的")
    editor.split(*parts)
    assert marked(out, "renamed") == set(members(out, story_id=first))


def test_a_merge_or_an_undo_that_would_spread_a_mark_is_refused(tmp_path):
    editor = Editor(out := unpack(tmp_path) / "result", report=False)
    (first, *_), (_, part, *_) = largest(out)
    editor.hide(new := editor.split(part)["story_id"])
    with pytest.raises(UserError, match=f"Story {new} is hidden"):
        editor.merge(first, new)
    with pytest.raises(UserError, match="Undo correction 2"):
        editor.undo(1)
    editor.undo(2)
    editor.undo(1)
    assert not marked(out, "hidden")


def test_every_commit_of_an_overwrite_obeys_the_corrections(result, sample_path, tmp_path, monkeypatch):
    out = shutil.copytree(result, tmp_path / "out")
    editor, ((first, second, third, *_), _) = Editor(out, report=False), largest(out)
    joined, hidden = (
        members(out, story_id=first) + members(out, story_id=second),
        members(out, story_id=third),
    )
    editor.merge(first, second)
    editor.hide(third)
    write_new, lineages = files.write_new, set()

    def checking(*arguments):
        write_new(*arguments)
        results = open_results(out)
        ids = {row["id"]: row["story_id"] for row in results.articles(["id", "story_id"]).to_pylist()}
        assert len({ids[id] for id in joined}) == 1 and story(out, ids[hidden[0]])["hidden"]
        lineages.add(results.lineage)

    monkeypatch.setattr(files, "write_new", checking)
    run_batch([write_records(tmp_path / "news.jsonl", read_records(sample_path))], out, overwrite=True)
    monkeypatch.undo()
    assert len(lineages) == 2
    catch_up(sample_path, out)
    assert len(stories_of(out, joined)) == 1 and marked(out, "hidden") == set(hidden)


def test_an_overwrite_in_an_object_store_obeys_the_corrections(sample_path, s3_folder):
    run_batch([sample_path], s3_folder)
    Editor(s3_folder, report=False).merge(1, 2)
    results = run_batch([sample_path], s3_folder, overwrite=True)
    assert results.live_story(1) == results.live_story(2)
