"""A feed's changes to articles that it has stored: its own revisions, and an editor's corrections."""

import time
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from ldatransforms import progress
from ldatransforms.clustering.change import Change
from ldatransforms.clustering.placing import pin, place
from ldatransforms.clustering.revising import revise
from ldatransforms.errors import UserError
from ldatransforms.job.revising import stage_revision
from ldatransforms.results import open_results
from ldatransforms.results.edits.log import LOG, Edit, Obeyed, read_log
from ldatransforms.results.edits.obeying import pinned_groups
from ldatransforms.store import files
from ldatransforms.store.appending import next_part
from ldatransforms.store.manifest import MOVES
from ldatransforms.store.moves import MOVES_SCHEMA, one_for_each_row
from ldatransforms.store.snapshot import Snapshot
from ldatransforms.store.staging import Staging
from pipelines.feed.feed import Feed, Prepared
from pipelines.feed.marks import noted_partings
from pipelines.mending import stage_corrections

_LEAST_UNREVISED_IN_A_BACKLOG = 20_000
# A slow feed revises by the clock, as long as that holds up its steps for only a small share of the time.
_MOST_SECONDS_UNREVISED = 60.0
_SHARE_OF_TIME = 0.01


class Reviser:
    """Works between a feed's steps, and commits each change together with the clusterer's state."""

    def __init__(self, feed: Feed) -> None:
        self._feed = feed
        self._edits: list[Edit] | None = None
        self._log_seen: object = None
        self._next_look = 0.0
        self._all_revised_at, self._patience = time.monotonic(), _MOST_SECONDS_UNREVISED

    def tend(self) -> None:
        """Obey new corrections, and revise if enough articles have come or have waited long enough."""
        if time.monotonic() >= self._next_look or Obeyed.noted(self._feed.writer.manifest).partings:
            self._correct(retry=False)
            self._next_look = time.monotonic() + files.seconds_between_looks(self._feed.writer.folder)
        state = self._feed.journal.clusters
        if not state.unrevised:
            self._all_revised_at = time.monotonic()
        elif self._feed.has_backlog:
            if state.revision_due and state.unrevised >= _LEAST_UNREVISED_IN_A_BACKLOG:
                self._revise()
        elif state.revision_due or time.monotonic() - self._all_revised_at >= self._patience:
            self._revise()

    def finish(self) -> None:
        """Revise all that has changed. Corrections whose articles were missing are tried again first."""
        self._correct(retry=True)
        if self._feed.journal.clusters.unrevised:
            self._revise()

    def related(self) -> pa.Table:
        """`story_id` and `related`, for the stories that have related ones."""
        return self._feed.journal.clusters.related()

    def _revise(self) -> None:
        feed = self._feed
        if feed.settings.clusters.method != "hybrid":
            return
        began, staging, feed.is_ahead = time.monotonic(), feed.writer.begin(), True
        change = revise(feed.journal.clusters, feed.settings.threads)
        results = open_results(staging.folder, feed.settings.threads)
        stage_revision(staging, results, change.moves, change.merges, change.splits)
        notes = noted_partings(feed.writer, feed.journal.clusters, change, feed.settled_rows)
        self._commit(staging, change, notes, placed_moves=feed.note.placed_moves + len(change.moves))
        feed.settled_rows = feed.rows
        self._correct(retry=False)
        self._all_revised_at = time.monotonic()
        self._patience = max(_MOST_SECONDS_UNREVISED, (self._all_revised_at - began) / _SHARE_OF_TIME)

    def _correct(self, retry: bool) -> None:
        """Make the tables obey the log, and then the clusterer the tables.

        The second half also takes up the corrections that were made while no feed ran.
        """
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
            if not obeyed.partings:
                feed.settled_rows = feed.rows

        manifest, state = feed.writer.manifest, feed.journal.clusters
        if feed.note.placed_moves < manifest.rows(MOVES):
            moves = Snapshot(feed.writer.folder).table(MOVES, MOVES_SCHEMA, feed.note.placed_moves)
            columns = one_for_each_row(moves, latest=True).select(["row", "story_id", "subtopic_id"]).columns
            feed.is_ahead = True
            # An id that was given and then undone must not be given again.
            state.reserve_ids(*(pc.max(moves[name]).as_py() for name in ("story_id", "subtopic_id")))
            change = place(state, *(column.to_numpy() for column in columns))
            self._commit(feed.writer.begin(), change, placed_moves=manifest.rows(MOVES))
        if self._edits is not None and feed.note.pinned_edits != (version := Obeyed.noted(manifest).version):
            groups = pinned_groups(open_results(feed.writer.folder), self._edits)
            feed.is_ahead = True
            self._commit(feed.writer.begin(), pin(state, groups), pinned_edits=version)

    def _commit(
        self, staging: Staging, change: Change, notes: dict[str, Any] | None = None, **note: int
    ) -> None:
        feed = self._feed
        feed.journal.stage_step(staging, next_part(feed.writer.manifest), "", {}, change.to_bytes())
        feed.commit(Prepared(staging, note, notes=notes or {}))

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
