"""Fail each S3 request, or each local write, of a run and of a feed: `python -m benchmarks.faults`.

For every n, the command's nth request or write fails. The command must then succeed, or fail with one line
and be completed by a restart. Either way, the folder must end up with every record exactly once.

A request that meets a 503 or a broken connection is repeated and the command goes on, so one run can give
these to every request. Any other fault takes a run for each n.
"""

import argparse
import errno
import io
import itertools
import json
import os
import re
import tempfile
import uuid
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, redirect_stderr, redirect_stdout
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any
from unittest.mock import patch

from ldatransforms.results import open_results
from ldatransforms.store import files, outages
from ldatransforms.store.manifest import latest_manifest
from pipelines.cli.main import main as newstopics
from pipelines.feed import journal, retrying
from tests.s3_proxy import DROP, LOSE, Proxy, s3_proxy
from tests.servers import s3_server

PASSING_FAULTS = (503, DROP, LOSE)
_RECORDS = [{"id": str(number), "title": f"第{number}号台风登陆，港口停航"} for number in range(6)]

# Given n, makes the nth operation fail, and gives a function that says how many were attempted.
Injector = Callable[[int], AbstractContextManager[Callable[[], int]]]


@dataclass(frozen=True)
class Scenario:
    """A command whose --out, below `root`, starts as a copy of the folder `before`."""

    arguments: list[str]
    before: str
    root: str

    def new_folder(self) -> str:
        out = files.join(self.root, uuid.uuid4().hex[:8])
        for name in files.list_files(self.before):
            files.upload(files.join(self.before, name), files.join(out, name))
        return out


def scenario(command: str, folder: Path, root: str) -> Scenario:
    """A run that replaces a result, or a feed that adds to one. Half the records are there already."""
    lines = [json.dumps(record).encode() + b"\n" for record in _RECORDS]
    source, before = str(folder / "news.jsonl"), str(folder / "before")
    files.write_bytes(source, b"".join(lines[:3]))
    options = ["--until-idle"] if command == "follow" else ["--overwrite", "--threads", "1"]
    options += ["--topics", "2", "--sweeps", "2"]
    if message := _attempt([command, source, *options], before):
        raise AssertionError(message)
    source = source if command == "follow" else files.join(root, "news.jsonl")
    files.write_bytes(source, b"".join(lines) + b"broken\n")
    return Scenario([command, source, *options], before, root)


@contextmanager
def failing_request(proxy: Proxy, fault: object, lasting: bool, n: int) -> Iterator[Callable[[], int]]:
    """Fail the nth request to S3, and if the fault is `lasting`, all later ones, with no time to wait."""
    proxy.reset(lambda request: fault if request.number == n or (lasting and request.number > n) else None)
    with (
        patch.multiple(
            outages, _FIRST_PAUSE_SECONDS=0, _TIDYING_SECONDS=0, PATIENCE_SECONDS=30 * (not lasting)
        ),
        patch.object(retrying, "IDLE_RUN_PATIENCE_SECONDS", 0),
    ):
        try:
            yield partial(len, proxy.seen)
        finally:
            proxy.reset()


