"""Archives, databases and WARC files."""

import gzip
import io
import os
import random
import sqlite3
import tarfile
import zipfile
from contextlib import closing

import pyarrow as pa
import pytest

from ldatransforms.articles import limits
from ldatransforms.articles.formats import archives
from ldatransforms.errors import UserError
from tests.articles.reading import NEWS, delimited, json_lines, read, save
from tests.articles.test_accounting import damaged, parquet
from tests.articles.test_cases import CASES, ZH

MEMBERS = {"a.jsonl": json_lines(NEWS[:2]).encode(), "三月/b.csv": delimited(NEWS[2:]).encode("gbk")}


def zipped(members):
    with zipfile.ZipFile(sink := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in members.items():
            archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)
    return sink.getvalue()


def tarred(members):
    with tarfile.open(fileobj=(sink := io.BytesIO()), mode="w") as archive:
        for name, data in members.items():
            member = tarfile.TarInfo(name)
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))
    return sink.getvalue()


def answer(body, status="200 OK", headers="Content-Type: text/html"):
    content = f"HTTP/1.1 {status}\r\n{headers}\r\n\r\n".encode() + body
    head = "WARC/1.0\r\nWARC-Type: response\r\nWARC-Target-URI: https://news.example/x\r\n"
    return f"{head}Content-Length: {len(content)}\r\n\r\n".encode() + content + b"\r\n\r\n"


@pytest.mark.parametrize("pack", [zipped, tarred, lambda members: gzip.compress(tarred(members))])
@pytest.mark.parametrize("in_memory", [0, 1 << 20])
def test_an_archive_reads_as_its_folder_does(tmp_path, monkeypatch, pack, in_memory):
    monkeypatch.setattr(archives, "_IN_MEMORY_BYTES", in_memory)
    members = MEMBERS | {
        "c.parquet": parquet(),
        "d.db": (CASES / "news.db").read_bytes(),
        "e.zip": zipped({"f.jsonl.gz": gzip.compress(MEMBERS["a.jsonl"])}),
        **dict.fromkeys(["photo.jpg", "README.md", "__MACOSX/._a.jsonl"], b"Not news."),
    }
    for name, data in members.items():
        save(tmp_path / "folder" / name, data)
    got = read(save(tmp_path / "news", pack(members)))
    assert sorted(got["key"]) == sorted(read(tmp_path / "folder")["key"])
    assert (got.tally.articles, got.tally.skipped_files) == (22, 2)


def test_a_zip_s_working_files_and_page_assets_are_skipped(tmp_path):
    page = (CASES / "pages/1.html").read_bytes()
    others = {"log.txt": b"Crawled 3 pages.", "a.html": page, "a_files/advert.html": page}
    got = read(save(tmp_path / "a.zip", zipped(MEMBERS | others)))
    assert (got.tally.articles, got.tally.skipped_files) == (4, 2)


def test_names_in_a_zip_from_chinese_windows(tmp_path):
    name = f"港口/2024-03-01_{ZH['title'][0]}.txt".encode("gbk")
    data = zipped({"x" * len(name): ZH["text"][0].encode("gbk")}).replace(b"x" * len(name), name)
    got = read(save(tmp_path / "a.zip", data))
    assert (got["title"], got["label"], got["published"][0].day) == (ZH["title"][:1], ["港口"], 1)


def test_no_member_is_written_under_its_name_and_no_link_is_followed(tmp_path, monkeypatch):
    monkeypatch.setattr(archives, "_IN_MEMORY_BYTES", 0)
    outside = save(tmp_path / "outside.jsonl", json_lines(NEWS[2:]))
    path = save(tmp_path / "in/a.tar", tarred({"../a.jsonl": MEMBERS["a.jsonl"]}))
    with tarfile.open(path, "a") as archive:
        link = tarfile.TarInfo("b.jsonl")
        link.type, link.linkname = tarfile.SYMTYPE, str(outside)
        archive.addfile(link)
    assert read(path).news == NEWS[:2]
    assert sorted(os.listdir(tmp_path)) == ["in", "outside.jsonl"]


def test_the_limits_on_archives(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "FREE_EXPANSION_BYTES", 1 << 20)
    small = {f"{number}.jsonl.gz": gzip.compress(b" " * (1 << 19)) for number in range(12)}
    for members in ({"a.jsonl": b" " * (8 << 20)}, small):
        with pytest.raises(UserError, match="expands to more than"):
            read(save(tmp_path / "a.zip", zipped(members)))
    data = zipped(MEMBERS)
    for _ in range(limits.MAX_ARCHIVE_DEPTH):
        data = zipped({"a.zip": data})
    with pytest.raises(UserError, match="Unpack them first"):
        read(save(tmp_path / "a.zip", data))


def test_the_table_of_articles_is_found_or_asked_for(tmp_path):
    path = tmp_path / "a #1?.db"
    with closing(sqlite3.connect(path, isolation_level=None)) as database:
        database.execute("PRAGMA journal_mode=WAL")
        database.execute('CREATE TABLE "my ""news" (id, title, text, published)')
        database.executemany('INSERT INTO "my ""news" VALUES (:id, :title, :text, :published)', NEWS * 400)
        database.execute("CREATE TABLE comments AS SELECT 'First!' AS content")
    before = path.read_bytes()
    got = read(path)
    assert (got.news, got.tally.skipped) == (NEWS * 400, [f"{path}, table comments"])
    assert (os.listdir(tmp_path), path.read_bytes()) == ([path.name], before)
    with closing(sqlite3.connect(path, isolation_level=None)) as database:
        database.execute("CREATE TABLE old (title PRIMARY KEY, body) WITHOUT ROWID")
        database.execute("INSERT INTO old VALUES ('Bridge', 'It opened.')")
        with pytest.raises(UserError, match="'my \"news', 'old'.*--table"):
            read(path)
        assert read(path, table="old")["title"] == ["Bridge"]
        with pytest.raises(UserError, match="no table 'typo'.*'comments'"):
            read(path, table="typo")


