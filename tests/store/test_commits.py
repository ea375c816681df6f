import itertools
import json
import os

import pyarrow as pa
import pyarrow.dataset as ds
import pytest

from ldatransforms.errors import UserError
from ldatransforms.store import files
from ldatransforms.store.commits import Writer
from ldatransforms.store.manifest import ARTICLES, manifest_path
from ldatransforms.store.snapshot import Snapshot, is_result
from ldatransforms.store.staging import Staging


@pytest.fixture(params=["disk", "s3"])
def folder(request, tmp_path):
    return str(tmp_path / "out") if request.param == "disk" else request.getfixturevalue("s3_folder")


def stage(writer, numbers):
    staging = writer.begin()
    for number in numbers:
        staging.append(ARTICLES, pa.table({"n": [number]}), f"{number:04d}")
    staging.write_bytes("stories.parquet", str(numbers[-1]).encode())
    return staging


def commit(folder, numbers, **options):
    with Writer(folder) as writer:
        writer.commit(stage(writer, numbers), {"last": numbers[-1]}, **options)


def numbers_in(snapshot):
    return [number for part in snapshot.parts(ARTICLES) for number in part["n"].to_pylist()]


def seen_by_other_tools(folder):
    path, filesystem = files.join(folder, ARTICLES), None
    if files.is_remote(path):
        path = path.removeprefix("s3://")
        filesystem = pa.fs.S3FileSystem(endpoint_override=os.environ["AWS_ENDPOINT_URL"], region="us-east-1")
    return sorted(ds.dataset(path, filesystem=filesystem).to_table()["n"].to_pylist())


def test_commits_append_and_replace(folder):
    commit(folder, [1, 2])
    commit(folder, [3])
    assert numbers_in(Snapshot(folder)) == seen_by_other_tools(folder) == [1, 2, 3]
    commit(folder, [7], replace_all=True)
    assert numbers_in(Snapshot(folder)) == seen_by_other_tools(folder) == [7]


def test_what_is_only_staged_is_never_seen(folder):
    with Writer(folder) as writer:
        stage(writer, [1])
    assert not is_result(folder)
    assert files.list_files(files.join(folder, ARTICLES)) == {}


def test_a_second_writer_is_refused(folder):
    with Writer(folder), pytest.raises(UserError, match="Another process"), Writer(folder):
        pass
    commit(folder, [1])


def test_a_file_that_is_not_ours_is_kept(folder):
    files.write_bytes(files.join(folder, "stories.parquet"), b"mine")
    with pytest.raises(UserError, match="not from a result of ours"):
        commit(folder, [1], replace_all=True)
    assert files.read_bytes(files.join(folder, "stories.parquet")) == b"mine"


def test_replacing_a_result_spares_the_users_files_in_it(folder):
    commit(folder, [1])
    files.write_bytes(files.join(folder, "notes.txt"), b"mine")
    commit(folder, [2], replace_all=True)
    assert files.read_bytes(files.join(folder, "notes.txt")) == b"mine"


def test_a_snapshot_outlasts_compaction_and_later_commits(folder):
    commit(folder, [1, 2])
    before = Snapshot(folder)
    commit(folder, [3])
    with Writer(folder) as writer:
        staging = writer.begin()
        staging.append(ARTICLES, pa.table({"n": [1, 2, 3]}))
        writer.commit(staging, compacted={staging.part_name(ARTICLES): list(writer.manifest.under(ARTICLES))})
    assert numbers_in(before) == [1, 2]
    assert numbers_in(Snapshot(folder)) == seen_by_other_tools(folder) == [1, 2, 3]


class Killed(BaseException):
    pass


