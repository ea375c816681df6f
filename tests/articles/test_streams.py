import bz2
import gzip
import lzma

import pyarrow as pa
import pytest

from ldatransforms.articles import limits
from ldatransforms.articles.records import UNDECODABLE
from ldatransforms.articles.streams import BROKEN_OFF
from ldatransforms.articles.tally import check_tally
from ldatransforms.errors import UserError
from tests.articles.reading import NEWS, delimited, from_python, json_lines, read, save

TRADITIONAL = [{"新聞標題": "江城大橋今日通車", "內容": "大橋今天上午正式通車，兩岸通行時間縮短到十分鐘。"}]


@pytest.mark.parametrize("write", [delimited, json_lines])
@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "gbk", "gb18030"]
)
def test_encodings_are_detected(tmp_path, write, encoding):
    assert read(save(tmp_path / "a", write(NEWS).encode(encoding))).news == NEWS


def test_big5_and_western_text(tmp_path):
    assert read(save(tmp_path / "a.csv", delimited(TRADITIONAL).encode("big5")))["title"] == [
        "江城大橋今日通車"
    ]
    title = "The café’s owner said “no” to the £5 levy"
    assert read(save(tmp_path / "a.csv", f"title\n{title}\n".encode("cp1252")))["title"] == [title]


def test_chinese_that_starts_late_in_a_file(tmp_path):
    assert (
        read(save(tmp_path / "a.jsonl", json_lines([NEWS[1]] * 3000 + NEWS).encode("gbk"))).news[-3:] == NEWS
    )


def test_a_page_s_declared_charset_is_not_the_file_s(tmp_path):
    rows = [{"text": '页面<meta charset="gb2312">' + NEWS[0]["text"]}]
    assert read(save(tmp_path / "a.csv", delimited(rows)))["text"] == [rows[0]["text"]]


def test_a_wrong_encoding_fails_and_names_the_option(tmp_path):
    path = save(tmp_path / "a.jsonl", json_lines(NEWS).encode("gbk"))
    for encoding in ("utf-8", "latin-1", "cp1252"):
        with pytest.raises(UserError, match="--encoding"):
            check_tally(read(path, encoding=encoding).tally)
    with pytest.raises(UserError, match="--encoding"):
        read(save(tmp_path / "a.csv", delimited(TRADITIONAL).encode("big5")), encoding="utf-8")


def test_a_stray_byte_is_repaired_and_counted(tmp_path):
    data = json_lines(NEWS).encode().replace("通车，".encode(), "通车，".encode()[:-2], 1)
    got = read(save(tmp_path / "a.jsonl", data + '{"标题": "乱码"}'.encode("gbk")), encoding="utf-8")
    assert "通车\ufffd两岸" in got["text"][0]
    assert (got.tally.articles, got.tally.repaired, got.tally.reasons) == (3, 1, {UNDECODABLE: 1})


@pytest.mark.parametrize(
    "saved,opened", [("utf-8", "latin-1"), ("gbk", "latin-1"), ("utf-8", "gbk"), ("gbk", "utf-8")]
)
def test_text_that_was_saved_garbled_is_counted(saved, opened):
    garbled = "这是一条新闻，记者在现场看到的情况是，人们在排队。".encode(saved).decode(opened, "replace")
    assert from_python([*NEWS, {"text": garbled}]).tally.garbled == 1


@pytest.mark.parametrize(
    "compress",
    [gzip.compress, bz2.compress, lzma.compress, lambda data: pa.compress(data, "zstd", asbytes=True)],
)
def test_compressed_files_whole_and_cut_short(tmp_path, compress):
    rows = [NEWS[0] | {"id": str(n**5)} for n in range(12_000)]
    data = compress(json_lines(rows).encode())
    assert read(save(tmp_path / "a.jsonl.gz", data))["id"] == [row["id"] for row in rows]
    got = read(save(tmp_path / "a.jsonl.gz", data[: len(data) * 3 // 4]))
    assert got.tally.articles > 2000
    assert got["id"] == [row["id"] for row in rows[: got.tally.articles]]
    assert got.tally.reasons[BROKEN_OFF] == 1


def test_a_file_that_expands_without_end_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "FREE_EXPANSION_BYTES", 1 << 20)
    with pytest.raises(UserError, match="expands to more than"):
        read(save(tmp_path / "a.jsonl.gz", gzip.compress(b" " * (8 << 20))))


def test_gzip_that_was_never_closed_gives_every_record(tmp_path):
    assert read(save(tmp_path / "a.jsonl.gz", gzip.compress(json_lines(NEWS).encode())[:-8])).news == NEWS
