"""Tables that are slow to build, kept in the user's cache folder and mapped into memory.

A file is an Arrow stream followed by its CRC-32. Its name holds a checksum of everything that it was
built from, the code included, so a file of another version is never opened.
"""

import contextlib
import os
import threading
import zlib
from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np
import platformdirs
import pyarrow as pa

from ldatransforms.store.temporary import temporary_folder

Arrays = list[np.ndarray]

_VERSIONS_KEPT = 3
_building = threading.RLock()


def cache_folder() -> Path:
    """Where the tables are kept."""
    return platformdirs.user_cache_path("ldatransforms") / "tables"


def cached_arrays(name: str, sources: Iterable[bytes], build: Callable[[], Arrays]) -> Arrays:
    """What `build` returns, as read-only flat arrays. It runs only if no sound copy is stored."""
    key = 0
    for source in sources:
        key = zlib.crc32(source, key)
    path = cache_folder() / f"{name}-{key:08x}.arrows"
    with _building:
        stream = _read(path)
        if stream is None:
            stream = _serialise(build())
            with contextlib.suppress(OSError):  # with nowhere to write, each process builds its own
                _write(path, stream)
                _remove_old_versions(name)
    row = pa.ipc.open_stream(stream).read_next_batch()
    return [column.values.to_numpy() for column in row.columns]


def _checksum(stream: pa.Buffer) -> bytes:
    return zlib.crc32(stream).to_bytes(4)


def _serialise(arrays: Arrays) -> pa.Buffer:
    columns = [pa.ListArray.from_arrays([0, len(array)], array) for array in arrays]
    row = pa.record_batch(columns, names=[str(place) for place in range(len(columns))])
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, row.schema) as writer:
        writer.write_batch(row)
    return sink.getvalue()


def _read(path: Path) -> pa.Buffer | None:
    try:
        with pa.memory_map(str(path)) as file:
            stream = file.read_buffer(max(file.size() - 4, 0))
            return stream if stream.size and file.read() == _checksum(stream) else None
    except OSError:
        return None


def _write(path: Path, stream: pa.Buffer) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with temporary_folder(path.parent) as staging:
        staged = Path(staging, path.name)
        with staged.open("wb") as file:
            file.write(stream)
            file.write(_checksum(stream))
        os.replace(staged, path)


def _remove_old_versions(name: str) -> None:
    versions = sorted(cache_folder().glob(f"{name}-*.arrows"), key=os.path.getmtime)
    for path in versions[:-_VERSIONS_KEPT]:
        path.unlink()
