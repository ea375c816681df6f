"""Sharing work that holds the GIL, such as parsing pages or many small files, among worker processes."""

import multiprocessing
from collections.abc import Callable, Iterable
from typing import TypeVar

from ldatransforms.kernels.threads import thread_count

T = TypeVar("T")
R = TypeVar("R")


def has_workers(threads: int | None) -> bool:
    """Whether there are cores to share. A daemon, such as a Dask worker, may not start processes."""
    return thread_count(threads) > 1 and not multiprocessing.current_process().daemon


def map_processes(function: Callable[[T], R], items: Iterable[T], threads: int | None) -> list[R]:
    """`[function(item) for item in items]`, in `threads` processes that all callers share.

    An error in `function` stops the workers, and so fails the other callers too.
    """
    from joblib import Parallel, delayed

    return list(Parallel(n_jobs=thread_count(threads))(map(delayed(function), items)))