def test_a_warc_file_gives_its_articles_and_counts_the_rest(tmp_path):
    page = (CASES / "pages/1.html").read_text()
    chunked = b"%x\r\n%b\r\n0\r\n\r\n" % (len(packed := gzip.compress(page.encode("gbk"))), packed)
    answers = [
        answer(chunked, headers="Transfer-Encoding: chunked\r\nContent-Encoding: gzip"),
        answer(pa.compress(page.encode(), "brotli", asbytes=True), headers="Content-Encoding: br"),
        answer(b"\x89PNG", headers="Content-Type: image/png"),
        answer(page.encode(), status="404 Not Found"),
        answer(
            b"<html><head><title>Home</title></head><body><a href='/a'>Harbour opens pier</a></body></html>"
        ),
    ]
    got = read(save(tmp_path / "a.warc.gz", b"".join(map(gzip.compress, answers))))
    assert got["text"] == ZH["text"][:1] * 2
    assert (got.tally.skipped_files, got.tally.reasons) == (2, {"no title or text": 1})


WARC = gzip.decompress((CASES / "news.warc.gz").read_bytes())
# A cut through these is always noticed.
SEALED = {
    "a.zip": zipped(MEMBERS),
    "a.tar": tarred(MEMBERS).rstrip(b"\0") + bytes(1024),
    "a.tgz": gzip.compress(tarred(MEMBERS), mtime=0),
    "a.warc": WARC,
    **{name: (CASES / name).read_bytes() for name in ("news.warc.gz", "news.db", "nexis.docx")},
}
OTHERS = [
    "lexis.TXT",
    "nexis.html",
    "factiva.html",
    "pages/1.html",
    "markdown/2024-03-01_青岚港新码头今日启用.md",
]


@pytest.mark.parametrize("name", [*SEALED, *OTHERS])
def test_any_cut_or_damage_ends_in_an_exact_account_or_a_message(tmp_path, name):
    """`read` itself checks that records = articles + rejected."""
    data, path = SEALED.get(name) or (CASES / name).read_bytes(), tmp_path / name
    whole = read(save(path, data))
    for seed in range(int(os.environ.get("DAMAGE_ROUNDS", 25))):
        chance = random.Random(seed)
        for is_cut, changed in (
            (True, data[: chance.randrange(300 * (name in SEALED), len(data))]),
            (False, damaged(data, chance)),
        ):
            try:
                got = read(save(path, changed))
            except UserError as error:
                assert name in str(error)
                continue
            if is_cut and name in SEALED and not got.rejected:
                assert got["key"] == whole["key"] or (
                    name == "a.warc" and changed.rstrip().endswith(b"</html>")
                )


def test_each_page_of_a_warc_file_may_have_its_own_charset(tmp_path):
    text = "В пятницу в порту открылся новый причал, строительство которого шло три года."
    russian = f"<html><h1>Причал</h1><p>{text}</p>".encode("cp1251")
    chinese = (CASES / "pages/1.html").read_text().encode("gbk")
    answers = [
        answer(russian, headers="Content-Type: text/html; charset=windows-1251"),
        answer(chinese, headers="Content-Type: text/html; charset=ISO-8859-1"),
    ]
    assert read(save(tmp_path / "a.warc", b"".join(answers)))["text"] == [text, ZH["text"][0]]


def test_a_wet_file_gives_its_texts(tmp_path):
    body = f"{ZH['title'][0]}\n{ZH['text'][0]}".encode()
    head = "WARC/1.0\r\nWARC-Type: conversion\r\nContent-Type: text/plain\r\n"
    head += f"Content-Length: {len(body)}\r\n\r\n"
    got = read(save(tmp_path / "a.warc.wet", head.encode() + body + b"\r\n\r\n").parent)
    assert (got["title"], got["text"]) == (ZH["title"][:1], ZH["text"][:1])


def test_comments_are_not_taken_for_the_news_and_a_view_can_be_chosen(tmp_path):
    with closing(sqlite3.connect(path := tmp_path / "a.db")) as database:
        database.executescript(
            "CREATE TABLE news AS SELECT 'Bridge' title, 'https://a.example/1' url, '2024-03-01' date;"
            "CREATE TABLE comments AS SELECT 'Re' title, 'First!' content;"
            "CREATE VIEW whole AS SELECT title, 'It opened.' text FROM news;"
        )
    with pytest.raises(UserError, match="'news', 'comments', 'whole'"):
        read(path)
    assert read(path, table="whole")["text"] == ["It opened."]


def test_a_database_may_hold_gbk(tmp_path):
    page, title = (CASES / "pages/1.html").read_text().encode("gbk"), ZH["title"][0].encode("gbk")
    with closing(sqlite3.connect(path := tmp_path / "a.db", isolation_level=None)) as database:
        database.execute("CREATE TABLE pages AS SELECT ? AS html", [page])
        database.execute("CREATE TABLE titles AS SELECT CAST(? AS TEXT) AS title", [title])
    assert read(path, table="pages")["text"] == ZH["text"][:1]
    assert read(path, table="titles", encoding="gbk")["title"] == ZH["title"][:1]
