import json
import random
import time
from datetime import datetime, timedelta
from email.utils import format_datetime
from zoneinfo import ZoneInfo

import pytest

from ldatransforms.articles import cuts, limits
from ldatransforms.articles.dates import microseconds, parse_time
from ldatransforms.errors import UserError
from tests.articles.reading import NEWS, delimited, from_python, read, save

SHANGHAI = ZoneInfo("Asia/Shanghai")


@pytest.mark.parametrize(
    "text",
    [
        "2017-06-20T20:28:00",
        "2017-06-20T12:28:00.000Z",
        "2017-06-20 07:28:00-05:00",
        "2017-06-20 20:28:00 +0800 CST",
        "2017-06-20 12:28:00 UTC",
        "20170620T122800Z",
        "2017-6-20 20:28",
        "2017/06/20 下午8:28",
        "2017.06.20 20:28",
        "2017-06-2020:28",
        "2017年06月20日20:28\t\t",
        "２０１７年６月２０日　２０：２８",
        "发布时间：2017年6月20日 星期二 20时28分 来源：江城日报",
        "17年6月20日 晚上8点28分",
        "Tue, 20 Jun 2017 12:28:00 GMT",
        "Tue, 20 Jun 17 08:28 EDT",
        "Tue Jun 20 20:28:00 +0800 2017",
        "Tue Jun 20 20:28:00 CST 2017",
        "Tue Jun 20 2017 20:28:00 GMT+0800 (中国标准时间)",
        "June 20th, 2017 at 8:28 p.m.",
        "8:28 AM ET, Tue June 20, 2017",
        "20-JUN-2017 20:28:00.00",
        "20.06.2017 20:28",
        "6/20/2017 8:28 PM",
        "20/06/2017 20:28",
        "6/20/17 20:28",
        "2017年6月20日 晚8点28分",
        "2017-06-20 08:28 美东时间",
        "伦敦时间2017年6月20日13:28",
        "June 20, 2017 5:28 PT",
        "2017-06-20 3:28 PM MSK",
        "2017-06-20 14:28 Europe/Paris",
        "2017-06-20 20:28 CNET",
        "2017-06-20 20:28 来源：纽约时报",
        "Tue 20 Jun 2017 12.28 GMT",
        "20 June 2017 at 8.28pm",
        "2017-06-20-20-28-00",
        "20170620202800000",
        "20170620202800",
        "201706202028",
        "1497961680",
        "1497961680.0",
        "1497961680000",
        "1497961680000000000",
        "/Date(1497961680000)/",
        "42906.85277778",
    ],
)
def test_one_moment_in_many_forms(text):
    assert parse_time(text, SHANGHAI) == 1497961680 * 10**6


@pytest.mark.parametrize(
    "text",
    ["(11月20日 18:26)", "11-20 18:26", "3小时前", "June 20", "Jun 20 18:26", "2017", "2017-06", "0", "17:42"]
    + [
        "2017-02-30",
        "2017-06-20 25:61",
        "0000-00-00 00:00:00",
        "0001-01-01T00:00:00",
        "01/02/2024",
        "24/03/01",
        "24-03-01 10:30",
        "2017-06-20 10:30 IST",
        "2017-06-20 10:30 NPT",
        "9" * 99,
    ],
)
def test_nothing_is_guessed(text):
    assert parse_time(text, SHANGHAI) is None


def test_printed_times_are_read_back():
    generator, zone = random.Random(0), ZoneInfo("America/New_York")
    forms = [
        "%Y年%m月%d日%H:%M",
        "%Y/%m/%d %I:%M %p",
        "%d %B %Y, %H:%M",
        "%b %d, %Y %I:%M%p",
        "%a %b %d %H:%M:%S %Y",
    ]
    for _ in range(300):
        moment = datetime(1975, 1, 1, tzinfo=zone) + timedelta(minutes=generator.randrange(30_000_000))
        for text in [format_datetime(moment), *map(moment.strftime, forms)]:
            assert parse_time(text, zone) == microseconds(moment), text


def test_the_zone_is_a_setting_and_never_the_machine_s(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "America/Lima")
        time.tzset()
        default, tokyo = from_python(NEWS), from_python(NEWS, timezone="Asia/Tokyo")
    time.tzset()
    assert default["published"][0].isoformat() == "2024-03-01T08:05:00+08:00"
    assert tokyo["published"][0].isoformat() == "2024-03-01T08:05:00+09:00"


