import json
import shutil

import duckdb
import pandas as pd
import pytest

from ldatransforms import Settings, UserError, open_results, progress
from ldatransforms.store.commits import Writer
from pipelines import editing
from pipelines.batch import run_batch
from pipelines.cli.main import main
from pipelines.editing import Editor
from tests.news import read_records, write_records
from tests.pipelines.feed.feeding import append, catch_up, following, lines, until
from tests.released.archive import unpack

IDS = ["id", "story_id", "subtopic_id"]


@pytest.fixture(scope="module")
def result(sample_path, tmp_path_factory):
    return run_batch([sample_path], tmp_path_factory.mktemp("edits") / "out").folder


@pytest.fixture
def out(result, tmp_path):
    return shutil.copytree(result, tmp_path / "out")


@pytest.fixture
def released(tmp_path):
    """A result whose largest story has several sub-topics, whatever the clusterer finds today."""
    return unpack(tmp_path) / "result"


@pytest.fixture
def editor(out):
    return Editor(out, report=False)


def placed(folder):
    """Each article's ids by a plain read, which must agree with our own reader and with the summaries."""
    results = open_results(folder)
    plain = pd.read_parquet(folder / "articles", columns=IDS)
    assert plain.to_dict("records") == results.articles(IDS).to_pylist()
    for table, column in ((results.stories, "story_id"), (results.subtopics, "subtopic_id")):
        sizes = {row[column]: row["size"] for row in table.to_pylist() if row["merged_into"] is None}
        assert sizes == plain[column].value_counts().to_dict()
        assert set(table["merged_into"].drop_null().to_pylist()) <= sizes.keys()
    assert plain.groupby("subtopic_id")["story_id"].nunique().max() == 1
    return plain.set_index("id")


def largest(folder):
    """The story ids by falling size, and the sub-topics of the first."""
    articles = placed(folder)
    stories = articles["story_id"].value_counts().index.tolist()
    return stories, articles[articles["story_id"] == stories[0]]["subtopic_id"].value_counts().index.tolist()


def members(folder, **ids):
    ((column, id),) = ids.items()
    articles = placed(folder)
    return articles.index[articles[column] == id].tolist()


def stories_of(folder, articles):
    return set(placed(folder).loc[articles, "story_id"])


def story(folder, id):
    return next(row for row in open_results(folder).stories.to_pylist() if row["story_id"] == id)


def test_a_merge_keeps_the_larger_id_and_an_undo_restores_both(out, editor):
    before, ((first, second, third, *_), _) = placed(out), largest(out)
    earlier = open_results(out)
    assert editor.merge(third, first, second)["story_id"] == first
    assert story(out, third)["merged_into"] == open_results(out).live_story(second) == first
    assert len(members(out, story_id=first)) == before["story_id"].isin([first, second, third]).sum()
    assert earlier.articles(IDS).to_pylist() == before.reset_index().to_dict("records")
    assert editor.undo()["state"] == "undone"
    assert (
        placed(out).equals(before)
        and story(out, third)["merged_into"] is story(out, third)["split_from"] is None
    )


def test_a_split_records_its_origin_and_its_id_leads_back_after_an_undo(released):
    out, editor = released, Editor(released, report=False)
    before, ((first, *_), (_, part, *_)) = placed(out), largest(out)
    new = editor.split(part)["story_id"]
    assert new == before["story_id"].max() + 1 and story(out, new)["split_from"] == first
    assert members(out, story_id=new) == members(out, subtopic_id=part)
    editor.undo(1)
    assert placed(out).equals(before) and open_results(out).live_story(new) == first


def test_a_move_takes_the_reprints_along(out, editor):
    before, rows = placed(out), open_results(out).articles().to_pylist()
    reprint = next(row for row in rows if row["duplicate_of"])
    family = [row["id"] for row in rows if reprint["duplicate_of"] in (row["key"], row["duplicate_of"])]
    target = next(id for id in largest(out)[0] if id != reprint["story_id"])
    editor.move(reprint["id"], target)
    assert stories_of(out, family) == {target}
    assert placed(out).drop(family)["story_id"].equals(before.drop(family)["story_id"])
    editor.undo()
    assert placed(out).equals(before)


def test_moving_a_storys_only_article_can_be_undone(out, editor):
    before, (stories, _) = placed(out), largest(out)
    (article,) = members(out, story_id=stories[-1])
    editor.move(article, stories[0])
    assert story(out, stories[-1])["merged_into"] == stories[0]
    editor.undo()
    assert placed(out).equals(before)


