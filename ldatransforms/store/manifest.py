"""The manifest: the record of which files make up a result after a commit."""

import json
from dataclasses import dataclass, field
from typing import Any

from ldatransforms.errors import UserError
from ldatransforms.store import files

# Format 2 added the moves, and lets the last file of a table grow. A format 1 folder is a valid format 2 one.
FORMAT_VERSION = 2

PRIVATE = "_newstopics"
MANIFESTS = f"{PRIVATE}/manifests"
STAGING = f"{PRIVATE}/staging"
STATE = f"{PRIVATE}/state"

# Tables are folders of Parquet files. Rows are only ever added at the end, and keep their order.
ARTICLES, REJECTED = "articles", "rejected"
MERGES, SPLITS, MOVES, OVERWRITTEN, CHANGES = PRIVATE_TABLES = (
    f"{PRIVATE}/merges",
    f"{PRIVATE}/splits",
    f"{PRIVATE}/moves",
    f"{PRIVATE}/overwritten",
    f"{PRIVATE}/changes",
)
TABLES = (ARTICLES, REJECTED, *PRIVATE_TABLES)


@dataclass(frozen=True)
class Entry:
    """A committed file. `commit` is the number of the manifest that added it; `rows` is for `TABLES`."""

    size: int
    commit: int
    rows: int = 0


@dataclass(frozen=True)
class Manifest:
    """The files of a result after one commit, with each table's files in row order.

    The files that this commit added wait in `staging` until they are published, and those in `removed`
    are deleted then. `lineage` changes when the whole result is replaced.
    """

    number: int = 0
    lineage: str = ""
    entries: dict[str, Entry] = field(default_factory=dict)
    notes: dict[str, Any] = field(default_factory=dict)
    staging: str = ""
    removed: list[str] = field(default_factory=list)

    def under(self, folder: str) -> dict[str, Entry]:
        """The files below `folder`. For a table, they are in row order."""
        return {name: entry for name, entry in self.entries.items() if name.startswith(f"{folder}/")}

    def rows(self, table: str) -> int:
        """The number of rows in one of the `TABLES`."""
        return sum(entry.rows for entry in self.under(table).values())

    def places(self, folder: str, name: str) -> list[str]:
        """Where a committed file may be, in the order to try while it is being published."""
        fresh = self.entries[name].commit == self.number
        return [files.join(folder, STAGING, self.staging, name)] * fresh + [files.join(folder, name)]

    def to_bytes(self) -> bytes:
        """The manifest's file."""
        entries = {name: vars(entry) for name, entry in self.entries.items()}
        return json.dumps({"format_version": FORMAT_VERSION, **vars(self), "entries": entries}).encode()


def manifest_path(folder: str, number: int) -> str:
    """Where the manifest of commit `number` is kept."""
    return files.join(folder, MANIFESTS, f"{number:012d}.json")


def manifest_numbers(folder: str) -> list[int]:
    """The numbers of the manifests in `folder`, rising. All but the last are about to be deleted."""
    stems = (name.removesuffix(".json") for name in files.list_files(files.join(folder, MANIFESTS)))
    return sorted(int(stem) for stem in stems if stem.isdecimal())


def latest_manifest(folder: str) -> Manifest:
    """The newest manifest, or an empty one where nothing has been committed."""
    while numbers := manifest_numbers(folder):
        path = manifest_path(folder, numbers[-1])
        try:
            return _parse(files.read_bytes(path), path)
        except FileNotFoundError:
            if manifest_numbers(folder) == numbers:
                raise
    return Manifest()


def _parse(data: bytes, path: str) -> Manifest:
    try:
        fields = json.loads(data)
        version = fields.pop("format_version")
        if version > FORMAT_VERSION:
            raise UserError(f"{path} has format {version}, from a newer ldatransforms. Upgrade to open it.")
        entries = {name: Entry(**entry) for name, entry in fields.pop("entries").items()}
        manifest = Manifest(entries=entries, **fields)
        # A writer deletes what the manifest names, so no name may lead out of the folder.
        for name in (*entries, *manifest.removed, manifest.staging):
            if name.startswith("/") or ".." in name.split("/"):
                raise ValueError(f"{name!r} is outside the result")
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise UserError(f"{path} is damaged ({error}). Restore the folder from a copy.") from error
    return manifest
