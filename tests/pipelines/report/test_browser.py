"""The page as a reader uses it, offline and served."""

import json

import pyarrow as pa

from tests.pipelines.report.browsers import in_both_browsers, in_both_forms, ranked, top_of
from tests.results.briefing.folders import (
    BRIDGE,
    BULLETIN,
    COFFEE,
    EXAM,
    FIRE,
    MORNING,
    TRADE,
    article,
    at,
    newsroom,
    write_result,
)


@in_both_browsers
def test_from_the_mornings_ranking_down_to_an_original(opened, newsroom_folder):
    page = opened(newsroom_folder, *MORNING)
    assert page.text("h1") == "2020年4月8日 08:00 – 4月9日 08:00"
    assert ranked(page)[:3] == [FIRE, EXAM, TRADE] and BULLETIN not in ranked(page)
    assert page.texts(f"[data-story='{BRIDGE}'] .badge") == ["再度活跃"]
    assert page.text(".bulletins summary") == "1 组例行通报 · 8 篇"
    assert "内容截至 2020年4月9日 08:00" in page.text("footer") and "生成于" in page.text("footer")

    page.click(f"[data-story='{FIRE}'] .headline")
    assert page.value("document.title").startswith(page.text("h1"))
    assert page.each(".subtopic", "node.dataset.subtopic") == ["11", "10"] and "扑灭" not in page.text()
    page.click("[data-subtopic='10'] .earlier > summary")
    page.says("4月7日 20:00山火 发生 救援晚报最早收录", ".earlier .report")
    assert page.each(".earlier a[target]", "node.href") == ["https://example.com/fire"]
    assert "山火 发生 转载" not in page.text()
    page.click(".earlier .copies summary")
    page.says("山火 发生 转载")

    page.back()
    page.click(".orders a[href*=rising]")
    assert ranked(page) == [EXAM]


@in_both_browsers
@in_both_forms
def test_picked_days_give_what_show_gives(opened, newstopics, newsroom_folder, form):
    page = opened(newsroom_folder, form=form, address="lang=en")
    for since, as_of in [
        ("2020-04-02", "2020-04-02"),
        ("2020-04-02", "2020-04-07"),
        ("2020-04-08", "2020-04-08"),
    ]:
        page.fill("#to", as_of)
        page.fill("#from", since)
        shown = json.loads(
            newstopics("show", newsroom_folder, "--since", since, "--as-of", as_of, "--limit", 30, "--json")
        )
        stories = shown["stories"]
        assert ranked(page) == [story["story_id"] for story in stories]
        assert page.texts(".ranking .headline") == [story["headline"] for story in stories]
        assert page.texts(".ranking .badge:first-child") == [story["status"] for story in stories]
        keywords = page.each(".ranking .keywords", "[...node.children].map(word => word.textContent)")
        assert keywords == [story["keywords"][:5] for story in stories]
        assert page.each("[data-rising]", "Number(node.dataset.rising)") == [
            s["story_id"] for s in shown["rising"]
        ]
        assert page.text(".heading .facts span") == f"{shown['window']['articles']} articles"
    assert shown["rising"]


def test_dates_that_cannot_be_answered_say_why(opened, newsroom_folder):
    page = opened(newsroom_folder, "--as-of", "2020-04-04T08:00", "--language", "en", watching="瑞幸")
    page.go("from=2020-04-04&to=2020-04-08")
    assert "cut off at 4 Apr 2020 08:00" in page.text(".notice") and page.text("h1").endswith("4 Apr 08:00")
    for address, reason in [
        ("from=2020-04-05&to=2020-04-08", "cut off at 4 Apr 2020 08:00"),
        ("from=2020-04-03&to=2020-04-02", "is after the last"),
        ("to=2020-03-02", "outside the collection"),
    ]:
        page.go(address)
        assert reason in page.text() and "0 articles" not in page.text() and "no mention" not in page.text()


@in_both_forms
def test_the_strong_bars_add_up_to_the_heading(opened, tmp_path, form):
    rows = [article(1 + n % 3, at(1, 0.7 * n)) for n in range(300)] + [article(1, None)]
    page = opened(write_result(tmp_path / "out", rows).folder, form=form, address="period=day")
    strong = "Object.values(Chart.instances)[0].data.datasets[0].data.reduce((a, b) => a + b)"
    assert page.value(strong) == 35 and page.text(".heading .facts span") == "35 articles"
    page.go("period=all")
    assert page.value(strong) == 300 and "1 more article is undated" in page.text("aside")


