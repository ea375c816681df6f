from contextlib import closing
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest

from ldatransforms.clustering.features import HAS_TERMS, TERMS_COLUMN
from ldatransforms.clustering.merging import slices
from ldatransforms.clustering.state import ClusterState
from ldatransforms.job import spreading
from ldatransforms.job.executor import run_stages
from ldatransforms.job.plan import CLUSTERING, Job
from ldatransforms.job.settings import Settings
from ldatransforms.job.writing import SNAPSHOT
from ldatransforms.stages import RELATED_COLUMN
from ldatransforms.store.shards import read_part, spill
from ldatransforms.store.staging import Staging
from ldatransforms.store.tables import CLUSTER_COLUMNS
from tests.clustering.streams import HYBRID, batch_of, pieces, stepped, stream

EMPTY = {"words": [], "mixture": None}


@pytest.fixture(autouse=True)
def small_tasks(monkeypatch):
    monkeypatch.setattr(slices, "SLICE", 130)
    monkeypatch.setattr(spreading, "BUNDLE", 90)


def shards_of(articles, folder, size=70):
    batch = batch_of(articles)
    batch = batch.append_column(HAS_TERMS, pa.array(list(map(bool, batch[TERMS_COLUMN].to_pylist()))))
    return [spill(piece, f"{folder}/{at:04d}") for at, piece in enumerate(pieces(batch, size))]


def clustered(shards, folder, many_workers, stages=CLUSTERING):
    """The rows, and the files of the state."""
    job = Job(Settings(threads=2), staging=Staging(str(folder)), many_workers=many_workers, layer=folder.name)
    columns = [*CLUSTER_COLUMNS.names, RELATED_COLUMN]
    rows = pa.Table.from_batches(read_part(part, columns) for part in run_stages(job, shards, stages)[1])
    return rows, {path.name: path for path in Path(job.staging.path(SNAPSHOT)).iterdir()}


@pytest.mark.parametrize(
    "articles",
    [
        stream(600, seed=1),
        stream(1),
        [article | EMPTY for article in stream(80)],
        [article | {"mixture": None} for article in stream(300)],
    ],
    ids=["mixed", "one", "no words", "no mixtures"],
)
def test_many_workers_give_the_rows_and_the_state_of_one(articles, tmp_path):
    shards, later = shards_of(articles, tmp_path), batch_of([*articles[:20], *stream(100, seed=2)])
    rows, futures = [], []
    for name, many_workers in ("one", False), ("many", True):
        found, snapshot = clustered(shards, tmp_path / name, many_workers)
        with closing(ClusterState.restore(HYBRID, str(tmp_path / name), snapshot)) as state:
            assert (
                state.labels(np.arange(len(found)))[1].tolist()
                == found["subtopic_id"].fill_null(0).to_pylist()
            )
            futures.append(stepped(state, later))
        rows.append(found)
    assert rows[0] == rows[1]
    assert futures[0] == futures[1]


def test_a_slice_with_no_mixtures_joins_wider_ones(tmp_path):
    articles = [
        article | {"mixture": None if at < 220 else [1 / 40] * 40} for at, article in enumerate(stream(400))
    ]
    shards = shards_of(articles, tmp_path)
    assert clustered(shards, tmp_path / "many", True)[0] == clustered(shards, tmp_path / "one", False)[0]


def test_every_step_can_be_retried(tmp_path):
    def twice(stage):
        return stage._replace(work=lambda *arguments: [stage.work(*arguments) for _ in range(2)][1])

    shards = shards_of(stream(400), tmp_path)
    retried = clustered(shards, tmp_path / "many", True, list(map(twice, CLUSTERING)))[0]
    assert retried == clustered(shards, tmp_path / "one", False)[0]


@pytest.mark.parametrize("name", ["join", "finish"])
def test_a_task_that_the_runner_lost_stops_the_job(name, tmp_path):
    def losing(stage):
        return stage._replace(work=lambda job, parts, threads: stage.work(job, parts[1:], threads))

    stages = [losing(stage) if stage.name == name else stage for stage in CLUSTERING]
    with pytest.raises(RuntimeError, match="were due"):
        clustered(shards_of(stream(400), tmp_path), tmp_path / "many", True, stages)
