import subprocess

import pytest

from pipelines.batch import run_batch
from tests.news import write_records
from tests.pipelines.feed.feeding import records


@pytest.fixture
def crawl(tmp_path):
    (tmp_path / "crawl").mkdir()
    return tmp_path / "crawl" / "news.jsonl"


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture(scope="module")
def batch_result(tmp_path_factory):
    folder = tmp_path_factory.mktemp("batch")
    run_batch([write_records(folder / "old.jsonl", records()[:300])], folder / "out")
    return folder / "out"


@pytest.fixture
def continued(batch_result, out):
    subprocess.run(["cp", "-r", batch_result, out], check=True)
    return out
