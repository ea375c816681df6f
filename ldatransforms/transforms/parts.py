"""What every transform is built from: a ParDo over each part, and gathering all parts on one worker."""

import sys
import uuid
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import apache_beam as beam
import pyarrow as pa
from apache_beam.transforms.window import GlobalWindows
from apache_beam.utils.windowed_value import WindowedValue

from ldatransforms import progress
from ldatransforms.errors import UserError
from ldatransforms.kernels.threads import map_threads, thread_count
from ldatransforms.store.shards import Shard


def layer_name(kind: str) -> str:
    """A name for one transform's working files. A retry keeps it, and another transform gets another."""
    return f"{kind}-{uuid.uuid4().hex[:8]}"


class EachPart(beam.DoFn):
    """Gives the items of `work(element, threads, *side_inputs)` for each element.

    A record batch is processed as it arrives, in its own window. Shards are collected until the bundle ends,
    and then processed on all cores, since an in-memory runner has only one thread. They are small
    descriptors, so holding them is cheap.
    """

    def __init__(self, work: Callable[..., Iterable[Any]], description: str, threads: int | None) -> None:
        self._work = work
        self._description = description
        self._threads = threads

    def start_bundle(self) -> None:
        self._waiting: list[tuple[Any, tuple[Any, ...]]] = []

    def process(self, element: Any, *side_inputs: Any) -> Iterator[Any]:
        if isinstance(element, dict | str | pa.Table):
            raise UserError(f"Expected articles, not {type(element).__name__}. Apply ToArticles first.")
        if not isinstance(element, pa.RecordBatch):
            self._waiting.append((element, side_inputs))
        elif element.num_rows:
            yield from self._work(element, self._threads, *side_inputs)

    def finish_bundle(self) -> Iterator[WindowedValue]:
        waiting, self._waiting = self._waiting, []
        if not waiting:
            return
        threads = self._threads or (1 if _is_dask_task() else thread_count())
        threads_each = max(1, threads // len(waiting))
        with progress.task(self._description, len(waiting)) as advance:

            def work(item: tuple[Any, tuple[Any, ...]]) -> list[Any]:
                outputs = list(self._work(item[0], threads_each, *item[1]))
                advance(1)
                return outputs

            done = map_threads(work, waiting, threads)
        for outputs in done:
            yield from map(GlobalWindows.windowed_value, outputs)


def _is_dask_task() -> bool:
    """Whether this runs on Dask, which has a task on each core already, so more threads only cost memory."""
    try:
        sys.modules["distributed"].get_worker()
    except (KeyError, ValueError):
        return False
    return True


def each_part(work: Callable[..., Iterable[Any]], description: str, threads: int | None, *side: Any) -> Any:
    """A ParDo of `EachPart`, labelled with its description."""
    return description >> beam.ParDo(EachPart(work, description, threads), *side).with_output_types(Any)


class Gather(beam.PTransform):
    """A bounded collection as one list, or as nothing if it is empty. Shards come in order, each once."""

    def expand(self, elements: beam.PCollection) -> beam.PCollection:
        if not elements.is_bounded:
            raise UserError("This step needs a bounded collection. For a stream, see ClusterStream.")
        return (
            elements
            | beam.WindowInto(GlobalWindows())
            | beam.Map(with_one_key).with_output_types(tuple[int, Any])
            | beam.GroupByKey()
            | beam.MapTuple(_listed).with_output_types(Any)
        )


def with_one_key(element: Any) -> tuple[int, Any]:
    """`element` under the key that all elements share."""
    return 0, element


def _listed(_: int, elements: Iterable[Any]) -> list[Any]:
    listed = list(elements)
    return sorted(set(listed)) if isinstance(listed[0], Shard) else listed


class Scatter(beam.PTransform):
    """The items of each list, spread over the workers. Dask ignores `Reshuffle`, hence the GroupByKey."""

    def expand(self, lists: beam.PCollection) -> beam.PCollection:
        return (
            lists
            | beam.FlatMap(_numbered).with_output_types(tuple[int, Any])
            | beam.GroupByKey()
            | beam.FlatMapTuple(_values).with_output_types(Any)
        )


def _numbered(items: list[Any]) -> Iterable[tuple[int, Any]]:
    return enumerate(items)


def _values(_: int, items: Iterable[Any]) -> Iterable[Any]:
    return items
