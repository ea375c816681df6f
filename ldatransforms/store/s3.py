"""Requests to S3. Each waits out a short outage, and raises OSError if it fails. A path is BUCKET/KEY."""

import base64
import hashlib
import posixpath
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, BinaryIO

import pyarrow as pa
import pyarrow.fs as pafs

from ldatransforms.errors import UserError
from ldatransforms.store.outages import StoreOutage, with_retries
from ldatransforms.store.s3_clients import configured_store, may_pass, reader, writer

# Larger objects are sent and copied in parts. One request takes at most 5 GiB on S3.
PART_BYTES = 64 << 20
_DELETES_AT_ONCE = 8


def filesystem() -> pafs.FileSystem:
    """The store as a pyarrow file system, for reading."""
    return reader(configured_store())


def info(path: str | pafs.FileSelector) -> Any:
    """What pyarrow's `get_file_info` gives."""
    return with_retries(lambda: filesystem().get_file_info(path))


def open_file(path: str) -> pa.NativeFile:
    """Open an object for reading."""
    return pa.PythonFile(_PatientFile(with_retries(lambda: filesystem().open_input_file(path))), "r")


class _PatientFile:
    """An open object whose reads wait out a short outage. A failed read leaves the position as it was."""

    def __init__(self, file: pa.NativeFile) -> None:
        self._file = file

    def __getattr__(self, name: str) -> Any:
        return getattr(self._file, name)

    def read(self, size: int | None = None) -> bytes:
        return with_retries(lambda: self._file.read(size))

    def read_buffer(self, size: int | None = None) -> pa.Buffer:
        return with_retries(lambda: self._file.read_buffer(size))


def put(path: str, data: bytes) -> None:
    """Write an object, or replace it."""
    with _request("write", path) as client:
        client.put_object(**_named(path), **_body(data))


def put_new(path: str, data: bytes) -> None:
    """Create an object, or raise FileExistsError if one with other content is there."""

    def attempt() -> None:
        with _request("write", path, create_only=True) as client:
            try:
                client.put_object(**_named(path), **_body(data))
                return
            except client.exceptions.ClientError as error:
                if _status(error) == 501:
                    raise cannot_exclude(path) from error
                if _status(error) not in (409, 412):
                    raise
        try:
            with open_file(path) as file:
                # If the answer to an earlier attempt was lost, the object is our own.
                if file.read() != data:
                    raise FileExistsError(f"s3://{path}")
        except FileNotFoundError:
            raise StoreOutage(
                f"Cannot write s3://{path}: it keeps conflicting with other requests."
            ) from None

    with_retries(attempt)


def cannot_exclude(path: str) -> UserError:
    """The error for a store that does not enforce `put_new`."""
    return UserError(
        f"The store of s3://{path.partition('/')[0]} does not enforce {configured_store().create_only[0]}, "
        "so it cannot keep a second writer out. Use a local --out, or on OSS and COS an unversioned bucket."
    )


def upload(source: BinaryIO, path: str) -> None:
    """Write an object from an open file, a part at a time."""
    with _request("write", path) as client:
        client.upload_fileobj(source, **_named(path), Config=_in_parts())


def move(source: str, target: str) -> None:
    """Copy an object of any size, and only then delete it. `target` is replaced in one step."""
    with _request("write", target) as client:
        client.copy(_named(source), **_named(target), Config=_in_parts())
    delete(source)


def delete(path: str) -> None:
    """Delete an object if it is there."""
    with _request("delete", path) as client:
        client.delete_object(**_named(path))


def delete_folder(folder: str) -> None:
    """Delete every object below `folder`."""
    bucket, _, prefix = posixpath.join(folder, "").partition("/")
    with _request("list", folder) as client:
        pages = client.get_paginator("list_objects_v2").paginate(Bucket=bucket, Prefix=prefix)
        paths = [f"{bucket}/{found['Key']}" for page in pages for found in page.get("Contents", [])]
    # One by one, since stores disagree on the checksum that a request to delete several must carry.
    with ThreadPoolExecutor(_DELETES_AT_ONCE) as pool:
        list(pool.map(delete, paths))


def _named(path: str) -> dict[str, str]:
    bucket, _, key = path.partition("/")
    return {"Bucket": bucket, "Key": key}


def _body(data: bytes) -> dict[str, Any]:
    digest = hashlib.md5(data, usedforsecurity=False).digest()
    return {"Body": data, "ContentMD5": base64.b64encode(digest).decode()}


def _in_parts() -> Any:
    from boto3.s3.transfer import TransferConfig

    # With one thread, memory holds one part, and a small object costs no thread pool.
    return TransferConfig(
        PART_BYTES, multipart_chunksize=PART_BYTES, use_threads=False, preferred_transfer_client="classic"
    )


def _status(error: Exception) -> int | None:
    return (getattr(error, "response", None) or {}).get("ResponseMetadata", {}).get("HTTPStatusCode")


@contextmanager
def _request(verb: str, path: str, create_only: bool = False) -> Iterator[Any]:
    """A boto3 client, whose errors become OSErrors that name `path`."""
    try:
        yield writer(configured_store(), create_only)
    except Exception as error:
        if not type(error).__module__.startswith(("boto", "s3transfer")):
            raise
        kind = StoreOutage if may_pass(_status(error), error) else OSError
        raise kind(f"Cannot {verb} s3://{path}: {str(error).rstrip('.')}.") from error
