import re
import shutil
from datetime import datetime

import numpy as np
import pytest

from ldatransforms.errors import UserError
from ldatransforms.results import open_results
from ldatransforms.results.search import segments, terms, texts
from tests.results.briefing.folders import ZONE, append_rows, article, at, write_result

BODIES = [
    "华为发布芯片。中兴没有。",
    "華為發布手機",
    "中兴的芯片",
    "The NEW\n  York Times on tariffs",
    "ＺＴＥ and the aztec, not guilty",
    "<p>人工<b>智能</b></p><a href='/链接'>😀 表情</a>",
    "西昌发生森林火灾，损失1,000万元\0。",
]


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    rows = [article(n + 1, at(n + 1), "标题", text=text) for n, text in enumerate(BODIES)]
    return write_result(tmp_path_factory.mktemp("search"), rows, file_rows=3)


def found(results, query):
    return sorted(int(hit["key"][1:]) for hit in results.search(query, limit=0)["hits"])


@pytest.mark.parametrize(
    ("query", "rows"),
    [
        ("华为", [0, 1]),
        ("發布 芯片", [0]),
        ("华为 AND 芯片", [0]),
        ("华为 or 中兴", [0, 1, 2]),
        ("华为OR中兴", [0, 1, 2]),
        ("华为+芯片", [0]),
        ("芯片&(华为|中兴)", [0, 2]),
        ('"华为+芯片"', []),
        ("'new york'", [3]),
        ("‘york new’", []),
        ('"new yo*"', [3]),
        ("zte?", [4]),
        ("手机|中兴", [0, 1, 2]),
        ("华为 -芯片", [1]),
        ("芯片 NOT 华为", [2]),
        ("（华为 或 中兴） 非 (芯片 华为)", [1, 2]),
        ("手机 OR 中兴 芯片", [0, 1, 2]),
        ("NOT 标题", []),
        ('"new york"', [3]),
        ("“york new”", []),
        ("tariff", []),
        ("tariff*", [3]),
        ("zte", [4]),
        ("azte OR tec", []),
        ('"not guilty"', [4]),
        ("人工智能", [5]),
        ("链接 OR href", []),
        ("😀", [5]),
        ("西昌，火灾", [6]),
        ("1,000", [6]),
        ("标题华为", []),
        (".* OR \\ OR [", []),
    ],
)
def test_queries(results, query, rows):
    assert found(results, query) == rows


@pytest.mark.parametrize(
    ("query", "message"),
    [
        (" ，", "empty"),
        ('"华为', "quotation"),
        ("(华为", "does not close"),
        ("华为)", "did not open"),
        ("华为 OR", "at its end"),
        ("AND 华为", "before AND"),
        ("ta*iff", "cannot have"),
        ("a NEAR/5 b", "cannot have"),
        ("(" * 500 + "a", "deep"),
        ("a " * 101, "at most 100"),
        ("\udcff", "not valid text"),
        ("a" * 2001, "at most 2,000"),
    ],
)
def test_a_bad_query_is_explained(results, query, message):
    with pytest.raises(UserError, match=message):
        results.search(query)


@pytest.mark.parametrize(
    ("query", "sentence", "marked"),
    [
        ("中兴 华为 没有", "中兴没有。", ["中兴", "没有"]),
        ("手机", "華為發布手機", ["手機"]),
        ("表情", "😀 表情", ["表情"]),
        ("标题 -芯片 -手机 zte", "ＺＴＥ and the aztec, not guilty", ["ＺＴＥ"]),
    ],
)
def test_a_hit_has_its_sentence_as_written(results, query, sentence, marked):
    [hit] = results.search(query)["hits"]
    assert (hit["sentence"], [sentence[a:b] for a, b in hit["marks"]]) == (sentence, marked)


def test_a_long_sentence_is_cut_around_the_match(tmp_path):
    text = "很长的一句话，" * 50 + "这里提到华为，" + "很长的一句话，" * 50
    [hit] = write_result(tmp_path, [article(1, at(1), text=text)]).search("华为")["hits"]
    assert re.fullmatch("…(很长的一句话，){5,15}这里提到华为(，很长的一句话){5,15}…", hit["sentence"])
    assert hit["sentence"][slice(*hit["marks"][0])] == "华为"


def test_words_that_were_run_together_get_a_suggestion(results):
    assert [results.search(query)["suggestion"] for query in ("西昌火灾", '"西昌火灾"', "西昌地震")] == [
        "西昌 火灾",
        None,
        None,
    ]