@contextmanager
def failing_write(number: int, lasting: bool, n: int) -> Iterator[Callable[[], int]]:
    """Fail the nth write, flush, rename or deletion with the errno `number`. A failed write leaves half."""
    attempted: list[int] = []
    turns, create_file = itertools.count(), files.create_file

    def is_due() -> bool:
        attempted.append(turn := next(turns))
        return turn == n or (lasting and turn > n)

    def failing(action: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
        if is_due():
            raise OSError(number, os.strerror(number))
        return action(*arguments, **options)

    @contextmanager
    def cut_short(path: files.StrPath) -> Iterator[Any]:
        with create_file(path) as file:
            yield file
        if is_due():
            os.truncate(path, os.path.getsize(path) // 2)
            raise OSError(number, os.strerror(number))

    with ExitStack() as stack:
        stack.enter_context(patch.object(files, "create_file", cut_short))
        for owner, name in ((os, "fsync"), (os, "replace"), (files, "delete"), (files, "delete_folder")):
            stack.enter_context(patch.object(owner, name, partial(failing, getattr(owner, name))))
        yield partial(len, attempted)


def fail_every_request(case: Scenario, proxy: Proxy) -> int:
    """Run the command once, with each request meeting all the passing faults in turn. Gives their number."""
    out, tries = case.new_folder(), defaultdict(lambda: itertools.cycle([*PASSING_FAULTS, None]))
    proxy.reset(lambda request: next(tries[request.command, request.path]))
    with patch.multiple(outages, _FIRST_PAUSE_SECONDS=0, _TIDYING_SECONDS=0):
        message, requests = _attempt(case.arguments, out), len(proxy.seen) // (len(PASSING_FAULTS) + 1)
    proxy.reset()
    if message:
        raise AssertionError(message)
    check_folder(out, "After the passing faults")
    return requests


def sweep(case: Scenario, inject: Injector, every: int = 1) -> Counter[str]:
    """Fail the first operation, then each `every`th up to the last, and count how the command ended."""
    endings: Counter[str] = Counter()
    restarted_from = set()
    for n in itertools.count(0, every):
        out = case.new_folder()
        with inject(n) as attempted:
            message = _attempt(case.arguments, out)
        # Many faults leave the same files behind, and one restart from those is enough.
        left = tuple(re.sub("[0-9a-f]{12}", "", name) for name in files.list_files(out))
        state = (latest_manifest(out).number, *sorted(left))
        if message and state not in restarted_from:
            if again := _attempt(case.arguments, out):
                raise AssertionError(f"After fault {n} ({message}), the restart failed: {again}")
            restarted_from.add(state)
            check_folder(out, f"After fault {n} ({message})")
        elif not message:
            check_folder(out, f"After fault {n}")
        if attempted() <= n:
            return endings
        endings["failed" if message else "succeeded"] += 1
    raise AssertionError


def _attempt(arguments: list[str], out: str) -> str:
    """Run a command in this process, with a checkpoint after each step. Gives its one-line error, if any."""
    message, printed = "", io.StringIO()
    with (
        redirect_stdout(printed),
        redirect_stderr(printed),
        patch.object(journal, "_LEAST_BYTES_BETWEEN_CHECKPOINTS", 0),
    ):
        try:
            newstopics([*arguments, "--out", out])
        except SystemExit as stopped:
            message = str(stopped.code)
    if "\n" in message or "Traceback" in printed.getvalue():
        raise AssertionError(f"More than one line: {message}\n{printed.getvalue()}")
    return message


def check_folder(out: str, when: str) -> None:
    """Raise AssertionError unless our reader and a plain Parquet reader both find each record once."""

    def column(table: str, name: str) -> list[Any]:
        paths = (files.join(out, table, part) for part in files.list_files(files.join(out, table)))
        return sorted(value for path in paths for value in files.read_table(path, [name])[name].to_pylist())

    results, ids = open_results(out), [record["id"] for record in _RECORDS]
    found = (
        sorted(results.articles(["id"])["id"].to_pylist()),
        column("articles", "id"),
        len(column("rejected", "raw")),
        sum(results.stories["size"].to_pylist()),
        results.snapshot.manifest.entries.keys() - files.list_files(out).keys(),
    )
    if found != (ids, ids, 1, len(ids), set()):
        raise AssertionError(
            f"{when}, the ids, plain ids, rejects, story sizes and missing files are {found}"
        )


def main(stores: list[str], commands: list[str], every: int, lasting: bool) -> None:
    for store, command in itertools.product(stores, commands):
        with ExitStack() as stack:
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            if store == "s3":
                stack.enter_context(s3_server(Path(stack.enter_context(tempfile.TemporaryDirectory()))))
                proxy = stack.enter_context(s3_proxy())
                case = scenario(command, folder, "s3://news/faults")
                print(f"s3, {command}, {PASSING_FAULTS}: succeeded {fail_every_request(case, proxy)}")
                name = 503 if lasting else 403
                inject = partial(failing_request, proxy, name, lasting)
            else:
                case = scenario(command, folder, str(folder / "root"))
                name = errno.errorcode[number := errno.ENOSPC if lasting else errno.EIO]
                inject = partial(failing_write, number, lasting)
            endings = ", ".join(f"{ending} {count}" for ending, count in sweep(case, inject, every).items())
            print(f"{store}, {command}, {name}{' from then on' * lasting}: {endings}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks.faults", description=__doc__)
    parser.add_argument("--stores", nargs="+", choices=("disk", "s3"), default=["disk", "s3"])
    parser.add_argument("--commands", nargs="+", choices=("run", "follow"), default=["run", "follow"])
    parser.add_argument("--every", type=int, default=1, metavar="N", help="fail only every Nth operation")
    parser.add_argument("--lasting", action="store_true", help="fail all the later operations too")
    main(**vars(parser.parse_args()))
