import jieba
import pyarrow.parquet as pq
import pytest

from ldatransforms import Settings, UserError
from pipelines.export import FileJob, tokenize_files
from tests.news import read_records, write_records


def test_raw_tokens_are_jiebas_in_the_inputs_order(sample_path, tmp_path):
    records = read_records(sample_path)[::-1]
    records.append(records[0])
    path = write_records(tmp_path / "in.jsonl", records)
    tokenize_files(FileJob([path], tmp_path / "out.parquet", Settings.of(raw=True)))
    tokenizer = jieba.Tokenizer()
    tokenizer.tmp_dir = tmp_path
    assert pq.read_table(tmp_path / "out.parquet").to_pylist() == [
        {"id": record["id"], "tokens": tokenizer.lcut(f"{record['title']}\n{record['text']}")}
        for record in records
    ]


def test_unreadable_records_are_kept_beside_the_output(tmp_path):
    path = tmp_path / "in.jsonl"
    path.write_text('{"title": "港口罢工"}\n{"title": "工人复工"}\n{"title"\n', "utf-8")
    exported = tokenize_files(FileJob([path], tmp_path / "out.parquet"))
    assert pq.read_table(exported.rejected)["raw"][0].as_py().strip() == b'{"title"'
    assert {file.name for file in tmp_path.iterdir()} == {"in.jsonl", "out.parquet", "out.rejected.parquet"}


def test_only_our_own_file_is_replaced_unasked(sample_path, tmp_path):
    out = tmp_path / "out.parquet"
    out.write_text("mine")
    with pytest.raises(UserError, match="--overwrite"):
        tokenize_files(FileJob([sample_path], out))
    assert out.read_text() == "mine"
    tokenize_files(FileJob([sample_path], out, overwrite=True))
    tokenize_files(FileJob([sample_path], out))
    with pytest.raises(UserError, match="one of the inputs"):
        tokenize_files(FileJob([out], out, overwrite=True))


def test_parquet_is_not_written_under_another_formats_name(sample_path, tmp_path):
    with pytest.raises(UserError, match="writes Parquet"):
        tokenize_files(FileJob([sample_path], tmp_path / "out.csv"))
    assert not list(tmp_path.iterdir())
