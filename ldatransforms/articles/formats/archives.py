"""Zip and tar archives, read as the folders that they hold.

Nothing is unpacked under a member's own name, so no member can land outside the temporary folder, and
links are never followed.
"""

import io
import lzma
import posixpath
import shutil
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from typing import IO, TYPE_CHECKING, Any

from ldatransforms.articles import limits
from ldatransforms.articles.formats.strays import is_page_asset, is_stray, is_working_file, texts_beside_data
from ldatransforms.articles.paths import is_hidden, readable_name
from ldatransforms.articles.records import Piece
from ldatransforms.articles.streams import temporary_copy
from ldatransforms.errors import UserError

if TYPE_CHECKING:
    from ldatransforms.articles.source import Source

NOT_ZIP = "not a whole zip archive; copy or download it again"
DAMAGED_MEMBER = "damaged in its archive, or packed by a method that cannot be read"
ENCRYPTED = "encrypted in its archive; unpack it first"

_ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, NotImplementedError, ValueError)
_IN_MEMORY_BYTES = 32 << 20
_UTF8_FLAG = 0x800


def _member(
    archive: "Source", name: str, size: int, open_member: Callable[[], Any], beside_data: bool = False
) -> Iterator[Piece]:
    parts = [readable_name(part) for part in name.replace("\\", "/").split("/") if part.strip(".")]
    if not parts or any(map(is_hidden, parts)):
        return
    name = posixpath.join(archive.name, *parts)
    if archive.depth >= limits.MAX_ARCHIVE_DEPTH:
        raise UserError(f"{name} lies in more than {limits.MAX_ARCHIVE_DEPTH} archives. Unpack them first.")
    if is_stray(name):
        archive.skipped.append(name)
        return
    archive.count_unpacked(size)
    copy: IO[bytes]
    with io.BytesIO() if size <= _IN_MEMORY_BYTES else temporary_copy() as copy:
        try:
            with open_member() as packed:
                shutil.copyfileobj(packed, copy)
        except (*_ZIP_ERRORS, tarfile.TarError, RuntimeError, OSError) as error:
            if isinstance(error, OSError) and error.errno and error.strerror != "Invalid argument":
                raise
            locked = isinstance(error, RuntimeError) and "encrypted" in str(error)
            yield archive.broken_off(ENCRYPTED if locked else DAMAGED_MEMBER, "/".join(parts))
            return
        copy.flush()
        member = archive.member(name, copy, size, labelled=len(parts) > 1)
        if is_stray(name, member) or (beside_data and is_working_file(member)):
            archive.skipped.append(name)
        else:
            yield from member.pieces()


def _zip_name(member: zipfile.ZipInfo) -> str:
    """Windows writes names in its own code page without saying so, and zipfile takes that for CP437."""
    if member.flag_bits & _UTF8_FLAG:
        return member.filename
    try:
        return member.filename.encode("cp437").decode("utf-8", "surrogateescape")
    except UnicodeError:  # the name came from the Unicode field that some tools add
        return member.filename


def read_zip(source: "Source") -> Iterator[Piece]:
    """The records of each member, in name order."""
    with source.seekable() as file:
        try:
            archive = zipfile.ZipFile(file)
        except _ZIP_ERRORS:
            yield source.broken_off(NOT_ZIP)
            return
        members = [
            (_zip_name(member), member) for member in archive.infolist() if not member.filename.endswith("/")
        ]
        names = {
            name for name, _ in members if not is_stray(name) and not any(map(is_hidden, name.split("/")))
        }
        texts = texts_beside_data(names)
        for name, member in sorted(members, key=lambda named: named[0]):
            if is_page_asset(name, names.__contains__):
                source.skipped.append(posixpath.join(source.name, name))
            else:
                yield from _member(
                    source, name, member.file_size, partial(archive.open, member), name in texts
                )


def read_tar(source: "Source") -> Iterator[Piece]:
    """The records of each member, in the archive's order."""
    with source.stream() as stream:
        try:
            with tarfile.open(fileobj=stream, mode="r|", encoding="utf-8", tarinfo=_StrictInfo) as archive:
                for member in archive:
                    if member.isfile():
                        yield from _member(
                            source, member.name, member.size, partial(archive.extractfile, member)
                        )
        except tarfile.TarError:
            source.damaged = True


class _StrictInfo(tarfile.TarInfo):
    """tarfile takes a damaged or missing header for the archive's end. This makes it an error."""

    @classmethod
    def fromtarfile(cls, archive: tarfile.TarFile) -> Any:
        try:
            return super().fromtarfile(archive)
        except tarfile.HeaderError as error:
            if type(error).__name__ == "EOFHeaderError":
                raise
            raise tarfile.ReadError(str(error)) from error
