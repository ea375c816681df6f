"""Reading on in one file of a watched folder, whatever its format and however far it has been written."""

import os
import time
from dataclasses import dataclass, replace
from typing import BinaryIO

from ldatransforms import progress
from ldatransforms.articles.encodings import is_wide
from ldatransforms.articles.formats import Format
from ldatransforms.articles.formats.strays import is_page_asset, is_stray
from ldatransforms.articles.settings import ReadSettings
from ldatransforms.articles.sniff import refusal
from ldatransforms.articles.source import Source, is_small_text
from ldatransforms.errors import UserError
from pipelines.feed.sources.file_marks import Mark
from pipelines.feed.sources.growing_files import read_new_lines
from pipelines.feed.sources.intake import Intake
from pipelines.feed.sources.listing import Stamp
from pipelines.feed.sources.whole_files import Items, Unfinished, read_whole, rejected_file, settle_seconds

# A file that stays half written for this long is taken as it is.
PATIENCE_SECONDS = 3600.0
_MOMENT_SECONDS, _RETRY_SECONDS = 0.1, 10.0
_MOST_NOTICES = 20


@dataclass(frozen=True)
class Outcome:
    """The file's new mark. If `again` is set, the file must be read again at that monotonic time.

    `trouble` then says what is wrong with it, and is empty if it has only changed too recently.
    """

    mark: Mark
    again: float = 0.0
    trouble: str = ""


class FileReader:
    """Reads the files under `root`. A file that fills more than one step is kept open between steps."""

    def __init__(self, root: str, reading: ReadSettings) -> None:
        self._root, self._reading = root, reading
        self._open: tuple[Source, Mark, Items] | None = None
        self._first_seen: dict[str, tuple[Stamp, float]] = {}
        self._told: set[str] = set()

    def read(self, path: str, inode: int, mark: Mark, intake: Intake) -> Outcome:
        """Add what follows `mark` to `intake`, until that is full, if `path` still has this `inode`."""
        before = intake.checkpoint()
        try:
            with open(path, "rb") as file:
                if (stamp := Stamp.of(os.fstat(file.fileno()))).inode != inode:
                    raise FileNotFoundError(path)
                outcome = self._read(file, path, stamp, mark, intake)
        except FileNotFoundError:
            intake.roll_back(before)
            # The file was renamed or deleted, and the next listing will say which.
            return Outcome(mark, time.monotonic() + _MOMENT_SECONDS)
        except PermissionError as error:
            self.tell_once(path, f"Cannot read {path}: {error.strerror}. Trying on.")
            return Outcome(mark, time.monotonic() + _RETRY_SECONDS, str(error.strerror))
        if outcome.mark.done and not outcome.again:
            self.forget(path)
        return outcome

    def _read(self, file: BinaryIO, path: str, stamp: Stamp, mark: Mark, intake: Intake) -> Outcome:
        if stamp == mark.stamp and mark.done:
            return Outcome(mark)
        quiet = self._quiet_seconds(path, stamp)
        abandoned, given_up = quiet >= PATIENCE_SECONDS, time.monotonic() + PATIENCE_SECONDS - quiet
        kept = mark if stamp == mark.stamp or mark.holds_for(file, stamp) else Mark()
        now = replace(kept, done=False, **stamp._asdict())
        if not stamp.size or path.endswith("-wal"):  # SQLite reads a database's log along with it
            return Outcome(replace(now, done=True))
        file.seek(0)
        # A JSON Lines file that was truncated under its writer starts with zeros, which hide its format.
        has_hole = mark != Mark() and file.read(4) == bytes(4)
        if not now.offset and not has_hole:
            try:
                source = self._source(path, stamp)
                # Rotation gives names such as news.jsonl-20240301, so JSON is read under any name.
                stray = is_stray(path, source) and source.head.lstrip()[:1] != b"{"
                if (refused := refusal(source)) or stray or is_page_asset(path, os.path.exists):
                    why = f"{path}: its name and its start are not those of articles."
                    self.tell_once(path, f"Skipping: {refused}" if refused else f"Skipping {why}")
                    intake.skipped.append(path)
                    return Outcome(replace(now, done=True))
                if source.format is not Format.JSON_LINES or source.compressed or is_wide(source.encoding):
                    if (wait := settle_seconds(source) - quiet) > 0:
                        return Outcome(mark, time.monotonic() + wait)
                    return self._read_whole(source, now, intake, abandoned, given_up)
            except UserError as error:
                return self._unreadable(path, now, intake, error, abandoned, given_up)
        now = read_new_lines(file, path, now, intake, abandoned)
        if now.done or intake.is_full:
            return Outcome(now)
        return Outcome(now, given_up, "its last line is unfinished")

    def _source(self, path: str, stamp: Stamp) -> Source:
        small = is_small_text(path, stamp.size, self._reading)
        return Source(
            path, self._reading, one_of_many=small, labelled=small and os.path.dirname(path) != self._root
        )

    def _read_whole(
        self, source: Source, mark: Mark, intake: Intake, abandoned: bool, given_up: float
    ) -> Outcome:
        path = source.path
        if self._open and (self._open[0].path, self._open[1]) == (path, mark):
            source, _, items = self._open
        else:
            items = read_whole(source, mark.records, abandoned)
        self._open, failure, before, records, done = None, None, intake.checkpoint(), mark.records, False
        try:
            for records, item in items:  # noqa: B007
                intake.add(item)
                if intake.is_full:
                    break
            else:
                done = True
        except (Unfinished, UserError) as error:
            failure = error
        if Stamp.of(os.stat(path)) != mark.stamp:  # it was written to meanwhile, so any record may be cut
            intake.roll_back(before)
            return Outcome(mark, time.monotonic() + _MOMENT_SECONDS)
        mark = replace(mark, done=done, records=records)
        if failure is not None:
            return self._unreadable(path, mark, intake, failure, abandoned, given_up)
        self._open = None if done else (source, mark, items)
        intake.skipped += source.skipped if done else []
        return Outcome(mark)

    def _unreadable(
        self, path: str, mark: Mark, intake: Intake, error: Exception, abandoned: bool, given_up: float
    ) -> Outcome:
        reason = str(error).replace(path, "the file").removeprefix("the file: ").rstrip(".")
        if abandoned:
            intake.add(rejected_file(path, reason))
            return Outcome(replace(mark, done=True))
        self.tell_once(path, f"Waiting for {path} to be finished: {reason}.")
        return Outcome(mark, given_up, reason)

    def _quiet_seconds(self, path: str, stamp: Stamp) -> float:
        """How long the file has been as it is. Its own time may come from a clock that is ahead of ours."""
        if path not in self._first_seen or self._first_seen[path][0] != stamp:
            self._first_seen[path] = stamp, time.monotonic()
        return max(stamp.age(), time.monotonic() - self._first_seen[path][1])

    def tell_once(self, path: str, line: str) -> None:
        """Show a notice about `path`, unless one has been shown already."""
        if path not in self._told:
            self._told.add(path)
            if len(self._told) <= _MOST_NOTICES:
                progress.notice(line)

    def forget(self, path: str | None = None) -> None:
        """Let go of what is held for `path`, or for every file."""
        if self._open and path in (None, self._open[0].path):
            self._open = None
        self._first_seen.pop(path or "", None)
        self._told.discard(path or "")
