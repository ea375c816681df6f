import gzip
import io
import json
import os
import random
import sqlite3
import time
from contextlib import closing

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from ldatransforms.articles.settings import ReadSettings
from ldatransforms.errors import UserError
from pipelines.feed.sources import file_marks, growing_files, intake, listing, whole_files
from pipelines.feed.sources.folder import FolderSource
from pipelines.feed.sources.interface import Unreachable
from tests.articles.reading import read
from tests.pipelines.feed.feeding import Reader, append, ids, lines, until

NEWS = [
    {"id": str(number), "title": f"第{number}号台风登陆", "text": "沿海地区发布预警。"}
    for number in range(40)
]


@pytest.fixture
def reader(tmp_path, monkeypatch):
    monkeypatch.setattr(whole_files, "SETTLE_SECONDS", 0)
    return Reader(lambda: FolderSource(str(tmp_path), ReadSettings()))


def age(path, seconds):
    os.utime(path, (time.time() - seconds,) * 2)


def test_files_come_in_name_order_and_once(tmp_path, reader):
    (tmp_path / "day").mkdir()
    for name, record in zip(["day/1.json", "part-2.jsonl", "part-10.jsonl"], NEWS, strict=False):
        (tmp_path / name).write_bytes(lines([record]))
    for name in (".hidden.jsonl", "next.jsonl.tmp", "picture.png"):
        (tmp_path / name).write_bytes(b"\x89PNG" if "png" in name else lines(NEWS))
    assert reader.drain() == ["0", "1", "2"]
    reader.restart()
    assert reader.drain() == []


@pytest.mark.parametrize("encoding", ["utf-8", "gb18030"])
@pytest.mark.parametrize("seed", range(3))
def test_a_file_written_in_any_pieces_is_read_as_if_whole(tmp_path, reader, encoding, seed):
    chance, data, found = random.Random(seed), lines(NEWS).decode().encode(encoding), []
    cuts = [0, *sorted(chance.sample(range(600, len(data)), 30)), len(data)]
    for start, stop in zip(cuts, cuts[1:], strict=False):
        append(tmp_path / "news.jsonl", data[start:stop])
        if chance.random() < 0.3:
            reader.restart()
        reader.drain()
        found += reader.articles
        assert not reader.rejected
    assert [row["title"] for row in found] == [record["title"] for record in NEWS]


def test_a_last_line_needs_no_newline_and_lines_keep_their_numbers(tmp_path, reader):
    append(tmp_path / "news.jsonl", lines(NEWS[:2]).rstrip())
    assert reader.drain() == ["0", "1"]
    append(tmp_path / "news.jsonl", b"\n\nbroken\n")
    assert reader.drain() == []
    assert [(row["place"], row["raw"]) for row in reader.rejected] == [("line 4", b"broken")]


def test_an_abandoned_half_line_is_rejected_and_can_still_be_finished(tmp_path, reader):
    path, data = tmp_path / "news.jsonl", lines(NEWS[:2])
    path.write_bytes(data[:-9])
    assert (reader.drain(), reader.rejected) == (["0"], [])
    age(path, 7200)
    assert (reader.drain(), len(reader.rejected)) == ([], 1)
    append(path, data[-9:])
    assert reader.drain() == ["1"]


@pytest.mark.parametrize("restart", [False, True])
@pytest.mark.parametrize("rotated", ["news.jsonl.1", "news.jsonl-20240301"])
def test_a_rotated_file_is_read_on_from_its_mark(tmp_path, reader, restart, rotated):
    path = tmp_path / "news.jsonl"
    path.write_bytes(lines(NEWS[:3]))
    reader.drain()
    append(path, lines(NEWS[3:5]))
    path.rename(tmp_path / rotated)
    path.write_bytes(lines(NEWS[5:12]))
    if restart:
        reader.restart()
    else:
        reader.source.is_drained()
    assert sorted(reader.drain(), key=int) == ids(NEWS[3:12])


@pytest.mark.parametrize("after", [NEWS[10:11], NEWS[10:13], NEWS[20:40]])
def test_a_truncated_file_is_read_from_its_start(tmp_path, reader, monkeypatch, after):
    monkeypatch.setattr(file_marks, "_ALWAYS_CHECKED_BYTES", 0)
    path = tmp_path / "news.jsonl"
    path.write_bytes(lines(NEWS[13:16]))
    age(path, 1)
    reader.drain()
    path.write_bytes(lines(after))
    assert reader.drain() == ids(after)


def test_a_change_in_the_middle_of_a_file_is_noticed(tmp_path, reader):
    path, filler = tmp_path / "news.jsonl", lines([{"id": "long", "text": "长" * 9000}])
    path.write_bytes(lines(NEWS[1:2]) + filler)
    reader.drain()
    path.write_bytes(lines(NEWS[2:3]) + filler + lines(NEWS[3:4]))
    assert reader.drain() == ["2", "long", "3"]


