"""Whole jobs on a real Dask scheduler with two worker processes, all on loopback."""

import os
import signal
import subprocess
import sys
import time
from contextlib import ExitStack, suppress
from pathlib import Path

import apache_beam as beam
import pyarrow.parquet as pq
import pytest
from apache_beam.options.pipeline_options import PipelineOptions
from apache_beam.runners.dask.dask_runner import DaskRunner
from distributed import Client

from ldatransforms import open_results, stages
from ldatransforms.articles import limits, order
from ldatransforms.classify.settings import ClassifierSettings
from ldatransforms.lda.model import TopicModel
from ldatransforms.store import files
from ldatransforms.transforms import (
    ClusterArticles,
    InferTopics,
    ReadArticles,
    Tokenize,
    WriteResults,
)
from pipelines import dask_cluster
from pipelines.classifying import train_on_files
from pipelines.cli.main import main
from pipelines.export import FileJob
from tests.news import UNCLEAR_RECORD, generated_records, tables_of, write_records
from tests.servers import free_ports, running

ROOT = Path(__file__).parents[2]
LOOPBACK = ("--host=127.0.0.1", "--no-dashboard", "--dashboard-address=127.0.0.1:0")
RECORDS = generated_records(600)
USER_WORD = RECORDS[0]["text"][:7]


class Cluster:
    def __init__(self, stack, folder):
        self._stack, self._folder = stack, folder
        self._start_scheduler()

    def _start_scheduler(self):
        (port,) = free_ports(1)
        self.address = f"tcp://127.0.0.1:{port}"
        self.options = ("--runner", "DaskRunner", "--scheduler", self.address)
        self.scheduler = self._start("dask_scheduler", f"--port={port}")
        self.workers = []

    def _start(self, name, *arguments):
        command = [sys.executable, "-m", f"distributed.cli.{name}", *arguments, *LOOPBACK]
        environment = {name: value for name, value in os.environ.items() if not name.startswith("AWS_")}
        environment["DASK_DISTRIBUTED__WORKER__PROFILE__ENABLED"] = "False"
        return self._stack.enter_context(running(command, self._folder / "log", cwd=ROOT, env=environment))

    def client(self):
        return Client(self.address, timeout=90, set_as_default=False)

    def fill(self):
        """Start whatever an earlier test killed."""
        if self.scheduler.poll() is not None:
            self._start_scheduler()
        self.workers = [worker for worker in self.workers if worker.poll() is None]
        while len(self.workers) < 2:
            own = ("--no-nanny", "--nthreads=1", f"--local-directory={self._folder}")
            self.workers.append(self._start("dask_worker", self.address, *own))
        with self.client() as client:
            client.wait_for_workers(2, timeout=90)

    def on_workers(self, function, *arguments):
        with self.client() as client:
            return list(client.run(function, *arguments).values())


@pytest.fixture(scope="module")
def started(tmp_path_factory):
    with ExitStack() as stack, pytest.MonkeyPatch.context() as patch:
        # The driver alone plans splits and shards.
        patch.setattr(limits, "SPLIT_BYTES", 100_000)
        patch.setattr(order, "SHARD_BYTES", 120_000)
        yield Cluster(stack, tmp_path_factory.mktemp("dask"))


@pytest.fixture
def cluster(started):
    started.fill()
    return started


def newstopics(*arguments):
    main([str(argument) for argument in arguments])


def refusal(*arguments):
    with pytest.raises(SystemExit) as stop:
        newstopics(*arguments)
    return stop.value.code


@pytest.fixture(scope="module")
def job(tmp_path_factory):
    """One file, which is read in several splits, and a user dictionary."""
    folder = tmp_path_factory.mktemp("input")
    (folder / "words.txt").write_text(f"{USER_WORD}\n", "utf-8")
    return write_records(folder / "news.jsonl", RECORDS), "--user-dict", folder / "words.txt"


