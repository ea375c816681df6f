import gzip
import io
import os
import pickle
import sys

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from ldatransforms.articles import cuts, limits
from ldatransforms.articles.read import read_split
from ldatransforms.articles.schema import REJECTED_SCHEMA
from ldatransforms.articles.settings import ReadSettings
from ldatransforms.articles.splits import Split, plan_splits
from ldatransforms.errors import UserError
from ldatransforms.store import files
from ldatransforms.store.commits import Writer
from tests.articles.reading import NEWS, delimited, gather, json_lines, read, save


def parquet(rows):
    pq.write_table(pa.Table.from_pylist(rows), sink := io.BytesIO(), row_group_size=20)
    return sink.getvalue()


MANY = [record | {"id": str(n)} for n in range(200) for record in [*NEWS, dict.fromkeys(NEWS[0], "")]]
LARGE = {
    "a.jsonl": json_lines(MANY).encode(),
    "a.csv": ("Weekly report\n" + delimited(MANY)).encode("gb18030"),
    "stray quote.csv": (delimited(MANY) + 'x,5" screen,y,\r\n' + delimited(MANY)).encode("utf-8-sig"),
    "a.parquet": parquet(MANY),
}


def use_small_splits(monkeypatch):
    monkeypatch.setattr(limits, "SPLIT_BYTES", 8000)
    monkeypatch.setattr(cuts, "_SCAN_BYTES", 1000)


@pytest.mark.parametrize("name", LARGE)
def test_a_cut_file_reads_as_the_whole_does(tmp_path, monkeypatch, name):
    path = save(tmp_path / name, LARGE[name])
    whole = read(path)
    use_small_splits(monkeypatch)
    splits = plan_splits([path], ReadSettings(), "")
    assert len(splits) > 2
    assert pickle.loads(pickle.dumps(splits)) == splits
    assert read(path) == whole


def test_inputs_on_s3(tmp_path, monkeypatch, s3_folder):
    use_small_splits(monkeypatch)
    for name, data in LARGE.items():
        save(tmp_path / name, data)
        files.write_bytes(f"{s3_folder}/{name}", data)
    assert read(s3_folder).table == read(tmp_path).table
    assert read(f"{s3_folder}/*.csv").table == read(tmp_path / "*.csv").table


def test_a_range_of_a_growing_file(tmp_path):
    lines = [json_lines([record]).encode() for record in NEWS]
    path = save(tmp_path / "a.jsonl", lines[0] + lines[1] + b"oops\n" + lines[2][:30])
    start, stop = len(lines[0]), len(lines[0] + lines[1]) + 5
    for line, place in [(2, "line 3"), (None, f"line 2 after byte {start}")]:
        got = gather(read_split(Split(str(path), start, stop, line), ReadSettings()))
        assert (got.news, [row["place"] for row in got.rejected]) == ([NEWS[1]], [place])


def test_folders_and_patterns(tmp_path):
    save(tmp_path / "三月/1.jsonl.gz", gzip.compress(json_lines(NEWS[:1]).encode()))
    save(tmp_path / "三月/2[x].csv", delimited(NEWS[1:]))
    for name in ("photo.jpg", "README.md", ".hidden.csv", "~$lock.xlsx", "out/_newstopics/x", "out/a.csv"):
        save(tmp_path / name, "title\nNo article\n")
    got = read(tmp_path)
    assert (got.news, got.tally.skipped_files) == (NEWS, 2)
    assert (
        read(tmp_path / "三*/*").news == read(tmp_path / "**/*.gz", tmp_path / "三月/2[x].csv").news == NEWS
    )
    with pytest.raises(UserError, match="no file or folder"):
        read(tmp_path / "*.json")


