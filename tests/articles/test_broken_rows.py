import csv
import random

import pytest

from ldatransforms.articles import cuts, limits
from ldatransforms.errors import UserError
from tests.articles.reading import NEWS, delimited, read, save

PARAGRAPHS = [
    NEWS[0] | {"text": "大桥通车。\n\n两岸更近了。\n责任编辑：江城"},
    NEWS[2],
    NEWS[2] | {"text": "开放。\n到十点。"},
]


def unquoted(records, names):
    return "".join(
        ",".join(row) + "\n" for row in [names, *([record[name] for name in names] for record in records)]
    )


@pytest.mark.parametrize("quoting", [csv.QUOTE_ALL, csv.QUOTE_NONE])
def test_backslashes_as_a_database_writes_them(tmp_path, quoting):
    rows = [record | {"text": f'He said "we will",\n{record["text"]}\\'} for record in NEWS]
    text = delimited(rows, quoting=quoting, doublequote=False, escapechar="\\")
    got = read(save(tmp_path / "a.csv", text))
    assert (got.news, got.rejected) == (rows, [])


def test_a_backslash_in_standard_csv_is_kept(tmp_path):
    rows = [NEWS[0] | {"text": 'In C:\\news\\, "a\\"'}]
    assert read(save(tmp_path / "a.csv", delimited(rows))).news == rows


@pytest.mark.parametrize("names", ["id title text published", "title text published", "published title text"])
def test_line_breaks_without_quotes_are_mended(tmp_path, names):
    got = read(save(tmp_path / "a.csv", unquoted(PARAGRAPHS, names.split())))
    assert got.rejected == []
    for name in names.split():
        assert [row[name] for row in got.news] == [row[name] for row in PARAGRAPHS]


def test_pieces_that_cannot_be_mended_are_rejected_together(tmp_path):
    rows = [
        NEWS[0],
        NEWS[0] | {"text": "It opened, at last.\nCars came over, then buses, then vans."},
        NEWS[2],
    ]
    got = read(save(tmp_path / "a.csv", unquoted(rows, list(NEWS[0]))))
    assert (got.news, [row["place"] for row in got.rejected]) == (rows[::2], ["line 3"])


def test_short_rows_and_footers_are_no_pieces(tmp_path):
    assert read(save(tmp_path / "a.csv", "title,text,source\nA,One.\nB,Two.\n"))["text"] == ["One.", "Two."]
    assert read(save(tmp_path / "a.csv", "title,text\nA,One.\nSport\nB,Two.\n2 rows\n"))["text"] == [
        "One.",
        "Two.",
    ]


@pytest.mark.parametrize("kind", ["reordered", "unquoted"])
def test_a_large_file_is_not_cut_where_that_would_change_it(tmp_path, monkeypatch, kind):
    monkeypatch.setattr(limits, "SPLIT_BYTES", 2000)
    monkeypatch.setattr(cuts, "_SCAN_BYTES", 500)
    rows = PARAGRAPHS * 40
    reordered = delimited(rows[:60]) + delimited([dict(reversed(row.items())) for row in rows[60:]])
    got = read(save(tmp_path / "a.csv", reordered if kind == "reordered" else unquoted(rows, list(NEWS[0]))))
    assert (got.news, got.rejected) == (rows, [])


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("names", ["title text", "id title text published", "id published title text"])
def test_a_file_that_does_not_use_quoting_is_read_whole(tmp_path, names, seed):
    chance, forms = random.Random(seed), ["{}", "{}", '"{}', '{}"', '"引语"{}', '他说"{}"。', '"甲"{}"乙"']
    rows = [
        NEWS[0] | {name: chance.choice(forms).format(NEWS[0][name]) for name in ("title", "text")}
        for _ in range(30)
    ]
    got = read(save(tmp_path / "a.tsv", unquoted(rows, names.split()).replace(",", "\t")))
    assert (got["title"], got["text"]) == ([row["title"] for row in rows], [row["text"] for row in rows])


def test_quotes_that_start_late_are_judged_there(tmp_path):
    texts = [NEWS[0]["text"] * 50] * 100 + ['"大桥"通车', '"两岸更近了', '桥长15"']
    got = read(save(tmp_path / "a.tsv", "title\ttext\n" + "".join(f"大桥\t{text}\n" for text in texts)))
    assert got["text"] == texts


def test_a_quote_that_could_be_either_is_asked_about(tmp_path):
    path = save(tmp_path / "a.csv", 'title,text\nFire,"We are safe\nScreens,Now 15"\n')
    with pytest.raises(UserError, match="line 2.*line 3.*--quotes"):
        read(path)
    assert read(path, quotes="text")["text"] == ['"We are safe', 'Now 15"']
    assert read(path, quotes="csv")["text"] == ["We are safe\nScreens,Now 15"]


def test_a_file_that_uses_quoting_is_trusted(tmp_path):
    texts = ["大桥,通车。"] * 3 + ["大桥通车。\n记者了解到,两岸更近了。\n据介绍,桥长三里。"]
    path = save(tmp_path / "a.csv", delimited([{"title": "大桥", "text": text} for text in texts]))
    assert read(path)["text"] == texts