@pytest.fixture(scope="module")
def direct(started, job, tmp_path_factory):
    out = tmp_path_factory.mktemp("direct")
    newstopics("run", *job, "--out", out)
    assert len(os.listdir(out / "articles")) > 5
    return open_results(out)


def count_loads(log):
    load = TopicModel.load

    def counted(path):
        with open(log, "a") as file:
            print(os.getpid(), file=file)
        return load(path)

    TopicModel.load = staticmethod(counted)
    return os.getpid()


def test_run_gives_the_same_tables(cluster, direct, job, tmp_path):
    newstopics("run", *job, "--out", tmp_path, *cluster.options)
    assert tables_of(open_results(tmp_path)) == tables_of(direct)
    assert not files.list_files(tmp_path / "_newstopics" / "staging")


def test_passes_give_the_same_tables_and_a_worker_loads_each_model_once(cluster, job, tmp_path):
    command = ("run", *job, "--passes=2", "--seed=1", "--topics=9")
    newstopics(*command, "--out", tmp_path / "direct")
    pids = cluster.on_workers(count_loads, tmp_path / "loads")
    newstopics(*command, "--out", tmp_path / "dask", *cluster.options)
    assert tables_of(open_results(tmp_path / "dask")) == tables_of(open_results(tmp_path / "direct"))
    loads = (tmp_path / "loads").read_text().split()
    assert [1 <= loads.count(str(pid)) <= 2 for pid in pids] == [True, True]  # before the passes, and after


def test_tokenize_uses_the_user_dictionary(cluster, job, tmp_path):
    newstopics("tokenize", *job, "--out", tmp_path / "direct.parquet")
    newstopics("tokenize", *job, "--out", tmp_path / "dask.parquet", *cluster.options)
    table = pq.read_table(tmp_path / "dask.parquet")
    assert table.equals(pq.read_table(tmp_path / "direct.parquet"))
    assert USER_WORD in table["tokens"][0].as_py()


def test_predictions_are_the_same(cluster, job, sample_path, tmp_path):
    train_on_files(FileJob([sample_path], tmp_path / "classifier"), ClassifierSettings("tfidf"))
    command = ("classify", "predict", sample_path, job[0], "--model", tmp_path / "classifier", "--out")
    newstopics(*command, tmp_path / "direct.parquet")
    newstopics(*command, tmp_path / "dask.parquet", *cluster.options)
    table = pq.read_table(tmp_path / "dask.parquet")
    assert table.equals(pq.read_table(tmp_path / "direct.parquet"))
    assert len(table["predicted"].unique()) > 2


def test_a_linear_pipeline_of_the_transforms(cluster, direct, job, tmp_path):
    model = TopicModel.load(direct.folder)
    options = PipelineOptions([f"--dask_client_address={cluster.address}", "--dask_partition_size=1"])
    pipeline = beam.Pipeline(DaskRunner(), options)
    inferred = pipeline | ReadArticles(job[0]) | Tokenize(model.tokenizer) | InferTopics(direct.folder)
    inferred | ClusterArticles(direct.folder) | WriteResults(tmp_path, direct.folder)
    result = pipeline.run()
    with result.client:
        result.wait_until_finish()
    assert tables_of(open_results(tmp_path)) == tables_of(direct)


def set_environment(variables):
    os.environ.update(variables)


def test_input_model_and_result_on_s3(cluster, direct, job, s3_environment, s3_folder):
    cluster.on_workers(set_environment, s3_environment)
    files.upload(job[0], f"{s3_folder}/news.jsonl")
    newstopics("run", f"{s3_folder}/news.jsonl", *job[1:], "--out", f"{s3_folder}/out", *cluster.options)
    assert tables_of(open_results(f"{s3_folder}/out")) == tables_of(direct)


