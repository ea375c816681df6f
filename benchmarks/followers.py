"""`newstopics` in a process of its own, and what Linux says that process uses."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path

from benchmarks.crawlers import folder_crawler
from ldatransforms.store.manifest import latest_manifest

_COMMAND = [sys.executable, "-m", "pipelines"]
_KINDS = ("articles", "rejected", "repeats")


def seconds_of(*arguments: object) -> float:
    start = time.perf_counter()
    subprocess.run([*_COMMAND, *map(str, arguments)], check=True, capture_output=True)
    return time.perf_counter() - start


@contextmanager
def follower(source: str, out: Path) -> Iterator[subprocess.Popen]:
    """A running feed, whose standard output has a line of JSON for each step. It ends on SIGTERM."""
    with subprocess.Popen(
        [*_COMMAND, "follow", source, "--out", out, "--json"], stdout=subprocess.PIPE
    ) as process:
        try:
            yield process
        finally:
            process.terminate()
            process.communicate()
    if process.returncode:
        raise RuntimeError(f"The feed ended with exit code {process.returncode}.")


def replay(messages: Iterable[bytes], step: int, folder: Path) -> list[dict]:
    """Follow from cold into `folder`/out: one article, then batches that grow to `step`, one at a time.

    Gives each step's figures, with the process's `megabytes` and `cpu_seconds` and the committed `files`.
    """
    waiting, sent, steps = iter(messages), 0, []
    with folder_crawler(folder, 1 << 24) as crawler, follower(crawler.address, folder / "out") as process:
        while batch := list(islice(waiting, min(max(sent, 1), step))):
            crawler.send(batch)
            sent += len(batch)
            while not steps or sum(steps[-1][f"{kind}_total"] for kind in _KINDS) < sent:
                steps.append(json.loads(process.stdout.readline()))
                files = len(latest_manifest(str(folder / "out")).entries)
                used = {"megabytes": resident_megabytes(process.pid), "cpu_seconds": cpu_seconds(process.pid)}
                steps[-1] |= {**used, "files": files}
    return steps


def cpu_seconds(pid: int) -> float:
    user, system = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def resident_megabytes(pid: int) -> float:
    return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 1e6
