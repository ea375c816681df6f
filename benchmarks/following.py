"""How fast a feed is."""

import gzip
import json
import shutil
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.crawlers import CRAWLERS, Crawler
from benchmarks.followers import cpu_seconds, follower, seconds_of
from benchmarks.rows import Row
from ldatransforms.results import open_results
from ldatransforms.store.manifest import ARTICLES, latest_manifest

_RATE, _LIVE_SECONDS, _IDLE_SECONDS = 100, 30, 4  # long enough to include a revision
_FITTED = 5_000


def measure(data: Path) -> Iterator[Row]:
    with gzip.open(data / "crawl.jsonl.gz") as file:
        lines = file.read().splitlines()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "first.jsonl").write_bytes(b"\n".join(lines[:_FITTED]))
        seconds_of("run", folder / "first.jsonl", "--out", folder / "fitted")
        yield from _catching_up(folder, lines)
        for kind, open_crawler in CRAWLERS.items():
            (place := folder / kind).mkdir()
            shutil.copytree(folder / "fitted", place / "out")
            with open_crawler(place) as crawler:
                yield from _live(kind, crawler, place / "out", lines[_FITTED:])


def _catching_up(folder: Path, lines: list[bytes]) -> Iterator[Row]:
    (source := folder / "crawl.jsonl").write_bytes(b"\n".join(lines))
    model = ("--model", folder / "fitted")
    peer = len(lines) / seconds_of("run", source, "--out", folder / "batch", *model)
    for name, options in {"with --model": model, "from cold": ()}.items():
        ours = len(lines) / seconds_of("follow", source, "--out", folder / name, "--until-idle", *options)
        work = f"`follow` catching up on crawl {name}, whole process"
        yield Row(work, "articles/s", ours, "`run --model`", peer, 0.5)


def _live(kind: str, crawler: Crawler, out: Path, lines: list[bytes]) -> Iterator[Row]:
    first, *lines = lines[: _RATE * _LIVE_SECONDS + 1]
    with follower(crawler.address, out) as process:
        crawler.send([first])
        process.stdout.readline()
        before, start = latest_manifest(str(out)).rows(ARTICLES), time.perf_counter()
        sent, readable = 0, []
        while len(readable) < len(lines) and process.poll() is None:
            due = min(int((time.perf_counter() - start) * _RATE) + 1, len(lines))
            crawler.send(lines[sent:due])
            sent, stored = due, latest_manifest(str(out)).rows(ARTICLES) - before
            readable += [time.perf_counter() - start] * (stored - len(readable))
            time.sleep(1 / _RATE)
        while process.poll() is None and latest_manifest(str(out)).notes["feed"]["reported"][:1] < [
            before + sent
        ]:
            time.sleep(0.2)
        used = cpu_seconds(process.pid)
        time.sleep(_IDLE_SECONDS)
        idle = 100 * (cpu_seconds(process.pid) - used) / _IDLE_SECONDS
    arrivals = {json.loads(line)["id"]: number / _RATE for number, line in enumerate(lines)}
    stored_ids = open_results(out).articles(["id"])["id"].to_pylist()[before:]
    delays = np.array(readable) - [arrivals[name] for name in stored_ids]
    note = f"median {np.median(delays):.2f}, worst {delays.max():.2f}"
    work = f"`follow` on {kind} at {_RATE} articles/s, 95% readable within"
    yield Row(work, "s", float(np.quantile(delays, 0.95)), target=1, higher_is_better=False, note=note)
    yield Row(f"`follow` on {kind}, idle", "% of a core", idle, target=2, higher_is_better=False)