def test_a_workers_error_is_one_line_and_leaves_nothing(cluster, job, tmp_path, capfd):
    path = write_records(tmp_path / "in.jsonl", [UNCLEAR_RECORD])
    message = refusal("run", job[0], path, "--out", tmp_path / "out", *cluster.options)
    assert message == refusal("run", job[0], path, "--out", tmp_path / "out")
    assert "--field" in message and "\n" not in message
    assert capfd.readouterr().err == ""
    assert not (tmp_path / "out").exists()


def test_a_worker_that_cannot_see_the_folder_is_refused(cluster, job, tmp_path, monkeypatch):
    monkeypatch.setattr(dask_cluster.files, "write_bytes", lambda *_: None)
    assert "cannot reach --out" in refusal("run", job[0], "--out", tmp_path, *cluster.options)


def test_an_unreachable_scheduler_is_named_within_seconds(job, tmp_path):
    address = f"tcp://127.0.0.1:{free_ports(1)[0]}"
    options = ("--runner", "dask", "--scheduler", address, "--dask_connection_timeout=1")
    message = refusal("run", job[0], "--out", tmp_path / "out", *options)
    assert f"No Dask scheduler answers at {address}" in message
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--runner=DaskRunner", "--dask_npartition=4"], "Unknown option --dask_npartition"),
        (["--runner=DaskRunner", "--sheduler", "somewhere"], "Unknown option --sheduler"),
        (["--runner=DaskRunner", "--scheduler="], "--scheduler is empty"),
        (["--runner=DaskRunner", "--dask_scheduler_file=missing.json"], "no scheduler file"),
        (["--runner=DascRunner"], "Cannot use --runner DascRunner"),
        (["--scheduler", "somewhere"], "need --runner DaskRunner"),
        (["--overwrit"], "Unknown option --overwrit"),
        (["--streaming"], "newstopics follow"),
    ],
)
def test_misspelt_and_misplaced_options_are_refused(job, tmp_path, options, message):
    assert message in refusal("run", job[0], "--out", tmp_path, *options)


def test_with_no_scheduler_named_a_quiet_one_is_started(job, tmp_path):
    newstopics("tokenize", job[0], "--out", tmp_path / "direct.parquet")
    command = ["tokenize", job[0], "--out", tmp_path / "dask.parquet", "--runner=DaskRunner"]
    done = subprocess.run(
        [sys.executable, "-m", "pipelines", *command],
        capture_output=True,
        cwd=ROOT,
    )
    assert (done.returncode, done.stderr) == (0, b"")
    assert pq.read_table(tmp_path / "dask.parquet").equals(pq.read_table(tmp_path / "direct.parquet"))


def die_after_inferring(marker):
    """The first worker to have written a shard's topics is killed before it can say so."""
    add_topics = stages.add_topics

    def fatal(*arguments):
        part = add_topics(*arguments)
        with suppress(FileExistsError):
            marker.touch(exist_ok=False)
            os.kill(os.getpid(), signal.SIGKILL)
        return part

    stages.add_topics = fatal


def test_a_killed_worker_changes_nothing(cluster, direct, job, tmp_path):
    cluster.on_workers(die_after_inferring, tmp_path / "killed")
    newstopics("run", *job, "--out", tmp_path / "out", *cluster.options)
    assert {worker.poll() for worker in cluster.workers} == {None, -signal.SIGKILL}
    assert tables_of(open_results(tmp_path / "out")) == tables_of(direct)


def kill_while_inferring(pid):
    stages.add_topics = lambda *_: (os.kill(pid, signal.SIGKILL), time.sleep(60))


def test_a_scheduler_that_dies_is_named_and_nothing_is_committed(cluster, job, tmp_path):
    cluster.on_workers(kill_while_inferring, cluster.scheduler.pid)
    options = (*cluster.options, "--dask_connection_timeout=1")
    assert "scheduler stopped" in refusal("run", job[0], "--out", tmp_path / "out", *options)
    assert not (tmp_path / "out").exists()
