"""Running `nogil` kernels on several cores.

numba's own `parallel=True` is avoided: under Beam, one of its threading layers aborts on threads
and the other on forks.
"""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable
from itertools import pairwise
from typing import Any, TypeVar

import numpy as np

T = TypeVar("T")
R = TypeVar("R")

_current = threading.local()  # `call` is the call of `map_threads` whose item this thread is working on


def thread_count(threads: int | None = None) -> int:
    """`threads`, or for None the number of cores that this process may use."""
    if threads is not None:
        return threads
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def map_threads(function: Callable[[T], R], items: Iterable[T], threads: int | None = None) -> list[R]:
    """`[function(item) for item in items]`, on up to `threads` threads, of which the caller's is one.

    `function` may call this again. Such a call shares the threads of the outermost one, which help with it
    when they have nothing else to do. So uneven items keep every core busy, on no more than `threads`.
    """
    work, count = list(items), thread_count(threads)
    if count <= 1 or len(work) <= 1:
        return [function(item) for item in work]
    call = _Call(function, work, getattr(_current, "call", None), count)
    try:
        call.open()
        call.work()
    finally:
        call.close()
    if call.errors:
        raise call.errors[min(call.errors)]
    return call.results


class _Call:
    """One call of `map_threads`. It shares a lock and a list of open calls with those that it is inside."""

    def __init__(
        self, function: Callable[[Any], Any], items: list[Any], outer: "_Call | None", threads: int
    ) -> None:
        self.function, self.items, self.outer = function, items, outer
        self.unstarted = threads - 1  # only the outermost call's are ever started
        self.changed: threading.Condition = outer.changed if outer else threading.Condition()
        self.open_calls: list[_Call] = outer.open_calls if outer else []
        self.waiting = deque(range(len(items)))
        self.running = 0
        self.results: list[Any] = [None] * len(items)
        self.errors: dict[int, BaseException] = {}

    @property
    def outermost(self) -> "_Call":
        return self.outer.outermost if self.outer else self

    def open(self) -> None:
        """Offer the items to idle threads, and start more if they are allowed."""
        with self.changed:
            self.open_calls.append(self)
            self.changed.notify_all()
            more = min(self.outermost.unstarted, len(self.items) - 1)
            self.outermost.unstarted -= more
        for _ in range(more):
            threading.Thread(target=self.outermost.work).start()

    def work(self) -> None:
        """Take this call's items, or failing that those of calls inside it, until its own are all done."""
        while True:
            with self.changed:
                while not (call := self._with_waiting_item()):
                    if not self.running:
                        return
                    self.changed.wait()
                at = call.waiting.popleft()
                call.running += 1
            call._run(at)

    def close(self) -> None:
        """Hand out no more items, and wait for those that have begun."""
        with self.changed:
            self.waiting.clear()
            self.open_calls.remove(self)
            self.changed.wait_for(lambda: not self.running)

    def _with_waiting_item(self) -> "_Call | None":
        # Another caller's items are left alone, since they might need a lock that this caller holds.
        return next((call for call in self.open_calls if call.waiting and call._is_inside(self)), None)

    def _is_inside(self, other: "_Call") -> bool:
        return self is other or (self.outer is not None and self.outer._is_inside(other))

    def _run(self, at: int) -> None:
        before, _current.call = getattr(_current, "call", None), self
        try:
            self.results[at] = self.function(self.items[at])
        except BaseException as error:
            self.errors[at] = error
        finally:
            _current.call = before
            with self.changed:
                self.running -= 1
                if self.errors:
                    self.waiting.clear()
                if not self.running:
                    self.changed.notify_all()


def even_ranges(offsets: np.ndarray, parts: int) -> list[tuple[int, int]]:
    """Cut the rows of a CSR array into at most `parts` ranges with about equally many entries."""
    cuts = np.searchsorted(offsets, np.linspace(offsets[0], offsets[-1], parts + 1)[1:-1])
    return list(pairwise(sorted({0, *cuts.tolist(), len(offsets) - 1})))
