"""The arrays of a clusterer's state."""

from collections import defaultdict

import numpy as np

from ldatransforms.clustering import records
from ldatransforms.clustering.blocks import BlockArray
from ldatransforms.clustering.compiling import blank
from ldatransforms.clustering.disk import DiskArray
from ldatransforms.clustering.records import Articles, Groups, Record, Seats
from ldatransforms.kernels.llvm import LANES

# The arrays that grow, the total that counts each one's rows, and its first row.
GROWING = {
    "articles": ("articles", 0),
    "article_mixtures": ("articles", 0),
    "terms": ("terms", 0),
    "stories": ("stories", 1),
    "merges": ("merges", 0),
}

Rows = dict[str, np.ndarray]  # row numbers, by the name of their array


class Tables:
    """What grows with the archive is mapped from files in `scratch`. The rest has a fixed size, in memory.

    The `appended` arrays are most of that. Their rows never change, and are added with `write`.
    Only active stories have a centroid and a mixture, in slots from 1. Slot 0 and the last are room to work.
    """

    def __init__(self, scratch: str, active_stories: int) -> None:
        self.totals = blank(records.TOTALS)
        self.centroids = np.zeros(active_stories + 2, records.CENTROID)
        self.mixtures = np.zeros((active_stories + 2, LANES), np.float32)
        self.seats = np.zeros(active_stories + 1, records.SEAT)
        self.keys = np.zeros(records.KEY_BUCKETS, records.KEY_BUCKET)
        self.index: Record | None = None  # the pass builds it when it needs it
        self.appended = {
            "article_mixtures": BlockArray(scratch, "article_mixtures", np.uint16, LANES),
            "terms": BlockArray(scratch, "terms", records.TERM),
        }
        self.growing: dict[str, DiskArray] = {
            **self.appended,
            "articles": DiskArray(scratch, records.ARTICLE),
            "stories": DiskArray(scratch, records.GROUP),
            "merges": DiskArray(scratch, records.MERGE),
        }
        self._dirty_keys = np.zeros(records.KEY_BUCKETS, np.bool_)
        self._touched: dict[str, list[np.ndarray]] = defaultdict(list)
        self.reserve()

    def __getitem__(self, name: str) -> np.ndarray:
        return self.growing[name].rows if name in self.growing else getattr(self, name)

    @property
    def topics(self) -> int:
        """The width of a mixture, which is a whole number of vectors."""
        return self.mixtures.shape[1]

    @property
    def articles(self) -> Articles:
        """The articles as kernels take them. This and the next two are good until the next `reserve`."""
        return Articles(self["articles"], self["terms"], self["article_mixtures"])

    @property
    def stories(self) -> Groups:
        return Groups(self["stories"], self.centroids, self.mixtures)

    @property
    def seating(self) -> Seats:
        return Seats(self.seats, self.keys, self._dirty_keys)

    def used(self, name: str) -> range:
        """The rows of a growing array that hold something."""
        total, first = GROWING[name]
        return range(first, first + int(self.totals[total]))

    def reserve(self, topics: int = 0, **more: int) -> None:
        """Make room for this many topics, and for `more` of each total that is named."""
        if topics > self.topics:
            wider = self.appended["article_mixtures"].widened(topics, int(self.totals["articles"]))
            self.growing["article_mixtures"] = self.appended["article_mixtures"] = wider
            self.mixtures = np.pad(self.mixtures, [(0, 0), (0, topics - self.topics)])
        for name, array in self.growing.items():
            array.reserve(self.used(name).stop + more.get(GROWING[name][0], 0))

    def live(self, stories: np.ndarray) -> np.ndarray:
        """The stories that these have become, through any merges."""
        stories, merged_into = stories.astype(np.int64), self["stories"]["merged_into"]
        waiting = np.flatnonzero(merged_into[stories])
        while len(waiting):
            stories[waiting] = merged_into[stories[waiting]]
            waiting = waiting[merged_into[stories[waiting]] > 0]
        return stories

    def touch(self, name: str, rows: np.ndarray) -> None:
        """Note that these rows of a growing array have changed. Rows that were added need no note."""
        self._touched[name].append(rows)

    def take_changed_rows(self, before: Record) -> Rows:
        """The rows that have changed since the last call, when the totals were `before`."""
        rows = {}
        for name, (total, first) in GROWING.items():
            added = range(first + int(before[total]), self.used(name).stop)
            touched = np.unique(np.concatenate([np.empty(0, np.int64), *self._touched.pop(name, [])]))
            touched = touched[(touched >= first) & (touched < added.start)]
            rows[name] = np.concatenate([touched, np.arange(added.start, added.stop)])
        slots = np.flatnonzero(self.seats["dirty"])
        filled = slots[self.seats["story"][slots] > 0]
        rows |= {
            "seats": slots,
            "centroids": filled,
            "mixtures": filled,
            "keys": np.flatnonzero(self._dirty_keys),
        }
        self.seats["dirty"], self._dirty_keys[rows["keys"]] = 0, False
        return rows

    def release(self) -> None:
        """Let the system take back the memory of the mapped arrays."""
        for array in self.growing.values():
            array.release()

    def close(self) -> None:
        for array in self.growing.values():
            array.close()
