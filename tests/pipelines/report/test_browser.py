"""The page in headless Chromium. Every test also fails on a console error or on any request for anything."""

from pathlib import Path

import pyarrow as pa
import pytest
from playwright.sync_api import expect, sync_playwright

from pipelines.report import page as pages
from tests.results.briefing.folders import (
    BRIDGE,
    BULLETIN,
    COFFEE,
    EXAM,
    FIRE,
    HOSTILE,
    MORNING,
    TRADE,
    article,
    at,
    newsroom,
    write_result,
)
from tests.servers import program

QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def context():
    chromium = program("chromium")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=[*QUIET, "--disable-sync"])
        # The reader's own zone must change nothing.
        yield browser.new_context(offline=True, timezone_id="America/New_York")
        browser.close()


@pytest.fixture
def open_report(context, newstopics, tmp_path):
    page, path, faults = context.new_page(), tmp_path / "report.html", []
    page.on("console", lambda message: message.type == "error" and faults.append(message.text))
    page.on("pageerror", lambda error: faults.append(error.stack))
    page.on("request", lambda request: request.url.startswith(path.as_uri()) or faults.append(request.url))

    def open_page(folder, *options, address="", size=(1280, 800)):
        newstopics("report", folder, *options, "--out", path)
        page.set_viewport_size({"width": size[0], "height": size[1]})
        page.goto(f"{path.as_uri()}#{address}")
        expect(page.locator("#tabs a")).to_have_count(3)
        return page

    yield open_page
    page.close()
    assert not faults


def ranked(page):
    return [
        int(id)
        for id in page.locator(".ranking .story").evaluate_all("rows => rows.map(r => r.dataset.story)")
    ]


def test_from_the_mornings_ranking_down_to_an_original(open_report, newsroom_folder):
    page = open_report(newsroom_folder, *MORNING)
    expect(page.locator("h1")).to_have_text("2020年4月8日 08:00 – 4月9日 08:00")
    assert ranked(page)[:3] == [FIRE, EXAM, TRADE] and BULLETIN not in ranked(page)
    expect(page.locator(f"[data-story='{BRIDGE}'] .badge")).to_have_text("再度活跃")
    expect(page.locator(".bulletins summary")).to_have_text("1 组例行通报 · 8 篇")
    expect(page.locator(f"[data-story='{FIRE}'] .spark")).to_be_visible()

    page.click(f"[data-story='{FIRE}'] .headline")
    expect(page.locator("button.lane")).to_have_count(2)
    expect(page.locator(".subtopic").first).to_have_attribute("data-subtopic", "11")
    assert "扑灭" not in page.inner_text("main")
    page.click("[data-subtopic='10'] .earlier > summary")
    first = page.locator(".earlier .report").first
    expect(first).to_contain_text("4月7日 20:00山火 发生 救援晚报最早收录")
    expect(first.locator("a[target]")).to_have_attribute("href", "https://example.com/fire")
    expect(page.get_by_text("山火 发生 转载")).to_have_count(0)
    first.locator("summary").click()
    expect(page.get_by_text("山火 发生 转载")).to_be_visible()

    page.go_back()
    page.click(".orders a:has-text('升温')")
    expect(page.locator(".ranking .story")).to_have_count(1)
    assert ranked(page) == [EXAM]


