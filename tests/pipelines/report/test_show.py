import errno
import json
import re
import subprocess
import sys
import unicodedata
from datetime import datetime
from pathlib import Path

import openpyxl
import pytest
from markdown_it import MarkdownIt

from ldatransforms.store import files
from pipelines.report import spreadsheet
from pipelines.report.wording import all_labels
from tests.results.briefing.folders import (
    BULLETIN,
    EXAM,
    FIRE,
    HOSTILE,
    MORNING,
    article,
    at,
    newsroom,
    write_result,
)


def width(text):
    return sum(1 + (unicodedata.east_asian_width(character) in "WF") for character in text)


def sheets(path):
    book = openpyxl.load_workbook(path)
    return {
        sheet.title: [
            dict(zip((cell.value for cell in sheet[1]), row, strict=True)) for row in sheet.iter_rows(2)
        ]
        for sheet in book
    }


def test_the_table_is_aligned_around_chinese_text(newstopics, newsroom_folder):
    lines = newstopics("show", newsroom_folder, *MORNING).splitlines()
    rows = [line for line in lines if re.match(r" +#\d+ .*2020-04", line)]
    assert len({width(row.partition("2020-04")[0]) for row in rows}) == 1
    assert {"持续", "再度活跃"} <= {word.strip("↑") for row in rows for word in row.split()}
    assert (
        [line for line in lines if "病例" in line]
        == [line for line in lines if "1 组例行通报 · 8 篇" in line]
        != []
    )


def test_a_story_is_aligned_and_can_be_cut_short(newstopics, newsroom_folder):
    text = newstopics("show", newsroom_folder, FIRE, "--language", "en", "--limit", 2)
    assert "[earliest collected] [+1 reprint] 山火 发生 救援" in text and "https://example.com/fire" in text
    assert "调查1" in text and "调查2" not in text and "and 2 more" in text


def test_rising_as_json(newstopics, newsroom_folder):
    digest = json.loads(newstopics("show", newsroom_folder, *MORNING, "--rising", "--json"))
    assert [story["story_id"] for story in digest["stories"]] == [EXAM]
    assert digest["window"]["as_of"] == "2020-04-09T08:00:00+08:00"


def test_too_little_history_is_said(newstopics, newsroom_folder):
    text = newstopics("show", newsroom_folder, "--as-of", "2020-04-01", "--rising", "--language", "en")
    assert "too little history" in text


def test_markdown_has_headline_lead_and_links(newstopics, newsroom_folder):
    text = newstopics("show", newsroom_folder, *MORNING, "--markdown", "--limit", 2)
    assert re.search(r"### 2\. 高考 延期.*\n\n今年高考延期一个月举行.*\n\n新增 · 5 篇", text)
    assert "](https://www.exam.example/" in text


@pytest.mark.parametrize("story", [(), (1,), (2,)])
@pytest.mark.parametrize("form", [(), ("--json",), ("--markdown",)])
def test_nothing_reaches_the_terminal_that_it_would_act_on(newstopics, hostile_folder, story, form):
    text = newstopics("show", hostile_folder, *story, *form)
    assert text and not [c for c in text if unicodedata.category(c) in ("Cc", "Cf") and c != "\n"]


def test_json_keeps_hostile_text_whole_and_drops_unsafe_links(newstopics, hostile_folder):
    reports = json.loads(newstopics("show", hostile_folder, 1, "--json"))["subtopics"][0]["reports"]
    assert [(report["headline"], report["url"]) for report in reports] == [
        (title, None) for title in HOSTILE[:3]
    ]


def test_hostile_text_stays_text_in_markdown(newstopics, hostile_folder):
    html = "".join(MarkdownIt().render(newstopics("show", hostile_folder, n, "--markdown")) for n in (1, 2))
    assert set(re.findall(r"<(\w+)", html)) == {"h1", "h2", "p", "ul", "li", "a"}
    assert re.findall(r'href="(.*?)"', html) == ["https://example.com/a%20%28b%29%3Ci%3E"]
    assert "**bold** &lt;b&gt;tag" in html


def test_the_workbook_holds_every_article_with_real_dates(newstopics, newsroom_folder, tmp_path):
    newstopics("show", newsroom_folder, "--export", tmp_path / "news.xlsx")
    book = sheets(tmp_path / "news.xlsx")
    assert len(book["Articles"]) == len(newsroom())
    assert sum(story["articles"].value for story in book["Stories"]) == len(newsroom()) - 1
    assert book["Stories"][-1]["story_id"].value == BULLETIN
    [first] = [row for row in book["Articles"] if row["key"].value == "first"]
    assert first["published"].value == datetime(2020, 4, 7, 20)
    assert first["url"].hyperlink.target == "https://example.com/fire"


