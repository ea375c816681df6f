"""Folders for working files that do not pile up, even when processes are killed.

A process holds a lock on each of its folders. The system frees that lock however the process ends, and the
next process to need a folder deletes those whose lock is free.
"""

import fcntl
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

_PREFIX = "newstopics-work-"
_LOCK, _FILES = "lock", "files"


@contextmanager
def temporary_folder(parent: str | Path | None = None) -> Iterator[str]:
    """An empty, private folder for the length of the block, by default among the system's temporary files."""
    parent = Path(parent or tempfile.gettempdir())
    _delete_abandoned(parent)
    folder = Path(tempfile.mkdtemp(prefix=_PREFIX, dir=parent))
    try:
        with open(folder / "new", "w") as lock:
            # The lock is named only once it is held, so nobody takes a new folder for an abandoned one.
            fcntl.flock(lock, fcntl.LOCK_EX)
            os.rename(lock.name, folder / _LOCK)
            (folder / _FILES).mkdir()
            yield str(folder / _FILES)
    finally:
        _delete(folder)


@cache
def _delete_abandoned(parent: Path) -> None:
    """Delete this user's folders in `parent` whose processes have ended. Once in a process is enough."""
    for folder in parent.glob(f"{_PREFIX}*"):
        with suppress(OSError):
            if not folder.is_symlink() and folder.stat().st_uid == os.getuid():
                with open(folder / _LOCK, "r+") as lock:
                    fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                _delete(folder)


def _delete(folder: Path) -> None:
    # The lock goes last, so that a deletion that is cut short is taken up again.
    shutil.rmtree(folder / _FILES, ignore_errors=True)
    shutil.rmtree(folder, ignore_errors=True)
