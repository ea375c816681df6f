"""Listing and reading objects in S3. A path is BUCKET/KEY."""

import io
import posixpath
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import pyarrow as pa
from pyarrow.fs import FileInfo, FileType

from ldatransforms.store.outages import with_retries
from ldatransforms.store.s3_client import request, status_of

# Opening an object fetches this much of it, so that a small one costs a single request.
FIRST_BYTES = 1 << 20


def named(path: str) -> dict[str, str]:
    """boto3's arguments for the object at `path`."""
    bucket, _, key = path.partition("/")
    return {"Bucket": bucket, "Key": key}


def info(path: str) -> FileInfo:
    """An object's size and time. A path with objects below it is a folder."""
    if "/" in path:
        with suppress(FileNotFoundError), request("read", path) as client:
            found = client.head_object(**named(path))
            return FileInfo(path, FileType.File, size=found["ContentLength"], mtime=found["LastModified"])
    is_folder = any(_entries(path, Delimiter="/", MaxKeys=1))
    return FileInfo(path, FileType.Directory if is_folder else FileType.NotFound)


def listing(folder: str, recursive: bool) -> list[FileInfo]:
    """Every object below `folder`, or only the objects and folders directly in it."""
    found = _entries(folder, **({} if recursive else {"Delimiter": "/"}))
    return [entry for entry in found if entry.path != folder]


def keys_below(folder: str) -> list[str]:
    """The path of every object below `folder`, with the empty ones that some tools leave to mark folders."""
    return [entry.path + "/" * (not entry.is_file) for entry in _entries(folder)]


def _entries(folder: str, **options: object) -> Iterator[FileInfo]:
    bucket, _, prefix = posixpath.join(folder, "").partition("/")
    with request("list", folder) as client:
        for page in client.get_paginator("list_objects_v2").paginate(Bucket=bucket, Prefix=prefix, **options):
            for found in (*page.get("Contents", []), *page.get("CommonPrefixes", [])):
                key = found.get("Key") or found["Prefix"]
                kind = FileType.Directory if key.endswith("/") else FileType.File
                yield FileInfo(f"{bucket}/{key.removesuffix('/')}", kind, size=found.get("Size"))


def open_file(path: str) -> pa.NativeFile:
    """Open an object. If it is replaced later, a read raises FileNotFoundError and never mixes the two."""
    try:
        head, answer = _get(path, 0, FIRST_BYTES)
    except OSError as error:
        if status_of(error.__cause__) != 416:  # an empty object has no range to give
            raise
        return pa.BufferReader(b"")
    size = int(answer.get("ContentRange", "").rpartition("/")[2] or len(head))
    if size == len(head):
        return pa.BufferReader(head)
    return pa.PythonFile(_LargeObject(path, head, size, answer["ETag"]), "r")


def _get(path: str, start: int, stop: int, **conditions: str) -> tuple[bytes, dict[str, Any]]:
    def attempt() -> tuple[bytes, dict[str, Any]]:
        with request("read", path) as client:
            answer = client.get_object(**named(path), Range=f"bytes={start}-{stop - 1}", **conditions)
            return answer["Body"].read(), answer

    # The client repeats a request, but not one whose answer breaks off midway.
    return with_retries(attempt)


class _LargeObject(io.RawIOBase):
    """A seekable file whose reads are requests for a range."""

    def __init__(self, path: str, head: bytes, size: int, tag: str) -> None:
        self._path, self._head, self._size, self._tag, self._position = path, head, size, tag, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = offset + (0, self._position, self._size)[whence]
        return self._position

    def read(self, size: int = -1) -> bytes:
        start = self._position
        stop = self._size if size < 0 else min(start + size, self._size)
        data = self._head[start:stop]
        if start + len(data) < stop:
            data += _get(self._path, start + len(data), stop, IfMatch=self._tag)[0]
        self._position += len(data)
        return data
