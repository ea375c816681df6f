"""A million generated articles on Dask: `python -m benchmarks.million [--articles N] [--workers N...]`.

For each number of workers, of one thread each, it gives every stage's time and every process's memory.
It scores the stories beside those of a run on the first tenth alone. It needs about 8 GB of temporary files.
"""

import argparse
import os
import resource
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import psutil
from distributed import Client

from benchmarks.generated import write_generated
from ldatransforms import Settings, open_results, progress
from ldatransforms.clustering.evaluation.labels import compare, labels_of
from ldatransforms.store import files
from pipelines.batch import run_batch
from pipelines.dask_cluster import local_cluster

# The steps that take one shard at a time, and so spread over any number of workers.
SHARDED = {"Reading", "Sorting", "Ordering", "Tokenising", "Inferring topics", "Weighing terms", "Writing"}
WARM_UP_ARTICLES = 6000  # two shards

_in_worker = ExitStack()
_sharded_seconds = [0.0]


def _time_sharded_steps() -> None:
    @contextmanager
    def timed(description: str, _total: int | None) -> Iterator[progress.Advance]:
        start = time.process_time()
        yield lambda done: None
        if description in SHARDED:
            _sharded_seconds[0] += time.process_time() - start

    _in_worker.enter_context(progress.shown_by(timed))


def _sharded_so_far() -> float:
    return _sharded_seconds[0]


def _peak_megabytes() -> int:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> (20 if sys.platform == "darwin" else 10)


class _Meter:
    """Adds up, for each stage that the driver announces, what every process spent."""

    def __init__(self, client: Client, out: Path) -> None:
        self.stages: dict[str, Counter[str]] = {}
        self.most_disk = 0
        self._client, self._out = client, out
        self._processes = [psutil.Process(pid) for pid in (os.getpid(), *client.run(os.getpid).values())]

    def reading(self) -> Counter[str]:
        sharded = sum(self._client.run(_sharded_so_far).values())
        cpu = sum(sum(process.cpu_times()[:2]) for process in self._processes)
        return Counter(wall=time.perf_counter(), cpu=cpu, sharded=sharded)

    def peaks(self) -> str:
        return f"{_peak_megabytes():,} | {max(self._client.run(_peak_megabytes).values()):,}"

    @contextmanager
    def task(self, description: str, _total: int | None) -> Iterator[progress.Advance]:
        before = self.reading()
        yield lambda done: None
        self.stages[description] = spent = self.reading() - before
        self.most_disk = max(self.most_disk, sum(files.list_files(self._out).values()))
        self.show(description, spent)

    def show(self, name: str, spent: Counter[str]) -> None:
        serial = spent["cpu"] - spent["sharded"]
        print(
            f"| {name} | {spent['wall']:.1f} | {spent['cpu']:.1f} | {serial:.1f} | {self.peaks()} |",
            flush=True,
        )


def measure(source: Path, warm_up: Path, out: Path, workers: int) -> None:
    """Run as `newstopics run --runner DaskRunner --threads 1` does. The scheduler is in this process."""
    with local_cluster(workers) as cluster, Client(cluster, set_as_default=False) as client:
        options = {
            "runner": "DaskRunner",
            "beam_options": [f"--dask_client_address={cluster.scheduler_address}"],
        }
        settings = Settings(threads=1)
        run_batch([warm_up], out, settings, overwrite=True, **options)
        client.run(_time_sharded_steps)
        meter = _Meter(client, out)
        print("| Stage | Wall s | CPU s | Serial CPU s | Driver's peak MB | Workers' peak MB |")
        print("|---|--:|--:|--:|--:|--:|")
        before = meter.reading()
        with progress.shown_by(meter.task):
            run_batch([source], out, settings, overwrite=True, **options)
        total = meter.reading() - before
        meter.show("Plan, commit and report", total - sum(meter.stages.values(), Counter()))
        meter.show("All", total)
    print(f"\nSerial share of CPU time: {1 - total['sharded'] / total['cpu']:.0%}")
    sizes = (source.stat().st_size, meter.most_disk, sum(files.list_files(out).values()))
    print(
        "Megabytes of input {:,}, in --out at most {:,}, in the result {:,}".format(*(n >> 20 for n in sizes))
    )


def print_scores(out: Path) -> None:
    for label, column in (("label", "story_id"), ("angle", "subtopic_id")):
        table = open_results(out).articles([label, column])
        tenth = -(-len(table) // 10)
        parts = [table, *(table.slice(start, tenth) for start in range(0, len(table), tenth))]
        whole, *tenths = (f"{compare(labels_of(p, label), p[column]).scores.bcubed_f1:.3f}" for p in parts)
        print(f"B-cubed F1 of {column} {whole}; within each tenth {' '.join(tenths)}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.million", description=__doc__)
    parser.add_argument("--articles", type=int, default=1_000_000)
    parser.add_argument("--workers", type=int, nargs="+", default=[1, 2])
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        source, warm_up, out = Path(name, "news.jsonl"), Path(name, "warm-up.jsonl"), Path(name, "out")
        _in_new_process(partial(write_generated, seed=1), warm_up, WARM_UP_ARTICLES)
        for articles, counts in ((args.articles // 10, args.workers[-1:]), (args.articles, args.workers)):
            _in_new_process(write_generated, source, articles)
            for workers in counts:
                print(f"\n{articles:,} articles, workers: {workers}\n", flush=True)
                _in_new_process(measure, source, warm_up, out, workers)
                _in_new_process(print_scores, out)


def _in_new_process(function: Callable[..., None], *arguments: object) -> None:
    """A process's peak memory never falls, and its children start with it."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        pool.submit(function, *arguments).result()


if __name__ == "__main__":
    from benchmarks.million import main  # noqa: F811 (workers find functions by their module's name)

    main()