def test_the_workbook_of_one_story_in_a_window(newstopics, newsroom_folder, tmp_path):
    text = newstopics("show", newsroom_folder, FIRE, *MORNING, "--export", tmp_path / "fire.xlsx")
    assert "stories 1, sub-topics 2, articles 6" in text


def test_hostile_text_stays_text_in_the_workbook(newstopics, hostile_folder, tmp_path):
    newstopics("show", hostile_folder, "--export", tmp_path / "news.xlsx")
    book = sheets(tmp_path / "news.xlsx")
    cells = [cell for rows in book.values() for row in rows for cell in row.values()]
    assert not [cell for cell in cells if cell.data_type == "f"]
    assert [cell.hyperlink.target[:20] for cell in cells if cell.hyperlink] == ["https://example.com/"]
    assert set(HOSTILE) - {row["headline"].value for row in book["Articles"]} <= {HOSTILE[2]}


def test_what_excel_cannot_hold(newstopics, tmp_path, monkeypatch):
    rows = [
        article(1, at(-50_000), "<r>x</r>", id="007", source="\ufffe\x00" + "长" * 40_000),
        article(1, at(1)),
    ]
    rows[0]["url"] = "https://example.com/" + " x" * 900
    folder = write_result(tmp_path / "out", rows).folder
    newstopics("show", folder, "--export", tmp_path / "news.xlsx")
    old = sheets(tmp_path / "news.xlsx")["Articles"][0]
    assert (old["published"].value[:4], old["id"].value, old["headline"].value) == ("1883", "007", "<r>x</r>")
    assert (old["url"].value, old["url"].hyperlink) == (rows[0]["url"], None)
    monkeypatch.setattr(spreadsheet, "MAX_ROWS", 1)
    with pytest.raises(SystemExit, match="Narrow it"):
        newstopics("show", folder, "--export", tmp_path / "news.xlsx")


@pytest.mark.parametrize("rows", [[article(1, None)], [article(None, at(1))]], ids=["undated", "no stories"])
def test_thin_results_work_in_every_form(newstopics, tmp_path, rows):
    folder = write_result(tmp_path / "out", rows).folder
    assert "1 article" in newstopics("show", folder)
    assert "1 article" in newstopics("show", folder, "--markdown")
    assert "articles 1" in newstopics("show", folder, "--export", tmp_path / "news.xlsx")


def test_an_empty_window(newstopics, newsroom_folder):
    text = newstopics("show", newsroom_folder, "--since", "24h", "--as-of", "2021-01-01", "--language", "en")
    assert "No story matches" in text and "history" not in text


@pytest.mark.parametrize("form", [(), ("--markdown",)])
def test_a_storys_reports_of_the_window_are_marked(newstopics, newsroom_folder, form):
    lines = newstopics("show", newsroom_folder, f"#{FIRE}", *MORNING, "--language", "en", *form).splitlines()
    assert ["new" in line for line in lines if "晚报" in line] == [True, True, False]


@pytest.mark.parametrize(
    ("command", "option", "name"), [("show", "--export", "a.xlsx"), ("report", "--out", "a.html")]
)
def test_a_full_disk_is_explained(newstopics, newsroom_folder, tmp_path, monkeypatch, command, option, name):
    def full(_):
        raise OSError(errno.ENOSPC, "Error writing bytes to file")

    monkeypatch.setattr(files, "create_file", full)
    with pytest.raises(SystemExit, match=f"Cannot write .*{name}: No space left"):
        newstopics(command, newsroom_folder, option, tmp_path / name)


def test_the_example_takes_a_result_with_no_stories(tmp_path):
    example = Path(__file__).parents[3] / "examples" / "read_results.py"
    folder = write_result(tmp_path / "out", [article(None, at(1))]).folder
    assert b"in 0 stories" in subprocess.check_output([sys.executable, example, folder])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--export", "news.csv"], "End its name in .xlsx"),
        (["--limit", "-1"], "0 or more"),
        (["--watchlist", "absent.txt"], "Cannot read the watchlist"),
        (["9" * 30], "has no story"),
    ],
)
def test_mistakes_get_a_message(newstopics, newsroom_folder, arguments, message):
    with pytest.raises(SystemExit, match=message):
        newstopics("show", newsroom_folder, *arguments)


def test_show_loads_neither_numba_nor_beam(newsroom_folder):
    code = (
        "import sys; from pipelines.cli.main import main; main(sys.argv[1:]);"
        "sys.exit(any(map(sys.modules.get, ['numba', 'apache_beam'])))"
    )
    command = [sys.executable, "-c", code, "show", newsroom_folder, *MORNING, "--markdown"]
    assert subprocess.run(command, capture_output=True).returncode == 0


def test_both_languages_fill_the_same_blanks():
    english, chinese = all_labels().values()
    for name, label in english.items():
        assert set(re.findall(r"{\w+}", str(label))) == set(re.findall(r"{\w+}", chinese[name])), name
