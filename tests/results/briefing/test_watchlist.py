import numpy as np
import pyarrow as pa
import pytest

from ldatransforms.errors import UserError
from ldatransforms.results import open_results
from ldatransforms.results.briefing import watchlist
from ldatransforms.results.briefing.watchlist import Entry, find_mentions, read_watchlist
from ldatransforms.store.commits import Writer
from tests.results.briefing.folders import SCHEMA, article, at, write_result


def test_the_file_takes_comments_and_chinese_commas(tmp_path):
    (tmp_path / "w").write_text("\ufeff# mine\n\n瑞幸，Luckin  Coffee、 -瑞幸路\r\n歼-20\n", "utf-8")
    assert read_watchlist(tmp_path / "w") == (Entry("瑞幸", ("Luckin Coffee",), ("瑞幸路",)), Entry("歼-20"))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"-only", "has the line '-only'"),
        (b"name, -", "has the line"),
        (b"x" * 101, "at most 100"),
        (b"name\n" * 2001, "over 2,000"),
    ],
)
def test_a_bad_file_is_refused(tmp_path, content, message):
    (tmp_path / "w").write_bytes(content)
    with pytest.raises(UserError, match=message):
        read_watchlist(tmp_path / "w")


@pytest.mark.parametrize(
    ("entry", "matching", "other"),
    [
        (Entry("华为"), ["华为发布", "華為發布"], ["华，为"]),
        (Entry("台積電"), ["台积电扩产"], ["台电"]),
        (Entry("ZTE", ("中兴",)), ["zte's ban", "禁止ZTE采购", "ＺＴＥ", "中兴"], ["aztec"]),
        (Entry("New York"), ["new\u00a0york", "New\nYork"], ["newyork"]),
        (Entry("C++", ("a.b(",)), ["C++ 17", "a.b("], ["C", "axb("]),
        (Entry("苹果", (), ("苹果日报",)), ["苹果日报称苹果降价"], ["苹果日报称"]),
        (Entry("苹果", (), ("果农",)), ["苹果降价"], ["果农的苹果"]),
    ],
)
def test_matching(entry, matching, other):
    assert entry.matches(pa.array(matching + other)).tolist() == list(range(len(matching)))


def test_text_is_searched_and_markup_is_not(tmp_path):
    texts = ["<p>瑞<b>幸</b></p>", '<a href="/瑞幸">更多</a>', "瑞幸"]
    results = write_result(tmp_path, [article(1, at(1), text=text) for text in texts], file_rows=2)
    entries = [Entry(f"absent{n}") for n in range(60)] + [Entry("瑞幸")]
    *absent, found = find_mentions(results, entries, np.ones(3, bool))
    assert found.tolist() == [0, 2] and not any(map(len, absent))


def test_a_growing_result_has_only_its_new_rows_searched(tmp_path, monkeypatch):
    results = write_result(tmp_path, [article(1, at(1), title) for title in ("瑞幸", "其他")])
    find_mentions(results, [Entry("瑞幸")], np.ones(2, bool))
    with Writer(tmp_path) as writer:
        staging = writer.begin()
        staging.append("articles", pa.Table.from_pylist([article(1, at(2), "瑞幸")], SCHEMA))
        writer.commit(staging)
    searched, search = [], watchlist._search
    monkeypatch.setattr(watchlist, "_search", lambda *given: searched.extend(given[2]) or search(*given))
    assert find_mentions(open_results(tmp_path), [Entry("瑞幸")], np.ones(3, bool))[0].tolist() == [0, 2]
    assert searched == [2]
