"""The one check that a command makes before it writes a file that the user named.

An output never replaces an input or a part of a result folder. Without `overwrite`, it replaces only a file
that `is_ours`: one that carries the mark which we put on files of its kind.
"""

import os
import posixpath
import zipfile
import zlib
from collections.abc import Callable, Iterable

import pyarrow as pa
import pyarrow.parquet as pq

from ldatransforms.errors import UserError
from ldatransforms.store import files
from ldatransforms.store.manifest import PRIVATE, TABLES, latest_manifest

# The author and last editor of a workbook or a Word document. Office changes the editor when a user saves.
AUTHOR = "newstopics"
HTML_MARK = '<meta name="generator" content="newstopics">'
PARQUET_MARK = {b"written_by": b"ldatransforms"}

_HEAD_BYTES = 1000
_LARGEST_MARKDOWN = 64 << 20


def signed_markdown(text: str) -> bytes:
    """`text` as UTF-8, then a comment with its checksum. Once a user edits the file, it is no longer ours."""
    data = text.encode()
    return data + _signature(data)


def _signature(data: bytes) -> bytes:
    return f"\n<!-- {AUTHOR} {zlib.crc32(data):08x} -->\n".encode()


def has_our_mark(path: str) -> bool:
    """Whether an existing Parquet, Office, HTML or Markdown file is one that we wrote."""
    with files.open_file(path) as file:
        head = file.read(_HEAD_BYTES)
        try:
            if head.startswith(b"PAR1"):
                return bool(PARQUET_MARK.items() <= (pq.read_schema(file).metadata or {}).items())
            if head.startswith(b"PK"):
                with zipfile.ZipFile(file) as package, package.open("docProps/core.xml") as properties:
                    return f"lastModifiedBy>{AUTHOR}<".encode() in properties.read(1 << 16)
        except (pa.ArrowInvalid, zipfile.BadZipFile, zlib.error, KeyError):
            return False
        if head.lstrip().lower().startswith(b"<!doctype html"):
            return HTML_MARK.encode() in head
        data, length = file.read_at(min(file.size(), _LARGEST_MARKDOWN), 0), len(_signature(b""))
        return bool(data[-length:] == _signature(data[:-length]))


def check_output(
    path: files.StrPath,
    *,
    option: str = "--out",
    overwrite: bool = False,
    inputs: Iterable[files.StrPath | None] = (),
    is_ours: Callable[[str], bool] = has_our_mark,
) -> str:
    """Raise UserError unless a file may be written at `path`, and return the absolute path.

    `option` is the name that messages use for it. `inputs` are the files that the command reads; any that
    is None or empty is skipped. A result folder's own files need not be listed.
    """
    path = files.absolute(path)
    if any(given and _same_file(path, given) for given in inputs):
        raise UserError(f"{path} is one of the inputs. Choose another {option}.")
    if folder := _result_that_owns(files.resolved(path)):
        raise UserError(f"{path} is reserved for the result in {folder}. Choose another {option}.")
    found = files.info(path)
    if files.exists(path) and not found.is_file:
        kind = "a folder" if found.type.name == "Directory" else "not a regular file"
        raise UserError(f"{path} is {kind}. Give {option} a file's name.")
    if found.is_file and found.size and not overwrite and not is_ours(path):
        raise UserError(
            f"{path} exists, and is not a file of ours. Add --overwrite, or choose another {option}."
        )
    return path


def _same_file(path: str, other: files.StrPath) -> bool:
    if os.path.exists(path) and os.path.exists(other):
        return os.path.samefile(path, other)  # also true of names that differ only in case, on macOS
    return files.resolved(path) == files.resolved(other)


def _result_that_owns(path: str) -> str | None:
    """The result folder that `path` would damage. Its report.html is not counted: no reader depends on it."""
    before, private, _ = path.partition(f"/{PRIVATE}/")
    if private:
        return before
    parent, name = posixpath.split(path)
    above, table = posixpath.split(parent)
    if name != "report.html" and files.exists(path) and name in latest_manifest(parent).entries:
        return parent
    is_table = table in (*TABLES, "model") and above != "s3:"  # a bucket may have such a name too
    return above if is_table and latest_manifest(above).entries else None
