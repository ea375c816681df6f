"""Labelled corpora, and their scores under the job's own stages."""

import gzip
import json
import zlib
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from ldatransforms.articles.order import in_order
from ldatransforms.articles.read import read_data
from ldatransforms.clustering.evaluation.metrics import Contingency
from ldatransforms.clustering.settings import ClusterSettings
from ldatransforms.job.executor import run_stages
from ldatransforms.job.plan import CLUSTERING, PREPARING, Job
from ldatransforms.job.settings import Settings

Records = list[dict[str, Any]]

_EVENTS = "abe baiyin evergrande fukushima hangzhou hotel kindergarten quake tangshan tiger zte"
SUBTOPICS = tuple(f"subtopics_{event}" for event in _EVENTS.split())

# What no fit and no choice of a constant has seen: every fifth story by a hash of its label, the last
# twelve weeks of stream_gnews, and two whole events' sub-topics.
FIRST_DAY_ASIDE = "2025-05-19"
SUBTOPICS_ASIDE = ("subtopics_kindergarten", "subtopics_quake")


class BCubed(NamedTuple):
    """B-cubed scores, and the number of clusters that hold a scored article."""

    f1: float
    precision: float
    recall: float
    clusters: int


@cache
def load_records(data: Path, name: str) -> Records:
    """A corpus's records. Each has a `label`, which may be None, and says whether it is put `aside`."""
    with gzip.open(data / f"{name}.jsonl.gz", "rt", encoding="utf-8") as lines:
        records = [json.loads(line) for line in lines]
    labels = (
        _portal_labels() if name == "feed_chinanews" else {row["id"]: row.get("label") for row in records}
    )
    for row in records:
        label = labels.get(row["id"])
        row["id"], row["label"] = f"{name}/{row['id']}", label and f"{name}/{label}"
        if name == "stream_gnews":
            row["aside"] = row["published"] >= FIRST_DAY_ASIDE
        elif name.startswith("subtopics"):
            row["aside"] = name in SUBTOPICS_ASIDE
        else:
            row["aside"] = zlib.crc32(str(label).encode()) % 5 == 0
    return records


def _portal_labels() -> dict[str, str]:
    lines = Path(__file__).with_name("portal_labels.txt").read_text().splitlines()
    stories = " ".join(line for line in lines if not line.startswith("#")).split()
    return {article: story for story in stories for article in story.split(",")}


def without(records: Records, field: str) -> Records:
    """The records with one field taken away."""
    return [{name: value for name, value in row.items() if name != field} for row in records]


class Corpus:
    """Articles that have been through every stage but the clustering, which never sees their labels."""

    def __init__(self, records: Records, settings: Settings | None = None) -> None:
        settings = (settings or Settings()).for_fitting()
        chunks = read_data(without(without(records, "label"), "aside"), settings.reading)
        self.job, parts = run_stages(Job(settings), in_order(chunk.articles for chunk in chunks), PREPARING)
        self.parts = [part.drop_columns("text") for part in parts]
        by_id = {row["id"]: row for row in records}
        self.records = ordered = [by_id[article] for part in parts for article in part["id"].to_pylist()]
        self.labels = np.array([row["label"] or "" for row in ordered])
        self.aside = np.array([row["aside"] for row in ordered])
        self.days = np.array([(row.get("published") or "NaT")[:10] for row in ordered], "datetime64[D]")

    def run(self, clusters: ClusterSettings, level: str = "story_id", blank: str | None = None) -> np.ndarray:
        """Each article's id at one level, as `newstopics run` gives it.

        `clusters` must keep the method. `blank` names a column whose values are kept from the clusterer.
        """
        parts = self.parts
        if blank:
            at = parts[0].schema.get_field_index(blank)
            parts = [part.set_column(at, blank, pa.nulls(len(part), part[blank].type)) for part in parts]
        job = replace(self.job, settings=replace(self.job.settings, clusters=clusters))
        parts = run_stages(job, parts, CLUSTERING)[1]
        return alone_if_null(pa.chunked_array([part[level] for part in parts]))


def alone_if_null(ids: pa.ChunkedArray) -> np.ndarray:
    """The ids, with one of its own for each unclustered article."""
    numbers = ids.fill_null(0).to_numpy()
    return np.where(numbers > 0, numbers, -np.arange(len(numbers)))


def b_cubed(labels: np.ndarray, clusters: np.ndarray, scored: np.ndarray | None = None) -> BCubed:
    """Over the labelled articles, or those of them in the mask `scored`, whose labels must be whole.

    An article outside the mask still lowers the precision of those that it shares a cluster with.
    """
    is_labelled = labels != ""
    table = Contingency(labels[is_labelled], clusters[is_labelled])
    cells = np.isin(table.labels, labels if scored is None else labels[scored])[table.rows]
    counts = table.counts[cells]
    precision = np.average(counts / table.cluster_sizes[table.columns[cells]], weights=counts)
    recall = np.average(counts / table.label_sizes[table.rows[cells]], weights=counts)
    f1 = 2 * precision * recall / (precision + recall)
    return BCubed(float(f1), float(precision), float(recall), len(np.unique(table.columns[cells])))


def weeks_of(days: np.ndarray) -> list[np.ndarray]:
    """A mask for each whole week, from Monday, that the dates cover."""
    weeks = (days.astype(np.int64) + 3) // 7
    return [weeks == week for week in np.unique(weeks) if len(np.unique(days[weeks == week])) == 7]


def mean_of(scores: Sequence[BCubed]) -> BCubed:
    """The mean of each figure."""
    f1, precision, recall, clusters = np.mean(scores, axis=0).tolist()
    return BCubed(f1, precision, recall, round(clusters))


def print_table(title: str, header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    """Print a Markdown table."""
    print(f"\n{title}\n")
    for row in (header, ["---"] * len(header), *rows):
        print("|", " | ".join(row), "|", flush=True)
