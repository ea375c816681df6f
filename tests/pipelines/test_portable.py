"""The same graphs through Beam's portability layer, as Flink, Spark or Dataflow would be given them."""

import runpy
import shutil
import tarfile
from collections import Counter
from pathlib import Path

import grpc._server
import pytest
from apache_beam.runners.portability.fn_api_runner.worker_handlers import ExternalWorkerHandler
from apache_beam.runners.portability.stager import Stager

from ldatransforms import UserError, find_stories, open_results
from ldatransforms.articles import order
from pipelines.batch import run_batch
from pipelines.export import FileJob, tokenize_files
from pipelines.runners import pipeline_options
from tests.news import UNCLEAR_RECORD, read_records, tables_of, write_records

ROOT = Path(__file__).parents[2]
EMBEDDED = ["--job_endpoint=embed", "--environment_type=LOOPBACK"]


@pytest.fixture(autouse=True)
def on_loopback(monkeypatch):
    """Beam's worker handlers would listen on every interface, and be called by the machine's name."""
    add_port = grpc._server._Server.add_insecure_port

    def add_loopback_port(server, address):
        return add_port(server, f"127.0.0.1:{address.rpartition(':')[2]}")

    monkeypatch.setattr(grpc._server._Server, "add_insecure_port", add_loopback_port)
    monkeypatch.setattr(ExternalWorkerHandler, "host_from_worker", lambda _: "127.0.0.1")


def test_run_gives_the_same_tables(sample_path, tmp_path, monkeypatch):
    monkeypatch.setattr(order, "SHARD_BYTES", 20_000)
    direct = run_batch([sample_path], tmp_path / "direct", passes=1)
    portable = run_batch(
        [sample_path], tmp_path / "portable", passes=1, runner="PortableRunner", beam_options=EMBEDDED
    )
    assert tables_of(portable) == tables_of(direct)


def test_a_workers_error_is_one_line(tmp_path):
    path = write_records(tmp_path / "in.jsonl", [UNCLEAR_RECORD])
    messages = []
    for options in ({}, {"runner": "PortableRunner", "beam_options": EMBEDDED}):
        with pytest.raises(UserError, match="--field") as raised:
            tokenize_files(FileJob([path], tmp_path / "out.parquet", **options))
        messages.append(str(raised.value))
    assert messages[0] == messages[1]


def test_setup_file_stages_the_whole_package(tmp_path, monkeypatch):
    source = tmp_path / "source"
    for package in ("ldatransforms", "pipelines"):
        shutil.copytree(ROOT / package, source / package, ignore=shutil.ignore_patterns("__pycache__"))
    needed = {path.relative_to(source).as_posix() for path in source.rglob("*") if path.is_file()}
    for name in ("pyproject.toml", "setup.py", "README.md"):
        shutil.copy(ROOT / name, source)
    monkeypatch.chdir(source)
    options = pipeline_options(["--setup_file=setup.py"])
    (artifact,) = Stager.create_job_resources(options, str(tmp_path), log_submission_env_dependencies=False)
    ((path, _, _),) = Stager.extract_staging_tuple_iter([artifact])
    with tarfile.open(path) as sdist:
        assert not needed - {name.partition("/")[2] for name in sdist.getnames()}


@pytest.mark.parametrize("options", [[], ["--runner=PortableRunner", *EMBEDDED]], ids=["local", "portable"])
def test_the_example(sample_path, tmp_path, monkeypatch, options):
    monkeypatch.setattr("sys.argv", ["", str(sample_path), str(tmp_path / "reports"), *options])
    runpy.run_path(str(ROOT / "examples" / "beam_pipeline.py"), run_name="__main__")
    expected = tables_of(find_stories(sample_path))
    assert tables_of(open_results(tmp_path / "reports")) == expected
    originals = [row for row in expected["articles"] if not row["duplicate_of"]]
    lines = read_records(tmp_path / "reports.jsonl")
    assert {(line["story_id"], line["source"]): line["reports"] for line in lines} == Counter(
        (row["story_id"], row["source"]) for row in originals
    )
