"""Start-up: help, the bundled sample, the first run's compiling, and the other commands."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import pipelines
from benchmarks.processes import median_of, newstopics
from benchmarks.rows import Row

SAMPLE = Path(pipelines.__file__).parent / "sample" / "news.jsonl"


def _row(work: str, seconds: float, target: float | None = None) -> Row:
    return Row(work, "s", seconds, target=target, higher_is_better=False)


def measure(data: Path) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        out = f"{folder}/out"
        run = ("run", SAMPLE, "--out", out, "--overwrite")
        yield _row("`--help`", median_of(5, "--help").seconds, 0.3)
        warm = median_of(3, *run).seconds
        yield _row("`run` on the sample", warm, 5)
        cold = newstopics(*run, NUMBA_CACHE_DIR=f"{folder}/kernels", XDG_CACHE_HOME=f"{folder}/cache").seconds
        yield _row("Compiling kernels and the dictionary, once", cold - warm, 40)

        crawl, labelled = data / "crawl.jsonl.gz", data / "classes_qq.jsonl.gz"
        newstopics("run", crawl, "--out", out, "--overwrite")
        commands = {
            "`tokenize` on crawl": ("tokenize", crawl, "--out", f"{folder}/tokens.parquet"),
            "`show` on crawl": ("show", out),
            "`report` on crawl": ("report", out),
            "`evaluate` on crawl": ("evaluate", out),
            "`classify train` on classes_qq": (
                "classify",
                "train",
                labelled,
                "--out",
                f"{folder}/classifier",
            ),
            "`classify predict` on crawl": (
                "classify",
                "predict",
                crawl,
                "--model",
                f"{folder}/classifier",
                "--out",
                f"{folder}/p.parquet",
            ),
        }
        for work, command in commands.items():
            yield _row(work, newstopics(*command).seconds)
