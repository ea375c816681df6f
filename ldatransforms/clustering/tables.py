"""The arrays of a clusterer's state."""

from dataclasses import asdict

import numpy as np

from ldatransforms.clustering.disk import DiskArray
from ldatransforms.clustering.online import records
from ldatransforms.clustering.online.dormancy import activate_all
from ldatransforms.clustering.online.postings import INDEX
from ldatransforms.clustering.online.records import Level, Record
from ldatransforms.clustering.online.search import NEAREST
from ldatransforms.clustering.online.single_pass import Memory
from ldatransforms.clustering.online.vectors import PROBE
from ldatransforms.clustering.score import EVIDENCE
from ldatransforms.clustering.settings import ClusterSettings

_NOVELTY_AT_FIRST = 0.3
ROWS_AT_ONCE = 512  # articles between releases of the mapped pages

# The arrays that grow, the total that counts each one's rows, and its first row.
GROWING = {
    "stories": ("stories", 1),
    "story_mixtures": ("stories", 1),
    "subtopics": ("subtopics", 1),
    "subtopic_mixtures": ("subtopics", 1),
    "placements": ("articles", 0),
    "merges": ("merges", 0),
}


def blank(dtype: np.dtype) -> Record:
    """A record of zeros that kernels can write to."""
    return np.zeros(1, dtype)[0]


def _rules(settings: ClusterSettings, active_stories: int) -> Record:
    values = asdict(settings.weights) | {
        "hybrid": settings.method == "hybrid",
        "merging": settings.method == "hybrid" and settings.weights.merging,
        "threshold": settings.effective_threshold,
        "subtopic_bar": settings.weights.subtopic_share * settings.fineness**0.5,
        "active_stories": active_stories,
    }
    return np.array([tuple(values.values())], [(name, "f8") for name in values])[0]


class Tables:
    """The frequencies, keys and index are of a fixed size, in memory. The rest is mapped from `scratch`."""

    def __init__(self, settings: ClusterSettings, scratch: str, active_stories: int) -> None:
        self.rules = _rules(settings, active_stories)
        self.totals = blank(records.TOTALS)
        self.totals["novelty"] = _NOVELTY_AT_FIRST
        self.frequencies = np.zeros(records.FREQUENCY_CELLS, np.float32)
        self.keys = np.zeros(records.KEY_BUCKETS, records.KEY_BUCKET)
        self.index = blank(INDEX)
        self._room = blank(PROBE), blank(NEAREST), blank(EVIDENCE)
        self.growing = {
            "stories": DiskArray(scratch, records.CLUSTER),
            "story_mixtures": DiskArray(scratch, np.float32, 1),
            "subtopics": DiskArray(scratch, records.CLUSTER),
            "subtopic_mixtures": DiskArray(scratch, np.float32, 1),
            "placements": DiskArray(scratch, records.PLACEMENT),
            "merges": DiskArray(scratch, records.MERGE),
        }
        self.reserve(1)

    def __getitem__(self, name: str) -> np.ndarray:
        return self.growing[name].rows if name in self.growing else getattr(self, name)

    @property
    def topics(self) -> int:
        return self["story_mixtures"].shape[1]

    def used(self, name: str) -> range:
        """The rows of a growing array that hold something."""
        total, first = GROWING[name]
        return range(first, first + int(self.totals[total]))

    def reserve(self, articles: int, topics: int = 0) -> None:
        """Make room for whatever this many more articles can add, and for this many topics."""
        if topics > self.topics:
            for name in ("story_mixtures", "subtopic_mixtures"):
                self.growing[name] = self.growing[name].widened(topics)
        for name, array in self.growing.items():
            array.reserve(self.used(name).stop + articles * (2 if name == "merges" else 1))

    def memory(self) -> Memory:
        """Good until the next `reserve`."""
        return Memory(
            self.rules,
            self.totals,
            self.index,
            *self._room,
            self.frequencies,
            self.keys,
            Level(self["stories"], self["story_mixtures"]),
            Level(self["subtopics"], self["subtopic_mixtures"]),
            self["placements"],
            self["merges"],
        )

    def index_stories(self, every: bool) -> None:
        """Fill an empty index with the stories that were active, or with every one, retiring the excess."""
        outcome, stories = blank(records.OUTCOME), self["stories"]
        for part in self.growing["stories"].slices(self.used("stories").stop, 1):
            ids = np.arange(part.start, part.stop)
            ids = ids if every else ids[stories["slot"][part] != 0]
            activate_all(self.rules, self.totals, self.index, self.keys, stories, ids, outcome)

    def release(self) -> None:
        for array in self.growing.values():
            array.release()

    def close(self) -> None:
        for array in self.growing.values():
            array.close()
