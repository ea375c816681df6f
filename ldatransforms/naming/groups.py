"""Cutting articles into groups of whole stories, which any thread or worker can name on its own.

Each part of the articles is first sorted by story, which makes it a *run*. A group is then one range of
story ids, and so one range of rows in each run.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ldatransforms.kernels.threads import thread_count
from ldatransforms.store.shards import Part, Shard, extend, read_part, read_rows, spill

GROUP_ROWS = 20_000
# Each group compiles the patterns of headlines anew, so a thread is not worth starting for fewer rows.
_LEAST_ROWS_A_THREAD = 2000


@dataclass(frozen=True, eq=False)
class Group:
    """`ranges` are rows of runs. Groups are numbered in the order of their story ids."""

    number: int
    ranges: list[tuple[Part, int, int]]

    def read(self) -> pa.RecordBatch:
        """The articles. Those of one story are in the order in which they were given."""
        return pa.concat_batches([read_rows(*taken) for taken in self.ranges])


def sorted_run(articles: pa.RecordBatch) -> pa.RecordBatch:
    """The articles that have a story, in the order of `story_id` and otherwise as they were."""
    ids = articles["story_id"]
    return articles.take(pc.sort_indices(ids)[: len(ids) - ids.null_count])


def spilled_run(run: pa.RecordBatch, stem: str) -> Shard:
    """`run` in working files. The ids are written again on their own, so that planning reads nothing else."""
    return extend(spill(run, stem), "ids", {"story_id": run["story_id"]})


def plan_groups(runs: Sequence[Part], threads: int | None = None) -> list[Group]:
    """Groups of about `GROUP_ROWS` rows, or smaller ones that come out even among the threads.

    There must be a run, and there is always a group. It takes 16 bytes for each article.
    """
    ids = [read_part(run, ["story_id"])["story_id"].to_numpy() for run in runs]
    ordered = np.concatenate(ids)
    if not len(ordered):
        return [Group(0, [(runs[0], 0, 0)])]
    ordered.sort()
    busy = min(thread_count(threads), max(1, len(ordered) // _LEAST_ROWS_A_THREAD))
    count = busy * -(-len(ordered) // (busy * GROUP_ROWS))
    lowest = np.unique(ordered[np.arange(count) * len(ordered) // count])
    groups = [Group(number, []) for number in range(len(lowest))]
    for run, own in zip(runs, ids, strict=True):
        cuts = np.append(np.searchsorted(own, lowest), len(own))
        for number in np.flatnonzero(np.diff(cuts)):
            groups[number].ranges.append((run, int(cuts[number]), int(cuts[number + 1])))
    return groups
