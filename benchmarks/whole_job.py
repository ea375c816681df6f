"""The whole job on `crawl`, as a process from start to exit, beside a script over other libraries."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.processes import median_of, newstopics, python
from benchmarks.rows import Row
from ldatransforms import open_results

IN_PYTHON = "import sys, ldatransforms; ldatransforms.find_stories(sys.argv[1])"
IN_BEAM = """
import sys
from ldatransforms.transforms import *
from pipelines.runners import local_pipeline
with local_pipeline() as pipeline:
    tokens = pipeline | ReadArticles(sys.argv[1]) | Tokenize()
    model = tokens | FitLda()
    tokens | InferTopics(model) | ClusterArticles(model) | WriteResults(sys.argv[2], model)
"""


def measure(data: Path) -> Iterator[Row]:
    crawl = data / "crawl.jsonl.gz"
    with tempfile.TemporaryDirectory() as folder:
        run = ("run", crawl, "--out", f"{folder}/out", "--overwrite")
        newstopics(*run)  # compiles
        peer = python("-m", "benchmarks.peer_stack", crawl, f"{folder}/peer.parquet")

        def timed(work: str, seconds: float, target: float | None = None, note: str = "") -> Row:
            return Row(work, "s", seconds, "script", peer.seconds, target, higher_is_better=False, note=note)

        yield timed(
            "`run --topics 60 --sweeps 200` on crawl",
            newstopics(*run, "--topics=60", "--sweeps=200").seconds,
            4,
        )
        ours = median_of(3, *run)
        stages = open_results(f"{folder}/out").summary["seconds"]
        yield timed(
            "`run` on crawl",
            ours.seconds,
            8,
            ", ".join(f"{name} {each:.1f}" for name, each in stages.items()),
        )
        yield Row(
            "`run` on crawl, peak memory",
            "MB",
            ours.megabytes,
            "script",
            peer.megabytes,
            2,
            higher_is_better=False,
        )
        for work, code in (
            ("`find_stories` on crawl", IN_PYTHON),
            ("A Beam pipeline of record batches on crawl", IN_BEAM),
        ):
            usage = python("-c", code, crawl, f"{folder}/beam")
            yield timed(work, usage.seconds, note=f"{usage.megabytes:,.0f} MB")
