import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

from ldatransforms.store.temporary import temporary_folder

HOLD = """
import sys
from ldatransforms.store.temporary import temporary_folder
with temporary_folder(sys.argv[1]) as folder:
    open(folder + "/work", "w").close()
    print(folder + "/work", flush=True)
    sys.stdin.read()
"""


@contextmanager
def holder(parent):
    """Another process that has a working file in a folder below `parent`, and that file."""
    command = [sys.executable, "-c", HOLD, parent]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        yield process, Path(process.stdout.readline().strip())


def test_a_killed_process_is_tidied_up_after_and_a_live_one_is_left_alone(tmp_path):
    with holder(tmp_path) as (_, kept), holder(tmp_path) as (killed, abandoned):
        killed.kill()
        killed.wait()
        assert abandoned.exists()
        with temporary_folder(tmp_path):
            assert kept.exists() and not abandoned.exists()
    assert not list(tmp_path.iterdir())


def test_an_error_leaves_nothing(tmp_path):
    with pytest.raises(KeyError), temporary_folder(tmp_path) as folder:
        assert not list(Path(folder).iterdir())
        Path(folder, "work").touch()
        raise KeyError
    assert not list(tmp_path.iterdir())


def test_a_link_with_our_name_is_not_followed(tmp_path):
    (tmp_path / "theirs" / "files").mkdir(parents=True)
    (tmp_path / "theirs" / "lock").touch()
    (tmp_path / "newstopics-work-link").symlink_to(tmp_path / "theirs")
    with temporary_folder(tmp_path):
        assert (tmp_path / "theirs" / "files").exists()
