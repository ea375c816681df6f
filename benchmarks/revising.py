"""How near a feed's answer is to a run's, and how well its ids last from one morning to the next.

python -m benchmarks.revising DATA [SET ...]

DATA is the folder of labelled corpora. Each set is fed in ten parts with a stop after each, and read as plain
Parquet. "mornings" feeds feed_chinanews a day at a time.
"""

import gzip
import json
import sys
import tempfile
from collections.abc import Iterable, Iterator
from itertools import groupby, pairwise
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from ldatransforms import find_stories, open_results
from ldatransforms.clustering.evaluation.labels import compare, labels_of
from ldatransforms.results import Results
from pipelines.feed.follow import follow
from pipelines.feed.options import FeedOptions

SETS = (
    "stories_dtels",
    "stories_eventmonitor",
    "subtopics_zte",
    "subtopics_hangzhou",
    "subtopics_abe",
    "mornings",
)
_PARTS, _TOP = 10, 20

Records = list[dict[str, Any]]


def _by_time(path: Path) -> Records:
    with gzip.open(path, "rt", encoding="utf-8") as lines:
        return sorted(map(json.loads, lines), key=lambda record: record.get("published") or "")


def _fed(parts: Iterable[Records], folder: Path) -> Iterator[Results]:
    """The result after each part."""
    for part in parts:
        with open(folder / "news.jsonl", "a", encoding="utf-8") as file:
            file.writelines(json.dumps(record) + "\n" for record in part)
        follow(folder / "news.jsonl", folder / "out", options=FeedOptions(until_idle=True))
        yield open_results(folder / "out")


def _beside_a_run(records: Records, column: str, folder: Path) -> str:
    def score(articles: pa.Table) -> float:
        return compare(labels_of(articles, "label"), articles[column]).scores.bcubed_f1

    bounds = np.linspace(0, len(records), _PARTS + 1).astype(int)
    list(_fed((records[start:stop] for start, stop in pairwise(bounds)), folder))
    fed, run = score(pq.read_table(folder / "out" / "articles")), score(find_stories(records).articles)
    return f"B-cubed F1 of {column}: feed {fed:.3f}, run {run:.3f}, difference {fed - run:+.3f}"


def _mornings(records: Records, folder: Path) -> str:
    """How many top stories are live the next morning, and how many still hold most of their articles."""
    days = (list(day) for _, day in groupby(records, lambda record: record["published"][:10]))
    live, whole = [], []
    for today, tomorrow in pairwise(_fed(days, folder)):
        before, after = (
            results.articles(["story_id"])["story_id"].fill_null(0).to_numpy()
            for results in (today, tomorrow)
        )
        top = [story["story_id"] for story in today.briefing(since="24h", limit=_TOP)["stories"]]
        live.append(sum(tomorrow.live_story(id) == id for id in top))
        whole.append(sum(int(np.mean(after[: len(before)][before == id] == id) > 0.5) for id in top))
    return f"of each morning's top {_TOP}, {live} keep their id, and {whole} most of their articles too"


def main(data: Path, names: Iterable[str]) -> None:
    """Print a line for each set."""
    for name in names:
        with tempfile.TemporaryDirectory() as folder:
            if name == "mornings":
                line = _mornings(_by_time(data / "feed_chinanews.jsonl.gz"), Path(folder))
            else:
                column = "subtopic_id" if name.startswith("subtopics") else "story_id"
                line = _beside_a_run(_by_time(data / f"{name}.jsonl.gz"), column, Path(folder))
        print(f"{name}: {line}", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:] or SETS)
