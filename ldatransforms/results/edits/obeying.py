"""Working out what a result must change so that it obeys its log of corrections."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from ldatransforms.results.edits.log import Edit, Obeyed
from ldatransforms.results.edits.partition import Partition
from ldatransforms.results.folder import ResultTables

_ROWS_OF_A_MARK = 9

Located = dict[str, list[np.ndarray]]


def locate(results: ResultTables, edits: Sequence[Edit]) -> Located:
    """By each correction's time, its lists of keys as rows, less articles that are gone or in no story."""
    rows = results.rows_with(list({key for edit in edits for keys in edit.articles for key in keys}), "key")
    found = results.take(rows, ["key", "story_id"]).append_column("row", pa.array(rows)).drop_null()
    row_of = dict(zip(found["key"].to_pylist(), found["row"].to_pylist(), strict=True))
    return {
        edit.time: [
            np.array([row_of[key] for key in keys if key in row_of], np.int64) for keys in edit.articles
        ]
        for edit in edits
    }


def obey(results: ResultTables, edits: Sequence[Edit]) -> tuple[Partition, Obeyed]:
    """The ids once the undone corrections are taken back and the new ones made, and the note that says so."""
    before = Obeyed.noted(results.snapshot.manifest)
    edits = [edit for edit in edits if not edit.undone or edit.time in before.applied]
    located, partition = locate(results, edits), Partition(results)
    edits_found = [edit for edit in edits if _has_articles(edit, located[edit.time])]
    apart = {time: list(rows) for time, rows in before.apart.items()}
    for time, lists, ids in before.partings:
        apart.setdefault(time, []).extend(partition.part([np.array(rows, np.int64) for rows in lists], ids))
    for edit in reversed(edits_found):
        if edit.undone:
            _undo(partition, edit, located[edit.time])
    disturbed = np.empty(0, np.int64)
    for edit in edits_found:
        rows = np.concatenate(located[edit.time])
        if edit.undone:
            disturbed = np.union1d(disturbed, rows)
        elif edit.time not in before.applied or np.isin(rows, disturbed).any():
            _make(partition, edit, located[edit.time])
    applied = [edit for edit in edits_found if not edit.undone]
    times = [edit.time for edit in applied]
    marks = _marks(applied, located)
    apart = {time: rows for time, rows in apart.items() if rows and time in marks}
    gone = [edit.time for edit in edits if not edit.undone and edit.time not in times]
    return partition, Obeyed(before.version + 1, times, gone, marks, apart=apart)


def pinned_groups(results: ResultTables, edits: Sequence[Edit]) -> list[np.ndarray]:
    """The rows that the obeyed corrections name, story by story. A feed must keep these as they are."""
    obeyed = Obeyed.noted(results.snapshot.manifest)
    edits = [edit for edit in edits if edit.time in obeyed.applied]
    located = locate(results, edits)
    # The story that an article was moved out of is named only for the sake of an undo.
    named = [rows for edit in edits for rows in located[edit.time][: 2 if edit.action == "move" else None]]
    rows = np.unique(np.concatenate([np.empty(0, np.int64), *named, *obeyed.apart.values()]))
    stories = results.take(rows, ["story_id"])["story_id"].to_numpy()
    return [rows[stories == story] for story in np.unique(stories)]


def _marks(edits: Sequence[Edit], located: Located) -> dict[str, tuple[list[int], str | None]]:
    """A few rows for each rename and hide. Articles later moved or split off do not take it along."""
    marks = {}
    for at, edit in enumerate(edits):
        if edit.action not in ("rename", "hide"):
            continue
        rows = located[edit.time][0]
        for later in edits[at:]:
            if later.action in ("move", "split"):
                staying = np.setdiff1d(rows, located[later.time][0])
                rows = staying if len(staying) or later.action == "move" else rows
        if len(rows):
            marks[edit.time] = rows[:: len(rows) // _ROWS_OF_A_MARK + 1].tolist(), edit.name
    return marks


def _has_articles(edit: Edit, lists: list[np.ndarray]) -> bool:
    found = [len(rows) > 0 for rows in lists]
    needs = {"merge": sum(found) > 1, "split": found[0] and any(found[1:]), "move": all(found[:2])}
    return needs.get(edit.action, found[0])


def _make(partition: Partition, edit: Edit, lists: list[np.ndarray]) -> None:
    found = [rows for rows in lists if len(rows)]
    if edit.action == "merge":
        partition.merge(found)
    elif edit.action == "split":
        partition.split(found[0], found[1:])
    elif edit.action == "move":
        partition.move(*found[:2])


def _undo(partition: Partition, edit: Edit, lists: list[np.ndarray]) -> None:
    found = [rows for rows in lists if len(rows)]
    ids = edit.ids + [0] * len(lists)
    if edit.action == "merge":
        partition.unmerge(found, [id for id, rows in zip(ids, lists, strict=False) if len(rows)])
    elif edit.action == "split":
        partition.unsplit(found[0], found[1:])
    elif edit.action == "move":
        partition.move_back(lists[0], lists[2], ids)
