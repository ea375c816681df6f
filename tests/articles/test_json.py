import json

import pytest

from ldatransforms.articles import limits
from ldatransforms.articles.formats import json as json_format
from ldatransforms.articles.formats import json_lines as fast_path
from ldatransforms.articles.read import read_messages
from ldatransforms.articles.settings import ReadSettings
from tests.articles.reading import NEWS, gather, json_lines, read, save

LINES = json_lines(NEWS).splitlines()
BY_COLUMN = {name: {str(row): record[name] for row, record in enumerate(NEWS)} for name in NEWS[0]}
FORMS = {
    "lines": json_lines(NEWS),
    "windows lines": "\ufeff" + "\r\n\r\n".join(LINES),
    "array": json.dumps(NEWS),
    "indented": json.dumps(NEWS, indent=2),
    "scrapy": "[\n" + ",\n".join(LINES) + "\n]",
    "scrapy run twice": f"[\n{LINES[0]}\n][\n{LINES[1]},\n{LINES[2]}\n]",
    "commas without brackets": ",\n".join(LINES) + ",\n",
    "back to back": "".join(LINES),
    "indented objects": "\n".join(json.dumps(record, indent=4) for record in NEWS),
    "trailing commas": "[" + "".join(line[:-1] + ",}," for line in LINES) + "]",
    "printed dicts": "\n".join(map(repr, NEWS)),
    "navicat": json.dumps({"RECORDS": NEWS}, indent=2),
    "api answer": json.dumps({"desc": "ok", "data": {"list": NEWS, "total": 3}}),
    "page": json.dumps({"content": NEWS, "size": 3}),
    "json feed": json.dumps({"title": "A feed", "items": NEWS}),
    "elasticsearch": json_lines({"_id": "x", "_source": record} for record in NEWS),
    "pandas": json.dumps(BY_COLUMN),
    "pandas split": json.dumps({"columns": list(NEWS[0]), "data": [list(row.values()) for row in NEWS]}),
    "by id": json.dumps({record["id"]: record for record in NEWS}),
}


@pytest.mark.parametrize("name", ["a.json", "a.jsonl", "a.txt"])
@pytest.mark.parametrize("form", FORMS)
def test_each_way_of_saving_json_gives_the_same_articles(tmp_path, form, name):
    got = read(save(tmp_path / name, FORMS[form]))
    assert (got.news, got.rejected) == (NEWS, [])


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize("wrap", [list, lambda rows: {"code": 0, "data": rows, "total": 600, "next": None}])
def test_a_document_is_read_through_a_small_window(tmp_path, monkeypatch, wrap, indent):
    monkeypatch.setattr(json_format, "_WINDOW", 512)
    monkeypatch.setattr(limits, "MAX_RECORD_CHARACTERS", 2000)
    got = read(save(tmp_path / "a.json", json.dumps(wrap(NEWS * 200), indent=indent)))
    assert (got.news, got.rejected) == (NEWS * 200, [])


@pytest.mark.parametrize("indent", [None, 2])
def test_reading_resumes_after_a_broken_record(tmp_path, indent):
    text = json.dumps(NEWS, indent=indent).replace('\\"fair', '"fair')
    got = read(save(tmp_path / "a.json", text))
    assert got["id"] == ["007", "c"]
    (rejected,) = got.rejected
    assert rejected["place"].startswith("line 8" if indent else "line 1, column")
    assert b"Dockers" in rejected["raw"]


def test_a_record_cut_off_inside_a_list_is_rejected_and_not_taken_for_a_wrapper(tmp_path):
    got = read(save(tmp_path / "a.json", '{"title": "Kept?", "text": "Yes", "images": [{"url": "a'))
    assert b"Kept?" in got.rejected[0]["raw"]


def test_each_bad_line_is_one_rejection_with_its_bytes(tmp_path):
    bad = [b"{oops", b"[1, 2]", b"12 monkeys", b"null", b"{}", b"[]", '{"title": "乱码测试"}'.encode("gbk")]
    got = read(save(tmp_path / "a.jsonl", json_lines(NEWS).encode() + b"\n".join(bad)), encoding="utf-8")
    assert got.news == NEWS
    assert {row["place"]: row["raw"] for row in got.rejected} == {
        f"line {number}": line for number, line in enumerate(bad, 4)
    }


