"""The served page as an editor changes the result, and as a feed does."""

import json

from ldatransforms.results import open_results
from tests.pipelines.feed.feeding import append, following, lines, records, until
from tests.pipelines.report.browsers import in_both_browsers, ranked, top_of
from tests.results.briefing.folders import (
    HOSTILE,
    newsroom,
    write_result,
)


def test_the_watchlist_is_edited_on_the_page(opened, tmp_path):
    page = opened(write_result(tmp_path, newsroom()).folder, form="served", address="view=clients&lang=en")
    page.click(".edit-watchlist")
    page.until(lambda: page.texts("dialog textarea"), [""])
    page.fill("dialog textarea", "-瑞幸")
    page.click("dialog .main")
    page.says("has the line '-瑞幸'", "dialog .fault")
    page.fill("dialog textarea", "瑞幸, Luckin")
    page.click("dialog .main")
    page.shows(".client .sentence", ["瑞幸咖啡承认造假。"])
    assert (tmp_path / "watchlist.txt").read_text("utf-8") == "瑞幸, Luckin"


def test_every_correction_is_made_and_undone_by_clicking(opened, newstopics, sample_path, tmp_path):
    newstopics("run", sample_path, "--out", tmp_path / "out")

    def stories():
        return open_results(tmp_path / "out").articles(["story_id"])["story_id"].to_pylist()

    def correct(*clicks, said):
        for selector in clicks:
            page.click(selector)
        page.says(said, "#toast")

    before = stories()
    page = opened(tmp_path / "out", form="served", address="lang=en")
    first, second = ranked(page)[:2]
    page.click(".ranking .headline")
    size = before.count(first)
    page.click(".rename")
    page.fill("dialog input", HOSTILE[0])
    correct("dialog .main", said="renamed")
    assert page.text("h1") == HOSTILE[0]

    page.click(".subtopic .move")
    page.fill("dialog input", f"#{second}")
    page.until(lambda: [f"Story {second} " in text for text in page.texts(".choice")], [True])
    correct(".choice", said="moved")
    assert stories().count(first) < size
    correct("#toast .undo", said="undone")
    assert stories() == before
    page.click(".actions .merge")
    page.fill("dialog input", f"story {second}")
    page.until(lambda: [f"Story {second} " in text for text in page.texts(".choice")], [True])
    correct(".choice", said="merged")
    assert len(set(stories())) == len(set(before)) - 1
    correct(".subtopic:last-child .split", said="now a story")
    assert len(set(stories())) == len(set(before))
    correct(".hide", said="hidden")
    page.click(".back")
    assert first not in ranked(page)

    page.click("#tabs a[href*=edits]")
    for left in (3, 2, 1, 0):
        page.click(".edit .undo")
        page.until(lambda: len(page.texts(".edit .undo")), left)
    assert stories() == before and page.each(".edit", "node.dataset.state") == ["undone"] * 5


@in_both_browsers
def test_an_open_page_follows_a_feeds_step_and_a_correction(opened, tmp_path):
    (tmp_path / "in").mkdir()
    append(tmp_path / "in" / "news.jsonl", lines(records()[:600]))
    with following(tmp_path / "in", tmp_path / "out") as steps:
        until(lambda: steps and (tmp_path / "out" / "stories.parquet").exists())
        page = opened(tmp_path / "out", form="served", address="lang=en&period=all", size=(1280, 500))
        assert page.text(".heading .facts span") == "600 articles"
        page.run("scrollTo(0, 400)")
        row = page.each(".ranking .story", "node.getBoundingClientRect().top >= 0 && node.dataset.story")
        link = f"[data-story='{next(filter(None, row))}'] .headline"
        page.run(f"document.querySelector({json.dumps(link)}).focus({{preventScroll: true}})")
        top = top_of(page, link)

        append(tmp_path / "in" / "news.jsonl", lines(records()[600:]))
        page.until(lambda: page.text(".heading .facts span"), "900 articles")
        assert abs(top_of(page, link) - top) <= 1 and page.each(link, "node === document.activeElement") == [
            True
        ]
        page.says("new articles have come in", "#toast")

        first, second = ranked(page)[:2]
        sizes = page.each(".ranking .facts b", "parseInt(node.textContent)")
        page.go(f"lang=en&period=all&story={first}")
        page.click(".actions .merge")
        page.fill("dialog input", str(second))
        page.until(lambda: [f"Story {second} " in text for text in page.texts(".choice")], [True])
        page.click(".choice")
        page.shows(".story-heading .facts b", [f"{sizes[0] + sizes[1]} articles"])
        page.click("#toast .undo")
        page.shows(".story-heading .facts b", [f"{sizes[0]} articles"])
