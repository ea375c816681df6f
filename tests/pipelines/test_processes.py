"""Each command as a process of its own, where the modules that it should not need are hidden."""

import subprocess
import sys

import pytest

from ldatransforms import open_results


def newstopics(*arguments):
    ended = subprocess.run(
        [sys.executable, "-m", "pipelines", *map(str, arguments)], capture_output=True, text=True
    )
    assert ended.returncode == 0, ended.stderr
    return ended.stdout


@pytest.fixture(scope="module")
def out(sample_path, tmp_path_factory):
    newstopics("run", sample_path, "--out", folder := tmp_path_factory.mktemp("processes") / "out")
    newstopics("edit", folder, "merge", 2, 3)
    return folder


@pytest.mark.parametrize(
    "command",
    [
        "evaluate {out} --sweep",
        "nearest {out} {key}",
        "changes {out}",
        "edit {out} rename 1 Renamed",
    ],
)
def test_a_command_prints_its_answer(command, out):
    key = open_results(out).articles(["key"])["key"][0]
    assert newstopics(*(word.format(out=out, key=key) for word in command.split())).strip()


@pytest.mark.parametrize(
    ("command", "name"),
    [
        ("show {out} --export", "briefing.xlsx"),
        ("search {out} 的 --export", "found.xlsx"),
        ("dossier {out} 1 --out", "dossier.docx"),
        ("report {out} --out", "report.html"),
        ("tokenize {sample} --out", "tokens.parquet"),
        ("classify train {sample} --out", "classifier"),
    ],
)
def test_a_command_writes_its_file(command, name, out, sample_path, tmp_path):
    newstopics(*(word.format(out=out, sample=sample_path) for word in command.split()), tmp_path / name)
    assert (tmp_path / name).stat().st_size > 1000
