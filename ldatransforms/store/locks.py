"""One writer to a result folder."""

import fcntl
import os
import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress

from ldatransforms.errors import UserError
from ldatransforms.store import files
from ldatransforms.store.manifest import PRIVATE

LEASE_SECONDS = 60.0


def sole_writer(folder: str) -> AbstractContextManager[None]:
    """Hold the folder against other writers, or raise UserError. A killed holder lets go by itself."""
    path = files.join(folder, PRIVATE, "lock")
    return _lease(path, folder) if files.is_remote(folder) else _file_lock(path, folder)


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
            raise UserError(f"Another process is writing to {folder}. Stop it, or choose another --out.")
        try:
            yield
        finally:
            files.delete(path)


@contextmanager
def _lease(path: str, folder: str) -> Iterator[None]:
    """An object that its holder rewrites now and then. It only keeps order: manifests keep safety."""
    holder = uuid.uuid4().hex.encode()
    renewed = files.info(path).mtime
    if renewed is not None and time.time() - renewed.timestamp() > LEASE_SECONDS:
        files.delete(path)
    try:
        files.write_new(path, holder)
    except FileExistsError:
        raise UserError(
            f"Another process is writing to {folder}. If it was killed, try again in {LEASE_SECONDS:.0f} s."
        ) from None
    released = threading.Event()

    def renew() -> None:
        while not released.wait(LEASE_SECONDS / 6):
            with suppress(OSError):
                if files.read_bytes(path) == holder:
                    files.write_bytes(path, holder)

    renewer = threading.Thread(target=renew, daemon=True)
    renewer.start()
    try:
        yield
    finally:
        released.set()
        renewer.join()
        with suppress(OSError):
            if files.read_bytes(path) == holder:
                files.delete(path)
