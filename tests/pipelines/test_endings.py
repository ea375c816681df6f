"""How a command ends when it is interrupted or a disk is full."""

import errno
import resource
import subprocess
import sys
import tempfile

import pytest

from ldatransforms.store import files
from pipelines.report.write_errors import explained

# Presses Ctrl-C from within a step of the Beam pipeline, when it first writes a file.
INTERRUPTED = """
import signal
from ldatransforms.store import files
from pipelines.cli.main import command
signal.signal(signal.SIGINT, signal.default_int_handler)
files.create_file = lambda path: signal.raise_signal(signal.SIGINT)
command()
"""


def test_ctrl_c_in_a_run_gives_one_line_and_leaves_nothing(sample_path, tmp_path):
    command = [sys.executable, "-c", INTERRUPTED, "run", sample_path, "--out", tmp_path / "out"]
    ended = subprocess.run(command, capture_output=True, text=True)
    assert (ended.returncode, ended.stderr) == (130, "newstopics: interrupted.\n")
    assert not (tmp_path / "out").exists()


def test_a_full_disk_is_named(tmp_path, monkeypatch, s3_folder):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "temporary"))
    (tmp_path / "temporary").mkdir()
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, before[1]))
    try:
        with pytest.raises(OSError) as in_out:
            files.write_bytes(tmp_path / "out/a", bytes(1000))
        with pytest.raises(OSError) as in_spool, files.replacing(f"{s3_folder}/a") as file:
            file.write(bytes(1000))
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
    message = explained(in_out.value, tmp_path / "out")
    assert f"Cannot write to {tmp_path}/out/a: the disk is full" in message and "TMPDIR" not in message
    for error in (in_spool.value, OSError(errno.ENOSPC, "No space left on device")):
        message = explained(error, s3_folder)
        assert f"Cannot write to {tmp_path}/temporary" in message and "set TMPDIR" in message
