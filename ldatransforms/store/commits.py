"""The commit protocol that every writer follows: stage, sync, record in a manifest, publish.

Writing the manifest is the commit. Before it, a crash leaves the result as it was. After it, our readers
see the new result whole, and the next writer finishes publishing.
"""

import os
import posixpath
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from typing import Any, Self

import pyarrow as pa

from ldatransforms.errors import UserError
from ldatransforms.store import files
from ldatransforms.store.changes import notes_of_replacement
from ldatransforms.store.locks import sole_writer
from ldatransforms.store.manifest import (
    ARTICLES,
    MANIFESTS,
    PRIVATE,
    STAGING,
    TABLES,
    Entry,
    Manifest,
    latest_manifest,
    manifest_numbers,
    manifest_path,
)
from ldatransforms.store.staging import Staging

# Removed first and published last, so that a folder that has it is complete.
LAST_FILE = "stories.parquet"
# Not Parquet. It lies among the articles while a new result's files arrive one by one, so that another tool
# fails instead of reading only some of them.
_BARRIER = f"{ARTICLES}/incomplete.parquet"


class Writer:
    """The only writer of a result folder, for the length of a `with` block.

    Entering finishes the commit that a killed writer had recorded, and drops what it had only staged,
    apart from `adopt` and its working files. `manifest` is the latest commit.
    """

    def __init__(self, folder: files.StrPath, adopt: Staging | None = None) -> None:
        self.folder = files.absolute(folder)
        self.manifest = Manifest()
        self._adopted = adopt
        # True from the attempt to record a manifest until its files are published.
        self._unfinished = False
        self._exit = ExitStack()
        self._tidier = ThreadPoolExecutor(1)

    def __enter__(self) -> Self:
        if files.info(self.folder).is_file:
            raise UserError(f"{self.folder} is a file. Results go to a folder: choose another --out.")
        with ExitStack() as stack:
            if not files.is_remote(self.folder):
                stack.callback(self._remove_empty_folders, files.exists(self.folder))
            stack.enter_context(sole_writer(self.folder))
            self.manifest = latest_manifest(self.folder)
            self._publish()
            if files.is_remote(self.folder):
                # Taking the next number fences off a writer that outlived its lease.
                self._record(replace(self.manifest, number=self.manifest.number + 1, staging="", removed=[]))
            self._drop_staging(keep=[self._adopted.path(), self._adopted.scratch()] if self._adopted else [])
            stack.callback(self._drop_uncommitted)
            stack.enter_context(self._tidier)
            self._exit = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._exit.close()

    def begin(self) -> Staging:
        """A new, empty place for the files of a commit."""
        return Staging(self.folder)

    def commit(
        self,
        staging: Staging,
        notes: Mapping[str, Any] | None = None,
        *,
        remove: Iterable[str] = (),
        compacted: Mapping[str, Sequence[str]] | None = None,
        replace_all: bool = False,
    ) -> None:
        """Make the staged files, the removals and the `notes` take effect together.

        A staged file replaces ours of the same name. `notes` update the manifest's, key by key. `compacted`
        maps a staged table file to the neighbouring files whose rows it holds, and whose place it takes.
        With `replace_all`, nothing of the earlier result is kept.

        Raises OSError, with nothing changed, if a staged file is missing or short. If it fails later, the
        commit may or may not have happened: this writer then refuses others, and the next one sorts it out.
        """
        if self._unfinished:
            raise OSError(f"An earlier commit to {self.folder} failed. Start again.")
        old, number = self.manifest, self.manifest.number + 1
        try:
            staged = _staged_entries(staging, number)
            _check_staged(staging, staged, old, compacted or {})
        except OSError:
            # A writer that takes over deletes what the one before it had staged.
            if max(manifest_numbers(self.folder), default=0) > old.number:
                raise self._taken_over() from None
            raise
        self.refuse_foreign(staged)
        successors = {source: name for name, sources in (compacted or {}).items() for source in sources}
        dropped = set(old.entries if replace_all else remove)
        order = [successors.get(name, name) for name in old.entries if name not in dropped]
        entries = {name: staged.get(name) or old.entries[name] for name in (*order, *staged)}
        files.sync([*map(staging.path, staged), *self._folders(map(staging.path, staged))])
        self._unfinished = True
        self._record(
            Manifest(
                number=number,
                lineage=staging.token if replace_all or not old.lineage else old.lineage,
                entries=entries,
                notes={**(notes_of_replacement(old) if replace_all else old.notes), **(notes or {})},
                staging=staging.token,
                removed=[name for name in old.entries if name not in entries or replace_all],
            )
        )
        self._publish()
        self._unfinished = False
        # This can take seconds. If it fails, the next writer tries again.
        self._tidier.submit(files.delete_folder, staging.scratch())

    def refuse_foreign(self, names: Iterable[str]) -> None:
        """Raise UserError if writing any of `names` would replace, or mix with, files that are not ours."""
        for name in names:
            path = files.join(self.folder, name)
            ours = name in self.manifest.entries or self.manifest.under(name)
            if not ours and (files.info(path).is_file or files.list_files(path)):
                raise UserError(f"{path} is not from a result of ours. Move it, or choose another --out.")

    def _record(self, manifest: Manifest) -> None:
        try:
            files.write_new(manifest_path(self.folder, manifest.number), manifest.to_bytes())
            numbers = manifest_numbers(self.folder)
            if max(numbers, default=0) > manifest.number:
                raise FileExistsError
        except FileExistsError:
            raise self._taken_over() from None
        if manifest.number not in numbers:
            raise OSError(f"{self.folder} does not list the manifest just written to it. Start again.")
        if not self.manifest.number and not files.is_remote(self.folder):
            files.sync([files.join(self.folder, PRIVATE), self.folder, posixpath.dirname(self.folder)])
        self.manifest = manifest
        for number in numbers[:-1]:
            files.delete(manifest_path(self.folder, number))

    def _taken_over(self) -> UserError:
        return UserError(f"Another process has taken over {self.folder}; this one stops.")

    def _publish(self) -> None:
        """Bring the visible files in line with the manifest. It can be repeated after a crash."""
        manifest = self.manifest
        staging = Staging(self.folder, manifest.staging)
        if not manifest.staging:
            return
        waiting = [name for name in files.list_files(staging.path()) if name in manifest.entries]
        gone = [name for name in manifest.removed if name not in manifest.entries or name in waiting]
        has_barrier = manifest.lineage == manifest.staging and bool(waiting)
        if LAST_FILE in gone:
            files.delete(files.join(self.folder, LAST_FILE))
        if has_barrier:
            with files.create_file(files.join(self.folder, _BARRIER)) as file:
                file.write(b"A new result is being moved into this folder.\n")
        for name in gone:
            files.delete(files.join(self.folder, name))
        for name in waiting:
            if name != LAST_FILE:
                files.move(staging.path(name), files.join(self.folder, name))
        if manifest.lineage == manifest.staging:
            files.delete(files.join(self.folder, _BARRIER))
        if LAST_FILE in waiting:
            files.move(staging.path(LAST_FILE), files.join(self.folder, LAST_FILE))
        touched = self._folders(files.join(self.folder, name) for name in (*gone, *waiting))
        files.sync(filter(os.path.isdir, touched))
        files.delete_folder(staging.path())

    def _folders(self, paths: Iterable[str]) -> set[str]:
        """The folders above `paths`, up to the result folder."""
        folders = set()
        for path in paths:
            while path != self.folder:
                folders.add(path := posixpath.dirname(path))
        return folders

    def _drop_uncommitted(self) -> None:
        if self._unfinished:  # a manifest whose request timed out may still arrive, and need its files
            return
        with suppress(OSError):
            # Only a manifest that is still ours shows that the other staged files are abandoned.
            if latest_manifest(self.folder).number == self.manifest.number:
                self._drop_staging(keep=[Staging(self.folder, self.manifest.staging).path()])

    def _drop_staging(self, keep: Sequence[str]) -> None:
        for token in files.list_folders(files.join(self.folder, STAGING)):
            if (path := files.join(self.folder, STAGING, token)) not in keep:
                files.delete_folder(path)

    def _remove_empty_folders(self, keep_top: bool) -> None:
        for name in (STAGING, MANIFESTS, PRIVATE, *(() if keep_top else ("",))):
            with suppress(OSError):
                os.rmdir(files.join(self.folder, name))


