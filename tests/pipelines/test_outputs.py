import os

import docx
import openpyxl
import pyarrow as pa
import pytest
import xlsxwriter

from ldatransforms.errors import UserError
from ldatransforms.store.commits import Writer
from pipelines.outputs import AUTHOR, HTML_MARK, check_output, signed_markdown


def workbook(path, ours):
    with xlsxwriter.Workbook(path) as book:
        book.set_properties({"author": AUTHOR})
    if not ours:
        annotated = openpyxl.load_workbook(path)
        annotated.properties.lastModifiedBy = "analyst"
        annotated.save(path)


def document(path, ours):
    written = docx.Document()
    written.core_properties.last_modified_by = AUTHOR if ours else "analyst"
    written.save(path)


def page(path, ours):
    path.write_text(f"<!DOCTYPE html>\n<head>{HTML_MARK if ours else ''}</head>")


def markdown(path, ours):
    path.write_bytes((b"" if ours else b"My note.\n") + signed_markdown("# 港口罢工\n"))


@pytest.mark.parametrize("write", [workbook, document, page, markdown])
def test_only_a_file_of_ours_is_replaced_without_overwrite(tmp_path, write):
    path = tmp_path / "file.xlsx"
    write(path, ours=True)
    assert check_output(path) == str(path)
    write(path, ours=False)
    with pytest.raises(UserError, match="Add --overwrite, or choose another --export"):
        check_output(path, option="--export")
    assert check_output(path, overwrite=True) == str(path)


def test_an_input_is_never_replaced_under_any_name(tmp_path):
    (tmp_path / "in.jsonl").write_text("{}")
    (tmp_path / "link").symlink_to(tmp_path)
    with pytest.raises(UserError, match="one of the inputs"):
        check_output(tmp_path / "link/in.jsonl", overwrite=True, inputs=[None, tmp_path / "in.jsonl"])


def test_no_part_of_a_result_is_replaced_or_joined(tmp_path):
    with Writer(tmp_path) as writer:
        staging = writer.begin()
        staging.append("articles", pa.table({"n": [1]}))
        for name in ("stories.parquet", "report.html"):
            staging.write_bytes(name, b"x")
        writer.commit(staging)
    for name in ("stories.parquet", "articles/new.parquet", "_newstopics/lock"):
        with pytest.raises(UserError, match="reserved for the result"):
            check_output(tmp_path / name, overwrite=True)
    for name in ("report.html", "week.xlsx"):
        assert check_output(tmp_path / name, overwrite=True)


def test_a_folder_a_pipe_and_an_empty_name_are_refused(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    for path, message in [(tmp_path, "a folder"), (tmp_path / "pipe", "not a regular file"), ("", "empty")]:
        with pytest.raises(UserError, match=message):
            check_output(path, overwrite=True)
