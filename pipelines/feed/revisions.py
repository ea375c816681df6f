"""A feed's changes to articles that it has stored: its own revisions, and an editor's corrections."""

import time

import pyarrow as pa

from ldatransforms import progress
from ldatransforms.errors import UserError
from ldatransforms.results.edits.log import LOG, Edit, Obeyed, read_log
from ldatransforms.store import files
from pipelines.feed.feed import Feed, Prepared
from pipelines.mending import stage_corrections

_SECONDS_BETWEEN_LOOKS = 0.3


class Reviser:
    """Works between a feed's steps, and commits each change together with the clusterer's state."""

    def __init__(self, feed: Feed) -> None:
        self._feed = feed
        self._edits: list[Edit] | None = None
        self._log_seen: object = None
        self._next_look = 0.0

    def tend(self) -> None:
        """Obey new corrections, and revise if enough articles have come."""
        if time.monotonic() >= self._next_look:
            self._correct(retry=False)
            self._next_look = time.monotonic() + _SECONDS_BETWEEN_LOOKS

    def finish(self) -> None:
        """Revise all that has changed. Corrections whose articles were missing are tried again first."""
        self._correct(retry=True)

    def related(self) -> pa.Table | None:
        """Each story's related stories."""
        return None

    def _correct(self, retry: bool) -> None:
        feed = self._feed
        self._read_log()
        obeyed = Obeyed.noted(feed.writer.manifest)
        if (
            feed.rows
            and self._edits is not None
            and (not obeyed.covers(self._edits) or (retry and obeyed.gone))
        ):
            staging = feed.writer.begin()
            feed.commit(Prepared(staging, notes=stage_corrections(staging, self._edits)))

    def _read_log(self) -> None:
        """Read the log if it has changed. A damaged one must not stop the feed, so it is only reported."""
        folder = self._feed.writer.folder
        info = files.info(files.join(folder, LOG))
        if self._log_seen != (seen := (info.size, info.mtime_ns)):
            self._log_seen = seen
            try:
                self._edits = read_log(folder)
            except UserError as error:
                progress.notice(f"{error} Until then, the corrections stay as they are.")
