"""How long a search takes, on the crawl and on the crawl repeated to a million articles.

The million needs about 4 GB of temporary files.
"""

import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from benchmarks.processes import newstopics
from benchmarks.rows import Row
from ldatransforms.results import open_results
from ldatransforms.store.commits import Writer
from ldatransforms.store.manifest import ARTICLES

MILLION = 1_000_000
QUERIES = ("特斯拉", "中国", '(华为 OR 中兴) "美国商务部" -手机')


def measure(data: Path) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as name:
        crawl, million, cache = Path(name, "crawl"), Path(name, "million"), {"XDG_CACHE_HOME": name}
        newstopics("run", data / "crawl.jsonl.gz", "--out", crawl)
        repeat(crawl, million, MILLION)
        for work, folder, target in (("crawl", crawl, 0.3), ("a million articles", million, 2)):
            first = newstopics("search", folder, QUERIES[0], **cache).seconds
            yield Row(f"The first search of {work}", "s", first, note="copies the text to the cache")
            slowest = max(
                min(newstopics("search", folder, query, **cache).seconds for _ in range(3))
                for query in QUERIES
            )
            yield Row(
                f"`search` of {work}",
                "s",
                slowest,
                target=target,
                higher_is_better=False,
                note="with start-up",
            )
        results = open_results(crawl)
        results.search(QUERIES[0])
        start = time.perf_counter()
        results.search(QUERIES[-1])
        yield Row(
            "A search of crawl once it is open",
            "s",
            time.perf_counter() - start,
            target=0.3,
            higher_is_better=False,
        )


def repeat(source: Path, target: Path, articles: int) -> None:
    """Write a result of at least this many articles, in which each copy of `source` has its own stories."""
    results = open_results(source)
    parts, copies = list(results.article_parts()), range(-(-articles // len(results)))

    def shifted(table: pa.Table, copy: int) -> pa.Table:
        columns = dict(zip(table.column_names, table.columns, strict=True))
        for name in columns.keys() & {"story_id", "subtopic_id"}:
            columns[name] = pc.add(columns[name], copy * len(results))
        for name in columns.keys() & {"key", "duplicate_of", "version_of", "representative_key"}:
            columns[name] = pc.binary_join_element_wise(columns[name], str(copy), "-")
        return pa.table(columns)

    with Writer(target) as writer:
        staging = writer.begin()
        for copy in copies:
            for number, part in enumerate(parts):
                staging.append(ARTICLES, shifted(part, copy), f"{copy * len(parts) + number:06}")
        for name, table in (("stories", results.stories), ("subtopics", results.subtopics)):
            staging.write_table(f"{name}.parquet", pa.concat_tables(shifted(table, copy) for copy in copies))
        staging.write_table("topics.parquet", results.topics)
        writer.commit(staging, replace_all=True)
