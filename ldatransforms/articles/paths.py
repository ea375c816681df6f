"""The files that a folder or a pattern stands for, and the parts of their names."""

import fnmatch
import glob
import os
import posixpath
import re
import stat
from contextlib import suppress
from functools import lru_cache

from ldatransforms.articles.streams import COMPRESSED_SUFFIXES
from ldatransforms.errors import UserError
from ldatransforms.store import files
from ldatransforms.store.manifest import PRIVATE

_WILDCARD = re.compile(r"[*?\[]")
# wget saves show.php?id=3 under that name, or as show.php@id=3 on Windows.
_QUERY = re.compile(r"(?:(?<=\.php)|(?<=\.[aj]sp)|(?<=\.aspx)|(?<=html))[?@][^/.]*$")


@lru_cache(64)
def suffix(name: str) -> str:
    """A file's extension in lower case, ignoring that of its compression. A number is not an extension."""
    rest, extension = posixpath.splitext(
        _QUERY.sub("", name.lower()) if "?" in name or "@" in name else name.lower()
    )
    extension = posixpath.splitext(rest)[1] if extension in COMPRESSED_SUFFIXES else extension
    return "" if extension[1:].isdigit() else extension


def stem(name: str) -> str:
    """A file's name without its `suffix` and its compression's."""
    return name[: name.lower().rindex(suffix(name))]


def is_folder(path: str) -> bool:
    """Whether a local or remote path is a folder."""
    return (
        files.exists(path) and not files.info(path).is_file if files.is_remote(path) else os.path.isdir(path)
    )


def expand(pattern: str) -> list[str]:
    """The path itself if it exists, or else what it matches, in name order."""
    if files.exists(pattern) if files.is_remote(pattern) else os.path.exists(pattern):
        return [pattern]
    found = []
    if not files.is_remote(pattern):
        found = sorted(glob.glob(os.path.expanduser(pattern), recursive=True))
        # "**" matches folders as well as their files, which would then be read twice.
        found = [path for path in found if "**" not in pattern or not os.path.isdir(path)]
    elif wildcard := _WILDCARD.search(pattern):
        folder = pattern[: wildcard.start()].rpartition("/")[0]
        paths = (files.join(folder, name) for name in files.list_files(folder))
        found = [path for path in paths if _matches(path, pattern)]
    if not found:
        raise UserError(f"There is no file or folder {pattern}. Check the path.")
    return found


def _matches(path: str, pattern: str) -> bool:
    deep_enough = "**" in pattern or path.count("/") == pattern.count("/")
    return deep_enough and fnmatch.fnmatchcase(path, pattern.replace("**/", "*"))


def _refuse(error: OSError) -> None:
    raise UserError(f"Cannot read {error.filename}: {error.strerror}.") from error


def _local_files(folder: str) -> dict[str, int]:
    """As `files.list_files`, but for names in any encoding: zips from Windows unpack with GBK names."""
    found, seen = {}, set()
    for parent, folders, names in os.walk(folder, onerror=_refuse, followlinks=True):
        if (real := os.path.realpath(parent)) in seen:
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        for path in (os.path.join(parent, name) for name in names):
            with suppress(OSError):  # a broken link, or a file that has just gone
                if stat.S_ISREG((status := os.stat(path)).st_mode):
                    found[path[len(folder) :].lstrip("/")] = status.st_size
    return dict(sorted(found.items()))


def folder_files(folder: str) -> dict[str, int]:
    """The size of each file below `folder` by its path, without hidden files and our own results."""
    found = files.list_files(folder) if files.is_remote(folder) else _local_files(folder)
    results = tuple({name.partition(f"{PRIVATE}/")[0] for name in found if f"/{PRIVATE}/" in name})
    return {
        files.join(folder, name): size
        for name, size in found.items()
        if not name.startswith(results) and not any(map(is_hidden, name.split("/")))
    }


def is_hidden(name: str) -> bool:
    """Whether a file or folder belongs to the system or to a program, and not to the user."""
    return name.startswith((".", "~$")) or name in (
        PRIVATE,
        "__MACOSX",
        "_SUCCESS",
        "Thumbs.db",
        "desktop.ini",
    )


def readable_name(path: str) -> str:
    """A path's last part as text, even if the file system holds it in GBK."""
    name = posixpath.basename(path).encode("utf-8", "surrogateescape")
    try:
        return name.decode()
    except UnicodeError:
        return name.decode("gb18030", "replace")
