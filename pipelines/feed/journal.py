"""A feed's stored state: a checkpoint, and a journal of what each step has changed since.

Later releases must go on reading these:

    manifest note "feed"                `FeedNote`, as a JSON object
    _newstopics/state/snapshot/*        the clusterer's state at the checkpoint; its blocks may be older
    _newstopics/state/marks.json        {source: {name: mark}} at the checkpoint
    _newstopics/state/journal/*.parquet a row for each later change, in the manifest's order: `source`, the
                                        `marks` that it changed as JSON, and the clusterer's change
    _newstopics/aliases/*.parquet       further keys of stored articles, after a change of --field

A batch run's result is a checkpoint with no marks and no note.
"""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field, fields
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow as pa

from ldatransforms.clustering.blocks import BLOCK_SUFFIX
from ldatransforms.clustering.saving import OutdatedState
from ldatransforms.clustering.settings import ClusterSettings
from ldatransforms.clustering.state import ClusterState, SavedFiles
from ldatransforms.errors import UserError
from ldatransforms.job.writing import SNAPSHOT, stage_snapshot
from ldatransforms.store import files
from ldatransforms.store.manifest import ARTICLES, STATE, Manifest
from ldatransforms.store.staging import Staging
from pipelines.feed.sources.interface import Marks

FORMAT_VERSION = 1
JOURNAL = f"{STATE}/journal"
_MARKS = f"{STATE}/marks.json"
_SCHEMA = pa.schema([("source", pa.string()), ("marks", pa.large_string()), ("clusters", pa.large_binary())])
_LEAST_BYTES_BETWEEN_CHECKPOINTS = 4 << 20
_MOST_CHANGES = 1_000  # a start takes about half a millisecond to replay each, however small it is


@dataclass(frozen=True)
class FeedNote:
    """What a feed remembers in the manifest.

    `given_model` is the version that --model named, and `refreshes` whether the model may change. It has
    taken in the first `model_rows` articles, at the time `refreshed`. `reported` identifies the tables that
    the report was made from. `streak` counts the records, and the bad ones, in the current run of bad input.
    The clusterer's state has taken in the first `placed_moves` moves, and version `pinned_edits` of the
    corrections.
    """

    given_model: str = ""
    refreshes: bool = True
    model_rows: int = 0
    refreshed: float = 0.0
    reported: list[int] = field(default_factory=list)
    placed_moves: int = 0
    pinned_edits: int = 0
    streak: tuple[int, int] = (0, 0)

    def to_dict(self) -> dict[str, Any]:
        """The note as the manifest stores it."""
        return {"format_version": FORMAT_VERSION, **vars(self)}

    @staticmethod
    def of(manifest: Manifest, folder: str) -> "FeedNote":
        """The note of `manifest`. A batch run leaves none: its model has seen all its articles."""
        stored = manifest.notes.get("feed", {"model_rows": manifest.rows(ARTICLES)})
        if (version := stored.get("format_version", FORMAT_VERSION)) > FORMAT_VERSION:
            raise UserError(
                f"{folder} holds a feed of format {version}, from a newer ldatransforms. Upgrade."
            )
        return FeedNote(**{part.name: stored[part.name] for part in fields(FeedNote) if part.name in stored})


class Journal:
    """The clusterer's state and every source's marks, restored as the last commit left them.

    If `is_outdated`, an earlier release saved the state, and `clusters` is empty until it is rebuilt.
    """

    def __init__(self, folder: str, manifest: Manifest, settings: ClusterSettings, scratch: str) -> None:
        self.marks: dict[str, dict[str, Any]] = {}
        self.is_outdated, self._changes = False, 0
        try:
            if _MARKS in manifest.entries:
                self.marks = json.loads(files.read_bytes(files.join(folder, _MARKS)))
            for row in _rows(folder, manifest, ["source", "marks"]):
                self._move(row["source"], json.loads(row["marks"]))
                self._changes += 1
            snapshot = SavedFiles(
                {
                    name: partial(_content, files.join(folder, SNAPSHOT, name))
                    for name in _saved_names(manifest)
                }
            )
            changes = (row["clusters"] for row in _rows(folder, manifest, ["clusters"]))
            self.clusters = ClusterState.restore(settings, scratch, snapshot, filter(None, changes))
        except OutdatedState:
            self.clusters, self.is_outdated = ClusterState(settings, scratch), True
        except (FileNotFoundError, ValueError, KeyError) as error:
            raise UserError(
                f"The feed's state in {folder} is damaged ({error}). Restore the folder from a copy, or "
                f"rebuild it with `newstopics run {folder} --out NEW_DIR`."
            ) from error

    def _move(self, source: str, moved: Marks) -> None:
        for name, mark in moved.items():
            marks = self.marks.setdefault(source, {})
            if mark is None:
                marks.pop(name, None)
            else:
                marks[name] = mark

    def stage_step(
        self, staging: Staging, part: str, source: str, moved: Marks, change: bytes | None
    ) -> None:
        """Stage a row of the journal: the source's marks that `moved`, and the clusterer's `change`."""
        self._move(source, moved)
        self._changes += 1
        staging.append(JOURNAL, pa.table([[source], [json.dumps(moved)], [change]], _SCHEMA), part)

    def needs_checkpoint(self, manifest: Manifest) -> bool:
        """Whether the journal is long, or larger than the files that every checkpoint writes anew.

        This keeps checkpoints a small share of the work, and the journal that a start replays short.
        """
        sizes = {name: entry.size for name, entry in manifest.under(STATE).items()}
        journal = sum(sizes.pop(name) for name in manifest.under(JOURNAL))
        rewritten = sum(size for name, size in sizes.items() if not name.endswith(BLOCK_SUFFIX))
        return self._changes >= _MOST_CHANGES or journal > max(rewritten, _LEAST_BYTES_BETWEEN_CHECKPOINTS)

    def stage_checkpoint(self, staging: Staging, manifest: Manifest) -> list[str]:
        """Stage the state as of `manifest`, less the blocks that it has. Give the files to remove."""
        snapshot, saved = self.clusters.snapshot(), _saved_names(manifest)
        kept = {name for name in saved if name.endswith(BLOCK_SUFFIX) and name in snapshot}
        stage_snapshot(staging, snapshot, kept)
        self._changes = 0
        staging.write_bytes(_MARKS, json.dumps(self.marks).encode())
        return [*(f"{SNAPSHOT}/{name}" for name in saved if name not in kept), *manifest.under(JOURNAL)]


def _saved_names(manifest: Manifest) -> list[str]:
    return [name.removeprefix(f"{SNAPSHOT}/") for name in manifest.under(SNAPSHOT)]


def _rows(folder: str, manifest: Manifest, columns: list[str]) -> Iterator[dict[str, Any]]:
    for name in manifest.under(JOURNAL):
        yield from files.read_table(files.join(folder, name), columns).to_pylist()


def _content(path: str) -> bytes | Path:
    return files.read_bytes(path) if files.is_remote(path) else Path(path)
