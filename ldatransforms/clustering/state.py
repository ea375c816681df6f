"""Everything that the clusterer remembers between steps."""

import io
import os
from collections.abc import Iterable, Mapping
from pathlib import Path

import numpy as np
import pyarrow as pa

from ldatransforms.clustering.records import ACTIVE_STORIES
from ldatransforms.clustering.related import related_stories
from ldatransforms.clustering.saving import every_row, read_frames, write_frames
from ldatransforms.clustering.settings import ClusterSettings
from ldatransforms.clustering.tables import Tables
from ldatransforms.errors import UserError
from ldatransforms.reprints.index import ReprintIndex
from ldatransforms.store.merges import flatten_merges
from ldatransforms.store.tables import MERGES_SCHEMA

SNAPSHOT_NAME = "clusters.state"
_LEAST_BETWEEN_REVISIONS = 2_000
_NEW_SHARE = 0.25


class ClusterState:
    """Every article's terms and ids so far, with the stories and the reprint index.

    `scratch` is a local folder, this state's alone, for what leaves memory. Nothing in it outlives the
    process: to go on later, keep a `snapshot` and each `Change` since. The `active_stories` most
    recent stories are searched; older ones lie dormant until their key words come up.
    """

    def __init__(self, settings: ClusterSettings, scratch: str, active_stories: int = ACTIVE_STORIES) -> None:
        if not 1 <= active_stories <= ACTIVE_STORIES:
            raise ValueError(f"active_stories must be from 1 to {ACTIVE_STORIES}, not {active_stories}.")
        os.makedirs(scratch, exist_ok=True)
        self.settings, self.scratch, self.active_stories = settings, scratch, active_stories
        self.tables = Tables(scratch, active_stories)
        self.reprints = ReprintIndex()

    @property
    def articles(self) -> int:
        """How many articles it has seen."""
        return int(self.tables.totals["articles"])

    @property
    def stories(self) -> int:
        """The highest story id so far. Some below it may have merged."""
        return int(self.tables.totals["stories"])

    @property
    def subtopics(self) -> int:
        """The highest sub-topic id so far."""
        return int(self.tables.totals["subtopics"])

    @property
    def unrevised(self) -> int:
        """How many original articles the pass has placed since the last revision."""
        return int(self.tables.totals["unrevised"])

    @property
    def revision_due(self) -> bool:
        """Whether enough articles have come, beside the size of the stories that a revision would go over."""
        return self.unrevised >= max(_LEAST_BETWEEN_REVISIONS, self.tables.totals["changed"] * _NEW_SHARE)

    def reserve_ids(self, stories: int, subtopics: int) -> None:
        """Never give out these ids or lower ones. Take a snapshot afterwards."""
        totals = self.tables.totals
        totals["stories"], totals["subtopics"] = max(self.stories, stories), max(self.subtopics, subtopics)
        self.tables.reserve()

    def labels(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The present story and sub-topic of the articles with these numbers, or 0 for the unclustered."""
        articles = self.tables["articles"]
        return self.tables.live(articles["story"][rows]), articles["subtopic"][rows].astype(np.int64)

    def related(self) -> pa.Table:
        """`story_id` and `related`, its nearest other stories, for the stories that have any."""
        return related_stories(self.tables)

    def merges(self, since: int = 0) -> pa.Table:
        """Every merge but the first `since`, with chains followed to a live id."""
        merges = self.tables["merges"][since : self.tables.totals["merges"]]
        merges = merges[merges["id"] > 0]
        if not len(merges):
            return _NO_MERGES
        levels = np.where(merges["is_story"], "story", "subtopic")
        return flatten_merges(pa.table([levels, merges["id"], merges["merged_into"]], schema=MERGES_SCHEMA))

    def snapshot(self) -> dict[str, bytes | Path]:
        """Files by name. A path is in the scratch folder, and holds still until the next snapshot."""
        path = Path(self.scratch, SNAPSHOT_NAME)
        path.unlink(missing_ok=True)  # whoever linked to the last one keeps it
        with path.open("wb") as out:
            rows = every_row(self.tables)
            write_frames(out, self.settings.method, 0, self.tables, rows, self.reprints.snapshot())
        return {SNAPSHOT_NAME: path}

    @staticmethod
    def restore(
        settings: ClusterSettings,
        scratch: str,
        snapshot: Mapping[str, bytes | Path],
        changes: Iterable[bytes] = (),
        active_stories: int = ACTIVE_STORIES,
    ) -> "ClusterState":
        """The state after `snapshot`, which may be empty, and the changes since, in order."""
        if snapshot and SNAPSHOT_NAME not in snapshot:
            raise UserError(f"The clusterer's saved state lacks {SNAPSHOT_NAME}. Restore it from a backup.")
        state = ClusterState(settings, scratch, active_stories)
        try:
            if snapshot:
                saved = snapshot[SNAPSHOT_NAME]
                with io.BytesIO(saved) if isinstance(saved, bytes) else open(saved, "rb") as source:
                    state.reprints = ReprintIndex.restore(read_frames(source, settings.method, state.tables))
            for change in changes:
                if reprints := read_frames(io.BytesIO(change), settings.method, state.tables):
                    state.reprints.apply(reprints)
        except BaseException:
            state.close()
            raise
        return state

    def close(self) -> None:
        """Let go of the files in the scratch folder."""
        self.tables.close()


_NO_MERGES = MERGES_SCHEMA.empty_table()