def test_the_command_renames_hides_lists_and_undoes(out, capsys):
    (first, second, *_), _ = largest(out)
    before, name = placed(out), story(out, first)["name"]
    main(["edit", str(out), "rename", str(first), " 大桥\n事故 "])
    main(["edit", str(out), "hide", str(second)])
    shown = {row["story_id"]: row["headline"] for row in open_results(out).briefing(since="999d")["stories"]}
    assert shown[first] == "大桥 事故" and second not in shown and placed(out).equals(before)
    main(["edit", str(out), "undo", "1"])
    assert (story(out, first)["name"], story(out, first)["renamed"]) == (name, False)
    capsys.readouterr()
    main(["edit", str(out), "list", "--json"])
    listed = [json.loads(line) for line in capsys.readouterr().out.splitlines()]
    assert [(edit["action"], edit["state"]) for edit in listed] == [("rename", "undone"), ("hide", "applied")]


@pytest.mark.parametrize(
    ("action", "operands"),
    [
        *(("merge", ids) for ids in ([1, 999], [1, 1], [1], [1, 2**70], [])),
        ("split", [999]),
        ("move", ["no such", 1]),
        ("move", ["sample-01", -1]),
        ("rename", [1, " "]),
        ("hide", [0]),
        ("undo", []),
        ("undo", [3]),
    ],
)
def test_a_wrong_request_gets_one_line_and_changes_nothing(out, editor, action, operands):
    before = {path: path.read_bytes() for path in out.rglob("*") if path.is_file()}
    with pytest.raises(UserError, match=r"^[^\n]+$"):
        getattr(editor, action)(*operands)
    assert {path: path.read_bytes() for path in out.rglob("*") if path.is_file()} == before


def test_corrections_outlast_an_overwrite_and_a_redo(released, sample_path, tmp_path):
    out, editor = released, Editor(released, report=False)
    (first, second, third, fourth, *_), (main_part, part, *_) = largest(out)
    joined = members(out, story_id=second) + members(out, story_id=third)
    parted, rest, hidden = (
        members(out, subtopic_id=part),
        members(out, subtopic_id=main_part),
        members(out, story_id=fourth),
    )
    editor.rename(editor.merge(second, third)["story_id"], "合并")
    editor.split(part)
    editor.hide(fourth)
    editor.merge(first, second)
    editor.undo()

    run_batch([sample_path], out, Settings.of(method="vsm"), overwrite=True)
    run_batch([out], tmp_path / "redone")
    for folder in (out, tmp_path / "redone"):
        (merged,), (new,) = stories_of(folder, joined), stories_of(folder, parted)
        assert story(folder, merged)["name"] == "合并" and new not in stories_of(folder, rest)
        assert [
            row["story_id"] in stories_of(folder, hidden)
            for row in open_results(folder).stories.to_pylist()
            if row["hidden"]
        ] == [True]

    others = [record for record in read_records(sample_path) if record["id"] not in hidden]
    with progress.noticed_by((notices := []).append):
        run_batch([write_records(tmp_path / "others.jsonl", others)], out, overwrite=True)
    assert [edit["state"] for edit in editor.list()] == [*["applied"] * 3, "articles gone", "undone"]
    assert sum("correction 4 (hide" in line for line in notices) == 1
    catch_up(sample_path, out)
    assert editor.list()[3]["state"] == "applied"


def test_a_correction_shows_while_a_feed_holds_the_folder(out, editor, tmp_path):
    (first, second, *_), _ = largest(out)
    append(crawl := tmp_path / "news.jsonl", lines([{"id": "new", "title": "港口工人罢工进入第二周"}]))
    with following(crawl, out) as steps:
        until(lambda: steps)
        assert editor.merge(first, second)["state"] == "applied"
        assert story(out, second)["merged_into"] == first
        joined = duckdb.connect().execute(
            f"SELECT coalesce(s.merged_into, a.story_id) FROM '{out}/articles/*.parquet' a "
            f"LEFT JOIN '{out}/stories.parquet' s USING (story_id)"
        )
        ours = open_results(out).articles(["story_id"])["story_id"].to_pylist()
        assert sorted(id for (id,) in joined.fetchall()) == sorted(ours)


def test_a_correction_that_no_writer_took_up_is_made_by_the_next(out, editor, sample_path, monkeypatch):
    monkeypatch.setattr(editing, "PATIENCE_SECONDS", 0.1)
    with Writer(out):
        assert editor.hide(1)["state"] == "waiting"
    catch_up(sample_path, out)
    assert story(out, 1)["hidden"]


def test_a_damaged_log_is_named_and_does_not_stop_a_feed(out, editor, sample_path):
    editor.hide(1)
    append(out / "edits.jsonl", b'{"time": "1", "action": "merge", "description": ""}\n')
    with pytest.raises(UserError, match="edits.jsonl, line 2"):
        editor.hide(2)
    with progress.noticed_by((notices := []).append):
        catch_up(sample_path, out)
    assert story(out, 1)["hidden"] and any("line 2" in line for line in notices)
