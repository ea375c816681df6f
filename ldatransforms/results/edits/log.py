"""The log of corrections: edits.jsonl in a result folder, with a line of JSON for each.

The manifest does not list the log, so it outlives `run --overwrite`, and it can be written while a feed holds
the folder. The manifest only notes which corrections its tables obey.
"""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ldatransforms.errors import UserError
from ldatransforms.store import files
from ldatransforms.store.manifest import Manifest

LOG = "edits.jsonl"
ACTIONS = ("merge", "split", "move", "rename", "hide")


@dataclass(frozen=True)
class Edit:
    """One correction. `time` identifies it in any folder, and `undone` is when it was taken back.

    `articles` holds lists of keys, which depend on the action:

        merge           each story's articles
        split           those that leave, then those that stay in each story that they leave
        move            those that move, some of the story that they join, and some of the one they leave
        rename, hide    some of the story's articles

    `ids` are the ids at the time, which an undo gives back if they are still free: for a merge each story's,
    and for a move the story and the sub-topic that the articles left.
    """

    time: str
    action: str
    description: str
    name: str | None = None
    undone: str | None = None
    ids: list[int] = field(default_factory=list)
    articles: list[list[str]] = field(default_factory=list)

    def __post_init__(self) -> None:
        lists = {"merge": 2, "split": 2, "move": 3}.get(self.action, 1)
        is_complete = len(self.articles) >= lists and (self.action != "rename" or isinstance(self.name, str))
        are_keys = all(
            isinstance(keys, list) and all(isinstance(key, str) for key in keys) for keys in self.articles
        )
        if self.action not in ACTIONS or not is_complete or not are_keys:
            raise ValueError("it is not a correction")


class Parting(NamedTuple):
    """Articles that a clusterer has grouped against the rename or hide made at `time`.

    `rows` has those of the marked story, then those of each story that has joined it. `ids` are their old
    ids, or 0.
    """

    time: str
    rows: list[list[int]]
    ids: list[int]


@dataclass(frozen=True)
class Obeyed:
    """Which corrections a result's tables obey, as its manifest notes. They are given by their times.

    `gone` are those whose articles were not found. `marks` has, for each rename and hide in order, the rows
    of a few of the story's articles and its name or None. `partings` are still to be made, and `apart` has a
    row of each story that has been parted from a marked one. `version` counts the passes over the log.
    """

    version: int = 0
    applied: list[str] = field(default_factory=list)
    gone: list[str] = field(default_factory=list)
    marks: dict[str, tuple[list[int], str | None]] = field(default_factory=dict)
    partings: list[Parting] = field(default_factory=list)
    apart: dict[str, list[int]] = field(default_factory=dict)

    @staticmethod
    def noted(manifest: Manifest) -> "Obeyed":
        """The note of `manifest`."""
        return Obeyed(**manifest.notes.get("edits", {}))

    def to_notes(self) -> dict[str, Any]:
        """The notes for `Writer.commit`."""
        return {"edits": dict(vars(self))}

    def covers(self, edits: Sequence[Edit]) -> bool:
        """Whether every correction in force has been tried, no other is obeyed, and no parting waits."""
        in_force = {edit.time for edit in edits if not edit.undone}
        return {*self.applied, *self.gone} == in_force and not self.partings

    def state_of(self, edit: Edit) -> str:
        """One of "applied", "undone", "articles gone" and "waiting"."""
        if edit.time in self.applied:
            return "waiting" if edit.undone else "applied"
        return "undone" if edit.undone else "articles gone" if edit.time in self.gone else "waiting"


def read_log(folder: str) -> list[Edit]:
    """The corrections of a folder, oldest first. They are numbered from 1 in this order."""
    path = files.join(folder, LOG)
    try:
        lines = files.read_bytes(path).splitlines()
    except FileNotFoundError:
        return []
    edits = []
    for number, line in enumerate(lines, 1):
        try:
            edits += [Edit(**json.loads(line))] if line.strip() else []
        except (ValueError, TypeError) as error:
            raise UserError(
                f"{path}, line {number}, is not a correction of ours. Mend it or move it."
            ) from error
    return edits


def write_log(folder: str, edits: Sequence[Edit]) -> None:
    """Replace the log, whole or not at all. The caller holds the log's lock."""
    lines = ({name: value for name, value in vars(edit).items() if value} for edit in edits)
    with files.replacing(files.join(folder, LOG), durably=True) as file:
        file.write("".join(json.dumps(line, ensure_ascii=False) + "\n" for line in lines).encode())


def joined_logs(logs: Iterable[Sequence[Edit]]) -> list[Edit]:
    """Each correction of several logs once, by time. One that any log has undone stays undone."""
    edits = sorted((edit for log in logs for edit in log), key=lambda edit: (edit.time, bool(edit.undone)))
    return list({edit.time: edit for edit in edits}.values())