@in_both_forms
def test_search_and_filters(opened, newsroom_folder, form):
    page = opened(newsroom_folder, form=form, address="lang=en")

    def search(query):
        page.fill("#search", query)
        page.until(lambda: page.value("document.title").partition(" · ")[0], query)
        return page.each(".story", "Number(node.dataset.story)")

    for query in ("起因 山火", "山火，起因", "山火起因", '"山火 起因" -扑救', "(起因 OR 调查) AND NOT 高考"):
        assert search(query) == [FIRE] and page.text(".story .facts b") == "4 articles"
    for query in (f"{BRIDGE}", f"＃{BRIDGE}", f"事件 {BRIDGE}", f"story #{BRIDGE}"):
        assert search(query)[0] == BRIDGE
    assert search("病例") == [BULLETIN]
    assert search("貿易") == [TRADE] and page.text(".headline mark") == "贸易"
    bars = "Object.values(Chart.instances)[0].data.datasets[0].data"
    assert page.value(bars) == [3] * 8 + [0]
    page.click("[data-key=by] a[href*=week]")
    assert page.value(bars) == [15, 9]
    page.click(".orders a[href*=articles]")
    assert len(page.texts(".hit")) == 26
    assert search("瑞幸") == [] and page.texts(".sentence mark") == ["瑞幸"] * (form == "served")

    page.click("#filters .clear")
    assert page.value("document.getElementById('search').value") == ""
    page.fill("#source", "晚报")
    page.click(".story .headline")
    assert page.texts(".story-heading .facts b, .subtopic .facts b") == ["3 articles"] * 2
    assert "only the 3 of this story's 9" in page.text(".notice")


@in_both_forms
def test_a_clients_row_opens_just_its_articles(opened, tmp_path, form):
    rows = [
        article(1, at(1, n / 2), f"疫情 进展{n}", text="世卫组织作了说明。" * (n % 4 == 0)) for n in range(20)
    ]
    page = opened(write_result(tmp_path / "out", rows).folder, form=form, watching="世卫组织\n瑞幸")
    assert page.text(".watchlist li .facts").endswith("5 篇") and not page.texts(".story .watched")
    page.click(".watchlist li a")
    assert page.texts(".report .sentence mark") == ["世卫组织"] * 5 and len(page.texts(".report")) == 5
    assert not page.texts(".watched")
    page.click("#tabs a[href*=clients]")
    assert page.text(".client .facts b") == "5 篇" and "没有提及瑞幸" in page.text()


@in_both_forms
def test_the_period_since_the_last_briefing(opened, newstopics, tmp_path, form):
    folder = write_result(tmp_path / "out", newsroom()).folder
    newstopics("show", folder, "--as-of", "2020-04-08T14:00", "--record")
    shown = json.loads(newstopics("show", folder, "--since", "last", "--json"))
    page = opened(folder, "--since", "last", form=form, address="period=last")
    assert ranked(page) == [story["story_id"] for story in shown["stories"]] and EXAM not in ranked(page)


@in_both_forms
def test_sections(opened, tmp_path, form):
    rows = [article(n, at(1, n), channel=["财经", "体育", "财经", None][n % 4]) for n in range(1, 17)]
    page = opened(write_result(tmp_path / "out", rows).folder, form=form)
    page.fill("#sections", "channel")
    assert page.texts(".section h2") == ["财经8 articles", "体育4 articles", "Other4 articles"]
    page.click(".section .more")
    assert sorted(ranked(page)) == list(range(2, 17, 2))


@in_both_browsers
def test_back_returns_to_the_same_place_and_typing_is_one_step(opened, newsroom_folder):
    page = opened(newsroom_folder, "--language", "en")
    page.click(".ranking .more")
    page.until(lambda: len(ranked(page)), 80)
    link = f"[data-story='{ranked(page)[60]}'] .headline"
    page.run(f"document.querySelector({json.dumps(link)}).scrollIntoView({{block: 'center'}})")
    top = top_of(page, link)
    page.click(link)
    assert page.value("scrollY") == 0
    page.back()
    assert len(ranked(page)) == 80 and abs(top_of(page, link) - top) <= 1
    assert page.each(link, "node === document.activeElement") == [True]

    page.type("#from", "04072020")
    page.shows("h1", ["7 Apr – 9 Apr 2020"])
    page.back()
    assert page.value("[location.hash, document.getElementById('from').value]") == ["", "2020-04-01"]


@in_both_forms
def test_a_link_to_an_article_survives_the_feeds_growth(opened, tmp_path, form):
    rows = [article(1, at(5, n / 2), f"报道 之{n}", key=f"key{n}") for n in range(30)]
    page = opened(write_result(tmp_path / "old", rows).folder, address="story=1")
    link = page.each(".permalink", "node.hash.slice(1)")[3]
    earlier = [article(2, at(4, n / 2), f"更早 之{n}") for n in range(30)]
    grown = write_result(
        tmp_path / "new", earlier + [row | {"story_id": 2, "subtopic_id": 20} for row in rows]
    )
    page = opened(grown.folder, form=form, address=link)
    assert page.texts(".wanted .body > :first-child") == ["报道 之3"] and 0 < top_of(page, ".wanted") < 800


