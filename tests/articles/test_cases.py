"""Fictional, model-written files in the shapes that people really have, read as a batch and by a feed."""

import os
import shutil
from pathlib import Path

import pytest

from ldatransforms.articles.settings import ReadSettings
from ldatransforms.errors import UserError
from pipelines.feed.sources.folder import FolderSource
from tests.articles.reading import read
from tests.pipelines.feed.feeding import Reader

CASES = Path(__file__).parent / "cases"
URLS = ["https://news.example/a/1.html", "https://news.example/a/2.html"]
DAYS = ["2024-03-01 00:00", "2024-03-02 00:00"]
ZH = {
    "title": ["青岚港新码头今日启用", "云杉县图书馆延长开放时间"],
    "text": [
        "青岚港三号码头今日启用，首艘货轮上午靠泊。港务部门表示，新码头每年可装卸八十万个集装箱，周边道路也将在年内拓宽。",
        "云杉县图书馆宣布，从下周起每晚开放到十点。馆方说，新增的两间自习室可容纳三百名读者，周末还将举办讲座。",
    ],
    "published": ["2024-03-01 08:30", "2024-03-02 09:15"],
    "source": ["青岚日报", "云杉晚报"],
    "url": URLS,
}
EN = {
    "title": ["Harbour town opens a new pier", "Library extends its evening hours"],
    "text": [
        "The town of Eastmere opened its third pier on Friday, and the first ferry docked before noon. "
        "Officials said that the pier would double the number of crossings by the summer.",
        "The county library at Westfold will stay open until ten from next week. Two new reading rooms will "
        "seat three hundred people, and lectures are planned for the weekends.",
    ],
    "published": DAYS,
    "source": ["Eastmere Courier", "Westfold Post"],
}
AT_NINE_UTC = {"published": ["2024-03-01 17:00", "2024-03-02 17:00"], "url": URLS}
EXPECTED = {
    **dict.fromkeys(["pages", "news.warc.gz", "detail_url.json", "wechat.xlsx"], ZH),
    **dict.fromkeys(["lexis.TXT", "nexis.docx", "factiva.html"], EN),
    "nexis.html": EN | {"text": [f"{text} {text}" for text in EN["text"]]},
    "news.db": ZH | {"source": [None, None]},
    "markdown": {"title": ZH["title"], "text": ZH["text"], "published": DAYS},
    "gbk_folder": {
        "title": [EN["title"][0], *ZH["title"][::-1]],
        "text": [f"{EN['text'][0]} “It’s the town’s best day,” one of them said.", *ZH["text"][::-1]],
        "published": [*DAYS, DAYS[0]],
    },
    "texts.zip": {"text": list(map("{}\n{}".format, ZH["title"], ZH["text"]))},
    "event_registry.json": EN | AT_NINE_UTC,
    "json_feed.json": AT_NINE_UTC | {"title": EN["title"], "source": [EN["source"][0]] * 2},
    "search_items.json": ZH | {"text": [text[:22] for text in ZH["text"]]},
    "doc_entities.xml": {"title": ["青岚市R&D经费增长一成"], "url": ["https://news.example/a?x=1&y=2"]},
    "english_gbk.csv": {"title": ["Japan’s economy grows", "Rates rise"]},
    "euc_kr.csv": {
        "title": [
            *("부산항 창고에서 화재", "부산항 화재 진압", "한국은행 기준금리 인상"),
            *("기준금리 또 올랐다", "손흥민 결승골", "토트넘 승리"),
        ]
    },
    "stray_quote.csv": {"title": ["Fire at port", "Rates rise", "Cup final", "Screen sizes", "Storm hits"]},
}


@pytest.mark.parametrize("name", EXPECTED)
def test_a_case_is_read_right_and_a_feed_reads_it_the_same(tmp_path, name):
    if (CASES / name).is_dir():
        shutil.copytree(CASES / name, tmp_path, dirs_exist_ok=True)
    else:
        shutil.copy(CASES / name, tmp_path)
    for path in tmp_path.rglob("*"):
        os.utime(path, (0, 0))
    got = read(CASES / name)
    found = {field: got[field] for field in EXPECTED[name]}
    if "published" in found:
        found["published"] = [str(time)[:16] for time in found["published"]]
    assert found == EXPECTED[name]
    assert got.tally.rejected == (name == "search_items.json")

    feed = Reader(lambda: FolderSource(str(tmp_path), ReadSettings()))
    feed.drain()
    assert (feed.articles, len(feed.rejected)) == (got.table.to_pylist(), got.tally.rejected)


def test_dumps_are_named_with_the_way_to_convert_them(tmp_path):
    shutil.copy(CASES / "news.sql", tmp_path / "news.sql")
    for path in (tmp_path, shutil.copy(CASES / "news.sql", tmp_path.parent / "dump.txt")):
        with pytest.raises(UserError, match="SQL dump.*export the table"):
            read(path)
    (tmp_path / "news").write_bytes(b"\x16\0\0\0\x07_id\0" + bytes(13))
    with pytest.raises(UserError, match="bsondump"):
        read(tmp_path / "news")
    shutil.copy(CASES / "detail_url.json", tmp_path / "news")
    assert read(tmp_path).tally.skipped == [str(tmp_path / "news.sql")]
