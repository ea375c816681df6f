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
    keys, originals, *ids = results.articles(["key", "duplicate_of", "story_id", "subtopic_id"]).columns
    families = pc.index_in(pc.coalesce(originals, keys), keys.combine_chunks()).to_numpy()
    stories, subtopics = (column.fill_null(0).to_numpy() for column in ids)
    earlier_ids = [(Obeyed.noted(old.snapshot.manifest).marks, _stories_in(old, keys)) for old in earlier]
    partings = []
    for time, (rows, name) in marks.items():
        # The result in which the editor chose has the last word. Different results' ids must not coincide.
        was = np.zeros(len(keys), np.int64)
        for _, old_ids in sorted(earlier_ids, key=lambda pair: time in pair[0]):
            was = np.where(old_ids > 0, old_ids + was.max(), was)
        # A new copy of an article goes wherever that article does.
        of_family = np.zeros_like(was)
        np.maximum.at(of_family, families, was)
        was = np.where(was > 0, was, of_family[families])
        is_own = _marked_news(np.array(rows), was, stories, subtopics, is_hidden=name is None)
        homes = np.unique(stories[is_own])
        is_other = (was > 0) & ~is_own & np.isin(stories, homes)
        if is_other.any() or len(homes) > 1:
            partings.append(
                Parting(time, [np.flatnonzero(mask).tolist() for mask in (is_own, is_other)], [0, 0])
            )
    return partings


def _marked_news(
    rows: np.ndarray, was: np.ndarray, stories: np.ndarray, subtopics: np.ndarray, is_hidden: bool
) -> np.ndarray:
    """Which articles keep the mark on `rows`. `was` is each article's earlier story, or 0 if it is new.

    A name stays in one story, with the earlier stories of `rows` that are there. A hidden story stays whole,
    with the new reports in its sub-topics.
    """
    if not is_hidden:
        inside = stories == commonest(stories[rows])
        return inside & (was > 0) & np.isin(was, was[rows[inside[rows]]])
    is_own = (stories > 0) & (was > 0) & (was == commonest(was[rows]))
    whole = np.setdiff1d(subtopics[is_own], subtopics[(was > 0) & ~is_own])
    return is_own | np.isin(subtopics, whole)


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
