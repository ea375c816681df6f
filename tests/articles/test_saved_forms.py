"""Values and files that were printed, escaped or nested on their way to the disk."""

import json
from datetime import datetime, timedelta, timezone

import pandas as pd
import pytest

from ldatransforms.articles.formats import json as json_format
from ldatransforms.articles.tally import check_tally
from ldatransforms.errors import UserError
from tests.articles.reading import NEWS, delimited, from_python, read, save

TEXTS = [record["text"] for record in NEWS]
PRINTERS = {
    "escapes": lambda text: text.encode("unicode_escape").decode() if not text.isascii() else text,
    "bytes": lambda text: repr(text.encode()),
    "link": lambda text: '=HYPERLINK("https://example.org","{}")'.format(text.replace('"', '""')),
    "json": lambda text: json.dumps({"main": text, "kicker": "World"}),
}
OBJECTS = {
    "main": lambda text: {"main": text, "kicker": None, "print_headline": "Other"},
    "blocks": lambda text: [{"type": "text", "data": text}, {"type": "img", "url": "https://example.org/a"}],
    "editor": lambda text: {"time": 1, "blocks": [{"id": "x", "type": "p", "data": {"text": text}}]},
}


def changed(change):
    return [record | {name: change(record[name]) for name in ("title", "text")} for record in NEWS]


@pytest.mark.parametrize("form", PRINTERS)
def test_printed_cells(tmp_path, form):
    assert read(save(tmp_path / "a.csv", delimited(changed(PRINTERS[form])))).news == NEWS


def test_prose_that_starts_as_a_printed_value_does_is_kept():
    texts = ["['Tis] the season", '{"Braces"} are back', "b'day party", '{"code": 404}', '="Equal" pay']
    assert from_python([{"text": text} for text in texts])["text"] == texts


@pytest.mark.parametrize("form", OBJECTS)
def test_objects_give_their_words(tmp_path, form):
    assert read(save(tmp_path / "a.json", json.dumps(changed(OBJECTS[form])))).news == NEWS


def test_printed_dicts_and_lists_of_them(tmp_path):
    zone = timezone(timedelta(hours=8))
    rows = [
        row | {"published": datetime.fromisoformat(row["published"]).replace(tzinfo=zone)} for row in NEWS
    ]
    for text in ("\n".join(map(repr, rows)), repr(rows)):
        assert read(save(tmp_path / "a.txt", text)).news == NEWS
    assert read(save(tmp_path / "a.txt", "{'title': str(1)}")).tally.rejected == 1


def test_arrays_of_texts_and_of_rows(tmp_path):
    assert read(save(tmp_path / "a.json", json.dumps(TEXTS, indent=1)))["text"] == TEXTS
    rows = [list(record.values()) for record in NEWS]
    with pytest.raises(UserError, match="no header row.*4 column"):
        read(path := save(tmp_path / "a.json", json.dumps(rows)))
    assert read(path, columns=list(NEWS[0])).news == NEWS
    assert read(save(path, json.dumps([list(NEWS[0]), *rows], indent=1))).news == NEWS


@pytest.mark.parametrize("name", ["a.xls", "a.html"])
def test_an_html_table(tmp_path, name):
    page = pd.DataFrame(NEWS).to_html(index=False).replace("\\n", "<br>")
    assert read(save(tmp_path / name, page)).news == NEWS


def test_a_page_with_a_table_is_one_article(tmp_path):
    page = "<html><p>Results.</p><table><tr><td>Title</td></tr><tr><td>A</td></tr></table>"
    assert read(save(tmp_path / "a.html", page))["text"] == [page]


def test_links_that_a_script_wrote_into_a_workbook(tmp_path):
    rows = [record | {"title": PRINTERS["link"](record["title"])} for record in NEWS]
    for engine in ("xlsxwriter", "openpyxl"):
        pd.DataFrame(rows).to_excel(tmp_path / "a.xlsx", index=False, engine=engine)
        assert read(tmp_path / "a.xlsx").news == NEWS


def test_partitions_sheets_and_keys_give_labels(tmp_path, monkeypatch):
    classes, labels = {"交通": NEWS[:2], "文化": NEWS[2:]}, ["交通", "交通", "文化"]
    pd.DataFrame(NEWS).assign(label=labels).to_parquet(tmp_path / "hive", partition_cols=["label"])
    with pd.ExcelWriter(tmp_path / "a.xlsx") as book:
        for name, rows in classes.items():
            pd.DataFrame(rows).to_excel(book, sheet_name=name, index=False)
    save(tmp_path / "a.json", json.dumps(classes))
    for name in ("hive", "a.xlsx", "a.json"):
        got = read(tmp_path / name)
        assert (got.news, got["label"]) == (NEWS, labels)
    monkeypatch.setattr(json_format, "_WINDOW", 4000)
    got = read(save(tmp_path / "a.json", json.dumps({name: rows * 50 for name, rows in classes.items()})))
    assert (got["label"], got.rejected) == (["交通"] * 100 + ["文化"] * 50, [])


@pytest.mark.parametrize("line,columns", [("{}", ["text"]), ("6550_!_{}_!_a,b", ["id", "text", "tags"])])
def test_a_list_of_headlines_is_never_one_article(tmp_path, line, columns):
    titles = [record["title"] for record in NEWS] * 2
    path = save(tmp_path / "a.txt", "\n".join(map(line.format, titles)))
    with pytest.raises(UserError, match="--columns"):
        read(path)
    assert read(path, columns=columns)["text"] == titles


def test_a_crawler_s_working_files_are_no_articles(tmp_path):
    files = {"requirements.txt": "scrapy\n", "log.txt": "Crawled 3 pages.\n", "words.txt": "的\n了\n"}
    for name, text in (files | {"a.csv": delimited(NEWS), "b.txt": TEXTS[0]}).items():
        save(tmp_path / name, text)
    got = read(tmp_path)
    assert (got["text"], got.tally.skipped_files) == ([*TEXTS, TEXTS[0]], 3)


@pytest.mark.parametrize("title", ["Japan’s quake", "He said “no” — twice", "Premier Li (李强) speaks"])
@pytest.mark.parametrize("rows", [0, 30])
def test_english_saved_as_gbk_is_never_kept_garbled(tmp_path, title, rows):
    path = save(tmp_path / "a.csv", delimited([NEWS[1] | {"title": title}, *[NEWS[1]] * rows]).encode("gbk"))
    try:
        # Korean has its quotes at the same bytes, and a slightly different dash.
        assert read(path)["title"][0].replace("―", "—") == title
    except UserError as error:
        assert "--encoding gb18030" in str(error)
    assert read(path, encoding="gb18030")["title"][0] == title


def test_a_column_is_the_title_only_if_it_holds_headlines():
    rows = [
        {"name": row["title"], "subject": "Politics and world affairs", "post": row["text"]} for row in NEWS
    ]
    assert from_python(rows).tally.columns == {"title": ["name"], "text": ["post"]}
    assert from_python([{"subject": row["title"], "text": "x"} for row in NEWS]).tally.columns["title"]
    assert from_python([{"name": "Ann Lee", "text": TEXTS[0]}])["title"] == [""]


def test_a_header_alone_is_not_blamed_on_the_path(tmp_path):
    with pytest.raises(UserError, match="only a header row"):
        check_tally(read(save(tmp_path / "a.csv", "title,text\n")).tally)
