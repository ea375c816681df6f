import json

import pytest

from ldatransforms.results import open_results
from ldatransforms.store import outages
from pipelines.cli.main import main
from pipelines.feed import retrying
from tests.pipelines.feed.feeding import append, following, lines, records, until


@pytest.fixture
def crawl(tmp_path):
    (tmp_path / "crawl").mkdir()
    (tmp_path / "crawl/in.jsonl").write_text('{"title": "港口罢工"}\n', "utf-8")
    return tmp_path / "crawl"


def refusal(capsys, *arguments):
    with pytest.raises(SystemExit) as stopped:
        main([*map(str, arguments)])
    return f"{stopped.value.code} {capsys.readouterr()}"


@pytest.mark.parametrize(
    ("source", "status", "message"),
    [
        ("crawl/in.jsonl", "crawl/in.jsonl", "one of the inputs"),
        ("crawl/in.jsonl", "crawl/in.jsonl.status", "read as input"),
        ("crawl", "crawl/in.jsonl", "read as input"),
        ("crawl", "crawl/below/status.json", "read as input"),
        ("crawl", "words.txt", "one of the inputs"),
        ("crawl", "out/_newstopics/manifests/000000000009.json", "reserved"),
    ],
)
def test_the_status_file_is_never_an_input(crawl, monkeypatch, capsys, source, status, message):
    monkeypatch.chdir(crawl.parent)
    (crawl.parent / "words.txt").write_text("word")
    options = ["--out", "out", "--until-idle", "--stop-words", "words.txt", "--overwrite"]
    assert message in refusal(capsys, "follow", source, *options, "--status-file", status)
    assert "港口" in (crawl / "in.jsonl").read_text("utf-8") and not (crawl.parent / "out").exists()


@pytest.mark.parametrize("name", ["status.json", "status.prom"])
def test_it_replaces_only_a_status_file_unless_told_to(tmp_path, capsys, name):
    (status := tmp_path / name).write_text("mine")
    command = ["follow", tmp_path / "missing", "--out", tmp_path / "out", "--status-file", status]
    assert "--overwrite" in refusal(capsys, *command) and status.read_text() == "mine"
    assert "no folder" in refusal(capsys, *command, "--overwrite") and status.read_text() != "mine"
    assert "no folder" in refusal(capsys, *command)


@pytest.mark.parametrize(
    "source",
    [
        "redis:/:dummy@127.0.0.1:1/0/news",
        "redis//:dummy@127.0.0.1:1/0/news",
        "redis;//me:dummy@127.0.0.1:1/0/news",
        "://:dummy@127.0.0.1:1/0/news",
        "dummy@127.0.0.1:1/0/news",
        "redis://:dummy/0/news",
        "redis://:dummy127.0.0.1:1/0/news",
        "redis://127.0.0.1:1@:dummy/0/news",
        "redis://:dummy?x@127.0.0.1:1/news",
        "redis://me:12?dummy@127.0.0.1:1/news",
        "redis://127.0.0.1:1/0/news&password=dummy",
        "redis://127.0.0.1:1/0/news;password=dummy",
        "redis://127.0.0.1:1/0/news%3Fpassword%3Ddummy",
        "redis://127.0.0.1:1&password=dummy/0/news",
        "redis://127.0.0.1:1/0/news?password:dummy",
        "redis://127.0.0.1:1/0?stream=news?password=dummy",
        "redis://127.0.0.1:1/0/news?password=x&dummy",
        "kafka://127.0.0.1:1/news,sasl.password=dummy",
        "kafka:///dummy",
    ],
)
def test_a_mistyped_address_is_never_repeated(tmp_path, capsys, source):
    status = tmp_path / "status.json"
    said = refusal(capsys, "follow", source, "--out", tmp_path / "out", "--status-file", status)
    assert "SOURCE" in said and "dummy" not in said + status.read_text()
    assert json.loads(status.read_text())["state"] == "failed"


@pytest.mark.parametrize(
    "arguments",
    [
        ["redis://:dummy@127.0.0.1:1/0/news"],
        ["follow", "redis://127.0.0.1:1/0/news", "password=dummy", "--out", "out"],
        ["follow", "crawl", "--out", "redis://:dummy@127.0.0.1:1/0/news"],
        ["follow", "crawl", "--out", "out", "--source-config", "sasl.password=dummy"],
        ["show", "redis:/:dummy@127.0.0.1:1/0/news"],
    ],
)
def test_a_password_in_the_wrong_argument_is_not_repeated(crawl, monkeypatch, capsys, arguments):
    monkeypatch.chdir(crawl.parent)
    assert "dummy" not in refusal(capsys, *arguments)


@pytest.mark.parametrize("command", ["run", "follow", "tokenize"])
def test_an_empty_out_is_refused(crawl, monkeypatch, capsys, command):
    monkeypatch.chdir(crawl.parent)
    assert "--out is empty" in refusal(capsys, command, crawl, "--out", "")


def test_a_feed_waits_out_a_long_outage_of_its_store(crawl, proxy, s3_folder, monkeypatch):
    def state():
        return json.loads(status.read_text())["state"]

    monkeypatch.setattr(outages, "PATIENCE_SECONDS", 0.1)
    monkeypatch.setattr(outages, "_TIDYING_SECONDS", 0)
    monkeypatch.setattr(retrying, "_LONGEST_SECONDS", 0.1)
    status = crawl.parent / "status.json"
    with following(crawl, s3_folder, status_file=str(status)) as steps:
        until(lambda: steps)
        proxy.reset(lambda request: 503)
        append(crawl / "in.jsonl", lines(records()[:5]))
        until(lambda: state() == "unreachable")
        proxy.reset()
        until(lambda: steps[-1].articles_total == 6 and state() == "running")
    assert len(open_results(s3_folder)) == 6
