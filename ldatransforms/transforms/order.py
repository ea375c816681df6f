"""The transform that puts articles in time order."""

from typing import Any

import apache_beam as beam

from ldatransforms.articles.order import Merge, merge_runs, plan_merges, sort_run
from ldatransforms.store.shards import Part
from ldatransforms.transforms.parts import Gather, Scatter, each_part


class OrderArticles(beam.PTransform):
    """Regroups a bounded collection into shards in time order, with one schema and each `key` once.

    Apply it to the shards of `ReadArticles`, before any other step. One worker plans, from hashes alone;
    the rest runs on all. Record batches need no such step, since `ClusterArticles` orders them in memory.
    """

    def __init__(self, threads: int | None = None) -> None:
        super().__init__()
        self._threads = threads

    def expand(self, parts: beam.PCollection) -> beam.PCollection:
        runs = parts | SortRuns(self._threads) | Gather()
        return runs | beam.Map(plan_merges).with_output_types(Any) | Scatter() | MergeRuns(self._threads)


class SortRuns(beam.PTransform):
    """The first half of `OrderArticles`: each part in order, for `plan_merges`."""

    def __init__(self, threads: int | None = None) -> None:
        super().__init__()
        self._threads = threads

    def expand(self, parts: beam.PCollection) -> beam.PCollection:
        return parts | each_part(_sort, "Sorting", self._threads)


class MergeRuns(beam.PTransform):
    """The second half of `OrderArticles`: the shards of each planned merge."""

    def __init__(self, threads: int | None = None) -> None:
        super().__init__()
        self._threads = threads

    def expand(self, merges: beam.PCollection) -> beam.PCollection:
        return merges | each_part(_merge, "Ordering", self._threads)


def _sort(part: Part, _threads: int | None) -> list[Part]:
    return [sort_run(part)]


def _merge(merge: Merge, _threads: int | None) -> list[Part]:
    return merge_runs(merge)
