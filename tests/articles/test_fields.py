import argparse
import json

import pyarrow as pa
import pytest

from ldatransforms.articles import limits
from ldatransforms.articles.layout import conform
from ldatransforms.articles.read import read_data
from ldatransforms.articles.settings import ReadSettings
from ldatransforms.articles.tally import Tally, check_tally
from ldatransforms.errors import UserError
from pipelines.cli.read_options import add_read_options, read_settings
from tests.articles.reading import NEWS, from_python

LONG = NEWS[0]["text"] * 12


@pytest.mark.parametrize(
    "names",
    ["ID Title CONTENT Pub_Date", "news_id articleTitle body publishedAt", "編號 新聞標題 內容 報導日期"],
)
def test_usual_names_are_recognised_and_reported(names):
    got = from_python([dict(zip(names.split(), record.values(), strict=True)) for record in NEWS])
    assert got.news == NEWS
    assert got.tally.columns == {field: [name] for field, name in zip(NEWS[0], names.split(), strict=True)}


@pytest.mark.parametrize(
    "record,column",
    [
        ({"title": "Bridge", "artile": LONG}, "artile"),
        ({"title": "Bridge", "page_html": LONG}, "page_html"),
        ({"title": "Bridge", "summary": "Opened.", "whole": [LONG]}, "whole"),
        ({"title": "Bridge", "page": {"words": LONG}}, "page.words"),
    ],
)
def test_long_text_is_never_ignored_unasked(record, column):
    with pytest.raises(UserError, match=f"--field text={column},.*'title'"):
        from_python([NEWS[0], record])
    assert from_python([record], fields={"text": column})["text"] == [LONG]
    assert from_python([record], fields={"text": ""})["text"] == [""]


def test_long_columns_that_are_no_article_pass_through():
    record = {"title": "Bridge", "comments": LONG, "thumb": "https://example.org/" + "a" * 300}
    assert from_python([record])["comments"] == [LONG]


def test_columns_compete_only_where_they_differ_in_one_record():
    with pytest.raises(UserError, match="'content', 'body' could each be the text"):
        from_python([{"content": "One", "body": "Other"}])
    with pytest.raises(UserError, match="could each be the published"):
        from_python([{"title": "Bridge", "date": "2024-03-01", "time": "2024-05-01"}])
    records = [
        {"content": "One"},
        {"body": "Two"},
        {"content": "Three", "body": "Three"},
        {"summary": "Four"},
    ]
    assert from_python(records)["text"] == ["One", "Two", "Three", "Four"]


def test_a_named_column_must_be_in_some_input():
    missing, present = (
        from_python([{name: "x"}], fields={"text": "story_txt"}) for name in ("text", "story_txt")
    )
    with pytest.raises(UserError, match="--field names for text: the data has 'text'"):
        check_tally(missing.tally)
    check_tally(missing.tally + present.tally + missing.tally)


def test_lists_and_objects_as_fields():
    got = from_python(
        [{"title": {"rendered": "Bridge"}, "content": ["One ", "", "Two"], "source": {"name": "Post"}}]
    )
    assert (got["title"], got["text"], got["source"]) == (["Bridge"], ["One\nTwo"], ["Post"])


def test_ids_and_keys():
    records = [
        {"id": 1, "title": "Bridge"},
        {"id": 1.0, "title": "Tunnel"},
        {"id": 1, "text": "Bridge"},
        {"title": "Bridge", "url": "https://example.org/a"},
        {"title": "Bridge", "url": "https://example.org/b"},
    ]
    got = from_python(records)
    assert got["id"][:3] == ["1"] * 3
    assert len(set(got["key"])) == 5
    assert got["key"] == [from_python([record])["key"][0] for record in records]
    assert got["content_hash"][0] == got["content_hash"][3] != got["content_hash"][2]


def test_keys_never_change_since_stored_results_hold_them():
    got = from_python([{"title": "Bridge", "text": "大桥", "date": "2024-03-01"}])
    assert (got["key"], got["id"], got["content_hash"]) == (
        ["c8201202d7b7c51e664dc7c1919fc185"],
        ["ba1aee12db513bce"],
        [-3314683678532406155],
    )


def test_a_page_without_words_keeps_its_row_but_cannot_be_the_whole_input():
    got = from_python([{"title": None, "text": "", "url": "https://example.org/a"}, {"title": " "}])
    assert (got.tally.articles, got.tally.wordless, got.tally.rejected) == (1, 1, 1)
    with pytest.raises(UserError, match="None of the 2 records has a title or text"):
        check_tally(got.tally)