def dated(*values):
    return [{"title": "Bridge", "date": value} for value in values]


def test_an_unreadable_date_is_kept_and_counted():
    got = from_python([row | {"created": "2024-03-09"} for row in dated("昨天", "2024-03-01")])
    assert [moment and moment.day for moment in got["published"]] == [None, 1]
    assert json.loads(got["extra"][0]) == {"published": "昨天"}
    assert "Undated: 1, 1 with an unreadable date (first: the data, item 1: '昨天')" in got.tally.describe()


def test_the_order_of_day_and_month_is_stated_or_evident():
    with pytest.raises(UserError, match="item 1: '01/02/2024'.*--date-order"):
        from_python(dated("01/02/2024"))
    assert from_python(dated("01/02/2024"), date_order="mdy")["published"][0].month == 1
    assert from_python(dated("01/02/2024", "25/02/2024"))["published"][0].month == 2
    assert from_python(dated("01/02/2024", "2024-03-01", "2024-03-02")).tally.unreadable_dates == 1


@pytest.mark.parametrize("clock", ["17:42", "2024-03-01 17:42"])
def test_a_date_column_beside_a_time_column(clock):
    got = from_python([{"title": "Bridge", "date": "2024-03-01", "time": clock}])
    assert got.news[0]["published"] == "2024-03-01 17:42:00"


def test_since_and_until_are_inclusive_and_leave_out_the_undated():
    got = from_python([*NEWS, {"title": "Undated"}], since="2024-03-01T08:05", until="2024-03-02")
    assert (got.news, got.tally.out_of_range) == (NEWS[:2], 2)


@pytest.mark.parametrize(
    "text,options,moment",
    [
        ("24/03/01", {"date_order": "ymd"}, "2024-03-01 00:00:00"),
        ("24.03.01", {"date_order": "dmy"}, "2001-03-24 00:00:00"),
        ("03.01.2024", {"date_order": "mdy"}, "2024-03-01 00:00:00"),
        ("03.01.2024", {}, "2024-01-03 00:00:00"),
        ("2024030110", {}, "2024-03-01 10:00:00"),
        ("2024年3月1日 晚上12点", {}, "2024-03-02 00:00:00"),
        ("2024年3月1日 下午3点半", {}, "2024-03-01 15:30:00"),
        ("2024-03-01 1.25万阅读", {}, "2024-03-01 00:00:00"),
        ("2024-03-01 10:30 IST", {"timezone": "Asia/Kolkata"}, "2024-03-01 10:30:00+05:30"),
    ],
)
def test_orders_and_hours(text, options, moment):
    assert from_python(dated(text), **options).news[0]["published"] == moment


@pytest.mark.parametrize(
    "text,advice",
    [("24/03/01", "--date-order dmy or --date-order ymd"), ("2024-03-01 10:30 IST", "IST.*--timezone")],
)
def test_a_column_of_doubtful_dates_stops_the_run(text, advice):
    with pytest.raises(UserError, match=advice):
        from_python(dated(text))


@pytest.mark.parametrize("step", [1, -1])
def test_one_date_shows_the_order_for_a_whole_input(tmp_path, monkeypatch, step):
    monkeypatch.setattr(limits, "CHUNK_ROWS", 10)
    monkeypatch.setattr(limits, "SPLIT_BYTES", 1000)
    monkeypatch.setattr(cuts, "_SCAN_BYTES", 200)
    rows = dated("25/02/2024", *["01/02/2024"] * 200)[::step]
    for got in (read(save(tmp_path / "a.csv", delimited(rows))), from_python(iter(rows))):
        assert [moment.month for moment in got["published"]] == [2] * 201


def test_the_one_column_of_dates_is_the_time_unless_it_is_the_crawl_s():
    row = {"title": "Bridge", "serial": "1497961680", "view_times": 25000, "crawl_time": "2024-05-01 10:00"}
    assert from_python([row | {"dt": "2024-03-01 08:05"}]).news[0]["published"] == "2024-03-01 08:05:00"
    assert "Undated: 1. There are dates in 'crawl_time'" in from_python([row]).tally.describe()[-1]
