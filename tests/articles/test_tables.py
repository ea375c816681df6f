import csv
import io
from datetime import datetime

import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlwt

from ldatransforms.articles import limits
from ldatransforms.errors import UserError
from tests.articles.reading import NEWS, delimited, from_python, read, save

CSV = delimited(NEWS)
HEADER, BODY = CSV.split("\r\n", 1)
FORMS = {
    "commas": CSV,
    "semicolons": "sep=;\n" + delimited(NEWS, delimiter=";"),
    "tabs": delimited(NEWS, delimiter="\t", lineterminator="\n"),
    "bars": delimited(NEWS, delimiter="|"),
    "quoted": "\ufeff" + delimited(NEWS, quoting=csv.QUOTE_ALL),
    "title rows": f"舆情周报\r\nExported 2024-03-20, by the night desk\r\n\r\n{CSV}",
    "blank rows": f"\r\n,,,\r\n{HEADER}\r\n\r\n{BODY},,,\r\n",
    "doubled returns": CSV.replace("\r\n", "\r\r\n"),
    "header repeated": "".join("\ufeff" + delimited([record]) for record in NEWS),
    "chinese header": f"编号, 新闻标题 ,正文,发布时间（北京）\r\n{BODY}",
    "trailing commas": CSV.replace("\r\n", ",\r\n"),
}
TIMED = [record | {"published": datetime.fromisoformat(record["published"])} for record in NEWS]


@pytest.mark.parametrize("name", ["a.csv", "a.txt", "a.xls"])
@pytest.mark.parametrize("form", FORMS)
def test_each_way_of_saving_csv_gives_the_same_articles(tmp_path, form, name):
    got = read(save(tmp_path / name, FORMS[form]))
    assert (got.news, got.rejected) == (NEWS, [])


def test_a_stray_quote_does_not_swallow_the_rows_after_it(tmp_path):
    text = 'title,text\n"Star" player out,a\n"Unclosed,b\nPlain,c\n"Quoted, well",d\n"Say \\"hi\\"",e\n'
    titles = ['"Star" player out', '"Unclosed', "Plain", "Quoted, well", 'Say "hi"']
    assert read(save(tmp_path / "a.csv", text))["title"] == titles


def test_rows_of_the_wrong_width_and_totals_are_rejected(tmp_path):
    got = read(save(tmp_path / "a.csv", "title,text,views\nA,b,1\nC,d,e,2\nloose line\nF,g\n合计,,3\n"))
    assert got["title"] == ["A", "F"]
    assert [row["place"] for row in got.rejected] == ["line 3", "line 6"]
    assert got.rejected[0]["raw"] == b"title,text,views\nC,d,e,2\nloose line\n"


def test_a_file_without_a_header_needs_its_columns_named(tmp_path):
    path = save(tmp_path / "a.csv", BODY)
    with pytest.raises(UserError, match="no header row.*--columns"):
        read(path)
    assert read(path, columns=list(NEWS[0])).news == NEWS


def test_lines_of_label_and_text_are_never_one_article(tmp_path):
    path = save(tmp_path / "train.txt", "".join(f"社会\t{record['title']}，续\n" for record in NEWS))
    with pytest.raises(UserError, match="no header row"):
        read(path)
    assert read(path, columns=["label", "text"])["label"] == ["社会"] * 3


def test_an_article_on_each_line(tmp_path):
    lines = ['"Enough", he said.', '"Quoted"', "Commas, tabs\tand all", "text"]
    assert read(save(tmp_path / "a.txt", "\n".join(lines)), columns=["text"])["text"] == lines


def test_printed_lists_are_joined(tmp_path):
    rows = [{"标题": ["\r\n 大桥通车 "], "时间": [" 2018年08月09日 21:51\u3000来源：", " "], "内容": "[图]"}]
    got = read(save(tmp_path / "a.csv", delimited([*rows, {"标题": [], "时间": [], "内容": ""}])))
    assert got.news == [
        {"id": got["id"][0], "title": "大桥通车", "text": "[图]", "published": "2018-08-09 21:51:00"}
    ]
    assert got.tally.rejected == 1


