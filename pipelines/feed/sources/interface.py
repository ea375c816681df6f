"""What every source gives the feed."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol

from ldatransforms.articles.chunks import Chunk

# How far a source has been read: a JSON value for each file, stream or partition.
Marks = Mapping[str, Any]

# A step takes about this much at most, which bounds its time and memory.
STEP_BYTES = 6 << 20
STEP_RECORDS = 5_000

_EARLIEST_ARRIVAL = 1e9  # in 2001


class Unreachable(Exception):
    """The source cannot be reached now, but may come back."""


@dataclass(frozen=True)
class Delivery:
    """The records of one step, and the `marks` that reading them changed. A mark of None is forgotten.

    `backlog` is what still waits in the source, in its `unit`. `arrived` is when the source got the last of
    these records, in seconds since the epoch.
    """

    chunks: list[Chunk] = field(default_factory=list)
    marks: Marks = field(default_factory=dict)
    backlog: int = 0
    arrived: float | None = None

    def lag(self, now: float) -> float:
        """Seconds since `arrived`, or 0 if that is not a real time, as with a producer's own Redis ids."""
        return max(now - self.arrived, 0) if self.arrived and self.arrived >= _EARLIEST_ARRIVAL else 0.0


class Source(Protocol):
    """Where a feed gets its records. `name` is shown, and stored with the marks, so it holds no password."""

    name: str
    unit: str

    def seek(self, marks: Marks) -> None:
        """Start from the marks of the last commit. Called once, before anything else."""

    def poll(self) -> Delivery | None:
        """What follows the last delivery, without waiting for more. Raises `Unreachable` or `UserError`."""

    def is_drained(self) -> bool:
        """Whether all that the source holds has been delivered."""

    def acknowledge(self, marks: Marks) -> None:
        """Called once a delivery has been committed. It may be called while another thread polls."""

    def close(self) -> None:
        """Release connections and files."""