def test_class_folders_give_labels(tmp_path):
    save(tmp_path / "交通/1.txt", NEWS[0]["text"].encode("gbk"))
    save(tmp_path / "labour/1", NEWS[1]["text"].replace("\n", "\r\n"))
    save(tmp_path / os.fsdecode("文化".encode("gbk")) / "1.txt", NEWS[2]["text"].encode("utf-16"))
    for got in (read(tmp_path), read(*tmp_path.iterdir()), read(tmp_path / "*/*")):
        texts = dict(zip(got["label"], got["text"], strict=True))
        assert texts == {"交通": NEWS[0]["text"], "labour": NEWS[1]["text"], "文化": NEWS[2]["text"]}
        assert sorted(got["id"]) == ["labour/1", "交通/1.txt", "文化/1.txt"]
    assert "label" not in read(tmp_path / "交通").table.column_names


def test_standard_input(tmp_path, monkeypatch):
    data = gzip.compress((delimited(NEWS) + "loose line\n").encode())
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data)))
    got = read("-", spool=tmp_path)
    assert (got.news, got.rejected[0]["input"]) == (NEWS, "standard input")


def test_a_result_gives_its_articles_back(tmp_path, monkeypatch):
    others = [
        {
            "keywords": "k",
            "views": 3,
            "created": "2020-01-01",
            "summary": "s",
            "date": "昨天",
            "title": "No id",
        }
    ]
    first = read(save(tmp_path / "a.jsonl", json_lines(MANY + others)))
    stored = first.table.append_column("subtopic_id", [[1] * len(first.table)])
    with Writer(tmp_path / "old") as writer:
        staging = writer.begin()
        for row in range(0, len(stored), 100):
            files.write_table(staging.path(f"articles/{row:05d}.parquet"), stored.slice(row, 100))
        writer.commit(staging, {})
    before = files.list_files(tmp_path / "old")
    use_small_splits(monkeypatch)
    assert read(tmp_path / "old").table == read(tmp_path / "old/articles").table == first.table
    assert set(read(tmp_path / "old", until="2024-03-01")["title"]) == {NEWS[0]["title"]}
    assert files.list_files(tmp_path / "old") == before


def test_rejected_records_are_replayed(tmp_path):
    save(tmp_path / "in/a.csv", delimited([NEWS[0]]).encode("gbk") + b"loose line\n")
    save(tmp_path / "in/b.jsonl", json_lines([NEWS[2]]).encode("gbk") + b"{oops\n")
    save(tmp_path / "in/c.txt", NEWS[0]["text"].encode("gbk"))
    save(tmp_path / "in/d.json", '[{"heding": "Bridge"}]')
    save(tmp_path / "in/e.dat", f"<doc><content>{NEWS[2]['text']}</content></doc>".encode("gbk"))
    first = read(tmp_path / "in", encoding="utf-8")
    assert first.tally.articles == 0
    files.write_table(tmp_path / "rejected/0.parquet", pa.Table.from_pylist(first.rejected, REJECTED_SCHEMA))
    again = read(tmp_path / "rejected", fields={"title": "heding"})
    assert again["key"] == read(tmp_path / "in", fields={"title": "heding"})["key"]
    assert again.tally.articles == 5
    assert again.rejected == [
        row for row in first.rejected if b"loose" in row["raw"] or b"oops" in row["raw"]
    ]


def test_small_files_share_blocks_but_each_keeps_its_own_fields_and_date_order(tmp_path):
    for number in range(50):
        save(tmp_path / f"{number:02}.json", json_lines([NEWS[0] | {"id": str(number)}]))
    for name, other in ("day.csv", "25/03/2024"), ("month.csv", "03/25/2024"):
        save(tmp_path / name, f"title,date\nOne,01/02/2024\nTwo,{other}\n")
    save(tmp_path / "odd.csv", "title,when\nOne,2024-05-01\n")
    (split,) = plan_splits([tmp_path], ReadSettings(), "")
    chunks = list(read_split(split, ReadSettings()))
    assert [len(chunk.articles) for chunk in chunks] == [50, 4, 1]
    assert [time.month for time in gather(chunks)["published"][50:]] == [2, 3, 1, 3, 5]
