"""Every article's ids as arrays, and what each correction and its undo do to them.

A correction names articles, not ids, so it applies to any clustering of them. The story of a list of articles
is the one that holds most of them. Articles that it does not name stay with their sub-topics.
"""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from ldatransforms.results.folder import ResultTables
from ldatransforms.store.merges import ID_COLUMNS
from ldatransforms.store.moves import MOVED_COLUMNS
from ldatransforms.store.tables import MERGES_SCHEMA, SPLITS_SCHEMA


def commonest(ids: np.ndarray) -> int:
    """The most frequent value, and of those the lowest."""
    values, counts = np.unique(ids, return_counts=True)
    return int(values[counts.argmax()])


class Partition:
    """The ids of a result's articles, with 0 for none. Lists of articles are arrays of rows."""

    def __init__(self, results: ResultTables) -> None:
        self._stored = results.articles(MOVED_COLUMNS)
        self._before = {
            level: self._stored[name].fill_null(0).to_numpy() for level, name in ID_COLUMNS.items()
        }
        self._ids = {level: ids.copy() for level, ids in self._before.items()}
        self.story, self.subtopic = self._ids.values()
        self._is_restated = np.zeros(len(self.story), bool)
        self._merged = {level: results.merged_into(level) for level in ID_COLUMNS}
        self._highest = {
            level: max(int(ids.max(initial=0)), *self._merged[level], 0) for level, ids in self._ids.items()
        }

    def story_of(self, rows: np.ndarray) -> int:
        """The story that holds most of these articles."""
        return commonest(self.story[rows])

    def merge(self, lists: Sequence[np.ndarray], into: int | None = None) -> None:
        """Join the lists' stories under the id of the largest, or under `into`."""
        inside = np.isin(self.story, [self.story_of(rows) for rows in lists])
        self.story[inside] = self.story[np.concatenate(lists)] = into or commonest(self.story[inside])
        self._keep_subtopics_whole()

    def split(self, part: np.ndarray, rests: Sequence[np.ndarray], wanted_id: int = 0) -> None:
        """Make `part` a story that holds none of `rests`. It gets `wanted_id` if that was merged away."""
        story, others = self.story_of(part), [self.story_of(rows) for rows in rests]
        if story in others:
            size = self.subtopic.max() + 1
            votes = np.bincount(self.subtopic[part], minlength=size)
            votes -= np.bincount(self.subtopic[np.concatenate(rests)], minlength=size)
            leaving = (self.story == story) & (votes[self.subtopic] > 0)
            self.story[leaving] = story = self._free_id("story", wanted_id, story)
        self.story[part] = story
        for rows, other in zip(rests, others, strict=True):
            self.story[rows[self.story[rows] == story]] = other
        self._keep_subtopics_whole()

    def move(self, rows: np.ndarray, target: np.ndarray) -> None:
        """Put `rows` into the story of `target`."""
        self.story[rows] = self.story_of(target)
        self._keep_subtopics_whole()

    def unmerge(self, lists: Sequence[np.ndarray], ids: Sequence[int]) -> None:
        """Part the lists again. The one that gave the merged story its id keeps it."""
        story = self.story_of(np.concatenate(lists))
        order = sorted(range(len(lists)), key=lambda at: (ids[at] == story, len(lists[at])))
        for place, at in enumerate(order[:-1], 1):
            self.split(lists[at], [lists[other] for other in order[place:]], ids[at])

    def part(self, lists: Sequence[np.ndarray], ids: Sequence[int]) -> list[int]:
        """Make the first list one story that holds none of the others, and give a row of each that leaves.

        They go back to the stories `ids` that they were in, where those are known.
        """
        self.story[lists[0]] = story = self.story_of(lists[0])
        # A step's merge leaves the old ids in the files, where they would count again once they are live.
        self._is_restated |= self.story == story
        lists, homeless = [rows[self.story[rows] == story] for rows in lists], [0]
        for at, id in enumerate(ids[1:], 1):
            home = self._merged["story"].get(id, id)
            if home and home != story and home in self.story:
                self.story[lists[at]] = home
            elif len(lists[at]):
                homeless.append(at)
        self._keep_subtopics_whole()
        self.unmerge([lists[at] for at in homeless], [ids[at] for at in homeless])
        return [int(rows[0]) for rows in lists[1:] if len(rows)]

    def unsplit(self, part: np.ndarray, rests: Sequence[np.ndarray]) -> None:
        """Give `part` back to the largest story that it left."""
        rest = max(rests, key=len)
        self.merge([part, rest], self.story_of(rest))

    def move_back(self, rows: np.ndarray, source: np.ndarray, ids: Sequence[int]) -> None:
        """Return `rows` to the story of `source`, or to one of their own if that is empty."""
        story = self.story_of(source) if len(source) else self._free_id("story", ids[0], self.story_of(rows))
        self.story[rows] = story
        if story == ids[0] and (self.story[self.subtopic == ids[1]] == story).any():
            self.subtopic[rows] = ids[1]
        self._keep_subtopics_whole()

    def _free_id(self, level: str, wanted: int = 0, merged_into: int = 0) -> int:
        """`wanted`, if it now leads to `merged_into` and no article has it. Otherwise a new id."""
        if wanted and self._merged[level].get(wanted) == merged_into and wanted not in self._ids[level]:
            return wanted
        self._highest[level] += 1
        return self._highest[level]

    def _keep_subtopics_whole(self) -> None:
        """Where a sub-topic now lies in several stories, its largest piece keeps the id."""
        moved = self.story != self._before["story"]
        rows = np.flatnonzero(np.isin(self.subtopic, self.subtopic[moved]))
        keys = self.subtopic[rows] << 32 | self.story[rows]
        pieces, firsts, piece_of, sizes = np.unique(keys, True, True, True)
        ids = pieces >> 32
        # Of equal pieces, the one that did not move keeps the id.
        order = np.lexsort((moved[rows[firsts]], -sizes, ids))
        for piece in order[1:][np.diff(ids[order]) == 0]:
            ids[piece] = self._free_id("subtopic")
        self.subtopic[rows] = ids[piece_of]

    def revision(self) -> tuple[pa.Table, pa.Table, pa.Table]:
        """The moves, merges and splits that lead from the stored ids to these."""
        differs = (self.story != self._before["story"]) | (self.subtopic != self._before["subtopic"])
        rows = np.flatnonzero(differs | self._is_restated)
        merges, splits = [], []
        for level, ids in self._ids.items():
            old, new = self._before[level][rows], ids[rows]
            for id in np.unique(old[~np.isin(old, ids)]).tolist():
                merges.append((level, id, commonest(new[old == id])))
            for id in np.unique(new[~np.isin(new, self._before[level])]).tolist():
                if id in self._merged[level]:  # an id that points at itself is live again
                    merges.append((level, id, id))
                else:
                    splits.append((level, id, commonest(old[new == id])))
        moves = {"row": rows, "story_id": self.story[rows], "subtopic_id": self.subtopic[rows]}
        moves["js_distance"] = self._stored["js_distance"].take(rows)
        return pa.table(moves), _table(merges, MERGES_SCHEMA), _table(splits, SPLITS_SCHEMA)


def _table(rows: list[tuple[str, int, int]], schema: pa.Schema) -> pa.Table:
    return pa.Table.from_pylist([dict(zip(schema.names, row, strict=True)) for row in rows], schema)
