"""Files on a local disk or in an object store, reached through `pyarrow.fs`."""

import os
import posixpath
import shutil
import tempfile
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress

import pyarrow as pa
import pyarrow.fs as pafs
import pyarrow.parquet as pq

from ldatransforms.errors import UserError
from ldatransforms.store import s3

StrPath = str | os.PathLike[str]

_PARTIAL = ".newstopics-partial"  # what a killed writer may leave behind


def is_remote(path: StrPath) -> bool:
    return "://" in os.fspath(path)


def absolute(path: StrPath) -> str:
    """A form of `path` that means the same in every process."""
    if not os.fspath(path):
        raise UserError("A path is empty. If it came from a shell variable, check that the variable is set.")
    return os.fspath(path).rstrip("/") if is_remote(path) else os.path.abspath(path)


def resolved(path: StrPath) -> str:
    """`absolute`, with links followed, so that two names of one file are equal."""
    return absolute(path) if is_remote(path) else os.path.realpath(path)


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
    """The size of every finished file below `folder`, by its relative name, in name order."""
    filesystem, inner = locate(folder)
    found = filesystem.get_file_info(pafs.FileSelector(inner, allow_not_found=True, recursive=True))
    whole = (file for file in found if file.is_file and not file.path.endswith(_PARTIAL))
    return dict(sorted((posixpath.relpath(file.path, inner), file.size) for file in whole))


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


def count_rows(path: StrPath) -> int:
    with open_file(path) as file:
        return int(pq.read_metadata(file).num_rows)


def create_file(path: StrPath) -> pa.NativeFile:
    """Open `path` for writing, making its folder if need be."""
    filesystem, inner = locate(path)
    if not is_remote(path):
        filesystem.create_dir(posixpath.dirname(inner))
    return filesystem.open_output_stream(inner, compression=None)


def _temporary_beside(path: StrPath) -> str:
    return join(posixpath.dirname(absolute(path)), f".{uuid.uuid4().hex}{_PARTIAL}")


@contextmanager
def replacing(path: StrPath) -> Iterator[pa.NativeFile]:
    """Open a file that appears whole or not at all, so that a retried task is harmless."""
    if is_remote(path):
        # Closing an upload completes it, even after an error, so it starts only once all is written.
        with tempfile.NamedTemporaryFile() as spool:
            with create_file(spool.name) as file:
                yield file
            upload(spool.name, path)
        return
    temporary = _temporary_beside(path)
    try:
        with create_file(temporary) as file:
            yield file
        os.replace(temporary, path)
    finally:
        delete(temporary)


def upload(local: StrPath, path: StrPath) -> None:
    """Copy a local file to `path` without holding it in memory."""
    if is_remote(path):
        filesystem, inner = locate(path)
        pafs.copy_files(absolute(local), inner, pafs.LocalFileSystem(), filesystem)
    else:
        with open(local, "rb") as source, replacing(path) as target:
            shutil.copyfileobj(source, target, 1 << 20)


def write_bytes(path: StrPath, data: bytes | pa.Buffer) -> None:
    with replacing(path) as file:
        file.write(data)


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
    # Minima, maxima and dictionaries of long texts cost time and serve no query.
    short = [name for name in table.column_names if name not in ("title", "text", "extra")]
    pq.write_table(table, sink, compression="zstd", use_dictionary=short, write_statistics=short)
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
