import json
import unicodedata
import zipfile

import pytest
from markdown_it import MarkdownIt

from tests.pipelines.report.test_show import sheets
from tests.results.briefing.folders import FIRE, HOSTILE, MORNING, article, at, write_result


def test_search_prints_counts_stories_and_sentences(newstopics, newsroom_folder):
    text = newstopics("search", newsroom_folder, "山火", "OR", "瑞幸", "--language", "en", "--limit", 3)
    assert "10 articles" in text.splitlines()[0] and "瑞幸咖啡承认造假。" in text
    assert ["2020-04-08", "7"] in [line.split()[:2] for line in text.splitlines()]
    assert [f"#{FIRE}", "9/9"] in [line.split()[:2] for line in text.splitlines()]
    assert json.loads(newstopics("search", newsroom_folder, "山火", *MORNING, "--json"))["articles"] == 6


def test_a_search_is_exported_with_a_chart(newstopics, newsroom_folder, tmp_path):
    newstopics("search", newsroom_folder, "贸易", "--by", "week", "--export", path := tmp_path / "a.xlsx")
    book = sheets(path)
    assert [row["articles"].value for row in book["Counts"]] == [15, 9]
    assert len(book["Articles"]) == 26 and book["Search"][0]["undated"].value == 2
    assert "xl/charts/chart1.xml" in zipfile.ZipFile(path).namelist()
    assert "articles 0" in newstopics("search", newsroom_folder, "没这个词", "--export", path)


def test_hostile_queries_and_hits_stay_text(newstopics, hostile_folder, tmp_path):
    query = '"=SUM(1,2)" OR title OR script OR \x1b[31m'
    for form in ((), ("--json",)):
        text = newstopics("search", hostile_folder, query, *form)
        assert not [each for each in text if unicodedata.category(each) in ("Cc", "Cf") and each != "\n"]
    newstopics("search", hostile_folder, "=SUM", "--export", tmp_path / "a.xlsx")
    book = sheets(tmp_path / "a.xlsx")
    assert book["Articles"][0]["sentence"].value == HOSTILE[1]
    assert "f" not in {cell.data_type for rows in book.values() for row in rows for cell in row.values()}


def test_clients_in_every_form(newstopics, tmp_path):
    rows = [
        article(1, at(1), "瑞幸 开店"),
        article(2, at(3), "咖啡", text="<r>瑞幸 *造假* [a](b)。", channel="<r>"),
    ]
    folder = write_result(tmp_path, rows).folder
    (tmp_path / "watchlist.txt").write_text("瑞幸\n=华为\n", "utf-8")
    options = ("show", folder, "--since", "2020-04-02T10:00", "--language", "en", "--sections", "channel")
    assert "瑞幸 · 1 article · 0 about it · 1 in the previous period" in newstopics(*options)
    page = MarkdownIt().render(newstopics(*options, "--markdown"))
    assert "<p>&lt;r&gt;瑞幸 *造假* [a](b)。</p>" in page and "<h2>&lt;r&gt; · 1 article</h2>" in page
    newstopics(*options, "--export", tmp_path / "a.xlsx")
    book = sheets(tmp_path / "a.xlsx")
    assert [(row["client"].value, row["sentence"].value) for row in book["Clients"]] == [
        ("瑞幸", rows[1]["text"])
    ]
    assert [(row["count"].value, row["previous"].value) for row in book["Client counts"]] == [(1, 1), (0, 0)]
    assert book["Stories"][0]["section"].value == "<r>"


def test_a_briefing_is_recorded_only_when_asked_and_written(newstopics, tmp_path):
    folder = write_result(tmp_path / "out", [article(1, at(1), "Storm closes port")]).folder
    with pytest.raises(SystemExit):
        newstopics("show", folder, "--record", "--export", tmp_path / "out" / "articles" / "a.xlsx")
    assert "Storm" in newstopics("show", folder, "--since", "last", "--new")
    assert "Storm" in newstopics("show", folder, "--since", "last", "--record")
    assert "Storm" not in newstopics("show", folder, "--since", "last")


@pytest.mark.parametrize("form", [(), ("--markdown",)])
def test_a_story_lists_its_related_stories(newstopics, tmp_path, form):
    rows = [article(1, at(1), "Storm closes port"), article(2, at(2), "Ferries cancelled")]
    folder = write_result(tmp_path, rows, story_columns={"related": {1: [2]}}).folder
    assert "Ferries cancelled" in newstopics("show", folder, 1, *form).partition("Related stories")[2]
    assert "Ferries cancelled" in newstopics("dossier", folder, 1).partition("Related stories")[2]
    assert "Ferries" not in newstopics("show", folder, 1, "--as-of", "2020-04-01", *form)