def test_a_hole_left_by_truncation_is_passed(tmp_path, reader):
    with open(tmp_path / "news.jsonl", "wb", buffering=0) as file:
        file.write(lines(NEWS[:3]))
        reader.drain()
        os.truncate(file.name, 0)
        assert reader.drain() == []
        file.write(lines(NEWS[3:5]))
    assert (reader.drain(), reader.rejected) == (["3", "4"], [])


def _parquet():
    pq.write_table(pa.Table.from_pylist(NEWS), sink := io.BytesIO())
    return sink.getvalue()


WHOLE_FILES = {
    "news.json": json.dumps(NEWS, indent=1).encode(),
    "news.jsonl.gz": gzip.compress(lines(NEWS)),
    "news.parquet": _parquet(),
    "news.csv": (
        "id,title,text\n" + "".join('{id},{title},"{text}\n"\n'.format(**row) for row in NEWS)
    ).encode(),
    "news.xml": (
        "<rss>"
        + "".join("<item><guid>{id}</guid><title>{title}</title></item>".format(**row) for row in NEWS)
    ).encode(),
}


@pytest.mark.parametrize("name", WHOLE_FILES)
def test_a_half_written_file_is_waited_for(tmp_path, reader, name):
    data = WHOLE_FILES[name]
    cut = data.rindex("。\n".encode()) + 4 if name.endswith("csv") else len(data) * 2 // 3 + 7
    append(tmp_path / name, data[:cut])
    early = reader.drain()
    assert not reader.rejected
    append(tmp_path / name, data[cut:])
    assert reader.drain() == ids(NEWS)
    assert early == ids(NEWS)[: len(early)] != ids(NEWS)


@pytest.mark.parametrize("name", WHOLE_FILES)
def test_a_large_file_resumes_where_it_was(tmp_path, reader, monkeypatch, name):
    monkeypatch.setattr(intake, "STEP_RECORDS", 7)
    (tmp_path / name).write_bytes(WHOLE_FILES[name])
    found = reader.step()[0] + reader.step()[0]
    reader.restart()
    assert ids(found) + reader.drain() == ids(NEWS)


def test_prose_is_read_only_once_it_has_settled(tmp_path, reader):
    path = tmp_path / "story.txt"
    path.write_text("台风今天登陆", "utf-8")
    age(path, -1000)
    assert reader.step() == ([], [])
    assert not reader.source.is_drained()
    age(path, 10)
    assert reader.drain() == ["story.txt"]


def test_a_file_that_stays_unreadable_is_rejected_with_its_bytes(tmp_path, reader):
    path = tmp_path / "news.parquet"
    path.write_bytes(b"PAR1 and no more")
    age(path, 7200)
    reader.drain()
    assert [row["raw"] for row in reader.rejected] == [b"PAR1 and no more"]


def test_marks_go_with_their_files(tmp_path, reader):
    (tmp_path / "day").mkdir()
    for name in ("day/a.jsonl", "b.jsonl"):
        (tmp_path / name).write_bytes(lines(NEWS[:1]))
    reader.drain()
    (tmp_path / "day/a.jsonl").unlink()
    (tmp_path / "day").rmdir()
    reader.drain()
    assert list(reader.marks) == ["b.jsonl"]
    (tmp_path / "b.jsonl").unlink()
    reader.restart()
    reader.drain()
    assert not reader.marks


def test_odd_entries_do_no_harm(tmp_path, reader):
    os.symlink(tmp_path, tmp_path / "circle")
    os.symlink(tmp_path / "missing", tmp_path / "dangling.jsonl")
    os.mkfifo(tmp_path / "pipe.jsonl")
    (tmp_path / "result/_newstopics").mkdir(parents=True)
    (tmp_path / "result/rows.jsonl").write_bytes(lines(NEWS))
    (tmp_path / os.fsdecode("新闻.jsonl".encode("gbk"))).write_bytes(lines(NEWS[:1]) + b"broken\n")
    assert (reader.drain(), len(reader.rejected)) == (["0"], 1)
    reader.restart()
    assert reader.drain() == []


def test_one_file_is_followed_with_its_rotations_alone(tmp_path):
    for name, record in zip(["news.jsonl", "news.jsonl.1", "other.jsonl"], NEWS, strict=False):
        (tmp_path / name).write_bytes(lines([record]))
    assert Reader(lambda: FolderSource(str(tmp_path / "news.jsonl"), ReadSettings())).drain() == ["0", "1"]


