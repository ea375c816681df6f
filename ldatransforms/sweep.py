"""Clustering a stored result again at other thresholds, with its own model, to see which fits its labels."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import pyarrow as pa

from ldatransforms import progress
from ldatransforms.articles.order import SHARD_BYTES
from ldatransforms.articles.schema import article_schema
from ldatransforms.clustering.evaluation.labels import compare, id_column, label_column, labels_of
from ldatransforms.clustering.evaluation.metrics import Scores
from ldatransforms.clustering.settings import ClusterSettings
from ldatransforms.job.executor import run_stages
from ldatransforms.job.plan import CLUSTERING, PER_ARTICLE, Job
from ldatransforms.job.settings import Settings
from ldatransforms.results import Results
from ldatransforms.store.shards import Part, as_batch, read_part, spill
from ldatransforms.store.temporary import temporary_folder

MIN_GAIN = 0.005
_STEP = 1.25
_STEPS_EACH_WAY = 4
_MOST_STEPS = 16


@dataclass(frozen=True)
class Sweep:
    """`scores` by rising threshold. `recommended` is the `current` one, unless another gains `MIN_GAIN`."""

    scores: dict[float, Scores]
    current: float
    recommended: float


def sweep_thresholds(
    results: Results, label: str = "label", level: str = "story", thresholds: Sequence[float] = ()
) -> Sweep:
    """Score the result's own threshold and `thresholds` by B-cubed F1. Nothing is refitted or written.

    By default it tries four on each side, and more while the outermost scores as well as the best. Each
    score is that of `run --model` with that threshold on the same articles.
    """
    column, label = id_column(level), label_column(results, label)
    settings = ClusterSettings.from_dict(results.summary.get("settings", {}).get("clusters", {}))
    current = settings.effective_threshold
    for threshold in thresholds:
        replace(settings, threshold=threshold)  # refuses a bad one before the long work
    labels = labels_of(results.articles([label]), label)
    scores: dict[float, Scores] = {}

    with temporary_folder() as scratch:
        job = Job(Settings(words=results.model.tokenizer, clusters=settings), results.model)
        shards = _prepare(results, job, scratch)

        def score_all(wanted: Sequence[float]) -> None:
            if not (new := sorted(set(wanted) - scores.keys())):
                return
            with progress.task("Trying thresholds", len(new)) as advance:
                for threshold in new:
                    clusters = _cluster(job, shards, threshold, column)
                    scores[threshold] = compare(labels, clusters).scores
                    advance(1)

        def is_good(threshold: float) -> bool:
            return max(found.bcubed_f1 for found in scores.values()) - scores[threshold].bcubed_f1 < MIN_GAIN

        steps = range(-_STEPS_EACH_WAY, _STEPS_EACH_WAY + 1)
        score_all([current, *(thresholds or [_stepped(current, step) for step in steps])])
        for step in () if thresholds else range(_STEPS_EACH_WAY + 1, _MOST_STEPS + 1):
            ends = {-step: min(scores), step: max(scores)}
            score_all([_stepped(current, further) for further, end in ends.items() if is_good(end)])
    # The middle of a plateau is the likeliest to suit other articles too.
    good = [threshold for threshold in sorted(scores) if is_good(threshold)]
    return Sweep(dict(sorted(scores.items())), current, current if current in good else good[len(good) // 2])


def _stepped(threshold: float, steps: int) -> float:
    """The threshold that lies `steps` away. A step multiplies its odds, so it stays between 0 and 1."""
    odds = threshold / (1 - threshold) * _STEP**steps
    return min(float(f"{odds / (1 + odds):.2g}"), 0.99) if steps else threshold


def _prepare(results: Results, job: Job, scratch: str) -> list[Part]:
    """The articles without their labels, in working files, as the clusterer takes them."""
    with progress.task("Reading the articles"):
        batches = _shard_sized(results.article_parts(article_schema().names))
        shards = [spill(batch, f"{scratch}/{at}") for at, batch in enumerate(batches)]
        return run_stages(job, shards, PER_ARTICLE)[1]


def _shard_sized(parts: Iterator[pa.Table]) -> Iterator[pa.RecordBatch]:
    """The same rows in batches of about `SHARD_BYTES`, however large or small the stored files are."""
    waiting: list[pa.RecordBatch] = []
    size = 0
    for part in parts:
        for batch in part.to_batches(500):
            waiting.append(batch)
            size += batch.nbytes
            if size >= SHARD_BYTES:
                yield as_batch(pa.Table.from_batches(waiting))
                waiting, size = [], 0
    if waiting:
        yield as_batch(pa.Table.from_batches(waiting))


def _cluster(job: Job, shards: list[Part], threshold: float, column: str) -> pa.ChunkedArray:
    settings = replace(job.settings, clusters=replace(job.settings.clusters, threshold=threshold))
    _, clustered = run_stages(replace(job, settings=settings), shards, CLUSTERING)
    return pa.chunked_array(read_part(shard, [column])[column] for shard in clustered)
