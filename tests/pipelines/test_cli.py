import subprocess
import sys

import pyarrow.parquet as pq
import pytest

from ldatransforms import open_results
from pipelines.cli.main import main
from pipelines.cli.terminal import inert
from tests.news import read_records, write_records

# Fails on any use of a socket that Python can see, and lists the sockets that C libraries hold at the end.
OFFLINE = """
import os, sys
from pipelines.cli.main import main
def refuse(event, arguments):
    if event == "subprocess.Popen" and arguments[1][-1] == "ldatransforms.clustering.warming":
        return  # on a first run, it helps to compile
    if event in ("socket.connect", "socket.getaddrinfo", "socket.sendto", "subprocess.Popen") and running:
        os._exit(70)
running = False
import pipelines.batch
sys.addaudithook(refuse)
running = True
main(sys.argv[1:])
links = (os.path.realpath(f"/proc/self/fd/{name}") for name in os.listdir("/proc/self/fd") if int(name) > 2)
print("sockets:", sum("socket:" in link for link in links))
"""


def newstopics(*arguments):
    main([str(argument) for argument in arguments])


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_a_run_prints_its_stories_and_uses_no_network(sample_path, tmp_path):
    command = [sys.executable, "-c", OFFLINE, "run", sample_path, "--out", tmp_path]
    output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    largest = open_results(tmp_path).stories.sort_by([("size", "descending")])["name"][0].as_py()
    assert largest in output and str(tmp_path) in output and "sockets: 0" in output
    assert (tmp_path / "report.html").exists()


def test_help_loads_nothing_heavy():
    code = "import sys; from pipelines.cli.main import build_parser; build_parser(); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert not {"numpy", "pyarrow", "numba", "apache_beam", "rich"} & set(loaded.split())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--topcs", "6"], "--topcs"),
        (["--topics", "0"], "--topics"),
        (["--threads", "0"], "--threads"),
        (["--runner", "NoSuchRunner"], "NoSuchRunner"),
        (["--model", "missing"], "no topic model"),
        (["--classifier", "missing"], "no classifier"),
        (["--field", "text=missing"], "--field"),
        (["--user-dict", "missing.txt"], "missing.txt"),
        (["another.jsonl"], "another.jsonl"),
    ],
)
def test_a_mistake_gets_one_line_and_leaves_nothing(options, message, sample_path, tmp_path, capsys):
    with pytest.raises(SystemExit) as stopped:
        newstopics("run", sample_path, "--out", tmp_path / "out", *options)
    assert message in stopped.value.code and "\n" not in stopped.value.code
    assert "while running" not in stopped.value.code and "Traceback" not in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


def test_classifying_from_training_to_a_column_of_a_run(sample_path, tmp_path, capsys):
    records = read_records(sample_path)
    training = write_records(
        tmp_path / "training.jsonl", [row | {"label": None, "频道": row["label"]} for row in records[::2]]
    )
    newstopics("classify", "train", training, "--field", "label=频道", "--out", tmp_path / "channels")
    assert "macro average" in capsys.readouterr().out
    newstopics(
        "classify", "predict", sample_path, "--model", tmp_path / "channels", "--out", tmp_path / "p.parquet"
    )
    predicted = pq.read_table(tmp_path / "p.parquet")
    assert predicted["id"].to_pylist() == [row["id"] for row in records]
    assert (
        sum(
            row["label"] == name
            for row, name in zip(records, predicted["predicted"].to_pylist(), strict=True)
        )
        > 60
    )
    newstopics("run", sample_path, "--classifier", tmp_path / "channels", "--out", tmp_path / "out")
    stored = open_results(tmp_path / "out").articles(predicted.column_names)
    assert stored.sort_by("id").to_pylist() == predicted.sort_by("id").to_pylist()


def test_selected_words_limit_a_run(sample_path, tmp_path):
    newstopics("classify", "select", sample_path, "--features", 40, "--out", tmp_path / "words.txt")
    newstopics(
        "run",
        sample_path,
        "--method",
        "vsm",
        "--only-words",
        tmp_path / "words.txt",
        "--out",
        tmp_path / "out",
    )
    words = (tmp_path / "words.txt").read_text("utf-8").split()
    assert len(words) == 40
    assert set() < set(open_results(tmp_path / "out").model.vocabulary.words.to_pylist()) <= set(words)


def test_escapes_in_a_title_never_reach_the_terminal(tmp_path, capsys):
    path = write_records(tmp_path / "in.jsonl", [{"title": "港口罢工\x1b]0;x\x07\x9b2J\u202e工人复工"}])
    newstopics("run", path, "--out", tmp_path / "out")
    lines = capsys.readouterr().out.splitlines()
    assert "港口罢工" in lines[0] and not set("\x1b\x07\x9b\u202e") & set("".join(lines))
    assert inert("a\x1b[2J\nb") == "a [2J b"