@pytest.mark.parametrize("replace_all", [False, True])
def test_a_kill_at_any_step_leaves_the_old_result_or_the_new(tmp_path, monkeypatch, replace_all):
    old, new = [1, 2], [3, 4] if replace_all else [1, 2, 3, 4]
    outcomes = []
    for survived in itertools.count():
        folder = str(tmp_path / str(survived))
        commit(folder, old)
        steps = itertools.count()

        def mortal(action, survived=survived, steps=steps):
            def act(*arguments):
                if next(steps) >= survived:  # and every later step, so that nothing tidies up
                    raise Killed
                return action(*arguments)

            return act

        with monkeypatch.context() as patch:
            for name in ("write_new", "move", "delete", "delete_folder", "sync", "create_file"):
                patch.setattr(files, name, mortal(getattr(files, name)))
            try:
                commit(folder, [3, 4], replace_all=replace_all)
                break
            except Killed:
                pass
        snapshot = Snapshot(folder)
        found = numbers_in(snapshot)
        assert found in (old, new)
        assert snapshot.contents["stories.parquet"] == str(found[-1]).encode()
        assert snapshot.manifest.notes["last"] == found[-1]
        if replace_all and os.path.exists(f"{folder}/stories.parquet"):
            assert seen_by_other_tools(folder) in (old, new)
        with Writer(folder):
            assert seen_by_other_tools(folder) == found
        outcomes.append(found)
    assert outcomes[0] == old and outcomes[-1] == new


@pytest.mark.parametrize(
    ("change", "message"),
    [({"format_version": 999}, "newer"), ({"removed": ["../mine"]}, "damaged"), ({"entries": 3}, "damaged")],
)
def test_a_newer_or_damaged_manifest_is_named(tmp_path, change, message):
    commit(str(tmp_path), [1])
    path = manifest_path(str(tmp_path), 1)
    files.write_bytes(path, json.dumps(json.loads(files.read_bytes(path)) | change).encode())
    with pytest.raises(UserError, match=message):
        Snapshot(tmp_path)


@pytest.mark.parametrize("name", ["stories.parquet", "articles"])
@pytest.mark.parametrize("damage", [files.delete, lambda path: files.write_bytes(path, b"")])
def test_a_commit_with_a_missing_or_short_file_changes_nothing(tmp_path, name, damage):
    commit(tmp_path, [1])
    with Writer(tmp_path) as writer:
        staging = stage(writer, [2])
        damage(staging.path(next(each for each in staging.written if each.startswith(name))))
        with pytest.raises(OSError, match="not stored whole"):
            writer.commit(staging, replace_all=True)
    assert numbers_in(Snapshot(tmp_path)) == seen_by_other_tools(tmp_path) == [1]


def test_a_compaction_that_lost_rows_is_not_committed(tmp_path):
    commit(tmp_path, [1, 2])
    with Writer(tmp_path) as writer, pytest.raises(OSError, match="not stored whole"):
        staging = writer.begin()
        staging.append(ARTICLES, pa.table({"n": [1]}))
        writer.commit(staging, compacted={staging.part_name(ARTICLES): list(writer.manifest.under(ARTICLES))})
    assert numbers_in(Snapshot(tmp_path)) == [1, 2]


def test_no_commit_follows_one_that_was_not_published(tmp_path, monkeypatch):
    with Writer(tmp_path) as writer:
        with monkeypatch.context() as patch, pytest.raises(FileNotFoundError):
            patch.setattr(files, "move", lambda source, target: os.stat(f"{source}-missing"))
            writer.commit(stage(writer, [1]))
        with pytest.raises(OSError, match="earlier commit"):
            writer.commit(stage(writer, [2]))
    commit(tmp_path, [2])
    assert numbers_in(Snapshot(tmp_path)) == seen_by_other_tools(tmp_path) == [1, 2]


def test_adopted_working_files_last_until_the_commit(tmp_path):
    """A step that is retried before its commit reads them again."""
    staging = Staging(str(tmp_path))
    staging.write_bytes("stories.parquet", b"stories")
    files.write_bytes(staging.scratch("names"), b"names")
    with Writer(tmp_path, adopt=staging) as writer:
        assert files.read_bytes(staging.scratch("names")) == b"names"
        writer.commit(staging)
    assert not files.exists(staging.scratch())