def test_search_and_filters(open_report, newsroom_folder):
    page = open_report(newsroom_folder, "--language", "en")
    stories = page.locator(".ranking .story")
    page.fill("#search", "起因 山火")
    expect(stories).to_have_count(1)
    expect(stories).to_contain_text("4 articles")
    page.fill("#search", "病例")
    expect(stories).to_have_attribute("data-story", str(BULLETIN))
    page.fill("#search", f"#{EXAM}")
    expect(stories).to_have_attribute("data-story", str(EXAM))
    page.fill("#search", "(no such")
    expect(page.locator(".empty")).to_contain_text("No story matches")
    page.click("#filters .clear")
    expect(page.locator("#search")).to_have_value("")

    page.select_option("#source", "晚报")
    expect(stories).to_have_count(1)
    expect(stories).to_contain_text("3 articles")
    page.fill("#from", "2020-04-08")
    expect(stories).to_contain_text("2 articles")
    page.select_option("#source", "")
    page.fill("#from", "2020-04-02")
    page.fill("#to", "2020-04-02")
    expect(page.locator("h1")).to_have_text("2 Apr 2020")
    expect(stories).to_have_count(12)
    assert ranked(page)[0] == TRADE and BRIDGE in ranked(page)
    expect(page.locator(f"[data-story='{BRIDGE}'] .headline")).to_have_text("大桥 封闭")

    page.click(".segments a:has-text('All time')")
    page.click(".orders a:has-text('Latest')")
    expect(stories.first).to_have_attribute("data-story", str(FIRE))
    page.click(".ranking .more")
    expect(stories).to_have_count(80)


def test_a_phone_shows_the_watchlist_first_and_never_scrolls_sideways(open_report, newsroom_folder, tmp_path):
    (tmp_path / "names.txt").write_text("瑞幸\n", "utf-8")
    page = open_report(newsroom_folder, *MORNING, "--watchlist", tmp_path / "names.txt", size=(360, 740))
    assert page.locator(".watchlist").bounding_box()["y"] < page.locator(".ranking").bounding_box()["y"]
    for link, landmark in [
        ("#language", ".ranking"),
        (".watchlist li a", f"[data-subtopic='{COFFEE}0'] .wanted"),
        ("#tabs a >> nth=1", ".topic-detail"),
        ("#tabs a >> nth=2", ".tiles"),
    ]:
        page.click(link)
        expect(page.locator(landmark)).to_be_visible()
        assert page.evaluate("() => document.documentElement.scrollWidth") <= 360


def test_topics_and_the_runs_summary(open_report, tmp_path):
    curve = {"topics": [2, 3, 4], "score": [-9.0, -7, -8], "chosen": [False, True, False]}
    curve |= {"method": ["perplexity"] * 3, "measure": ["likelihood"] * 3}
    folder = write_result(tmp_path / "out", newsroom(), k_curve=pa.table(curve)).folder
    page = open_report(folder, "--language", "en", address="view=topics")
    expect(page.locator("main")).to_contain_text("3 topics, chosen by perplexity")
    drawn = page.evaluate(
        "() => Object.values(Chart.instances).map(c => [c.config.type, c.data.datasets[0].data.length])"
    )
    assert dict(drawn) == {"bubble": 3, "line": 9, "scatter": 3}
    page.click("a.topic:has-text('Topic 2')")
    expect(page.locator(".topic-detail .bars span").first).to_have_text("word8")
    page.get_by_text("See all").click()
    expect(page.locator(".ranking .story").first).to_have_attribute("data-story", str(EXAM))

    page.click("#tabs a:has-text('Run')")
    for fact in ("not JSON1", "news.jsonlline 7", "lda.seed7", "fit1.5 s", "Undated1", "not charted)1"):
        expect(page.locator("main")).to_contain_text(fact)


def test_hostile_text_stays_text(open_report, hostile_folder, tmp_path):
    (tmp_path / "names.txt").write_text("SUM(1", "utf-8")
    page = open_report(hostile_folder, "--watchlist", tmp_path / "names.txt")
    expect(page.locator(".watchlist li")).to_contain_text(HOSTILE[1])
    for address, text in [
        ("story=1", HOSTILE[0]),
        ("story=2", HOSTILE[3]),
        (f"story={HOSTILE[0]}", "<img src=x"),
    ]:
        page.evaluate("address => { location.hash = address }", address)
        expect(page.locator("main")).to_contain_text(text)
        links = page.locator("a").evaluate_all("links => links.map(link => link.getAttribute('href'))")
        assert all(link.startswith(("#", "https://example.com/a")) for link in links)
        assert page.evaluate("() => [window.hacked, document.images.length]") == [None, 0]
    assert "<img src=x" not in Path(tmp_path, "report.html").read_text("utf-8")


