"""Files on a local disk or in an object store, reached through `pyarrow.fs`."""

import os
import posixpath
import uuid
from collections.abc import Iterable
from contextlib import suppress

import pyarrow as pa
import pyarrow.fs as pafs
import pyarrow.parquet as pq

from ldatransforms.errors import UserError
from ldatransforms.store import s3

StrPath = str | os.PathLike[str]


def is_remote(path: StrPath) -> bool:
    return "://" in os.fspath(path)


def absolute(path: StrPath) -> str:
    """A form of `path` that means the same in every process."""
    return os.fspath(path).rstrip("/") if is_remote(path) else os.path.abspath(path)


def join(folder: StrPath, *names: str) -> str:
    return posixpath.join(folder, *names)


def locate(path: StrPath) -> tuple[pafs.FileSystem, str]:
    """The file system that holds `path`, and the path within it."""
    if not is_remote(path):
        return pafs.LocalFileSystem(), absolute(path)
    scheme, _, inner = absolute(path).partition("://")
    if scheme != "s3":
        raise UserError(f"Cannot reach {scheme}:// paths. Use a local path or s3://BUCKET/KEY.")
    return s3.filesystem(), inner


def info(path: StrPath) -> pafs.FileInfo:
    filesystem, inner = locate(path)
    return filesystem.get_file_info(inner)


def exists(path: StrPath) -> bool:
    return bool(info(path).type != pafs.FileType.NotFound)


def list_files(folder: StrPath) -> dict[str, int]:
    """The size of every file below `folder`, by its relative name, in name order."""
    filesystem, inner = locate(folder)
    found = filesystem.get_file_info(pafs.FileSelector(inner, allow_not_found=True, recursive=True))
    return dict(sorted((posixpath.relpath(file.path, inner), file.size) for file in found if file.is_file))


def list_folders(folder: StrPath) -> list[str]:
    filesystem, inner = locate(folder)
    found = filesystem.get_file_info(pafs.FileSelector(inner, allow_not_found=True))
    return [entry.base_name for entry in found if entry.type == pafs.FileType.Directory]


def open_file(path: StrPath) -> pa.NativeFile:
    filesystem, inner = locate(path)
    return filesystem.open_input_file(inner)


def read_bytes(path: StrPath) -> bytes:
    with open_file(path) as file:
        return bytes(file.read())


def read_table(path: StrPath, columns: list[str] | None = None) -> pa.Table:
    with open_file(path) as file:
        return pq.ParquetFile(file).read(columns)


def create_file(path: StrPath) -> pa.NativeFile:
    """Open `path` for writing, making its folder if need be."""
    filesystem, inner = locate(path)
    if not is_remote(path):
        filesystem.create_dir(posixpath.dirname(inner))
    return filesystem.open_output_stream(inner, compression=None)


def _temporary_beside(path: StrPath) -> str:
    return join(posixpath.dirname(absolute(path)), f".{uuid.uuid4().hex}.partial")


def is_temporary(name: str) -> bool:
    """Whether `name` is what a killed `write_bytes` left behind."""
    return name.endswith(".partial")


def write_bytes(path: StrPath, data: bytes | pa.Buffer) -> None:
    """Write a file that appears whole or not at all, so that a retried task is harmless."""
    target = path if is_remote(path) else _temporary_beside(path)
    try:
        with create_file(target) as file:
            file.write(data)
        if target != path:
            os.replace(target, path)
    finally:
        if target != path:
            delete(target)


def write_new(path: StrPath, data: bytes) -> None:
    """Write a file whole and durably, or raise FileExistsError if it is there already."""
    if is_remote(path):
        s3.put_new(locate(path)[1], data)
        return
    # On disk the writer's lock rules out a race, and hard links are not on every file system.
    if exists(path):
        raise FileExistsError(path)
    temporary = _temporary_beside(path)
    try:
        with create_file(temporary) as file:
            file.write(data)
        sync([temporary])
        os.replace(temporary, path)
    finally:
        delete(temporary)
    sync([posixpath.dirname(temporary)])


def parquet_bytes(table: pa.Table) -> pa.Buffer:
    sink = pa.BufferOutputStream()
    pq.write_table(table, sink, compression="zstd")
    return sink.getvalue()


def write_table(path: StrPath, table: pa.Table) -> None:
    write_bytes(path, parquet_bytes(table))


def move(source: StrPath, target: StrPath) -> None:
    filesystem, inner = locate(target)
    if not is_remote(target):
        filesystem.create_dir(posixpath.dirname(inner))
    filesystem.move(locate(source)[1], inner)


def delete(path: StrPath) -> None:
    """Delete a file if it is there."""
    filesystem, inner = locate(path)
    with suppress(FileNotFoundError):
        filesystem.delete_file(inner)


def delete_folder(folder: StrPath) -> None:
    """Delete a folder and all in it, if it is there."""
    filesystem, inner = locate(folder)
    with suppress(FileNotFoundError):
        filesystem.delete_dir(inner)


def sync(paths: Iterable[str]) -> None:
    """Flush files and folders to the disk. An object store has done so by the time it answers."""
    for path in paths:
        if not is_remote(path):
            descriptor = os.open(path, os.O_RDONLY)
            try:
                os.fsync(descriptor)
            finally:
                os.close(descriptor)
