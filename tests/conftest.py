import json
import os
import uuid
from pathlib import Path

import pytest

import pipelines
from tests.servers import eventually, free_ports, program, running

KEYS = {"accessKey": "dummy-key", "secretKey": "dummy-secret"}


@pytest.fixture(scope="session")
def sample_path():
    return Path(pipelines.__file__).parent / "sample" / "news.jsonl"


@pytest.fixture(scope="session")
def s3_environment(tmp_path_factory):
    """The variables that lead to a SeaweedFS of our own, with dummy keys and no other look-up."""
    import boto3
    import botocore.config
    import botocore.exceptions

    weed = program("weed")
    folder = tmp_path_factory.mktemp("s3")
    identity = {"name": "tests", "credentials": [KEYS], "actions": ["Admin", "Read", "List", "Write"]}
    (folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
    names = [f"{role}.port{kind}" for role in ("s3", "master", "volume", "filer") for kind in ("", ".grpc")]
    ports = dict(zip(names, free_ports(len(names)), strict=True))
    command = [
        *(weed, "server", "-ip=127.0.0.1", "-s3", f"-dir={folder}", f"-s3.config={folder}/s3.json"),
        *("-master.telemetry=false", "-master.peers=none", "-s3.port.iceberg=0", "-volume.max=100"),
        *("-master.volumeSizeLimitMB=256", "-volume.minFreeSpace=0"),
        *(f"-{name}={port}" for name, port in ports.items()),
    ]
    environment = {
        "AWS_ENDPOINT_URL": f"http://127.0.0.1:{ports['s3.port']}",
        "AWS_ENDPOINT_URL_S3": f"http://127.0.0.1:{ports['s3.port']}",
        "AWS_ACCESS_KEY_ID": KEYS["accessKey"],
        "AWS_SECRET_ACCESS_KEY": KEYS["secretKey"],
        "AWS_REGION": "us-east-1",
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
    }
    # By default it makes seven volumes for a bucket, and waits 2.5 s for each.
    own = {"WEED_MASTER_VOLUME_GROWTH_COPY_1": "1"}
    with running(command, folder / "log", cwd=folder, env=own), pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("AWS_")]:
            patch.delenv(name)
        for name, value in environment.items():
            patch.setenv(name, value)
        client = boto3.client("s3", config=botocore.config.Config(retries={"total_max_attempts": 1}))
        errors = (botocore.exceptions.BotoCoreError, botocore.exceptions.ClientError)
        eventually(lambda: client.create_bucket(Bucket="news"), errors)
        eventually(lambda: client.put_object(Bucket="news", Key="ready", Body=b"ready"), errors)
        yield environment


@pytest.fixture
def s3_folder(s3_environment):
    return f"s3://news/{uuid.uuid4().hex[:8]}"
