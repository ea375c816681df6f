"""Reading: large files beside pandas, many small files beside one, and saved pages on one and two cores."""

import csv
import json
import shutil
import tempfile
import time
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from statistics import median

from benchmarks.processes import newstopics
from benchmarks.rows import Row, read_corpus
from ldatransforms import open_results
from ldatransforms.articles.read import read_split
from ldatransforms.articles.settings import ReadSettings
from ldatransforms.articles.splits import plan_splits

_CHINESE_TIME = "%Y年%m月%d日%H:%M"


def write_forms(data: Path, folder: Path) -> dict[str, Path]:
    """`crawl` in each form that is timed. The CSV file has its times as Chinese sites print them."""
    records = read_corpus(data, "crawl")
    lines, array, table = folder / "crawl.jsonl", folder / "crawl.json", folder / "crawl.csv"
    with lines.open("w", encoding="utf-8") as file:
        file.writelines(json.dumps(record, ensure_ascii=False) + "\n" for record in records)
    array.write_text(json.dumps(records, ensure_ascii=False), encoding="utf-8")
    with table.open("w", encoding="gb18030", newline="") as file:
        writer = csv.DictWriter(file, list(records[0]))
        writer.writeheader()
        for record in records:
            published = record["published"] and datetime.fromisoformat(record["published"])
            writer.writerow(record | {"published": published and published.strftime(_CHINESE_TIME)})
    return {
        "gzipped JSON Lines": data / "crawl.jsonl.gz",
        "JSON Lines": lines,
        "JSON array": array,
        "GB18030 CSV with Chinese dates": table,
    }


def _ours(path: Path, spool: str, threads: int = 1) -> int:
    settings = ReadSettings()
    splits = plan_splits([path], settings, spool)
    return sum(len(chunk.articles) for split in splits for chunk in read_split(split, settings, threads))


def _pandas(path: Path) -> int:
    import pandas as pd

    if path.suffix == ".csv":
        frame, form = pd.read_csv(path, encoding="gb18030", dtype=str), _CHINESE_TIME
    else:
        frame, form = pd.read_json(path, lines=path.suffix != ".json", dtype=False), "ISO8601"
    return len(pd.to_datetime(frame["published"], format=form, errors="coerce"))


def _share_of_a_run(path: Path, out: str) -> float:
    whole = newstopics("run", path, "--out", out, "--overwrite").seconds
    return 100 * open_results(out).summary["seconds"]["read"] / whole


def small_files(data: Path, count: int = 20_000) -> Iterator[Row]:
    """A whole `run` on one-record files, as a multiple of its time on the same records in one file."""
    lines = [json.dumps(record, ensure_ascii=False) + "\n" for record in read_corpus(data, "crawl", count)]
    with tempfile.TemporaryDirectory() as folder:
        (many := Path(folder, "many")).mkdir()
        for number, line in enumerate(lines):
            (many / f"{number}.json").write_text(line, encoding="utf-8")
        (one := Path(folder, "one.jsonl")).write_text("".join(lines), encoding="utf-8")
        apart, together = (
            newstopics("run", path, "--out", f"{folder}/out", "--overwrite").seconds for path in (many, one)
        )
    work = f"`run` on {count:,} one-record files, over the same records in one file"
    yield Row(work, "times", apart / together, target=3, higher_is_better=False)


def saved_pages(data: Path, copies: int = 150) -> Iterator[Row]:
    """Pages a second, for copies of the pages in raw/pages. Two cores include starting their workers."""
    with tempfile.TemporaryDirectory() as folder:
        for copy in range(copies):
            Path(folder, str(copy)).mkdir()
            for page in (data / "raw/pages").iterdir():
                shutil.copyfile(page, Path(folder, str(copy), page.name))
        _ours(Path(folder, "0"), folder)
        for threads in (1, 2):
            start = time.perf_counter()
            rate = _ours(Path(folder), folder, threads) / (time.perf_counter() - start)
            yield Row(f"Reading saved pages on {threads} core(s)", "pages/s", rate)


def measure(data: Path) -> Iterator[Row]:
    """Every row of this benchmark."""
    import pandas  # noqa: F401  (so that neither side pays for the import)

    yield from small_files(data)
    yield from saved_pages(data)
    with tempfile.TemporaryDirectory() as folder:
        for form, path in write_forms(data, Path(folder)).items():
            start = time.perf_counter()
            articles = _ours(path, folder)
            middle = time.perf_counter()
            rows = _pandas(path)
            end = time.perf_counter()
            if articles != rows:
                raise RuntimeError(f"{path}: read {articles} articles, but pandas read {rows} rows")
            yield Row(
                f"Reading crawl as {form}, one thread",
                "s",
                middle - start,
                "pandas, told the encoding and date format",
                end - middle,
                higher_is_better=False,
            )
            share = median(_share_of_a_run(path, f"{folder}/out") for _ in range(3))
            yield Row(f"Reading crawl as {form}", "% of `run`", share, target=15, higher_is_better=False)
