"""What the offline and the served page cost on the crawl, and what six mornings' briefings lead with."""

import re
import shutil
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from playwright.sync_api import sync_playwright

from benchmarks.rows import Row
from benchmarks.serving import measure_views
from ldatransforms.results import Results, open_results
from ldatransforms.results.briefing.briefing import Briefing
from pipelines.batch import run_batch
from pipelines.report.page import render_page

_QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic", "--disable-sync"]
_MORNINGS = [f"2020-{day}T08:00" for day in ("03-30", "03-31", "04-01", "04-02", "04-03", "04-04")]
_CASE_COUNT = re.compile(r"新增.*[0-9]+例|[0-9]+例.*(?:输入|确诊)")
_FIRST_SCREEN = 8


def measure(data: Path) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        yield from _briefings(run_batch([data / "feed_chinanews.jsonl.gz"], folder / "feed"), folder)
        run_batch([data / "crawl.jsonl.gz"], folder / "crawl")
        start = time.perf_counter()
        page = render_page(Briefing.of(open_results(folder / "crawl")))
        yield _at_most("Building the page of crawl", "s", time.perf_counter() - start, 0.3)
        yield _at_most("The page of crawl", "MB", len(page) / 1e6, 10)
        yield _at_most("Opening it in Chromium", "s", _seconds_to_open(folder / "crawl" / "report.html"), 2)
        yield from measure_views(folder / "crawl")


def _briefings(results: Results, folder: Path) -> Iterator[Row]:
    headlines = [
        [story["headline"] for story in results.briefing("24h", morning, limit=50)["stories"]]
        for morning in _MORNINGS
    ]
    for news in ("西昌", "高考"):
        rank = next((place for place, line in enumerate(headlines[2], 1) if news in line), 51)
        yield _at_most(f"feed_chinanews on 1 April: {news}", "rank", rank, _FIRST_SCREEN)
    led = sum(bool(_CASE_COUNT.search(day[0])) for day in headlines)
    yield _at_most("feed_chinanews: mornings led by a case count", "of 6", led, 0)
    (folder / "names.txt").write_text("瑞幸", "utf-8")
    [watched] = results.briefing("24h", _MORNINGS[-1], folder / "names.txt")["watchlist"]
    yield Row("feed_chinanews on 4 April: 瑞幸", "articles", len(watched["articles"]), target=3)


def _seconds_to_open(path: Path) -> float:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=_QUIET)
        page = browser.new_page(offline=True)
        start = time.perf_counter()
        page.goto(path.as_uri())
        page.wait_for_selector(".story")
        return time.perf_counter() - start


def _at_most(work: str, unit: str, figure: float, target: float) -> Row:
    return Row(work, unit, figure, target=target, higher_is_better=False)
