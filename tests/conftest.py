import uuid
from pathlib import Path

import pytest

import pipelines
from tests.s3_proxy import s3_proxy
from tests.servers import s3_server


@pytest.fixture(scope="session")
def sample_path():
    return Path(pipelines.__file__).parent / "sample" / "news.jsonl"


@pytest.fixture(scope="session")
def s3_environment(tmp_path_factory):
    """The variables that lead to a SeaweedFS of our own, with dummy keys and no other look-up."""
    with s3_server(tmp_path_factory.mktemp("s3")) as environment:
        yield environment


@pytest.fixture
def proxy(s3_environment):
    """A proxy through which every request to S3 goes, and which fails those that its `fault` picks."""
    with s3_proxy() as running_proxy:
        yield running_proxy


@pytest.fixture
def s3_folder(s3_environment):
    return f"s3://news/{uuid.uuid4().hex[:8]}"
