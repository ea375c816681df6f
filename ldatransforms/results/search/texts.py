"""A copy of a result's text that is quick to search, kept in the user's cache folder.

Decompressing the Parquet files takes far longer than scanning their text, so the first search of a
large result stores the text uncompressed, and later ones map it into memory. A feed's new articles are
added to the copy. Where the cache cannot be written, the text is held in memory instead.
"""

import contextlib
import os
import shutil
import threading
import time
import zlib
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

import numpy as np
import pyarrow as pa

from ldatransforms import progress
from ldatransforms.kernels.threads import map_threads, thread_count
from ldatransforms.results.folder import ResultTables
from ldatransforms.results.search.segments import Segment, encoded
from ldatransforms.store import files
from ldatransforms.store.manifest import ARTICLES
from ldatransforms.store.temporary import temporary_folder
from ldatransforms.text.cache import cache_folder

_FORMAT = 1
# In code units. A last segment that is smaller than the least is read afresh by each process.
SEGMENT_SIZE, LEAST_STORED = 8 << 20, 1 << 20
_ROWS_AT_ONCE = 4096
RUN_BYTES = 12 << 20  # of Parquet files, which one thread turns into a segment or two
_SECONDS_KEPT = 30 * 86_400
MOST_BYTES_OF_OTHERS = 4 << 30  # in the copies of all results but the one that is searched
LEAST_FREE_BYTES = 1 << 30  # that a copy must leave on its disk
_FIELDS = ["title", "text"]
_SOURCE = "source.txt"


