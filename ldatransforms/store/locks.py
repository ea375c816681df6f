"""One writer to a result folder: a file lock on a disk, and a lease in an object store."""

import fcntl
import hashlib
import os
import tempfile
import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress

from ldatransforms import progress
from ldatransforms.errors import UserError
from ldatransforms.store import files, s3
from ldatransforms.store.manifest import PRIVATE

LEASE_SECONDS = 60.0


class Busy(UserError):
    """Another process holds the lock."""


def sole_writer(folder: str, name: str = "lock") -> AbstractContextManager[None]:
    """Hold the folder's lock called `name`, or raise Busy. A killed holder lets go by itself."""
    path = files.join(folder, PRIVATE, name)
    return _lease(path, folder) if files.is_remote(folder) else _file_lock(path, folder)


def _busy(folder: str) -> Busy:
    return Busy(f"Another process is writing to {folder}. Stop it, or choose another --out.")


@contextmanager
def _file_lock(path: str, folder: str) -> Iterator[None]:
    os.makedirs(os.path.dirname(path), exist_ok=True)
    with open(path, "a") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            held = os.path.samestat(os.fstat(file.fileno()), os.stat(path))
        except (BlockingIOError, FileNotFoundError):
            held = False
        if not held:
            raise _busy(folder)
        try:
            yield
        finally:
            files.delete(path)


@contextmanager
def _lease(path: str, folder: str) -> Iterator[None]:
    """An object that its holder rewrites now and then, and that others may take once it stops doing so.

    A lease only keeps writers from wasting each other's work. It is the manifests that keep the data safe.
    """
    holder = uuid.uuid4().hex.encode()
    _wait_until_free(path, folder)
    with open(_token_path(holder), "x") as token:
        fcntl.flock(token, fcntl.LOCK_EX)
        try:
            _acquire(path, folder, holder)
            with _renewing(path, holder):
                yield
        finally:
            # If the store cannot be reached, the token stays, and tells the next writer that we have ended.
            with suppress(OSError):
                if _holder(path) == holder:
                    files.delete(path)
                files.delete(token.name)


def _acquire(path: str, folder: str, holder: bytes) -> None:
    try:
        files.write_new(path, holder)
    except FileExistsError:
        raise _busy(folder) from None
    # Some stores ignore the condition on a write, and on those two writers could both commit.
    with suppress(FileExistsError):
        files.write_new(path, b"test")
        files.delete(path)
        raise s3.cannot_exclude()


@contextmanager
def _renewing(path: str, holder: bytes) -> Iterator[None]:
    released = threading.Event()

    def renew() -> None:
        while not released.wait(LEASE_SECONDS / 6):
            with suppress(OSError):
                if _holder(path) == holder:
                    files.write_bytes(path, holder)

    renewer = threading.Thread(target=renew, daemon=True)
    renewer.start()
    try:
        yield
    finally:
        released.set()
        renewer.join()


def _wait_until_free(path: str, folder: str) -> None:
    """Delete the lease if its holder has ended, or raise Busy if it is alive."""
    if (holder := _holder(path)) is None:
        return
    try:
        with open(_token_path(holder)) as token:
            fcntl.flock(token, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        raise _busy(folder) from None
    except (FileNotFoundError, PermissionError):  # the holder was on another machine, or another user
        if not _runs_out(path, folder):
            return
    files.delete(path)
    with suppress(OSError):
        files.delete(_token_path(holder))


def _runs_out(path: str, folder: str) -> bool:
    """Watch a lease until it has run out, or is released (False). Raises Busy if it is renewed."""
    if (renewed := files.info(path).mtime) is None:
        return False
    wait = min(LEASE_SECONDS, renewed.timestamp() + LEASE_SECONDS - time.time())
    if wait > 0:
        progress.notice(
            f"Waiting up to {wait:.0f} s, to see if the last writer of {folder} is still running."
        )
    deadline = time.monotonic() + wait
    while time.monotonic() < deadline:
        time.sleep(LEASE_SECONDS / 60)
        if (latest := files.info(path).mtime) is None:
            return False
        if latest != renewed:
            raise _busy(folder)
    return True


def _holder(path: str) -> bytes | None:
    try:
        return files.read_bytes(path)
    except FileNotFoundError:
        return None


def _token_path(holder: bytes) -> str:
    """A local file that a lease's holder keeps locked, which shows others on its machine that it is alive."""
    return os.path.join(tempfile.gettempdir(), f"newstopics-lease-{hashlib.sha256(holder).hexdigest()[:32]}")