def test_a_look_at_a_crowded_folder_takes_only_a_few_files_yet_misses_none(tmp_path, monkeypatch):
    monkeypatch.setattr(listing, "_TURN_SECONDS", 0)
    for number in range(300):
        (tmp_path / f"{number}.jsonl").touch()
        age(tmp_path / f"{number}.jsonl", 1000 - number)
    age(tmp_path, 1000)
    watched = listing.Listing(str(tmp_path), lambda name: True)
    assert len(watched.changes()) == 300
    looks, stat = [], os.stat
    with monkeypatch.context() as patch:
        patch.setattr(os, "stat", lambda path: looks.append(path) or stat(path))
        assert not watched.changes()
    assert len(looks) < 40
    append(tmp_path / "7.jsonl", b"\n")
    until(lambda: any(str(tmp_path / "7.jsonl") in watched.changes() for _ in range(300)))


def test_a_missing_folder_and_a_result_are_refused(tmp_path):
    with pytest.raises(UserError, match="no folder"):
        FolderSource(str(tmp_path / "typo"), ReadSettings())
    (tmp_path / "_newstopics").mkdir()
    with pytest.raises(UserError, match="result folder"):
        FolderSource(str(tmp_path), ReadSettings())


def test_a_folder_that_vanishes_is_unreachable_and_keeps_its_marks(tmp_path):
    (crawl := tmp_path / "crawl").mkdir()
    append(crawl / "news.jsonl", lines(NEWS[:5]))
    reader = Reader(lambda: FolderSource(str(crawl), ReadSettings()))
    reader.drain()
    crawl.rename(tmp_path / "away")
    assert not reader.source.is_drained()
    with pytest.raises(Unreachable):
        reader.step()
    (tmp_path / "away").rename(crawl)
    append(crawl / "news.jsonl", lines(NEWS[5:7]))
    assert reader.drain() == ["5", "6"]


def dated(*days):
    return lines([NEWS[number] | {"date": day} for number, day in enumerate(days)]).splitlines(True)


CUT = lines([NEWS[0] | {"text": "沿海地区发布预警，渔船已经全部回港避风。"}]).replace(
    "港".encode(), "港".encode()[:2]
)
GROWING = {
    "order first.jsonl": dated("25/03/2024", "01/04/2024", "02/04/2024"),
    "order later.jsonl": dated("01/04/2024", "02/04/2024", "04/25/2024", "05/01/2024"),
    "order.csv": [b"id,title,date\n", b"1,One,01/04/2024\n", b"2,Two,25/04/2024\n", b"3,Three,01/05/2024\n"],
    "cut.jsonl": [CUT, *lines(NEWS[1:4]).splitlines(True)],
    "late gbk.jsonl": [
        b'{"id": "a", "title": "One"}\n',
        *lines(NEWS[:3]).decode().encode("gbk").splitlines(True),
    ],
    "site=port/a.jsonl": lines(NEWS[:2]).splitlines(True),
    "quotes.tsv": [b"title\ttext\n", b'One\t"We are safe\n', b'Two\tHe said "no"\n', b'Three\tIt is 15"\n'],
}


@pytest.mark.parametrize("name", GROWING)
def test_a_file_that_grows_line_by_line_gives_what_the_finished_file_does(tmp_path, reader, name):
    (path := tmp_path / name).parent.mkdir(exist_ok=True)
    found = {}
    for line in GROWING[name]:
        append(path, line)
        reader.restart()
        reader.drain()
        found |= {row["key"]: row for row in reader.articles}
    whole = read(path).table.to_pylist()
    assert list(found.values()) == whole
    assert len(whole) == len(GROWING[name]) - (not name.endswith("jsonl"))


def test_a_database_is_followed_while_its_crawler_keeps_it_open(tmp_path, reader):
    with closing(sqlite3.connect(tmp_path / "news.db", isolation_level=None)) as database:
        database.execute("PRAGMA journal_mode=WAL")
        database.execute("CREATE TABLE news (id, title, text)")
        for count, record in enumerate(NEWS[:3], 1):
            database.execute("INSERT INTO news VALUES (:id, :title, :text)", record)
            assert reader.drain() == ids(NEWS[:count])
        reader.restart()
        assert reader.drain() == []


def test_the_order_of_dates_is_sought_in_each_line_only_once(tmp_path, reader, monkeypatch):
    searched, order_shown = [], growing_files.order_shown

    def counting(blocks, column):
        searched.extend(blocks := list(blocks))
        return order_shown(blocks, column)

    monkeypatch.setattr(growing_files, "order_shown", counting)
    for record in NEWS[:10]:
        append(tmp_path / "news.jsonl", lines([record | {"date": "01.02.2024"}]))
        reader.restart()
        assert reader.drain() == [record["id"]]
    assert sum(block.rows for block in searched) == 10
    for date in ("02.25.2024", "03.04.2024", "03.04.2024"):
        append(tmp_path / "news.jsonl", lines([NEWS[10] | {"date": date}]))
        reader.drain()
    assert str(reader.articles[-1]["published"]).startswith("2024-03-04")
