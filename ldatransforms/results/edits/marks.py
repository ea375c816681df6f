"""Keeping a name, or being hidden, on the news that the editor chose.

A marked story takes in new reports. When a clusterer joins it with articles that were in another story, that
is noted as a `Parting`, and the next pass over the corrections parts them again.
"""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ldatransforms.results.edits.log import Obeyed, Parting
from ldatransforms.results.edits.partition import commonest
from ldatransforms.results.folder import ResultTables


def partings_since(results: ResultTables, earlier: Sequence[ResultTables]) -> list[Parting]:
    """What a new result must part, given the results that it replaces or redoes."""
    if not earlier or not (marks := Obeyed.noted(results.snapshot.manifest).marks):
        return []
    articles = results.articles(["key", "story_id"])
    stories, partings = articles["story_id"].fill_null(0).to_numpy(), []
    earlier_ids = [
        (Obeyed.noted(old.snapshot.manifest).marks, _stories_in(old, articles["key"])) for old in earlier
    ]
    for time, (rows, _) in marks.items():
        # The result in which the editor chose has the last word. Different results' ids must not coincide.
        was = np.zeros(len(articles), np.int64)
        for _, ids in sorted(earlier_ids, key=lambda pair: time in pair[0]):
            was = np.where(ids > 0, ids + was.max(), was)
        members = np.flatnonzero((stories == commonest(stories[rows])) & (was > 0))
        is_own = was[members] == commonest(was[rows])
        if is_own.any() and not is_own.all():
            partings.append(Parting(time, [members[is_own].tolist(), members[~is_own].tolist()], [0, 0]))
    return partings


def _stories_in(results: ResultTables, keys: pa.ChunkedArray) -> np.ndarray:
    articles = results.articles(["key", "story_id"])
    return (
        articles["story_id"].take(pc.index_in(keys, articles["key"].combine_chunks())).fill_null(0).to_numpy()
    )


def parting_after(time: str, members: np.ndarray, was: np.ndarray, own: int, settled: int) -> Parting | None:
    """What a feed must part in the story that now holds the mark made at `time`, if anything.

    `members` are that story's rows, `was` the story that each was in, and `own` the one that was marked.
    Rows from `settled` on have had no revision, so a small story of only those is merely new reports.
    """
    rows = {id: members[was == id] for id in np.unique(was[was > 0]).tolist()}
    chosen = rows.pop(own)
    others = {id: some for id, some in rows.items() if some.min() < settled or len(some) > len(chosen)}
    lists = [some.tolist() for some in (chosen, *others.values())]
    return Parting(time, lists, [own, *others]) if others else None