class Texts:
    """The titles and texts of all the articles of a result, in segments.

    Attributes:
        identity: The same for every commit of a result that has only grown. Empty for a result in memory.
    """

    def __init__(self, results: ResultTables) -> None:
        self._results = results
        self._lock = threading.Lock()
        self._segments: list[Segment] | None = None
        self._folder: Path | None = None
        self.identity = ""
        if results.folder:
            place = zlib.crc32(os.fsencode(files.resolved(results.folder)))
            lineage = zlib.crc32(results.lineage.encode())
            self.identity = f"{place:08x}-{lineage:08x}-{_FORMAT}"
            self._folder = cache_folder().parent / "texts" / self.identity

    def prepare(self) -> list[Segment]:
        """All the segments in row order, made now if they were not stored."""
        with self._lock:
            if self._segments is None:
                if self._folder is not None:
                    _remove_other_copies(self._folder, files.resolved(self._results.folder))
                stored = self._stored()
                self._segments = [*stored, *self._made(stored[-1].stop if stored else 0)]
            return self._segments

    def only(self, rows: np.ndarray) -> Segment:
        """One segment of the articles at the sorted `rows`. It uses the copy, but does not make one."""
        segments = self._segments or self._stored()
        *held, others = np.split(rows, np.searchsorted(rows, [segment.stop for segment in segments]))
        pieces = [piece for each, here in zip(segments, held, strict=True) for piece in each.pieces(here)]
        return Segment.of(0, pieces + self._results.map_parts(lambda _, part: encoded(part), _FIELDS, others))

    def _stored(self) -> list[Segment]:
        """The stored segments that follow each other from row 0."""
        if self._folder is None:
            return []
        paths: dict[int, list[tuple[int, Path]]] = {}
        total = len(self._results)
        for path in self._folder.glob("*-*-*.units"):
            start, stop, _ = path.stem.split("-")
            if int(stop) <= total:
                paths.setdefault(int(start), []).append((int(stop), path))
        segments: list[Segment] = []
        start_row = 0
        while start_row in paths:
            stop_row, path = max(paths[start_row])
            try:
                segments.append(_mapped(path, start_row, stop_row))
            except (OSError, ValueError):
                break
            start_row = stop_row
        # A folder that was restored from a backup keeps its lineage, but may have gone on with other rows.
        while segments and not self._path(segments[-1]).exists():
            segments.pop()
        with contextlib.suppress(OSError):
            os.utime(self._folder)
        return segments

    def _made(self, start: int) -> list[Segment]:
        """The segments from row `start` on."""
        if start == (total := len(self._results)):
            return []
        with progress.task("Preparing the text for search", total - start) as advance:
            # By default, one thread more than there are cores, since each waits for the disk in its turn.
            threads = self._results.threads or thread_count() + 1
            runs = map_threads(lambda run: list(self._made_of(*run, advance)), self._runs(start), threads)
        return [segment for run in runs for segment in run]

    def _runs(self, start: int) -> list[tuple[int, int]]:
        """The rows from `start` on, as ranges of about `RUN_BYTES` that end where files do."""
        snapshot = self._results.snapshot
        sizes = np.cumsum([entry.size for entry in snapshot.manifest.under(ARTICLES).values()])
        ends = np.array(snapshot.bounds(ARTICLES)[1:])[np.diff(sizes // RUN_BYTES, prepend=0) > 0]
        return list(pairwise(sorted({start, *ends[ends > start].tolist(), len(self._results)})))

    def _made_of(self, start: int, stop: int, advance: progress.Advance) -> Iterator[Segment]:
        pieces = []
        for _, part in self._results.parts_at(np.arange(start, stop), _FIELDS):
            for first in range(0, len(part), _ROWS_AT_ONCE):
                pieces.append(encoded(part.slice(first, _ROWS_AT_ONCE)))
                if sum(map(len, pieces)) >= SEGMENT_SIZE:
                    yield (segment := self._kept(Segment.of(start, pieces)))
                    start, pieces = segment.stop, []
            advance(len(part))
        if pieces:
            yield self._kept(Segment.of(start, pieces))

    def _path(self, segment: Segment) -> Path:
        assert self._folder is not None
        last_key = self._results.take(np.array([segment.stop - 1]), ["key"])["key"][0].as_py()
        return self._folder / f"{segment.start}-{segment.stop}-{zlib.crc32(last_key.encode()):08x}.units"

    def _kept(self, segment: Segment) -> Segment:
        """The segment as mapped from its new file, unless it is a small last one or cannot be stored."""
        is_small_end = segment.stop == len(self._results) and len(segment.units) < LEAST_STORED
        if self._folder is None or is_small_end:
            return segment
        try:
            if not self._folder.exists():
                self._make_folder(self._folder)
            if shutil.disk_usage(self._folder).free - segment.units.nbytes < LEAST_FREE_BYTES:
                return segment
            path = self._path(segment)
            with temporary_folder(self._folder) as staging:
                with open(staged := Path(staging, "segment"), "wb") as file:
                    file.write(segment.bounds.astype(np.int64).data)
                    file.write(segment.units.data)
                files.sync([str(staged)])
                for other in self._folder.glob("*-*-*.units"):
                    if segment.start <= int(other.name.partition("-")[0]) < segment.stop:
                        other.unlink(missing_ok=True)
                os.replace(staged, path)
            return _mapped(path, segment.start, segment.stop)
        except OSError:
            return segment

    def _make_folder(self, folder: Path) -> None:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        (folder / _SOURCE).write_bytes(os.fsencode(files.resolved(self._results.folder)))


def _remove_other_copies(kept: Path, source: str) -> None:
    """Delete the copies of results that were replaced, deleted or long unsearched, and those past the limit.

    `kept` is the copy of the result at `source`. The copies that were searched longest ago go first.
    """
    others = []
    for other in set(kept.parent.glob("*")) - {kept}:
        with contextlib.suppress(OSError):
            others.append((time.time() - other.stat().st_mtime, other))
    total = 0
    for age, other in sorted(others):
        with contextlib.suppress(OSError):  # another process may be making it or deleting it
            size = sum(file.stat().st_size for file in other.glob("*.units"))
            if age > _SECONDS_KEPT or total + size > MOST_BYTES_OF_OTHERS or _is_replaced(other, source):
                shutil.rmtree(other)
            else:
                total += size


def _is_replaced(copy: Path, searched: str) -> bool:
    """Whether a copy's result is gone, or is an earlier one from the folder that is being `searched`."""
    source = os.fsdecode((copy / _SOURCE).read_bytes())
    return source == searched or not (files.is_remote(source) or os.path.isdir(source))


def _mapped(path: Path, start: int, stop: int) -> Segment:
    """A file holds the segment's `bounds`, then its `units`."""
    # Unlike NumPy's, Arrow's mapping does not keep the file open, and a large result has hundreds.
    with pa.memory_map(str(path)) as file:
        data = np.frombuffer(file.read_buffer(), np.uint8)
    size = 8 * (2 * (stop - start) + 1)
    segment = Segment(start, data[:size].view(np.int64), data[size:].view(np.uint16))
    if len(data) <= size or segment.bounds[-1] != len(segment.units) - 1:
        raise ValueError(f"{path} is cut short")
    return segment
