"""Keeping record batches out of the shuffles of Beam's in-memory runner.

That runner encodes a whole collection before each GroupByKey and each step with a side input, and holds up to
five copies of it. Its steps share one process, so a batch can wait here while only a `Ticket` is encoded.
On any other runner the batches travel as they are.
"""

import uuid
from dataclasses import dataclass
from typing import Any
from weakref import WeakValueDictionary

import apache_beam as beam
import pyarrow as pa
from apache_beam.options.pipeline_options import DirectOptions
from apache_beam.runners.portability.fn_api_runner import FnApiRunner
from apache_beam.transforms.window import GlobalWindows


class _Shelf(dict[str, pa.RecordBatch]):
    """The batches that wait at one `Hold`. A plain dict cannot be referred to weakly."""


# Each `Hold` keeps its shelf alive, so the batches of a pipeline that failed are freed along with it.
_shelves: WeakValueDictionary[str, _Shelf] = WeakValueDictionary()


@dataclass(frozen=True)
class Ticket:
    """Stands for a record batch until it is `released`."""

    shelf: str
    name: str


class Hold(beam.PTransform):
    """Swaps record batches for tickets where that is safe. One step must follow, which calls `released`."""

    def expand(self, elements: beam.PCollection) -> beam.PCollection:
        if not _is_taken_once_in_this_process(elements):
            return elements
        name = uuid.uuid4().hex
        self._shelf = _shelves[name] = _Shelf()
        return elements | beam.Map(_held, name).with_output_types(Any)


def _is_taken_once_in_this_process(elements: beam.PCollection) -> bool:
    """The in-memory runner retries nothing, but a step takes an element once for each of its windows."""
    options = elements.pipeline.options.view_as(DirectOptions)
    return (
        type(elements.pipeline.runner) is FnApiRunner
        and options.direct_running_mode == "in_memory"
        and not options.direct_runner_bundle_repeat
        and isinstance(elements.windowing.windowfn, GlobalWindows)
    )


def _held(element: Any, shelf: str) -> Any:
    # A runner that was given an environment of its own runs this in a process that has no such shelf.
    if not isinstance(element, pa.RecordBatch) or shelf not in _shelves:
        return element
    ticket = Ticket(shelf, uuid.uuid4().hex)
    _shelves[shelf][ticket.name] = element
    return ticket


def released(element: Any) -> Any:
    """The batch that a ticket stands for, or any other element as it is."""
    return _shelves[element.shelf].pop(element.name) if isinstance(element, Ticket) else element
