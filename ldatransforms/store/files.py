"""Files on a local disk or in an object store, reached through `pyarrow.fs`."""

import os
import posixpath
from functools import cache

import pyarrow as pa
import pyarrow.fs as pafs
import pyarrow.parquet as pq

from ldatransforms.errors import UserError

StrPath = str | os.PathLike[str]


def is_remote(path: StrPath) -> bool:
    return "://" in os.fspath(path)


def absolute(path: StrPath) -> str:
    """A form of `path` that means the same in every process."""
    return os.fspath(path).rstrip("/") if is_remote(path) else os.path.abspath(path)


def join(folder: StrPath, *names: str) -> str:
    return posixpath.join(folder, *names)


@cache
def _s3(endpoint: str | None, region: str | None) -> pafs.FileSystem:
    # Built directly, since `FileSystem.from_uri` asks AWS for the bucket's region whatever the endpoint.
    return pafs.S3FileSystem(endpoint_override=endpoint, region=region)


def locate(path: StrPath) -> tuple[pafs.FileSystem, str]:
    """The file system that holds `path`, and the path within it."""
    if not is_remote(path):
        return pafs.LocalFileSystem(), absolute(path)
    scheme, _, inner = absolute(path).partition("://")
    if scheme != "s3":
        raise UserError(f"Cannot reach {scheme}:// paths. Use a local path or s3://BUCKET/KEY.")
    endpoint = os.environ.get("AWS_ENDPOINT_URL_S3") or os.environ.get("AWS_ENDPOINT_URL")
    return _s3(endpoint, os.environ.get("AWS_REGION") or os.environ.get("AWS_DEFAULT_REGION")), inner


def exists(path: StrPath) -> bool:
    filesystem, inner = locate(path)
    return bool(filesystem.get_file_info(inner).type != pafs.FileType.NotFound)


def open_file(path: StrPath) -> pa.NativeFile:
    filesystem, inner = locate(path)
    return filesystem.open_input_file(inner)


def read_bytes(path: StrPath) -> bytes:
    with open_file(path) as file:
        return bytes(file.read())


def read_table(path: StrPath, columns: list[str] | None = None) -> pa.Table:
    with open_file(path) as file:
        return pq.ParquetFile(file).read(columns)


def write_bytes(path: StrPath, data: bytes | pa.Buffer) -> None:
    filesystem, inner = locate(path)
    if not is_remote(path):
        filesystem.create_dir(posixpath.dirname(inner))
    with filesystem.open_output_stream(inner, compression=None) as file:
        file.write(data)


def parquet_bytes(table: pa.Table) -> pa.Buffer:
    sink = pa.BufferOutputStream()
    pq.write_table(table, sink, compression="zstd")
    return sink.getvalue()


def write_table(path: StrPath, table: pa.Table) -> None:
    write_bytes(path, parquet_bytes(table))
