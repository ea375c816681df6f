"""The whole job on `crawl`, as a process from start to exit, beside a script over other libraries."""

import gzip
import tempfile
from collections.abc import Generator, Iterator
from pathlib import Path

from benchmarks.processes import Usage, median_of, newstopics, python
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
        half = Path(folder, "half.jsonl.gz")
        half.write_bytes(gzip.compress(b"\n".join(gzip.decompress(crawl.read_bytes()).splitlines()[::2]), 6))
        newstopics("run", half, "--out", f"{folder}/out")  # compiles
        peer, ours = yield from _beside_the_script("crawl", crawl, folder, 12)
        yield Row("`run` on crawl, peak memory", "MB", ours.megabytes, "script", peer.megabytes, 2, False)
        usage = python("-c", IN_PYTHON, crawl)
        note = f"{usage.megabytes:,.0f} MB"
        yield Row("`find_stories` on crawl", "s", usage.seconds, "script", peer.seconds, None, False, note)
        work, usage = (
            "A Beam pipeline of record batches on crawl",
            python("-c", IN_BEAM, crawl, f"{folder}/beam"),
        )
        yield Row(work, "s", usage.seconds, "script", peer.seconds, 8, False)
        yield Row(f"{work}, peak memory", "MB", usage.megabytes, target=1024, higher_is_better=False)
        yield from _beside_the_script("half of crawl", half, folder, 10)

        run = ("run", data / "stream_gnews.jsonl.gz", "--out", f"{folder}/out", "--overwrite")
        one, two = (newstopics(*run, f"--threads={threads}").seconds for threads in (1, 2))
        yield Row("`run` on stream_gnews, two threads", "s", two, "one thread", one, 1.6, False)


def _beside_the_script(
    name: str, path: Path, folder: str, target: float
) -> Generator[Row, None, tuple[Usage, Usage]]:
    run = ("run", path, "--out", f"{folder}/out", "--overwrite")
    peer = python("-m", "benchmarks.peer_stack", path, f"{folder}/peer.parquet")
    seconds = newstopics(*run, "--topics=60", "--sweeps=200").seconds
    yield Row(f"`run --topics 60 --sweeps 200` on {name}", "s", seconds, "script", peer.seconds, 5, False)
    ours = median_of(3, *run)
    stages = ", ".join(
        f"{stage} {each:.1f}" for stage, each in open_results(f"{folder}/out").summary["seconds"].items()
    )
    yield Row(f"`run` on {name}", "s", ours.seconds, "script", peer.seconds, target, False, stages)
    return peer, ours