@in_both_forms
def test_a_story_shows_how_it_began(opened, tmp_path, form):
    rows = [
        article(1, at(-400), "山火 旧日期"),
        article(1, at(1, 9), "山火 发生"),
        *(article(1, at(1, 20 + n), f"山火 遇难{n}", subtopic_id=11) for n in range(3)),
        *(article(1, at(3, n), f"山火 扑救{n}", key=f"v{n}") for n in range(6)),
        article(1, at(4), "山火 扑救0 更新", version_of="v0", duplicate_of="v0"),
        *(article(2, at(-500 + n), "林区 防火") for n in range(9)),
    ]
    folder = write_result(tmp_path / "out", rows, story_columns={"related": {1: [2]}}).folder
    page = opened(folder, form=form, address="story=1&lang=en")
    assert page.texts("button.lane time") == ["1 Apr 2020 09:00", "1 Apr 2020 20:00"]
    assert top_of(page, ".ticks") < top_of(page, "button.lane") < 800
    assert page.text("g:has(.first) title") == "1 Apr 2020 08:00–10:00 · 1 article\nfirst report: 山火 发生"
    assert "山火 遇难0first report" in page.text("[data-subtopic='11']")
    assert page.texts(".story-heading .facts")[1] == "11 articles2 sub-topics1 Apr – 4 Apr 2020"
    page.click("[data-subtopic='10'] .more")
    assert "山火 扑救0 更新newest of 2 versions" in page.text()
    assert len(page.texts(".report")) == 11 and "山火 旧日期date set aside" in page.texts(".report")[7]
    page.click(".related a")
    assert page.text("h1") == "林区 防火"


def test_a_phone_shows_what_was_tapped_and_never_scrolls_sideways(opened, newsroom_folder):
    page = opened(newsroom_folder, form="served", watching="瑞幸", size=(360, 740))
    assert top_of(page, ".watchlist") < top_of(page, ".ranking")
    for link, landmark in [
        ("#language", ".watchlist"),
        (".watchlist li a", f"[data-subtopic='{COFFEE}0']"),
        ("#tabs a[href*=clients]", ".client"),
        ("#tabs a[href*=topics]", ".chart.map"),
        ("a.topic:last-child", ".topic-detail"),
        ("a.topic:first-child", ".topic-detail"),
        ("a.topic:last-child", ".topic-detail"),
        ("#tabs a[href*=run]", ".tiles"),
    ]:
        page.click(link)
        assert 0 < top_of(page, landmark) < (400 if "topic-" in landmark else 740)
        assert page.value("document.documentElement.scrollWidth") <= 360


def test_topics_and_the_runs_summary(opened, tmp_path):
    curve = {"topics": [2, 3, 4], "score": [-9.0, -7, -8], "chosen": [False, True, False]}
    curve |= {"method": ["perplexity"] * 3, "measure": ["likelihood"] * 3}
    folder = write_result(tmp_path / "out", newsroom(), k_curve=pa.table(curve)).folder
    page = opened(folder, "--language", "en", address="view=topics")
    assert "3 topics, chosen by perplexity" in page.text() and "topics.parquet" in page.text(".topic-detail")
    drawn = page.value(
        "Object.values(Chart.instances).map(c => [c.config.type, c.data.datasets[0].data.length])"
    )
    assert dict(drawn) == {"bubble": 3, "line": 9, "scatter": 3}
    page.click("a.topic[href*='topic=2']")
    assert page.text(".topic-detail .bars span") == "word8"
    page.click(".topic-detail h3 a")
    assert ranked(page)[0] == EXAM

    page.click("#tabs a[href*=run]")
    for fact in ("not JSON1", "news.jsonl1line 7", "lda.seed7", "fit1.5 s", "Undated1", "not charted)1"):
        assert fact in page.text()


def test_the_chinese_page_gives_reasons_in_chinese(page, newstopics, sample_path, tmp_path):
    (tmp_path / "news.jsonl").write_bytes(sample_path.read_bytes() + b"{broken\n")
    newstopics("run", tmp_path / "news.jsonl", "--out", tmp_path / "out")
    page.open(f"{(tmp_path / 'out' / 'report.html').as_uri()}#view=run&lang=zh")
    assert page.text(".rejects") == "news.jsonl1第 71 行不是有效的 JSON" and "not valid" not in page.text()
