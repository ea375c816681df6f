"""Running `nogil` kernels on several cores.

numba's own `parallel=True` is avoided: under Beam, one of its threading layers aborts on threads
and the other on forks.
"""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import TypeVar

import numpy as np

T = TypeVar("T")
R = TypeVar("R")


def thread_count(threads: int | None = None) -> int:
    """`threads`, or for None the number of cores that this process may use."""
    if threads is not None:
        return threads
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def map_threads(function: Callable[[T], R], items: Iterable[T], threads: int | None = None) -> list[R]:
    """`[function(item) for item in items]`, on up to `threads` threads."""
    work = list(items)
    workers = min(thread_count(threads), len(work))
    if workers <= 1:
        return [function(item) for item in work]
    with ThreadPoolExecutor(workers) as pool:
        return list(pool.map(function, work))


def even_ranges(offsets: np.ndarray, parts: int) -> list[tuple[int, int]]:
    """Cut the rows of a CSR array into at most `parts` ranges with about equally many entries."""
    cuts = np.searchsorted(offsets, np.linspace(offsets[0], offsets[-1], parts + 1)[1:-1])
    return list(pairwise(sorted({0, *cuts.tolist(), len(offsets) - 1})))