def test_a_record_appended_to_a_half_written_one_survives(tmp_path):
    got = read(save(tmp_path / "a.jsonl", f"{LINES[0]}\n{LINES[1][:50]}{LINES[2]}\n"))
    assert got["id"] == ["007", "c"]
    assert [row["raw"].decode() for row in got.rejected] == [LINES[1][:50]]


@pytest.mark.parametrize(
    "text",
    [
        '{"_id": {"$oid": "5f1"}, "title": "Bridge", "date": {"$date": "2024-03-01T00:05:00Z"}}',
        '{"_id": {"$oid": "5f1"}, "title": "Bridge", "date": {"$date": {"$numberLong": "1709251500000"}}}',
        '/* 1 */\n{\n "_id": ObjectId("5f1"),\n "title": "Bridge",\n "date": ISODate("2024-03-01T00:05Z")\n}',
    ],
)
def test_mongodb_ids_and_dates(tmp_path, text):
    assert read(save(tmp_path / "a.json", text)).news == [
        {"id": "5f1", "title": "Bridge", "text": "", "published": "2024-03-01 08:05:00"}
    ]


def test_odd_values_survive(tmp_path):
    text = '{"id": 123456789012345678901234, "title": "cut \\ud83d", "text": "a\\u0000b\tc", "score": NaN}\n'
    got = read(save(tmp_path / "a.jsonl", text))
    assert (got["id"], got["title"], got["text"]) == ([NEWS[1]["id"]], ["cut \ufffd"], ["a\0b\tc"])
    assert (got["score"], got.tally.repaired) == ([None], 1)


def test_deep_and_large_records_are_refused_alone(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_RECORD_CHARACTERS", 100_000)
    deep = [f'{{"title": "x", "a": {"[" * depth}{"]" * depth}}}' for depth in (100, 20_000)]
    large = json.dumps({"title": "x" * 900_000})
    got = read(save(tmp_path / "a.jsonl", "\n".join([LINES[0], *deep, large, *LINES[1:]])))
    assert got.news == NEWS
    assert got.tally.reasons == {limits.TOO_DEEP: 2, limits.TOO_LARGE: 1}


@pytest.mark.parametrize(
    "odd",
    [
        '{"title": "2024-03-01", "id": "1e5", "views": 9007199254740993}',
        '{"title": "x", "views": 99999999999999999999}',
        '{"title": "x", "views": 1.5}',
        '{"title": "x", "title": "y"}',
        '{"title": "x\\udc00"}',
        '{"title": 7, "late": true}',
        '{"title": "x"} {"title": "y"}',
        '{"title": " "}',
    ],
)
def test_arrow_parses_lines_as_python_does(tmp_path, monkeypatch, odd):
    rows = [record | {"views": 1} for record in NEWS * 20]
    path = save(tmp_path / "a.jsonl", json_lines(rows[:5]) + odd + "\n" + json_lines(rows[5:]))
    monkeypatch.setattr(fast_path, "_LEAST_BYTES", 0)
    fast = read(path)
    monkeypatch.setattr(fast_path, "_parse", lambda *_: None)
    assert read(path) == fast


def test_no_message_raises_and_each_is_counted():
    misspelt = json.dumps({"title": "Bridge", "artile": NEWS[0]["text"] * 5})
    messages = [LINES[0].encode(), b"", b"\xff{", misspelt.encode(), json.dumps(NEWS[1], indent=1).encode()]
    got = gather([read_messages(messages, "news", list("abcde"), ReadSettings())])
    assert got.news == NEWS[:2]
    assert {row["place"]: row["raw"] for row in got.rejected} == dict(zip("bcd", messages[1:4], strict=True))
    assert "--field text=artile" in next(row["reason"] for row in got.rejected if row["place"] == "d")


def test_a_json_feed_too_large_to_parse_at_once_still_gives_its_title(tmp_path, monkeypatch):
    monkeypatch.setattr(json_format, "_WINDOW", 4000)
    feed = {"version": "https://jsonfeed.org/version/1.1", "title": "Courier", "items": NEWS * 50}
    assert read(save(tmp_path / "a.json", json.dumps(feed)))["source"] == ["Courier"] * 150
