"""The page of results that are hostile, thin or too large to hold whole."""

from pathlib import Path

import pytest

from pipelines.report import page as pages
from tests.pipelines.report.browsers import in_both_browsers, in_both_forms
from tests.results.briefing.folders import (
    HOSTILE,
    article,
    at,
    write_result,
)


@in_both_browsers
@in_both_forms
def test_hostile_text_stays_text(opened, hostile_folder, tmp_path, form):
    page = opened(hostile_folder, form=form, watching="SUM(1\nhacked")
    for address, text in [
        ("story=1", HOSTILE[0]),
        ("story=2", HOSTILE[3]),
        ("view=clients", HOSTILE[3]),
        ("q=hacked&order=articles", HOSTILE[3]),
        ("sections=source", HOSTILE[0]),
        (f"story={HOSTILE[0]}", "<img src=x"),
        (f"client={HOSTILE[0]}&lang=constructor&view=constructor&order=x&period=x", "<img src=x"),
    ]:
        page.go(address)
        assert text in page.text()
        links = page.each("a", "node.getAttribute('href')")
        assert all(link.startswith(("#", "https://example.com/a", "api/")) for link in links)
        assert page.value("[window.hacked ?? null, document.images.length]") == [None, 0]
    assert form == "served" or "<img src=x" not in Path(tmp_path, "report.html").read_text("utf-8")


@in_both_forms
@pytest.mark.parametrize(
    "rows", [[article(1, None)] * 2, [article(None, at(1))]], ids=["undated", "no stories"]
)
def test_thin_results_have_every_view(opened, tmp_path, rows, form):
    page = opened(write_result(tmp_path / "out", rows, topics=1).folder, form=form)
    is_dated = rows[0]["published"] is not None
    assert len(page.texts("#from")) == is_dated and ("No article has a date" in page.text()) != is_dated
    for address, text in [
        ("view=topics", "1 topic"),
        ("view=run", "Run summary"),
        ("story=1", "tory 1"),
        ("q=headline&order=articles&sections=topic", "A headline"),
    ]:
        page.go(address)
        assert text in page.text()


def test_a_partial_page_says_so_and_still_counts_everything(opened, tmp_path, monkeypatch):
    monkeypatch.setattr(pages, "MAX_ARTICLES", 20)
    rows = [article(1 + n % 2, at(1 + n // 50, n % 24)) for n in range(200)]
    merges = [{"level": "story", "id": 9, "merged_into": 1}]
    page = opened(
        write_result(tmp_path / "out", rows, merges=merges).folder, address="from=2020-04-02&to=2020-04-03"
    )
    assert "lists 20 of 200 articles" in page.text(".notice")
    assert page.texts(".ranking .story .facts b") == ["50 articles"] * 2
    page.go("story=9")
    assert "of the story's 100 articles" in page.text(".notice")


def test_a_short_storys_sparkline_is_labelled_in_days(opened, tmp_path):
    rows = [article(1, at(1)), article(1, at(12)), article(2, at(100))]
    page = opened(write_result(tmp_path / "out", rows).folder)
    assert page.texts("[data-story='1'] .trend span") == ["2020-04-01", "04-12"]
