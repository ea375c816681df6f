"""What every transform is built from: a ParDo over each part, and gathering all parts on one worker."""

import sys
import uuid
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import apache_beam as beam
import pyarrow as pa
from apache_beam.transforms.window import GlobalWindow, GlobalWindows
from apache_beam.utils.windowed_value import WindowedValue

from ldatransforms import progress
from ldatransforms.errors import UserError
from ldatransforms.kernels.memory import release_memory
from ldatransforms.kernels.threads import map_threads, thread_count
from ldatransforms.store.shards import Shard
from ldatransforms.transforms.holding import Hold, released

_BYTES_FOR_A_THREAD = 32 << 20
_MOST_BATCHES_FOR_A_THREAD = 8


def layer_name(kind: str) -> str:
    """A name for one transform's working files. A retry keeps it, and another transform gets another."""
    return f"{kind}-{uuid.uuid4().hex[:8]}"


class EachPart(beam.DoFn):
    """Gives the items of `work(element, threads, *side_inputs)` for each element.

    Elements are collected and then processed on all cores, since an in-memory runner has only one thread.
    Shards are small descriptors, so they wait until the bundle ends. Record batches wait until each core has
    a few, and keep their timestamps. One outside the global window is processed as it arrives.
    """

    def __init__(self, work: Callable[..., Iterable[Any]], description: str, threads: int | None) -> None:
        self._work = work
        self._description = description
        self._threads = threads

    def start_bundle(self) -> None:
        self._cores = self._threads or (1 if _is_dask_task() else thread_count())
        self._waiting: list[tuple[WindowedValue, tuple[Any, ...]]] = []
        self._bytes = 0

    def process(
        self, element: Any, whole: Any = beam.DoFn.WindowedValueParam, *side_inputs: Any
    ) -> Iterator[Any]:
        element = released(element)
        if isinstance(element, dict | str | pa.Table):
            raise UserError(f"Expected articles, not {type(element).__name__}. Apply ToArticles first.")
        if not isinstance(element, pa.RecordBatch):
            self._waiting.append((GlobalWindows.windowed_value(element), side_inputs))
        elif not element.num_rows:
            return
        elif self._cores == 1 or list(whole.windows) != [GlobalWindow()]:
            yield from self._work(element, self._cores, *side_inputs)
        else:
            self._waiting.append((whole.with_value(element), side_inputs))
            self._bytes += max(
                element.get_total_buffer_size(), _BYTES_FOR_A_THREAD // _MOST_BATCHES_FOR_A_THREAD
            )
            if self._bytes >= self._cores * _BYTES_FOR_A_THREAD:
                yield from self.finish_bundle()

    def finish_bundle(self) -> Iterator[WindowedValue]:
        waiting, self._waiting, self._bytes = self._waiting, [], 0
        if not waiting:
            return
        with progress.task(self._description, len(waiting)) as advance:

            def work(item: tuple[WindowedValue, tuple[Any, ...]]) -> list[WindowedValue]:
                whole, side_inputs = item
                outputs = list(map(whole.with_value, self._work(whole.value, self._cores, *side_inputs)))
                advance(1)
                return outputs

            done = map_threads(work, waiting, self._cores)
        del waiting
        release_memory()
        for outputs in done:
            yield from outputs


def _is_dask_task() -> bool:
    """Whether this runs on Dask, which has a task on each core already, so more threads only cost memory."""
    try:
        sys.modules["distributed"].get_worker()
    except (KeyError, ValueError):
        return False
    return True


def each_part(work: Callable[..., Iterable[Any]], description: str, threads: int | None, *side: Any) -> Any:
    """A ParDo of `EachPart`, labelled with its description."""
    step = beam.ParDo(EachPart(work, description, threads), *side).with_output_types(Any)
    has_side_input = any(isinstance(argument, beam.pvalue.AsSideInput) for argument in side)
    return description >> (Hold() | step if has_side_input else step)


class OnOneWorker(beam.PTransform):
    """The items of `work(elements, *arguments)` for a whole bounded collection, unless that is empty.

    `elements` is a list that `work` may change. Shards come in order, each once. Unlike a step after
    `Gather`, it can free the elements, and Beam never encodes the list to estimate its size.
    """

    def __init__(self, work: Callable[..., Iterable[Any]], *arguments: Any) -> None:
        super().__init__()
        self._work, self._arguments = work, arguments

    def expand(self, elements: beam.PCollection) -> beam.PCollection:
        if not elements.is_bounded:
            raise UserError("This step needs a bounded collection. For a stream, see ClusterStream.")
        return (
            elements
            | beam.WindowInto(GlobalWindows())
            | Hold()
            | beam.Map(with_one_key).with_output_types(tuple[int, Any])
            | beam.GroupByKey()
            | beam.FlatMap(_on_all, self._work, *self._arguments).with_output_types(Any)
        )


class Gather(OnOneWorker):
    """A bounded collection as one list, or as nothing if it is empty. Shards come in order, each once."""

    def __init__(self) -> None:
        super().__init__(_as_one_item)


def with_one_key(element: Any) -> tuple[int, Any]:
    """`element` under the key that all elements share."""
    return 0, element


def _on_all(
    group: tuple[int, Iterable[Any]], work: Callable[..., Iterable[Any]], *arguments: Any
) -> Iterable[Any]:
    listed = list(map(released, group[1]))
    release_memory()
    return work(sorted(set(listed)) if isinstance(listed[0], Shard) else listed, *arguments)


def _as_one_item(elements: list[Any]) -> list[list[Any]]:
    return [elements]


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
