"""The connection to S3, set by AWS's usual environment variables."""

import os
from functools import cache
from typing import Any

import pyarrow.fs as pafs

from ldatransforms.errors import UserError


def _address() -> tuple[str | None, str | None]:
    return (
        os.environ.get("AWS_ENDPOINT_URL_S3") or os.environ.get("AWS_ENDPOINT_URL"),
        os.environ.get("AWS_REGION") or os.environ.get("AWS_DEFAULT_REGION"),
    )


@cache
def _filesystem(endpoint: str | None, region: str | None) -> pafs.FileSystem:
    # Built directly, since `FileSystem.from_uri` asks AWS for the bucket's region whatever the endpoint.
    return pafs.S3FileSystem(endpoint_override=endpoint, region=region, allow_delayed_open=True)


@cache
def _client(endpoint: str | None, region: str | None) -> Any:
    try:
        import boto3
    except ImportError as error:
        raise UserError("Writing results to s3:// needs boto3. Install the `s3` extra.") from error
    return boto3.client("s3", endpoint_url=endpoint, region_name=region)


def filesystem() -> pafs.FileSystem:
    return _filesystem(*_address())


def put_new(path: str, data: bytes) -> None:
    """Create BUCKET/KEY, or raise FileExistsError. pyarrow has no conditional write, hence boto3."""
    client = _client(*_address())
    bucket, _, key = path.partition("/")
    try:
        client.put_object(Bucket=bucket, Key=key, Body=data, IfNoneMatch="*")
    except client.exceptions.ClientError as error:
        if error.response["Error"]["Code"] not in ("PreconditionFailed", "ConditionalRequestConflict"):
            raise OSError(f"s3://{path}: {error}") from error
        # boto3 retries a request whose answer was lost, and then collides with its own first try.
        if client.get_object(Bucket=bucket, Key=key)["Body"].read() != data:
            raise FileExistsError(f"s3://{path}") from error
