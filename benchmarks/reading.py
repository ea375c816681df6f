"""Reading, date parsing and keys, beside pandas loading the same file and parsing its dates."""

import csv
import json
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


def _ours(path: Path, spool: str) -> int:
    settings = ReadSettings()
    splits = plan_splits([path], settings, spool)
    return sum(len(chunk.articles) for split in splits for chunk in read_split(split, settings))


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


def measure(data: Path) -> Iterator[Row]:
    import pandas  # noqa: F401  (so that neither side pays for the import)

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
