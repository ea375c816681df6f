from collections import Counter

import numpy as np
import pytest

from ldatransforms.errors import UserError
from ldatransforms.results.briefing import index
from ldatransforms.results.briefing.briefing import Briefing
from ldatransforms.results.briefing.digest import story_digest
from tests.results.briefing.folders import (
    BRIDGE,
    BULLETIN,
    COFFEE,
    EXAM,
    FIRE,
    TRADE,
    article,
    at,
    newsroom,
    write_result,
)

MORNING = ("24h", "2020-04-09T08:00")


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    return write_result(tmp_path_factory.mktemp("newsroom"), newsroom())


def by_id(digest):
    return {story["story_id"]: story for story in digest["stories"]}


def test_a_window_ranks_and_marks_its_stories(results):
    digest = results.briefing(*MORNING)
    stories = by_id(digest)
    assert list(stories)[:3] == [FIRE, EXAM, TRADE]
    assert [stories[story]["status"] for story in (FIRE, EXAM, BRIDGE)] == ["continuing", "new", "revived"]
    assert [stories[FIRE][name] for name in ("articles", "sources", "reprints", "total_articles")] == [
        6,
        2,
        0,
        8,
    ]
    assert [subtopic["subtopic_id"] for subtopic in stories[FIRE]["new_subtopics"]] == [11]
    assert digest["window"]["undated_left_out"] == 1


def test_bulletins_are_folded_though_they_are_the_largest(results):
    digest = results.briefing(*MORNING)
    assert BULLETIN not in [story["story_id"] for story in digest["stories"] + digest["rising"]]
    assert (digest["recurring"]["series"], digest["recurring"]["articles"]) == (1, 8)


def test_names_come_from_the_window_and_never_from_later(results):
    assert by_id(results.briefing())[FIRE]["headline"] == "山火 扑灭 结束"
    stories = by_id(results.briefing(*MORNING))
    assert stories[FIRE]["headline"].startswith("山火 起因")
    assert stories[FIRE]["keywords"][:2] == ["山火", "起因"]
    assert stories[TRADE]["headline"] == "贸易 谈判 第8轮"


def test_leads_and_links(results):
    exam = by_id(results.briefing(*MORNING))[EXAM]
    assert exam["lead"] == "今年高考延期一个月举行，考试时间为七月。"
    assert [link["source"] for link in exam["links"]] == ["exam.example"] * 3
    assert exam["links"][0]["headline"] == exam["headline"]


def test_a_wrong_date_is_counted_but_is_not_the_latest(results):
    digest = results.briefing(order="latest", limit=None)
    assert digest["window"]["as_of"] == at(9, 15)
    assert digest["stories"][0]["story_id"] == FIRE
    assert by_id(digest)[TRADE]["articles"] == 26


def test_the_watchlist_pins_a_story_of_one_article(results, tmp_path):
    (tmp_path / "names.txt").write_text("瑞幸\n封闭\n", "utf-8")
    coffee, closure = results.briefing(*MORNING, tmp_path / "names.txt", limit=1)["watchlist"]
    assert [(story["story_id"], story["watched"]) for story in coffee["stories"]] == [(COFFEE, ["瑞幸"])]
    assert [match["headline"] for match in coffee["articles"]] == ["咖啡 公司 造假"]
    assert (closure["name"], closure["stories"], closure["articles"]) == ("封闭", [], [])


def test_a_story_has_new_subtopics_first_and_reprints_folded(results):
    story = story_digest(Briefing.of(results, *MORNING), FIRE)
    assert [(each["subtopic_id"], each["status"]) for each in story["subtopics"]] == [
        (11, "new"),
        (10, "continuing"),
    ]
    *later, first = story["subtopics"][1]["reports"]
    assert (first["key"], first["earliest"], first["in_window"]) == ("first", True, False)
    assert [reprint["source"] for reprint in first["reprints"]] == ["快报"]
    assert [(report["earliest"], report["in_window"]) for report in later] == [(False, True)] * 2


def test_a_limit_keeps_the_windows_reports_and_a_reprint_of_an_older_one(results):
    story = story_digest(Briefing.of(results, "2020-04-07T20:30"), FIRE, limit=2)
    [subtopic] = [each for each in story["subtopics"] if each["subtopic_id"] == 10]
    assert [report["headline"] for report in subtopic["reports"]] == ["山火 发生 转载", "山火 扑救 进展0"]


def test_a_limit_of_0_means_all(results):
    assert results.briefing(limit=0) == results.briefing(limit=None)


def test_a_story_that_is_quiet_in_the_window_can_still_be_read(results):
    story = story_digest(Briefing.of(results, "2020-04-04", "2020-04-05"), BRIDGE)
    assert (story["headline"], story["articles"], story["total_articles"]) == ("大桥 封闭", 0, 1)


def test_missing_stories_are_explained(results):
    with pytest.raises(UserError, match="has no story 99"):
        story_digest(Briefing.of(results), 99)
    with pytest.raises(UserError, match="later --as-of"):
        story_digest(Briefing.of(results, as_of="2020-04-02"), EXAM)


def test_a_misdated_article_is_not_a_storys_earliest(tmp_path):
    rows = [article(1, at(-900)), *(article(1, at(1, n)) for n in range(20)), article(2, at(-901))]
    [subtopic] = story_digest(Briefing.of(write_result(tmp_path, rows)), 1)["subtopics"]
    assert [report["key"] for report in subtopic["reports"] if report["earliest"]] == ["k1"]


def test_a_feed_with_merges_and_summaries_that_lag(tmp_path):
    rows = [article(1, at(1), "old"), article(2, at(2), "merged"), article(3, at(3), "not summarised yet")]
    merges = [{"level": "story", "id": 2, "merged_into": 1}]
    results = write_result(tmp_path, rows, summarised=2, merges=merges)
    stories = results.briefing()["stories"]
    assert [(story["story_id"], story["articles"]) for story in stories] == [(1, 2), (3, 1)]
    assert stories[1]["headline"] == "not summarised yet"
    assert story_digest(Briefing.of(results), 2)["story_id"] == 1


def test_a_result_too_large_to_hold_gives_the_same_briefing(results, monkeypatch):
    held = results.briefing(*MORNING), results.briefing()
    monkeypatch.setattr(index, "_HELD", 0)
    monkeypatch.setattr(index, "_KEYS_AT_ONCE", 70)
    assert (results.briefing(*MORNING), results.briefing()) == held


@pytest.mark.parametrize("seed", range(4))
def test_counts_and_rows_equal_a_plain_reference(tmp_path, seed):
    random = np.random.default_rng(seed)
    rows = [
        article(int(story) or None, at(1, hour) if hour else None, f"n{n}", source=source)
        for n, (story, hour) in enumerate(random.integers(0, (12, 200), (150, 2)).tolist())
        for source in [random.choice([None, "a", "b", "c"])]
    ]
    results = write_result(tmp_path, rows, file_rows=37)
    inside = [
        row
        for row in rows
        if row["story_id"] and row["published"] and at(3, 0) <= row["published"] < at(6, 0)
    ]
    stories = by_id(results.briefing("2020-04-03", "2020-04-05", limit=None))
    assert {key: story["articles"] for key, story in stories.items()} == Counter(
        row["story_id"] for row in inside
    )
    for key, story in stories.items():
        members = [row for row in inside if row["story_id"] == key]
        assert story["sources"] == len({row["source"] for row in members} - {None})
        assert story["headline"] in [row["headline"] for row in members]
    wanted = random.integers(0, len(rows), 20)
    assert results.take(wanted, ["headline"])["headline"].to_pylist() == [f"n{n}" for n in wanted]