@pytest.mark.parametrize("seed", range(3))
def test_it_equals_a_plain_search(tmp_path, monkeypatch, seed):
    monkeypatch.setattr(texts, "SEGMENT_SIZE", 500)
    monkeypatch.setattr(texts, "LEAST_STORED", 400)
    monkeypatch.setattr(texts, "RUN_BYTES", [1, 30_000, 1 << 30][seed])
    monkeypatch.setattr(segments, "_BYTES_AT_ONCE", 50)
    monkeypatch.setattr(terms, "_UNITS_AT_ONCE", 64)
    random = np.random.default_rng(seed)

    def written(most):
        return "".join(random.choice(list("国國家人民。"), random.integers(most)))

    rows = [article(1, at(1), written(5), text=written(40)) for _ in range(120)]
    write_result(tmp_path, rows, file_rows=7)
    plain = [f"{row['title']}\n{row['text']}".replace("國", "国") for row in rows]
    for _ in range(15):
        a, b, c = ("".join(random.choice(list("国家人民"), random.integers(1, 4))) for _ in range(3))
        expected = [n for n, text in enumerate(plain) if (a in text and b not in text) or c + a in text]
        assert found(open_results(tmp_path), f"{a} -{b} OR {c}{a}") == expected


def test_counts_and_shares_follow_the_articles_clock(tmp_path):
    times = [at(5, 23.5), at(6, 0.5), at(6, 9), at(31), None]
    rows = [article(1, time, "其他" if n == 2 else "华为") for n, time in enumerate(times)]
    results = write_result(tmp_path, rows)
    weeks = results.search("华为", by="week")
    assert [(each["start"].day, each["articles"], each["share"]) for each in weeks["periods"]] == [
        (30, 1, 1.0),
        (6, 1, 0.5),
        (13, 0, None),
        (20, 0, None),
        (27, 1, 1.0),
    ]
    assert (weeks["articles"], weeks["undated"], weeks["stories"][0]["matches"]) == (4, 1, 4)
    assert results.counts("华为", by="month").to_pylist()[0] == {
        "start": datetime(2020, 4, 1, tzinfo=ZONE),
        "articles": 2,
        "total": 3,
        "share": 2 / 3,
    }
    assert results.counts(since="2020-04-06", as_of="2020-04-06")["articles"].to_pylist() == [2]


class TestTheStoredCopy:
    @pytest.fixture(autouse=True)
    def folder(self, tmp_path, monkeypatch):
        monkeypatch.setattr(texts, "LEAST_STORED", 0)
        assert found(write_result(tmp_path / "out", [article(1, at(1), "华为")]), "华为") == [0]
        return tmp_path / "out"

    def test_it_is_private_and_spares_reading_the_text(self, folder, text_cache, monkeypatch):
        monkeypatch.setattr(texts, "encoded", None)
        assert found(open_results(folder), "华为") == [0]
        assert [copy.stat().st_mode & 0o777 for copy in text_cache.iterdir()] == [0o700]

    def test_it_grows_with_a_feed_and_follows_a_restored_backup(self, folder, tmp_path):
        shutil.copytree(folder, tmp_path / "backup")
        append_rows(folder, [article(1, at(2), "华为", key="k1")])
        assert found(open_results(folder), "华为") == [0, 1]
        shutil.rmtree(folder)
        shutil.copytree(tmp_path / "backup", folder)
        append_rows(folder, [article(1, at(2), "中兴", key="k2")])
        assert found(open_results(folder), "华为") == [0]

    def test_it_is_deleted_once_its_result_is_replaced(self, folder, text_cache):
        assert found(write_result(folder, [article(1, at(1), "中兴")]), "华为") == []
        assert len(list(text_cache.iterdir())) == 1

    def test_it_is_deleted_by_any_search_once_its_result_is_gone(self, folder, tmp_path, text_cache):
        found(write_result(tmp_path / "other", [article(1, at(1), "中兴")]), "华为")
        shutil.rmtree(folder)
        found(open_results(tmp_path / "other"), "华为")
        assert len(list(text_cache.iterdir())) == 1

    def test_other_copies_give_way_past_the_limit(self, folder, tmp_path, text_cache, monkeypatch):
        monkeypatch.setattr(texts, "MOST_BYTES_OF_OTHERS", 1)
        other = write_result(tmp_path / "other", [article(1, at(1), "中兴")])
        assert found(other, "中兴") == [0]
        assert [path.read_text() for path in text_cache.glob("*/source.txt")] == [str(tmp_path / "other")]

    def test_it_does_not_fill_the_disk(self, folder, text_cache, monkeypatch):
        shutil.rmtree(text_cache)
        monkeypatch.setattr(texts, "LEAST_FREE_BYTES", 1 << 60)
        assert found(open_results(folder), "华为") == [0]
        assert not list(text_cache.glob("*/*.units"))

    @pytest.mark.parametrize("size", [0, 9, 26])
    def test_a_file_that_was_cut_short_is_made_again(self, folder, text_cache, size):
        [file] = text_cache.glob("*/*.units")
        file.write_bytes(file.read_bytes()[:size])
        assert found(open_results(folder), "华为") == [0]

    def test_a_cache_that_cannot_be_written_is_done_without(self, folder, text_cache):
        shutil.rmtree(text_cache)
        text_cache.write_text("not a folder")
        assert found(open_results(folder), "华为") == [0]
