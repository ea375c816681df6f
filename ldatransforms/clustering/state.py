"""Everything that the clusterer remembers between steps."""

import io
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa

from ldatransforms.clustering.blocks import Content, bytes_of
from ldatransforms.clustering.records import ACTIVE_STORIES
from ldatransforms.clustering.related import related_stories
from ldatransforms.clustering.saving import Blocks, Others, damaged, every_row, read_frames, write_frames
from ldatransforms.clustering.settings import ClusterSettings
from ldatransforms.clustering.tables import Tables
from ldatransforms.reprints.index import ReprintIndex
from ldatransforms.store.merges import flatten_merges
from ldatransforms.store.tables import MERGES_SCHEMA

SNAPSHOT_NAME, REPRINTS_NAME = "clusters.state", "reprints.index"
_LEAST_BETWEEN_REVISIONS = 2_000
_NEW_SHARE = 0.25


class SavedFiles(Mapping[str, Content]):
    """Files by name. Each is made when it is asked for, so that they are never all in memory."""

    def __init__(self, makers: Mapping[str, Callable[[], Content]]) -> None:
        self._makers = makers

    def __getitem__(self, name: str) -> Content:
        return self._makers[name]()

    def __contains__(self, name: object) -> bool:
        return name in self._makers

    def __iter__(self) -> Iterator[str]:
        return iter(self._makers)

    def __len__(self) -> int:
        return len(self._makers)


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
        self._unread_blocks: Blocks | None = None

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

    def snapshot(self) -> SavedFiles:
        """The files that hold this state. Read them before it changes or closes.

        `SNAPSHOT_NAME` and `REPRINTS_NAME` are new each time. Any other name always has the same content.
        """
        tables, path = self.tables, Path(self.scratch, SNAPSHOT_NAME)
        makers: dict[str, Callable[[], Content]] = {SNAPSHOT_NAME: lambda: path}
        if (blocks := self._unread_blocks) is None:
            blocks, makers[REPRINTS_NAME] = {}, self.reprints.snapshot
            for name, array in tables.appended.items():
                blocks[name] = array.block_names(count := len(tables.used(name)))
                makers |= {file: partial(array.block, at, count) for at, file in enumerate(blocks[name])}
        path.unlink(missing_ok=True)  # whoever linked to the last one keeps it
        with path.open("wb") as out:
            write_frames(out, self.settings.method, 0, tables, every_row(tables), Others(blocks=blocks))
        return SavedFiles(makers)

    @staticmethod
    def restore(
        settings: ClusterSettings,
        scratch: str,
        snapshot: Mapping[str, Content],
        changes: Iterable[bytes] = (),
        active_stories: int = ACTIVE_STORIES,
        *,
        with_terms: bool = True,
    ) -> "ClusterState":
        """The state after `snapshot`, which may be empty, and the changes since, in order.

        The paths of the snapshot's blocks are mapped, and must stay as they are until the state is closed.
        Without `with_terms`, only `SNAPSHOT_NAME` is read, and it is the only file of the next snapshot. Such
        a state has no terms, mixtures or reprint index, so it can be given ids but cannot cluster.
        """
        state = ClusterState(settings, scratch, active_stories)
        try:
            if snapshot:
                state._load(snapshot, with_terms)
            for change in changes:
                if reprints := read_frames(io.BytesIO(change), settings.method, state.tables).reprints:
                    state.reprints.apply(reprints)
        except BaseException:
            state.close()
            raise
        return state

    def _load(self, snapshot: Mapping[str, Content], with_terms: bool) -> None:
        def require(*names: str) -> None:
            if missing := [name for name in names if name not in snapshot]:
                raise damaged(f"it lacks {missing[0]}")

        require(SNAPSHOT_NAME)
        with ThreadPoolExecutor(1) as pool:
            if with_terms and REPRINTS_NAME in snapshot:
                index = pool.submit(lambda: ReprintIndex.restore(bytes_of(snapshot[REPRINTS_NAME])))
            saved = snapshot[SNAPSHOT_NAME]
            with saved.open("rb") if isinstance(saved, Path) else io.BytesIO(saved) as source:
                reprints, blocks = read_frames(source, self.settings.method, self.tables)
            if blocks is None:
                self.reprints = ReprintIndex.restore(reprints)
            elif with_terms:
                for name, array in self.tables.appended.items():
                    require(REPRINTS_NAME, *blocks[name])
                    if not array.load(blocks[name], len(self.tables.used(name)), snapshot):
                        raise damaged(f"a block of its {name} has the wrong size or checksum")
                self.reprints = index.result()
            else:
                self._unread_blocks = blocks

    def close(self) -> None:
        """Let go of the files in the scratch folder."""
        self.tables.close()


_NO_MERGES = MERGES_SCHEMA.empty_table()
