"""Saying which file could not be written, since Arrow's own errors do not."""

import errno
import os
from collections.abc import Iterator
from contextlib import contextmanager

from ldatransforms.errors import UserError
from ldatransforms.store.files import StrPath

DISK_FULL = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


@contextmanager
def writing_to(path: StrPath) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno else str(error).rstrip(".")
        advice = "Free some space" if error.errno in DISK_FULL else "Check the path"
        raise UserError(f"Cannot write {os.fspath(path)}: {cause}. {advice}, then try again.") from error
