"""Timing whole processes."""

import os
import subprocess
import sys
import time
from typing import NamedTuple


class Usage(NamedTuple):
    seconds: float
    megabytes: float  # the peak resident memory of the largest process


def python(*arguments: object, **environment: str) -> Usage:
    """Run this interpreter with `arguments`, and with further `environment` variables."""
    command = [sys.executable, *map(str, arguments)]
    start = time.perf_counter()
    # A child inherits its parent's peak memory, so GNU time, which is small, stands between them.
    finished = subprocess.run(
        ["time", "--format=%M", *command], env=os.environ | environment, capture_output=True, text=True
    )
    if finished.returncode:
        raise RuntimeError(f"{command} failed:\n{finished.stderr}")
    return Usage(time.perf_counter() - start, int(finished.stderr.split()[-1]) / 1024)


def newstopics(*arguments: object, **environment: str) -> Usage:
    return python("-m", "pipelines", *arguments, **environment)


def median_of(times: int, *arguments: object) -> Usage:
    """The middle one, by time, of several runs of `newstopics`."""
    return sorted(newstopics(*arguments) for _ in range(times))[times // 2]
