"""The clusterer's one function: articles in, their stories and sub-topics out."""

import io
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa

from ldatransforms.clustering.features import read_articles, topic_count
from ldatransforms.clustering.online.paper import paper_pass
from ldatransforms.clustering.online.records import FREQUENCY_CELLS, OUTCOME, Record
from ldatransforms.clustering.online.single_pass import single_pass
from ldatransforms.clustering.saving import Rows, write_frames
from ldatransforms.clustering.state import ClusterState
from ldatransforms.clustering.tables import ROWS_AT_ONCE
from ldatransforms.store.tables import CLUSTER_COLUMNS

NO_WORDS = "no usable words"
NO_KNOWN_WORDS = "no word known to the model"


@dataclass(frozen=True, eq=False)
class Change:
    """What a step did to the state. `merges` are this step's alone."""

    merges: pa.Table
    new_stories: int
    _state: ClusterState = field(repr=False)
    _before: Record = field(repr=False)
    _outcomes: np.ndarray = field(repr=False)
    _terms: np.ndarray = field(repr=False)

    def to_bytes(self) -> bytes:
        """The rows that the step changed, for `ClusterState.restore`. Ask before the next step."""
        state, since = self._state, int(self._before["articles"])
        if state.articles != since + len(self._outcomes):
            raise RuntimeError("A change must be turned into bytes before the next step.")
        out = io.BytesIO()
        write_frames(out, state.settings.method, since, state.tables, self._rows(), state.reprints.change())
        return out.getvalue()

    def _rows(self) -> Rows:
        tables, outcomes = self._state.tables, self._outcomes
        new = {
            "placements": np.arange(self._before["articles"], tables.totals["articles"]),
            "merges": np.arange(self._before["merges"], tables.totals["merges"]),
        }
        yield from new.items()
        merges = tables["merges"][new["merges"]]
        for name, level, others in ("stories", "story", [outcomes["retired"]]), ("subtopics", "subtopic", []):
            merged = merges[merges["is_story"] == (level == "story")]
            ids = np.unique(np.concatenate([outcomes[level], merged["id"], merged["merged_into"], *others]))
            yield name, ids[ids > 0]
            yield f"{level}_mixtures", ids[ids > 0]
        yield "keys", np.unique(outcomes["key_buckets"][outcomes["retired"] > 0])
        yield "frequencies", np.unique(self._terms["hash"] & np.uint32(FREQUENCY_CELLS - 1))


def step(state: ClusterState, batch: pa.RecordBatch) -> tuple[pa.RecordBatch, Change]:
    """Cluster a batch with `CLUSTER_INPUTS`, in its order, and give a row of `CLUSTER_COLUMNS` for each.

    The rows depend on the articles and their order, and never on where batches begin. An id in them
    may merge later, even within this step. After an error, such as a full disk, restore the state.
    """
    tables, before = state.tables, state.tables.totals.copy()
    tables.reserve(len(batch), topic_count(batch))
    articles = read_articles(batch, tables.topics)

    numbers = np.arange(state.articles, state.articles + len(batch))
    reprints = state.reprints.add(batch)
    state.reprints.tag(numbers)
    tables["placements"]["original"][numbers] = np.where(
        reprints.row >= 0, numbers[reprints.row], reprints.tag
    )

    memory, outcomes = tables.memory(), np.zeros(len(batch), OUTCOME)
    for start in range(0, len(batch), ROWS_AT_ONCE):
        stop = min(start + ROWS_AT_ONCE, len(batch))
        if state.settings.method == "lda-js":
            slots = min(state.active_stories, state.stories + stop - start) + 1
            paper_pass(memory, articles, start, stop, outcomes, np.empty((tables.topics, slots), np.float32))
        else:
            single_pass(memory, articles, start, stop, outcomes)
        if state.articles // ROWS_AT_ONCE > (state.articles - (stop - start)) // ROWS_AT_ONCE:
            tables.release()

    distances = tables["placements"]["distance"][numbers]
    rows = cluster_rows(state, outcomes["story"], outcomes["subtopic"], distances, reprints.duplicate_of)
    merges, new_stories = state.merges(int(before["merges"])), state.stories - int(before["stories"])
    return rows, Change(merges, new_stories, state, before, outcomes, articles.terms)


def cluster_rows(
    state: ClusterState,
    stories: np.ndarray,
    subtopics: np.ndarray,
    distances: np.ndarray,
    duplicate_of: pa.Array,
) -> pa.RecordBatch:
    """`CLUSTER_COLUMNS`, with nulls for ids of 0 and for distances that had no mixture to go by."""
    left_out = stories == 0
    reason = NO_KNOWN_WORDS if state.settings.method == "lda-js" else NO_WORDS
    columns = [
        pa.array(stories.astype(np.int64), mask=left_out),
        pa.array(subtopics.astype(np.int64), mask=left_out),
        pa.array(distances, mask=left_out | np.isnan(distances)),
        duplicate_of,
        pa.array([None, reason], pa.string()).take(left_out.astype(np.int8)),
    ]
    return pa.record_batch(columns, schema=CLUSTER_COLUMNS)