@pytest.mark.parametrize(
    "rows", [[article(1, None)] * 2, [article(None, at(1))]], ids=["undated", "no stories"]
)
def test_thin_results_have_every_view(open_report, tmp_path, rows):
    page = open_report(write_result(tmp_path / "out", rows, topics=1).folder)
    expect(page.locator("#from")).to_have_count(int(rows[0]["published"] is not None))
    for address, text in [("view=topics", "1 topic"), ("view=run", "Run summary"), ("story=1", "tory 1")]:
        page.evaluate("address => { location.hash = address }", address)
        expect(page.locator("main")).to_contain_text(text)


def test_a_partial_page_says_so_and_still_counts_everything(open_report, tmp_path, monkeypatch):
    monkeypatch.setattr(pages, "MAX_ARTICLES", 20)
    rows = [article(1 + n % 2, at(1 + n // 50, n % 24)) for n in range(200)]
    folder = write_result(
        tmp_path / "out", rows, merges=[{"level": "story", "id": 9, "merged_into": 1}]
    ).folder
    page = open_report(folder, address="from=2020-04-02&to=2020-04-03")
    expect(page.locator(".notice")).to_contain_text("lists 20 of 200 articles")
    expect(page.locator(".ranking .story .facts b")).to_have_text(["50 articles"] * 2)
    page.evaluate("() => { location.hash = 'story=9' }")
    expect(page.locator(".notice")).to_contain_text("of the story's 100 articles")


def test_dates_of_the_readers_own_show_no_other_days_rising(open_report, newsroom_folder):
    page = open_report(newsroom_folder, "--as-of", MORNING[-1], "--language", "en")
    expect(page.locator(f"[data-story='{EXAM}'] .badge.rising")).to_be_visible()
    for address, landmark in [("", "h1"), (f"story={EXAM}", ".story-heading"), ("order=rising", ".empty")]:
        page.evaluate("address => { location.hash = address }", f"from=2020-04-01&to=2020-04-08&{address}")
        expect(page.locator(landmark)).to_be_visible()
        expect(page.locator(".badge.rising, .rising-panel")).to_have_count(0)
    expect(page.locator(".empty")).to_contain_text("dates of your own")


def test_a_search_in_either_script_denies_no_mention(open_report, newsroom_folder, tmp_path):
    (tmp_path / "names.txt").write_text("瑞幸", "utf-8")
    page = open_report(newsroom_folder, *MORNING, "--watchlist", tmp_path / "names.txt", address="q=貿易")
    assert ranked(page) == [TRADE]
    expect(page.locator(".headline mark")).to_have_text("贸易")
    assert "没有" not in page.inner_text("main")


def test_an_undated_page_says_so_and_offers_topics(open_report, tmp_path):
    page = open_report(write_result(tmp_path / "out", [article(1, None), article(2, None)]).folder)
    expect(page.locator(".heading")).to_contain_text("No article has a date")
    page.click("aside li:has-text('Topic 2') a")
    expect(page.locator(".ranking .story")).to_have_count(1)


def test_a_topics_share_is_of_articles_like_its_chart(open_report, tmp_path):
    rows = [article(1, at(day)) for day in range(1, 21)]
    page = open_report(write_result(tmp_path / "out", rows).folder, address="view=topics")
    expect(page.locator(".topic-detail")).to_contain_text("Share of articles 80.0%")


def test_a_short_storys_sparkline_is_labelled_in_days(open_report, tmp_path):
    rows = [article(1, at(1)), article(1, at(12)), article(2, at(100))]
    page = open_report(write_result(tmp_path / "out", rows).folder)
    expect(page.locator("[data-story='1'] .trend span")).to_have_text(["2020-04-01", "04-12"])
