"""Starting the programs that tests talk to, on loopback alone."""

import json
import os
import shutil
import socket
import subprocess
import time
from contextlib import ExitStack, contextmanager

import pytest

_S3_KEYS = {"accessKey": "dummy-key", "secretKey": "dummy-secret"}


def missing(what):
    """Skip the test, or in CI, where everything must have been installed, fail it."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(what)


def program(name):
    """The path of `name`, without which the test does not run."""
    return shutil.which(name) or missing(f"{name} is not on PATH")


def free_ports(count):
    with ExitStack() as stack:
        listeners = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [listener.getsockname()[1] for listener in listeners]


@contextmanager
def running(command, log, **options):
    with open(log, "ab") as output:
        process = subprocess.Popen([str(part) for part in command], stdout=output, stderr=output, **options)
    try:
        yield process
    finally:
        process.kill()
        process.wait()


def eventually(attempt, errors=(OSError,), seconds=90):
    """Call `attempt` until it stops raising `errors`."""
    deadline = time.monotonic() + seconds
    while True:
        try:
            return attempt()
        except errors:
            if time.monotonic() > deadline:
                raise
            time.sleep(0.1)


@contextmanager
def s3_server(folder):
    """A SeaweedFS with the bucket "news". Sets AWS's variables to it, with dummy keys and no look-ups."""
    import boto3
    import botocore.config
    import botocore.exceptions

    weed = program("weed")
    identity = {"name": "tests", "credentials": [_S3_KEYS], "actions": ["Admin", "Read", "List", "Write"]}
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
        "AWS_ACCESS_KEY_ID": _S3_KEYS["accessKey"],
        "AWS_SECRET_ACCESS_KEY": _S3_KEYS["secretKey"],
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
