"""Noticing which files under a folder have changed, at a cost that does not grow with their number.

It polls, since change notices do not cross network mounts and some container mounts. The entries that
changed last are looked at every time, and the others in turn.
"""

import os
import stat
import time
from collections.abc import Callable, Iterator
from heapq import nlargest
from typing import NamedTuple

from ldatransforms.store.manifest import PRIVATE

_BUSY_ENTRIES = 32
_TURN_SECONDS = 0.0003
_CLOCK_GRAIN_SECONDS = 2  # the resolution of modification times on the coarsest file systems
_LISTING_SHARE = 0.05  # the largest share of the time to spend on listing one crowded folder again


class Stamp(NamedTuple):
    """What changes whenever a file is written to or replaced."""

    inode: int
    size: int
    modified: int  # nanoseconds

    @staticmethod
    def of(found: os.stat_result) -> "Stamp":
        return Stamp(found.st_ino, found.st_size, found.st_mtime_ns)

    def age(self) -> float:
        """Seconds since the file was last written to."""
        return time.time() - self.modified / 1e9


class Listing:
    """The files below `root` whose names, and whose folders' names, are `wanted`. Results are left out."""

    def __init__(self, root: str, wanted: Callable[[str], bool]) -> None:
        self._root, self._wanted = root, wanted
        self._stamps: dict[str, Stamp] = {}
        self._children: dict[str, dict[str, int]] = {}
        self._folders: dict[str, str] = {}
        self._list_again: dict[str, float] = {}
        self._list_after: dict[str, float] = {}
        self._busy: dict[str, None] = {}
        self._turns: Iterator[str] = iter(())
        self._changed: dict[str, Stamp | None] = {}
        self.unreadable: dict[str, str] = {}

    def changes(self, thorough: bool = False) -> dict[str, Stamp | None]:
        """The files that are new or changed since the last call, and with None those that are gone."""
        if thorough:
            self._list_after.clear()
        first, busy = not self._stamps, {path: self._stamps[path].inode for path in self._busy}
        for path in [self._root, *(self._stamps if thorough else [*self._list_again, *self._busy])]:
            self._look_if_known(path)
        if first:
            latest = nlargest(_BUSY_ENTRIES, self._stamps, lambda path: self._stamps[path].modified)
            self._busy = dict.fromkeys(reversed(latest))
        deadline = time.perf_counter() + _TURN_SECONDS
        for path in self._turns:
            self._look_if_known(path)
            if time.perf_counter() > deadline:
                break
        else:
            self._turns = iter([path for path in self._stamps if path not in self._busy])
        # Both ends of a rename must be given together, even if it came after its folder was looked at.
        for path, inode in busy.items():
            if path in self._changed and (path not in self._stamps or self._stamps[path].inode != inode):
                self._list_after.pop(folder := os.path.dirname(path), None)
                self._look_if_known(folder)
        changed, self._changed = self._changed, {}
        return changed

    def stamp(self, path: str) -> Stamp | None:
        """A file's stamp when it was last looked at."""
        return self._stamps.get(path)

    def _look_if_known(self, path: str) -> None:
        if path in self._stamps or path == self._root:
            self._look(path)

    def _look(self, path: str) -> None:
        try:
            found = os.stat(path)
        except OSError:
            self._forget(path)
            return
        is_folder, stamp = stat.S_ISDIR(found.st_mode), Stamp.of(found)
        if is_folder != (path in self._children):
            self._forget(path)
        if not is_folder and not stat.S_ISREG(found.st_mode):
            return
        if stamp != self._stamps.get(path):
            self._stamps[path] = stamp
            self._busy.pop(path, None)
            self._busy[path] = None
            if len(self._busy) > _BUSY_ENTRIES:
                del self._busy[next(iter(self._busy))]
            if is_folder:
                # A second change within the clock's grain would leave the stamp as it is.
                recent = abs(stamp.age()) < _CLOCK_GRAIN_SECONDS
                self._list_again[path] = time.monotonic() + recent * _CLOCK_GRAIN_SECONDS
            else:
                self._changed[path] = stamp
        if path in self._list_again and time.monotonic() >= self._list_after.get(path, 0):
            self._list(path)

    def _list(self, folder: str) -> None:
        start, used = time.monotonic(), time.thread_time()
        if start >= self._list_again[folder]:
            del self._list_again[folder]
        before, now = self._children.get(folder, {}), self._entries(folder)
        self._children[folder] = now
        self._list_after[folder] = start + (time.thread_time() - used) / _LISTING_SHARE
        for name in before.keys() - now.keys():
            self._forget(os.path.join(folder, name))
        for name in sorted(name for name, inode in now.items() if before.get(name) != inode):
            if self._wanted(name):
                self._look(os.path.join(folder, name))

    def _entries(self, folder: str) -> dict[str, int]:
        # Links can lead to one folder twice, or round in a circle.
        owner = self._folders.setdefault(real := os.path.realpath(folder), folder)
        if owner != folder and owner in self._children:
            return {}
        self._folders[real] = folder
        try:
            with os.scandir(folder) as entries:
                found = {entry.name: entry.inode() for entry in entries}
        except (FileNotFoundError, NotADirectoryError):
            return {}
        except PermissionError as error:
            self.unreadable[folder] = str(error.strerror)
            self._list_again[folder] = 0
            return {}
        self.unreadable.pop(folder, None)
        return {} if PRIVATE in found else found

    def _forget(self, path: str) -> None:
        if self._stamps.pop(path, None) is None:
            return
        if path in self._children:
            for name in self._children.pop(path):
                self._forget(os.path.join(path, name))
            self._folders.pop(os.path.realpath(path), None)
        else:
            self._changed[path] = None
        for notes in (self._busy, self._list_again, self._list_after, self.unreadable):
            notes.pop(path, None)
        # It may be back, under the same inode, before its folder is listed again.
        self._children.get(os.path.dirname(path), {}).pop(os.path.basename(path), None)
