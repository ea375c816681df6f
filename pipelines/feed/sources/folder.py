"""A watched folder: new files, and files that grow or are rotated, truncated or rewritten.

Whenever a file no longer matches its mark, it is read again from its start. That is always safe, since
the feed drops what it has already stored.
"""

import os
import re
import time
from dataclasses import replace
from heapq import heappop, heappush

from ldatransforms import progress
from ldatransforms.articles.paths import is_hidden
from ldatransforms.articles.settings import ReadSettings
from ldatransforms.articles.values import valid_text
from ldatransforms.errors import UserError
from ldatransforms.store.manifest import PRIVATE
from pipelines.feed.sources.file_marks import Mark
from pipelines.feed.sources.file_reader import FileReader, Outcome
from pipelines.feed.sources.intake import Intake
from pipelines.feed.sources.interface import Delivery, Marks, Unreachable
from pipelines.feed.sources.listing import Listing, Stamp

_TEMPORARY = (".tmp", ".temp", ".part", ".partial", ".crdownload", ".filepart", ".swp", ".lock", "~")
_SQLITE_SCRATCH = ("-shm", "-journal")


def _is_wanted(name: str) -> bool:
    return not is_hidden(name) and not name.lower().endswith(_TEMPORARY + _SQLITE_SCRATCH)


def _name_order(path: str) -> str:
    """A sort key by which part-2 comes before part-10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), path)


class FolderSource:
    """Reads a folder's files in name order, and never changes them. Given one file, it reads that and its
    rotations, such as news.jsonl.1."""

    unit = "bytes"

    def __init__(self, path: str, reading: ReadSettings) -> None:
        path = os.path.abspath(path)
        self.name, self._reading = valid_text(path), reading
        if os.path.isfile(path):
            self._root, stem = os.path.split(path)
            rotations = re.compile(rf"{re.escape(stem)}([-._].*)?", re.DOTALL)
            self._listing = Listing(
                self._root, lambda name: bool(rotations.fullmatch(name)) and _is_wanted(name)
            )
        elif not os.path.isdir(path):
            raise UserError(f"There is no folder {path} to follow. Check the path, or make it first.")
        else:
            self._root, self._listing = path, Listing(path, _is_wanted)
        if os.path.isdir(os.path.join(self._root, PRIVATE)):
            raise UserError(
                f"{self._root} is a result folder. Follow a folder of articles, with --out another one; "
                "to redo a result, use `newstopics run`."
            )
        self._reader, self._device = FileReader(self._root, reading), os.stat(self._root).st_dev
        self._marks: dict[str, Mark] = {}
        self._moved: dict[str, Mark | None] = {}
        self._unread: dict[str, Stamp] = {}
        self._queue: list[tuple[str, str]] = []
        self._later: dict[str, Outcome] = {}
        self._listed = False

    def seek(self, marks: Marks) -> None:
        self._marks = {os.path.join(self._root, name): Mark(**mark) for name, mark in marks.items()}

    def poll(self) -> Delivery | None:
        if absence := self._absence():
            raise Unreachable(absence)
        self._take_changes()
        for path in [path for path, outcome in self._later.items() if outcome.again <= time.monotonic()]:
            del self._later[path]
            heappush(self._queue, (_name_order(path), path))
        intake, arrived = Intake(self._reading), None
        while self._queue and not intake.is_full:
            path, count = self._queue[0][1], intake.count
            if path in self._unread and path not in self._later:
                outcome = self._reader.read(
                    path, self._unread[path].inode, self._marks.get(path, Mark()), intake
                )
                self._set_mark(path, outcome.mark)
                if intake.count > count:
                    arrived = outcome.mark.modified / 1e9
                if outcome.again:
                    self._later[path] = outcome
                elif outcome.mark.done:
                    del self._unread[path]
                else:
                    continue
            heappop(self._queue)
        if not self._moved:
            return None
        chunks = intake.chunks()
        # Lines that were rejected for their dates are read again once the file shows the dates' order.
        rejecting = {name for chunk in chunks for name in chunk.rejected["input"].unique().to_pylist()}
        for path in intake.orders.keys() & self._marks.keys():
            mark, orders = self._marks[path], intake.orders[path]
            unknown = [column for column, (order, _) in orders.items() if order is None]
            undecided = unknown[0] if unknown and valid_text(path) in rejecting else mark.undecided
            self._set_mark(path, replace(mark, undecided=undecided, orders=mark.orders | orders))
        moved, self._moved = self._moved, {}
        marks = {os.path.relpath(path, self._root): mark and vars(mark) for path, mark in moved.items()}
        return Delivery(chunks, marks, self._backlog(), arrived)

    def _absence(self) -> str:
        """Why the folder cannot be seen now. Its files have then not been deleted, and keep their marks."""
        try:
            device = os.stat(os.path.join(self._root, "")).st_dev
            if device != self._device and not os.listdir(self._root):
                return "it is no longer mounted"
        except OSError as error:
            return str(error.strerror)
        self._device = device
        return ""

    def _take_changes(self, thorough: bool = False) -> None:
        changes = self._listing.changes(thorough)
        if not self._listed:
            changes, self._listed = dict.fromkeys(self._marks) | changes, True
        # A renamed file takes its mark along.
        left = {mark.inode: mark for path in changes if (mark := self._marks.get(path))}
        logged = self._logged_databases(changes)
        for path, stamp in (changes | logged).items():
            mark = None if path in logged else stamp and (left.get(stamp.inode) or self._marks.get(path))
            self._set_mark(path, mark or None)
            is_queued = self._unread.pop(path, None) is not None and path not in self._later
            self._later.pop(path, None)
            if stamp is None:
                self._reader.forget(path)
            elif not (mark and mark.done and mark.stamp == stamp):
                self._unread[path] = stamp
                if not is_queued:
                    heappush(self._queue, (_name_order(path), path))
        for folder, reason in self._listing.unreadable.items():
            self._reader.tell_once(folder, f"Cannot list {folder}: {reason}. Trying on.")

    def _logged_databases(self, changes: dict[str, Stamp | None]) -> dict[str, Stamp]:
        """The SQLite files with new rows in a write-ahead log, which leaves their own stamps unchanged."""
        logs = [path for path, stamp in changes.items() if path.endswith("-wal") and stamp]
        grown = [path for path in logs if changes[path] != self._marks.get(path, Mark()).stamp]
        stamps = {path.removesuffix("-wal"): self._listing.stamp(path.removesuffix("-wal")) for path in grown}
        return {path: stamp for path, stamp in stamps.items() if stamp}

    def _set_mark(self, path: str, mark: Mark | None) -> None:
        mark = None if mark == Mark() else mark
        if mark != self._marks.get(path):
            self._moved[path] = mark
            if mark is None:
                del self._marks[path]
            else:
                self._marks[path] = mark

    def _backlog(self) -> int:
        waiting = ((path, stamp) for path, stamp in self._unread.items() if path not in self._later)
        return sum(max(stamp.size - self._marks.get(path, Mark()).offset, 0) for path, stamp in waiting)

    def is_drained(self) -> bool:
        if self._absence() or any(not outcome.trouble for outcome in self._later.values()):
            return False
        self._take_changes(thorough=True)
        return not self._queue and not self._moved

    def acknowledge(self, marks: Marks) -> None:
        """A folder needs no answer."""

    def close(self) -> None:
        self._reader.forget()
        for path, outcome in self._later.items():
            if outcome.trouble:
                progress.notice(f"Left for the next start: {path}: {outcome.trouble}.")
