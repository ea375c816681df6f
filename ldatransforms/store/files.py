"""Files on a local disk or in an object store. A write either happens whole or raises OSError."""

import errno
import fcntl
import os
import posixpath
import re
import shutil
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress

import pyarrow as pa
import pyarrow.fs as pafs
import pyarrow.parquet as pq

from ldatransforms.errors import UserError
from ldatransforms.store import s3, s3_reading
from ldatransforms.store.temporary import temporary_folder

StrPath = str | os.PathLike[str]

DISK_FULL = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_PARTIAL = ".newstopics-partial"  # what a killed writer may leave behind
_DISK = pafs.LocalFileSystem()


def is_remote(path: StrPath) -> bool:
    """Whether `path` is a URL rather than a local path."""
    return "://" in os.fspath(path)


def seconds_between_looks(folder: StrPath) -> float:
    """How long to wait between looks for a change in `folder`. An object store charges for each."""
    return 5.0 if is_remote(folder) else 0.3


def absolute(path: StrPath) -> str:
    """A form of `path` that means the same in every process."""
    if not (text := os.fspath(path)):
        raise UserError("A path is empty. If it came from a shell variable, check that the variable is set.")
    if text.startswith("s3:") and not re.match(r"s3://[^/@]+(/|$)", text):
        raise UserError("Write an S3 path as s3://BUCKET/KEY. The keys go in AWS's environment variables.")
    return text.rstrip("/") if is_remote(text) else os.path.abspath(text)


def resolved(path: StrPath) -> str:
    """`absolute`, with links followed, so that two names of one file are equal."""
    return absolute(path) if is_remote(path) else os.path.realpath(path)


def join(folder: StrPath, *names: str) -> str:
    """A path below `folder`, whether local or remote."""
    return posixpath.join(folder, *names)


def _inner(path: StrPath) -> str:
    if not is_remote(path):
        return absolute(path)
    scheme, _, inner = absolute(path).partition("://")
    if scheme != "s3":
        raise UserError(f"Cannot reach {scheme}:// paths. Use a local path or s3://BUCKET/KEY.")
    return inner


def info(path: StrPath) -> pafs.FileInfo:
    """The type, size and time of `path`. A missing one has the type NotFound."""
    return (s3_reading.info if is_remote(path) else _DISK.get_file_info)(_inner(path))


def exists(path: StrPath) -> bool:
    """Whether `path` is a file or a folder."""
    return bool(info(path).type != pafs.FileType.NotFound)


def _listing(folder: StrPath, recursive: bool) -> list[pafs.FileInfo]:
    if is_remote(folder):
        return s3_reading.listing(_inner(folder), recursive)
    return _DISK.get_file_info(pafs.FileSelector(absolute(folder), allow_not_found=True, recursive=recursive))


def list_files(folder: StrPath) -> dict[str, int]:
    """The size of every finished file below `folder`, by its relative name, in name order."""
    inner = _inner(folder)
    whole = (file for file in _listing(folder, True) if file.is_file and not file.path.endswith(_PARTIAL))
    return dict(sorted((posixpath.relpath(file.path, inner), file.size) for file in whole))


def list_folders(folder: StrPath) -> list[str]:
    """The names of the folders directly in `folder`."""
    return [entry.base_name for entry in _listing(folder, False) if entry.type == pafs.FileType.Directory]


def open_file(path: StrPath) -> pa.NativeFile:
    """Open `path` for reading at any position."""
    return (s3_reading.open_file if is_remote(path) else _DISK.open_input_file)(_inner(path))


def read_bytes(path: StrPath) -> bytes:
    """The whole of a file."""
    with open_file(path) as file:
        return bytes(file.read())


def read_table(path: StrPath, columns: list[str] | None = None) -> pa.Table:
    """The whole of a Parquet file, or some of its columns."""
    with open_file(path) as file:
        return pq.ParquetFile(file).read(columns)


def count_rows(path: StrPath) -> int:
    """The rows of a Parquet file, from its footer."""
    with open_file(path) as file:
        return int(pq.read_metadata(file).num_rows)


@contextmanager
def _naming(path: StrPath) -> Iterator[None]:
    """Put `path` into the error for a full disk, which comes without one."""
    try:
        yield
    except OSError as error:
        if error.errno not in DISK_FULL or error.filename:
            raise
        raise OSError(error.errno, os.strerror(error.errno), os.fspath(path)) from error