def test_other_columns_pass_through_under_names_that_are_not_ours():
    others = {"label": "a", "Keywords": "b", "key": "c", "input_key": "d", "_nt_x": "e", "meta": {"n": [1]}}
    got = from_python([NEWS[0] | others | {"views": 2**60, "tags": ["x"]}])
    assert (
        got.table.to_pylist()[0].items()
        >= {
            "label": "a",
            "input_Keywords": "b",
            "input_input_key": "c",
            "input_key": "d",
            "input__nt_x": "e",
            "meta": '{"n": [1]}',
            "views": 2**60,
            "tags": ["x"],
        }.items()
    )


def test_columns_that_arrive_late_or_change_type(monkeypatch):
    monkeypatch.setattr(limits, "CHUNK_ROWS", 1)
    got = from_python([{"title": "A", "n": 1, "x": 1}, {"title": "B", "N": "two", "x": 1.5, "late": True}])
    assert (got["n"], got["x"], got["late"]) == (["1", "two"], [1.0, 1.5], [None, True])


def test_what_does_not_fit_a_fixed_schema_goes_into_extra():
    schema = from_python([{"title": "A", "n": 1}]).table.schema
    records = [
        {"title": "B", "n": n, "late": late} for n, late in [("2", None), ("007", [1]), ("many", None)]
    ]
    batch = conform(next(read_data(records, ReadSettings())).articles, schema)
    assert (batch.schema, batch["n"]) == (schema, pa.array([2, None, None]))
    extras = [extra and json.loads(extra) for extra in batch["extra"].to_pylist()]
    assert extras == [None, {"n": "007", "late": [1]}, {"n": "many"}]


def test_columns_past_the_limit_go_into_extra():
    got = from_python([{f"c{n}": n, "title": "A"} for n in range(400)])
    assert got.table.num_columns < 300
    assert json.loads(got["extra"][-1]) == {"c399": 399}


def test_an_input_that_is_mostly_rejected_fails_but_empty_records_do_not_count():
    check_tally(from_python([NEWS[0], {"title": ""}, {"title": ""}]).tally)
    tally = from_python([NEWS[0], 1, 2]).tally
    with pytest.raises(UserError, match="2 of 3 records could not be read: not an object.*item 2"):
        check_tally(Tally.from_dict(json.loads(json.dumps(tally.to_dict()))))
    with pytest.raises(UserError, match="--field.*has 'heding'"):
        check_tally(from_python([{"heding": "Bridge"}]).tally)
    with pytest.raises(UserError, match="no records"):
        check_tally(Tally())


def parse(line):
    add_read_options(parser := argparse.ArgumentParser())
    return read_settings(parser.parse_args(line.split()))


def test_options():
    assert parse("") == ReadSettings()
    assert parse("--field text=a=b --columns x,y") == ReadSettings({"text": "a=b"}, columns=["x", "y"])


@pytest.mark.parametrize(
    "line",
    ["--field text", "--field body=a", "--encoding zip", "--timezone Mars", "--since May"]
    + ["--since 2024-02-01 --until 2024-01-01"],
)
def test_bad_options_are_refused(line):
    with pytest.raises(UserError):
        parse(line)


def test_a_usual_name_stands_in_only_for_records_without_the_named_column():
    records = [
        {"title": "A", "words": "One"},
        {"title": "B", "text": "Two"},
        {"title": "C", "words": None, "text": "x"},
    ]
    assert from_python(records, fields={"text": "words"})["text"] == ["One", "Two", ""]


def test_a_weibo_export_has_the_account_as_source_and_its_full_date():
    row = {"text": "大桥通车。", "source": "iPhone客户端", "screen_name": "江城发布", "日期": "2024-03-01"}
    got = from_python([row | {"完整日期": "2024-03-01 08:05:00", "头条文章url": "https://a.example/1"}])
    assert (got["source"], got["published"][0].hour, got["url"]) == (["江城发布"], 8, [None])


@pytest.mark.parametrize(
    "cell", ["2024年03月01日08:05 来源：江城日报", "江城日报 | 发布时间：2024-03-01 08:05"]
)
def test_a_time_in_the_source_cell_goes_ahead_of_the_crawl_s(cell):
    got = from_python([{"title": "大桥通车", "source": cell, "timestamp": 1720000000}])
    assert (got["source"], str(got["published"][0])[:16]) == (["江城日报"], "2024-03-01 08:05")


def test_an_address_under_another_name_is_not_a_picture_s():
    row = {"title": "Bridge", "img_url": "https://a.example/1.png", "详情页链接": "https://a.example/1"}
    assert from_python([row])["url"] == ["https://a.example/1"]
