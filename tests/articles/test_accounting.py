"""Whatever the bytes, reading ends in an exact account or in a message, and never in a crash."""

import gzip
import io
import json
import random

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from ldatransforms.articles.read import read_messages
from ldatransforms.articles.settings import ReadSettings
from ldatransforms.errors import UserError
from tests.articles.reading import NEWS, delimited, from_python, gather, json_lines, read, save

ROUNDS = 40
ROWS = [record | {"id": str(n)} for n, record in enumerate(NEWS * 5)]
NOISE = [
    b'"',
    b",",
    b"\n",
    b"\r",
    b"{",
    b"}",
    b"[",
    b"]",
    b"<",
    b"&",
    b"\\",
    b"\0",
    b"\xff",
    b"\x81\x30",
    b"\\ud800",
]


def xml(tag):
    elements = ("".join(f"<{name}>{value}</{name}>" for name, value in row.items()) for row in ROWS)
    return "".join(f"<{tag}>{inner}</{tag}>\n" for inner in elements)


def workbook():
    book = openpyxl.Workbook()
    for row in [ROWS[0], *(row.values() for row in ROWS)]:
        book.active.append(list(row))
    book.save(sink := io.BytesIO())
    return sink.getvalue()


def parquet():
    pq.write_table(pa.Table.from_pylist(ROWS), sink := io.BytesIO(), compression="none")
    return sink.getvalue()


FILES = {
    "a.jsonl": json_lines(ROWS).encode(),
    "a.json": json.dumps({"data": ROWS}, indent=1, ensure_ascii=False).encode(),
    "a.csv": delimited(ROWS).encode("gb18030"),
    "a.tsv": delimited(ROWS, delimiter="\t").encode("utf-16"),
    "a.xml": f"<rss>{xml('item')}</rss>".encode(),
    "a.dat": xml("doc").encode("gb18030"),
    "a.jsonl.gz": gzip.compress(json_lines(ROWS).encode(), mtime=0),
    "a.xlsx": workbook(),
    "a.parquet": parquet(),
}


def damaged(data, generator):
    for _ in range(generator.randint(1, 4)):
        at = generator.randrange(len(data) + 1)
        noise = generator.choice([generator.choice(NOISE), generator.randbytes(generator.randint(0, 3))])
        data = data[:at] + noise + data[at + generator.choice([0, len(noise), len(noise), 9]) :]
    return data[: generator.randrange(len(data) + 1)] if generator.random() < 0.2 else data


@pytest.mark.parametrize("name", FILES)
def test_damaged_files(tmp_path, name):
    assert read(save(tmp_path / name, FILES[name])).news == ROWS
    for seed in range(ROUNDS):
        try:
            read(save(tmp_path / name, damaged(FILES[name], random.Random(seed))))
        except UserError as error:
            assert name in str(error)


@pytest.mark.parametrize("seed", range(ROUNDS))
def test_damage_to_some_lines_costs_no_other_and_each_is_counted(tmp_path, seed):
    generator = random.Random(seed)
    lines = FILES["a.jsonl"].splitlines()
    hurt = generator.sample(range(len(lines)), 5)
    for row in hurt:
        lines[row] = damaged(lines[row], generator).replace(b"\n", b"")
    lines = [line if line.strip(b" ,[]\0\r") else b"?" for line in lines]
    messages = gather([read_messages(lines, "feed", [str(n) for n in range(len(lines))], ReadSettings())])
    for got in (messages, read(save(tmp_path / "a.jsonl", b"\n".join(lines)), encoding="utf-8")):
        assert all(record in got.news for row, record in enumerate(ROWS) if row not in hurt)
        assert got.tally.articles + len({row["place"] for row in got.rejected}) >= len(lines)


def random_value(generator, depth=0):
    scalars = [None, True, 7, 2**70, -1.5, float("inf"), "", "word", "\udc80", "2024-03-01", "[]", b"\xff"]
    if depth < 2 and generator.random() < 0.3:
        members = [random_value(generator, depth + 1) for _ in range(generator.randrange(3))]
        return generator.choice([members, dict(zip(["name", "$date"], members, strict=False))])
    return generator.choice(scalars)


@pytest.mark.parametrize("seed", range(ROUNDS))
def test_values_of_any_type(seed):
    generator = random.Random(seed)
    names = ["id", "title", "text", "date", "url", "source", "x", "X", "extra", ""]
    records = [{name: random_value(generator) for name in generator.sample(names, 5)} for _ in range(6)]
    got = from_python(records)
    assert got.tally.records == len(records)
    pq.write_table(got.table, io.BytesIO())