@contextmanager
def create_file(path: StrPath) -> Iterator[pa.NativeFile]:
    """Open `path` for writing, making its folder if need be. On a disk, it can be seen half written."""
    if is_remote(path):
        with temporary_folder() as folder:
            with create_file(spool := join(folder, "upload")) as file:
                yield file
            upload(spool, path)
        return
    with _naming(path):
        with suppress(FileExistsError):  # a file is in the way, which opening will report
            os.makedirs(posixpath.dirname(absolute(path)), exist_ok=True)
        with _DISK.open_output_stream(absolute(path), compression=None) as file:
            yield file


@contextmanager
def replacing(path: StrPath, durably: bool = False) -> Iterator[pa.NativeFile]:
    """Open a file that appears whole or not at all, so that a retried task is harmless.

    With `durably`, it has also reached the disk when the block ends.
    """
    if is_remote(path):
        with create_file(path) as file:
            yield file
        return
    folder = posixpath.dirname(absolute(path))
    temporary = join(folder, f".{uuid.uuid4().hex}{_PARTIAL}")
    try:
        with create_file(temporary) as file:
            yield file
        sync([temporary] if durably else [])
        os.replace(temporary, path)
    except OSError as error:
        if error.filename != temporary:
            raise
        raise OSError(error.errno, error.strerror, os.fspath(path)) from error
    finally:
        with suppress(OSError):
            os.remove(temporary)
    sync([folder] if durably else [])


def upload(local: StrPath, path: StrPath) -> None:
    """Copy a local file to `path` without holding it in memory."""
    with open(local, "rb") as source:
        if is_remote(path):
            s3.upload(source, _inner(path))
        else:
            with replacing(path) as target:
                shutil.copyfileobj(source, target, 1 << 20)


def write_bytes(path: StrPath, data: bytes | pa.Buffer) -> None:
    """Write a file whole or not at all."""
    if is_remote(path) and len(data) <= s3.PART_BYTES:
        s3.put(_inner(path), bytes(data))
    else:
        with replacing(path) as file:
            file.write(data)


def write_new(path: StrPath, data: bytes) -> None:
    """Write a file whole and durably, or raise FileExistsError if it is there already."""
    if is_remote(path):
        s3.put_new(_inner(path), data)
    # On disk the writer's lock rules out a race, and hard links are not on every file system.
    elif exists(path):
        raise FileExistsError(path)
    else:
        with replacing(path, durably=True) as file:
            file.write(data)


def parquet_bytes(table: pa.Table) -> pa.Buffer:
    """`table` as the content of a Parquet file."""
    sink = pa.BufferOutputStream()
    # Minima, maxima and dictionaries of long texts cost time and serve no query.
    short = [name for name in table.column_names if name not in ("title", "text", "extra")]
    pq.write_table(table, sink, compression="zstd", use_dictionary=short, write_statistics=short)
    return sink.getvalue()


def write_table(path: StrPath, table: pa.Table) -> None:
    """Write a Parquet file whole or not at all."""
    write_bytes(path, parquet_bytes(table))


def move(source: StrPath, target: StrPath) -> None:
    """Move a file within one disk or store. An existing `target` is replaced in one step."""
    if is_remote(target):
        s3.move(_inner(source), _inner(target))
    else:
        os.makedirs(posixpath.dirname(absolute(target)), exist_ok=True)
        os.replace(source, target)


def delete(path: StrPath) -> None:
    """Delete a file if it is there."""
    with suppress(FileNotFoundError):
        (s3.delete if is_remote(path) else os.remove)(_inner(path))


def delete_folder(folder: StrPath) -> None:
    """Delete a folder and all in it, if it is there."""
    with suppress(FileNotFoundError):
        (s3.delete_folder if is_remote(folder) else _DISK.delete_dir)(_inner(folder))


def sync(paths: Iterable[str]) -> None:
    """Flush files and folders to the disk. An object store has done so by the time it answers."""
    for path in paths:
        if not is_remote(path):
            descriptor = os.open(path, os.O_RDONLY)
            try:
                with _naming(path):
                    _flush(descriptor)
            finally:
                os.close(descriptor)


def _flush(descriptor: int) -> None:
    os.fsync(descriptor)
    # On macOS, fsync leaves the data in the drive's own cache. Some network file systems lack this call.
    if full_sync := getattr(fcntl, "F_FULLFSYNC", None):
        try:
            fcntl.fcntl(descriptor, full_sync)
        except OSError as error:
            if error.errno not in (errno.ENOTSUP, errno.ENOTTY, errno.EINVAL):
                raise
