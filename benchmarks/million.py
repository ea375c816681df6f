"""A million generated articles on Dask: `python -m benchmarks.million [--articles N] [--workers N...]`.

For each number of workers, of one thread each, it gives every stage's time and every process's memory.
It scores the stories beside those of a run on the first tenth alone. `python -m benchmarks DATA million`
gives only the ratios. It needs about 9 GB of temporary files.
"""

import argparse
import os
import resource
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from typing import Any, NamedTuple

import psutil
from distributed import Client

from benchmarks.generated import write_generated
from benchmarks.rows import Row
from ldatransforms import Settings, open_results, progress
from ldatransforms.clustering.evaluation.labels import compare, labels_of
from ldatransforms.store import files
from pipelines.batch import run_batch
from pipelines.dask_cluster import local_cluster

# The steps that take one part at a time, and so spread over any number of workers.
SHARDED = {
    *("Reading", "Sorting", "Ordering", "Tokenising", "Inferring topics"),
    *("Merging slices", "Dividing stories", "Writing", "Naming"),
}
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


class Run(NamedTuple):
    """One job. `table` is Markdown, with a row for each stage."""

    seconds: float
    serial_share: float  # of the CPU time of all processes
    megabytes: int  # the peak of the largest process
    table: str


class _Meter:
    """Adds up, for each stage that the driver announces, what every process spent."""

    def __init__(self, client: Client, out: Path) -> None:
        self.stages: dict[str, Counter[str]] = {}
        self.most_disk = 0
        self.lines = ["| Stage | Wall s | CPU s | Serial CPU s | Driver's peak MB | Workers' peak MB |"]
        self.lines.append("|---|--:|--:|--:|--:|--:|")
        self._client, self._out = client, out
        self._processes = [psutil.Process(pid) for pid in (os.getpid(), *client.run(os.getpid).values())]

    def reading(self) -> Counter[str]:
        sharded = sum(self._client.run(_sharded_so_far).values())
        cpu = sum(sum(process.cpu_times()[:2]) for process in self._processes)
        return Counter(wall=time.perf_counter(), cpu=cpu, sharded=sharded)

    def peaks(self) -> tuple[int, int]:
        return _peak_megabytes(), max(self._client.run(_peak_megabytes).values())

    @contextmanager
    def task(self, description: str, _total: int | None) -> Iterator[progress.Advance]:
        before = self.reading()
        yield lambda done: None
        spent = self.reading() - before
        self.stages[description] = self.stages.get(description, Counter()) + spent
        self.most_disk = max(self.most_disk, sum(files.list_files(self._out).values()))
        self.show(description, spent)

    def show(self, name: str, spent: Counter[str]) -> None:
        seconds = (f"{each:.1f}" for each in (spent["wall"], spent["cpu"], spent["cpu"] - spent["sharded"]))
        self.lines.append(f"| {' | '.join([name, *seconds, *(f'{peak:,}' for peak in self.peaks())])} |")


def run_on_dask(source: Path, warm_up: Path, out: Path, workers: int) -> Run:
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
        before = meter.reading()
        with progress.shown_by(meter.task):
            run_batch([source], out, settings, overwrite=True, **options)
        total = meter.reading() - before
        meter.show("Plan, commit and report", total - sum(meter.stages.values(), Counter()))
        meter.show("All", total)
        megabytes = max(meter.peaks())
    share = 1 - total["sharded"] / total["cpu"]
    sizes = (source.stat().st_size, meter.most_disk, sum(files.list_files(out).values()))
    meter.lines += [
        f"\nSerial share of CPU time: {share:.0%}",
        "Megabytes of input {:,}, in --out at most {:,}, in the result {:,}".format(
            *(n >> 20 for n in sizes)
        ),
    ]
    return Run(total["wall"], share, megabytes, "\n".join(meter.lines))


def _runs(articles: int, counts: Sequence[int]) -> Iterator[tuple[int, int, Run, Path]]:
    """A tenth of `articles` on the last of `counts` of workers, then all on each. The path is the result."""
    with tempfile.TemporaryDirectory() as name:
        source, warm_up, out = Path(name, "news.jsonl"), Path(name, "warm-up.jsonl"), Path(name, "out")
        _in_new_process(partial(write_generated, seed=1), warm_up, WARM_UP_ARTICLES)
        for size, some in ((articles // 10, counts[-1:]), (articles, counts)):
            _in_new_process(write_generated, source, size)
            for workers in some:
                files.delete_folder(out)
                yield size, workers, _in_new_process(run_on_dask, source, warm_up, out, workers), out


def measure(_data: Path) -> Iterator[Row]:
    tenth, one, two = (run for _, _, run, _ in _runs(1_000_000, [1, 2]))
    work = "A million articles on Dask"
    yield Row(f"{work}, serial share", "% of CPU", 100 * two.serial_share, target=20, higher_is_better=False)
    yield Row(f"{work}, two workers", "s", two.seconds, "one worker", one.seconds, 1.6, False)
    yield Row(
        f"{work}, memory of the largest process",
        "times that at 100,000",
        two.megabytes / tenth.megabytes,
        target=1.3,
        higher_is_better=False,
        note=f"{two.megabytes:,} MB against {tenth.megabytes:,}",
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
    for articles, workers, run, out in _runs(args.articles, args.workers):
        print(f"\n{articles:,} articles, workers: {workers}\n\n{run.table}", flush=True)
        _in_new_process(print_scores, out)


def _in_new_process(function: Callable[..., Any], *arguments: object) -> Any:
    """A process's peak memory never falls, and its children start with it."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


if __name__ == "__main__":
    from benchmarks.million import main  # noqa: F811 (workers find functions by their module's name)

    main()
