"""Working on the next few blocks of a stream at once, on threads."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from ldatransforms.kernels.threads import thread_count

T = TypeVar("T")
R = TypeVar("R")

# One thread unpacks a file, and it cannot feed more than this many. Each holds a block in memory.
_MOST_THREADS = 4


def map_ahead(function: Callable[[T], R], items: Iterable[T], threads: int | None) -> Iterator[R]:
    """`map(function, items)`, with up to `threads` calls under way while the caller takes the results.

    `items` is advanced on the caller's thread. Results and errors come in the order that `map` gives them.
    """
    workers = min(thread_count(threads), _MOST_THREADS)
    if workers <= 1:
        yield from map(function, items)
        return
    pool, pending = ThreadPoolExecutor(workers), deque[Future[R]]()
    try:
        for future in _submitted(pool, function, items):
            pending.append(future)
            while pending and (len(pending) > workers or pending[0].done()):
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


def _submitted(
    pool: ThreadPoolExecutor, function: Callable[[T], R], items: Iterable[T]
) -> Iterator[Future[R]]:
    """A future for each item. If `items` fails, a last future holds its error."""
    try:
        for item in items:
            yield pool.submit(function, item)
    except Exception as error:
        failed = Future[R]()
        failed.set_exception(error)
        yield failed