def test_huge_cells_and_nuls(tmp_path):
    text = "长文\0" * 200_000
    assert read(save(tmp_path / "a.csv", delimited([{"title": "x", "text": text}])))["text"] == [text]


def test_xlsx_with_a_title_row_and_a_sheet_of_notes(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Notes"])
    for records in (TIMED[:2], [*TIMED[2:], {"id": "d", "title": None}]):
        sheet = book.create_sheet()
        for row in [[], [None, "舆情周报"], [], [None, *NEWS[0]], *([None, *r.values()] for r in records)]:
            sheet.append(row)
    book.save(tmp_path / "周报.xlsx")
    got = read(tmp_path / "周报.xlsx")
    assert (got.news, got.tally.skipped_files) == (NEWS, 1)
    assert got.rejected[0]["place"] == "sheet Sheet2, row 6"


def test_xls_with_numeric_ids_and_serial_dates(tmp_path):
    book = xlwt.Workbook()
    sheet = book.add_sheet("news")
    for row, cells in enumerate([["ID", "Headline", "Date"], [123456789012345, "Bridge", 45352.5]]):
        for column, cell in enumerate(cells):
            sheet.write(row, column, cell)
    book.save(tmp_path / "a.xls")
    assert read(tmp_path / "a.xls").news == [
        {"id": "123456789012345", "title": "Bridge", "text": "", "published": "2024-03-01 12:00:00"}
    ]


def test_a_vast_sheet_is_refused(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD1048576"] = "title", "far away"
    book.save(tmp_path / "a.xlsx")
    with pytest.raises(UserError, match="too large"):
        read(tmp_path / "a.xlsx")


def test_parquet_whole_and_truncated(tmp_path):
    pq.write_table(pa.Table.from_pylist(TIMED), sink := io.BytesIO())
    assert read(save(tmp_path / "a.parquet", sink.getvalue())).news == NEWS
    with pytest.raises(UserError, match="not a whole Parquet file"):
        read(save(tmp_path / "a.parquet", sink.getvalue()[:-20]))


@pytest.mark.parametrize(
    "make",
    [
        list,
        iter,
        pa.Table.from_pylist,
        pd.DataFrame,
        pl.DataFrame,
        pl.LazyFrame,
        lambda rows: pd.DataFrame(rows).set_index("published"),
        lambda rows: pd.DataFrame(rows).astype({"title": "category"}),
        lambda rows: pd.DataFrame(rows).assign(mixed=[1, "a", pd.NA]),
        lambda rows: pd.DataFrame(rows).to_dict("records"),
    ],
)
def test_python_data_gives_the_keys_that_a_file_does(tmp_path, make):
    got = from_python(make(TIMED))
    assert got.news == NEWS
    assert got["key"] == read(save(tmp_path / "a.csv", CSV))["key"]


def test_strings_are_texts_and_a_single_one_is_refused():
    got = from_python(["Bridge opens", None, "大桥通车"])
    assert (got["text"], got.rejected[0]["place"]) == (["Bridge opens", "大桥通车"], "item 2")
    with pytest.raises(UserError, match="list of dicts"):
        from_python("Bridge opens")


def test_large_tables_come_in_bounded_chunks(monkeypatch):
    monkeypatch.setattr(limits, "CHUNK_BYTES", 2000)
    got = from_python(pa.Table.from_pylist(NEWS * 100))
    assert got.news == NEWS * 100
    assert max(map(len, got.table.to_batches())) < 20


def test_prose_that_starts_with_a_column_s_name_is_one_article(tmp_path):
    text = "Story, continued\nThe bridge, long awaited, opened.\n正文\nBody, mind\n"
    assert read(save(tmp_path / "a.txt", text))["text"] == [text]


def test_an_unquoted_last_text_is_whole_only_where_the_cells_before_it_are_in_place(tmp_path):
    text = "title,url,content\nA,https://example.org,One, two\nB, b,https://example.org,Three\n"
    got = read(save(tmp_path / "a.csv", text))
    assert (got["text"], [row["place"] for row in got.rejected]) == (["One, two"], ["line 3"])
