"""New stories, sections, the last briefing, the ranking, versions and an editor's marks."""

import pytest

from ldatransforms.errors import UserError
from ldatransforms.results import open_results
from ldatransforms.results.briefing.briefing import Briefing
from ldatransforms.results.briefing.digest import story_digest
from tests.results.briefing.folders import append_rows, article, at, write_result


def ids(listed):
    return [story["story_id"] for story in listed["stories"]]


def test_since_the_last_briefing_nothing_is_repeated_or_missed(tmp_path):
    old = [article(1, at(2), "大桥 封闭"), article(2, at(2), "山火 发生")]
    results = write_result(tmp_path, old)
    assert len(ids(results.briefing("last"))) == 2
    results.record_briefing()
    assert ids(results.briefing("last")) == []

    new = [
        article(1, at(3), "大桥 重开", key="later"),
        article(2, at(3), "山火 转载", key="reprint", duplicate_of="k1"),
        article(3, at(1), "迟到 报道", key="late"),
        article(4, None, "没有 日期", key="undated"),
    ]
    expected = {1: ("大桥 重开", "continuing"), 3: ("迟到 报道", "new"), 4: ("没有 日期", "new")}
    append_rows(tmp_path, new)
    grown = open_results(tmp_path).briefing("last")
    run_again = write_result(tmp_path, [*old, *new[::-1]]).briefing("last")
    for digest in (grown, run_again):
        assert {
            each["story_id"]: (each["headline"], each["status"]) for each in digest["stories"]
        } == expected


def test_a_record_covers_only_what_was_known_then(tmp_path):
    results = write_result(tmp_path, [article(1, at(1)), article(2, at(3))])
    results.record_briefing("2020-04-02")
    assert ids(results.briefing("last")) == [2]


def test_a_damaged_record_is_named(tmp_path):
    results = write_result(tmp_path, [article(1, at(1))])
    (tmp_path / "briefed.parquet").write_text("notes")
    with pytest.raises(UserError, match="briefed.parquet is not a record"):
        results.record_briefing()


def test_new_stories_only(tmp_path):
    results = write_result(tmp_path, [article(1, at(1)), article(1, at(3)), article(2, at(3))])
    assert ids(results.briefing("24h", new_only=True)) == [2]
    with pytest.raises(UserError, match="Give --since"):
        results.briefing(new_only=True)


def test_a_story_is_in_the_section_that_has_most_of_it(tmp_path):
    channels = [(1, "体育"), (1, "财经"), (1, "财经"), (2, "财经"), (3, "体育"), (4, None), (4, " "), (4, "")]
    results = write_result(tmp_path, [article(story, at(1), channel=name) for story, name in channels])
    sections = results.briefing(sections="channel", limit=1)["sections"]
    assert [(each["name"], each["articles"], ids(each), each["more_stories"]) for each in sections] == [
        ("财经", 4, [1], 1),
        ("体育", 1, [3], 0),
        (None, 3, [4], 0),
    ]
    by_topic = results.briefing(sections="topic")["sections"]
    assert [sorted(ids(each)) for each in by_topic] == [[1, 4], [3], [2]]
    with pytest.raises(UserError, match="by channel, source, topic, not by 'text'"):
        results.briefing(sections="text")


def test_stories_of_equal_size_are_ranked_by_their_other_weight(tmp_path):
    def pair(story, **second):
        return [article(story, at(3), source="a"), article(story, at(3), **{"source": "a", **second})]

    rows = [*pair(1), *pair(2), *pair(3), article(3, at(1)), *pair(4, source="b"), *pair(5, subtopic_id=51)]
    rows += [article(6, at(3)) for _ in range(3)]
    digest = write_result(tmp_path, rows, story_columns={"related": {2: [6, 99]}}).briefing("24h")
    assert [(story["story_id"], story["score"]) for story in digest["stories"]] == [
        (6, 3.0),
        (2, 2.5),
        (4, 2.5),
        (5, 2.5),
        (3, 2.25),
        (1, 2.0),
    ]
    assert digest["stories"][1]["related"] == [{"story_id": 6, "headline": "A headline", "total_articles": 3}]


def test_the_versions_of_an_article_count_once(tmp_path):
    rows = [
        article(1, at(1), "三人 遇难"),
        article(1, at(1, 13), "三人 遇难 转载", duplicate_of="k0"),
        article(1, at(2), "五人 遇难", duplicate_of="k0", version_of="k0"),
    ]
    results = write_result(tmp_path, rows)
    story = story_digest(Briefing.of(results), 1)
    assert (story["articles"], story["reprints"], story["first_published"]) == (2, 1, at(1))
    [report] = story["subtopics"][0]["reports"]
    assert (report["key"], report["earliest"], len(report["reprints"])) == ("k2", True, 1)
    assert results.search("遇难")["articles"] == results.search("遇难", as_of="2020-04-01")["articles"] == 2


def test_an_editors_names_and_hidden_stories_are_obeyed(tmp_path):
    rows = [article(1, at(1), "大桥 封闭"), article(1, at(3), "大桥 重开"), article(2, at(1), "大桥 广告")]
    marks = {"name": {1: "云溪大桥", 2: "广告"}, "renamed": {1: True}, "hidden": {2: True}}
    results = write_result(tmp_path, rows, story_columns=marks)
    digest = results.briefing(as_of="2020-04-02", watchlist=["大桥"])
    assert [story["headline"] for story in digest["stories"]] == ["云溪大桥"]
    assert digest["window"]["articles"] == digest["watchlist"][0]["count"] == 1
    assert [results.search("大桥")[name] for name in ("articles", "hidden")] == [2, 1]
    assert story_digest(Briefing.of(results), 2)["articles"] == 1


def test_sub_topics_are_in_the_order_that_they_began(tmp_path):
    rows = [
        article(1, None, "没有 日期", subtopic_id=13),
        article(1, at(-400), "伤亡 错误日期", subtopic_id=11),
        *(article(1, at(2, hour), f"伤亡 {hour}", subtopic_id=11) for hour in range(9)),
        article(1, at(1), "起火", subtopic_id=12),
    ]
    story = story_digest(Briefing.of(write_result(tmp_path, [*rows, article(2, at(-401))])), 1)
    assert [each["first_published"] for each in story["subtopics"]] == [at(1), at(2, 0), None]
    assert [each["date_set_aside"] for each in story["subtopics"][1]["reports"]] == [False] * 9 + [True]
