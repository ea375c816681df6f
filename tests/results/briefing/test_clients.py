import pyarrow as pa
import pytest

from ldatransforms.errors import UserError
from ldatransforms.results import open_results
from ldatransforms.results.briefing import mentions
from ldatransforms.results.briefing.watchlist import Entry, parse_watchlist, read_watchlist
from ldatransforms.results.search import texts
from ldatransforms.results.search.segments import Segment, encoded
from tests.results.briefing.folders import append_rows, article, at, write_result


def test_the_file_takes_comments_and_chinese_commas(tmp_path):
    (tmp_path / "w").write_text("\ufeff# mine\n\n瑞幸，Luckin  Coffee、 -瑞幸路\r\n歼-20\n", "utf-8")
    assert read_watchlist(tmp_path / "w") == (Entry("瑞幸", ("Luckin Coffee",), ("瑞幸路",)), Entry("歼-20"))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"-only", "has the line '-only'"),
        (b"name, -", "has the line"),
        ("华为 小米".encode(), "Put commas between"),
        (b"Huawei AND ZTE", "Put commas between"),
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
        (
            Entry("华为"),
            ["与华为合作", "华为公司", "任正非谈华为", "其中华为最多"],
            ["贺伟华为大家讲解", "升华为理论"],
        ),
        (
            Entry("小米"),
            ["小米手机", "雷军的小米", "小米汽车、小米汽车和小米汽车"],
            ["一碗小米粥", "小米奇走失，小米奇的父亲在找小米奇。"],
        ),
        (Entry("滴滴"), ["滴滴回应"], ["生活的点点滴滴"]),
        (Entry("联想"), ["联想起诉", "联想到底", "联想控股"], ["让人联想到去年"]),
        (Entry("疫情"), ["新冠肺炎疫情", "疫情防控", "因疫情到淄博"], []),
        (Entry("腾讯"), ["来源：腾讯网"], []),
        (Entry("中国银行"), ["中国银行业务增长", "中国银行行长"], ["中国银行业协会"]),
        (Entry("苹果", ("海尔", "格力")), ["珠海格力", "格力电器", "苹果电脑", "苹果公司", "青岛海尔"], []),
        (Entry("武汉"), ["武汉市", "武汉人", "武汉大学"], []),
        (Entry("教育部"), ["教育部表示"], ["各地教育部门"]),
        (Entry("中国移动"), ["中国移动宣布"], ["中国移动支付用户增加，移动支付很方便"]),
        (Entry("华为 P40"), ["华为P40发布", "华为 P40"], ["华为P400"]),
        (Entry("台積電"), ["台积电扩产"], ["台电"]),
        (Entry("ZTE", ("中兴",)), ["zte's ban", "禁止ZTE采购", "ＺＴＥ", "中兴"], ["aztec"]),
        (Entry("WHO", ("US",)), ["the WHO said", "US envoy"], ["Who told us?"]),
        (
            Entry("Target"),
            ["Shares in Target rose", "TARGET CUTS JOBS", "美国 target 超市"],
            ["It is a target."],
        ),
        (Entry("Visa", ("visa",)), ["Her visa expired"], []),
        (Entry("New York"), ["new\u00a0york", "New\nYork"], ["newyork"]),
        (Entry("C++", ("a.b(",)), ["C++ 17", "a.b("], ["C", "axb("]),
        (Entry("苹果", (), ("苹果价格",)), ["苹果价格影响苹果公司"], ["苹果价格上涨"]),
        (Entry("苹果", (), ("果农",)), ["苹果降价"], ["果农的苹果"]),
    ],
)
def test_matching(entry, matching, other):
    given = matching + other
    segment = Segment.of(0, [encoded(pa.table({"title": [""] * len(given), "text": given}))])
    [spans] = mentions.find_entries(segment, [entry])
    assert [given[n] for n in sorted(set(segment.fields_at(spans.starts) // 2))] == matching


@pytest.mark.parametrize(
    "line", ["中国移动 -香港", "中国移动　－香港", "中国移动, -香港", '"中国移动" -"香港"', "中国移动 - 香港"]
)
def test_an_exclusion_needs_no_comma(line):
    assert parse_watchlist(line) == (Entry("中国移动", (), ("香港",)),)


def test_a_line_that_may_be_two_names_does_not_silently_match_nothing(tmp_path):
    results = write_result(tmp_path, [article(1, at(1), text="华为发布新机")])
    clients = results.clients(["华为 Huawei", "华为/荣耀", "中兴", "New York"])
    assert [client["doubtful"] for client in clients] == [True, True, False, False]


def test_text_is_searched_and_markup_is_not(tmp_path):
    bodies = ["<p>瑞<b>幸</b></p>", '<a href="/瑞幸">更多</a>', "瑞幸"]
    results = write_result(tmp_path, [article(1, at(1), text=text) for text in bodies], file_rows=2)
    *absent, found = results.clients([f"absent{n}" for n in range(60)] + ["瑞幸"])
    assert [hit["key"] for hit in found["articles"]] == ["k0", "k2"]
    assert not any(client["count"] for client in absent)


def test_articles_about_a_client_come_first_and_only_they_star_a_story(tmp_path):
    filler = "今天的展会上人很多，各家公司都来了。" * 20
    rows = [
        article(1, at(1), "旧闻", text="瑞幸开店。"),
        article(2, at(3), "瑞幸道歉", text="这家公司道歉了。"),
        article(3, at(3, 13), "咖啡市场", text="瑞幸承认造假。瑞幸股价大跌。"),
        article(4, at(4), "展会开幕", text=f"{filler}参展的还有瑞幸等品牌。别的话。"),
        *(article(4, at(4), "展会继续") for _ in range(9)),
    ]
    digest = write_result(tmp_path, rows).briefing("2020-04-03", "2020-04-04", ["瑞幸"])
    [client] = digest["watchlist"]
    assert (client["count"], client["about"], client["previous"]) == (3, 2, 1)
    assert [(hit["sentence"], hit["about"], hit["mentions"]) for hit in client["articles"]] == [
        ("瑞幸承认造假。", True, 2),
        ("瑞幸道歉", True, 1),
        ("参展的还有瑞幸等品牌。", False, 1),
    ]
    assert {story["story_id"] for story in digest["stories"] if story["watched"]} == {2, 3}


def test_there_is_no_previous_count_from_before_the_collection(tmp_path):
    results = write_result(tmp_path, [article(1, at(day), "瑞幸") for day in (1, 2, 3)])
    assert [results.clients(["瑞幸"], since)[0]["previous"] for since in (None, "7d", "24h")] == [
        None,
        None,
        1,
    ]


def test_a_growing_result_has_only_its_new_rows_searched(tmp_path, monkeypatch):
    monkeypatch.setattr(texts, "LEAST_STORED", 0)
    write_result(tmp_path, [article(1, at(1), title) for title in ("瑞幸", "其他")]).clients(["瑞幸"])
    append_rows(tmp_path, [article(1, at(2), "瑞幸", key="new")])
    searched, find = [], mentions._by_article
    monkeypatch.setattr(
        mentions, "_by_article", lambda *given: searched.append(given[0].start) or find(*given)
    )
    assert [hit["key"] for hit in open_results(tmp_path).clients(["瑞幸"])[0]["articles"]] == ["new", "k0"]
    assert searched == [2]


def test_a_name_in_its_ordinary_sense_is_marked_and_listed_last_but_counted(tmp_path):
    firm = "新款手机的芯片和屏幕都有升级，库克说销量超过三星。"
    texts = [f"苹果公司{firm}"] * 3 + [f"据悉苹果{firm}", "果园里的苹果熟了，村民忙着采摘。"]
    rows = [article(1, at(n + 1), "今日要闻", text=text) for n, text in enumerate(texts)]
    results = write_result(tmp_path, rows)
    [client] = results.clients(["苹果"])
    assert [(each["published"].day, each["unsure"]) for each in client["articles"]] == [
        *((day, False) for day in (4, 3, 2, 1)),
        (5, True),
    ]
    assert results.clients(["苹果"], since="2020-04-05")[0]["articles"][0]["unsure"]
    assert not results.clients(["村民"])[0]["articles"][0]["unsure"]  # nothing shows that it is a firm
