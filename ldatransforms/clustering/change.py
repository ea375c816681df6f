"""What one step, revision or edit did to the clusterer's state."""

import io

import numpy as np
import pyarrow as pa

from ldatransforms.clustering.saving import Others, write_frames
from ldatransforms.clustering.state import ClusterState

MOVES_SCHEMA = pa.schema(
    [
        ("row", pa.int64()),
        ("story_id", pa.int64()),
        ("subtopic_id", pa.int64()),
        ("js_distance", pa.float32()),
    ]
)
SPLITS_SCHEMA = pa.schema([("level", pa.string()), ("id", pa.int64()), ("split_from", pa.int64())])
_NO_MOVES, _NO_SPLITS = MOVES_SCHEMA.empty_table(), SPLITS_SCHEMA.empty_table()


class Change:
    """It is made before the state changes, and closed afterwards.

    Attributes:
        merges: The ids that it retired, and the live ids that they lead to.
        splits: The ids that it made for parts of earlier stories and sub-topics, and where each came from.
        moves: The earlier articles to which a revision gave other ids, by their numbers.
        new_stories: How many story ids it gave out.
    """

    def __init__(self, state: ClusterState) -> None:
        self._state, self._before = state, state.tables.totals.copy()
        self.moves, self.splits = _NO_MOVES, _NO_SPLITS

    def close(self) -> "Change":
        """Work out what has changed."""
        state, before = self._state, self._before
        state.tables.totals["changes"] += 1
        self.merges = state.merges(int(before["merges"]))
        self.new_stories = state.stories - int(before["stories"])
        self._rows: dict[str, np.ndarray] = state.tables.take_changed_rows(before)
        return self

    def to_bytes(self) -> bytes:
        """The changed rows, for `ClusterState.restore`. Ask before the state changes again."""
        state, since = self._state, int(self._before["changes"])
        if state.tables.totals["changes"] != since + 1:
            raise RuntimeError("A change must be turned into bytes before the next one is made.")
        reprints = state.reprints.change() if state.articles > self._before["articles"] else b""
        out = io.BytesIO()
        write_frames(out, state.settings.method, since, state.tables, self._rows.items(), Others(reprints))
        return out.getvalue()