@contextmanager
def rehearsal(staging: Staging, notes: Mapping[str, Any]) -> Iterator[Writer]:
    """A writer that treats a whole staged result as a folder of its own, which no reader sees.

    Afterwards `staging` holds the files as that writer's commits left them, and its manifest has their notes.
    """
    folder, entries = staging.path(), _staged_entries(staging, 0)
    _check_staged(staging, entries, Manifest(), {})
    files.write_bytes(manifest_path(folder, 1), Manifest(1, staging.token, entries, dict(notes)).to_bytes())
    with Writer(folder) as writer:
        yield writer
    for name in files.list_files(folder).keys() - writer.manifest.entries.keys():
        files.delete(staging.path(name))
    staging.written.update({name: entry.size for name, entry in writer.manifest.entries.items()})


def _staged_entries(staging: Staging, number: int) -> dict[str, Entry]:
    entries = {}
    for name, size in files.list_files(staging.path()).items():
        try:
            rows = files.count_rows(staging.path(name)) if posixpath.dirname(name) in TABLES else 0
        except pa.ArrowInvalid as error:
            raise _not_stored(staging, name) from error
        entries[name] = Entry(size, number, rows)
    return entries


def _check_staged(
    staging: Staging, staged: Mapping[str, Entry], old: Manifest, compacted: Mapping[str, Sequence[str]]
) -> None:
    """A commit deletes the files that it replaces, so the store must really hold their successors."""
    for name, size in staging.written.items():
        if name not in staged or staged[name].size != size:
            raise _not_stored(staging, name)
    for name, sources in compacted.items():
        if name not in staged or staged[name].rows != sum(old.entries[source].rows for source in sources):
            raise _not_stored(staging, name)


def _not_stored(staging: Staging, name: str) -> OSError:
    return OSError(f"{staging.path(name)} was not stored whole, so nothing was committed. Start again.")
