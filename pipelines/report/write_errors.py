"""One-line messages for failed writes that say which file or disk was at fault."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager

from ldatransforms.errors import UserError
from ldatransforms.store.files import DISK_FULL, StrPath


@contextmanager
def writing_to(path: StrPath) -> Iterator[None]:
    """Turn an OSError in the block into a UserError that names `path`."""
    try:
        yield
    except OSError as error:
        if str(error).startswith("Cannot "):  # an object store's errors already say all this
            raise UserError(str(error)) from error
        cause = os.strerror(error.errno) if error.errno else str(error).rstrip(".")
        advice = "Free some space" if error.errno in DISK_FULL else "Check the path"
        raise UserError(f"Cannot write {os.fspath(path)}: {cause}. {advice}, then try again.") from error


def explained(error: OSError, out: StrPath | None = None) -> str:
    """`error` as a line for the user. `out` is the command's output, if it has one."""
    if error.errno not in DISK_FULL:
        return f"{error.filename}: {error.strerror}." if error.filename and error.strerror else str(error)
    temporary = tempfile.gettempdir()
    folders = [temporary, *([os.path.abspath(out)] if out and os.path.isdir(out) else [])]
    # An error with no path is from a working file, and those are kept in one of these two folders.
    place = str(error.filename or min(folders, key=lambda folder: shutil.disk_usage(folder).free))
    is_temporary = place.startswith(temporary) and not (out and place.startswith(os.path.abspath(out)))
    return (
        f"Cannot write to {place}: the disk is full ({os.strerror(error.errno)}). Nothing is lost: free some "
        f"space{', or set TMPDIR to a larger disk,' if is_temporary else ''} and start again."
    )
