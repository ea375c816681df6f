"""How long a request to an object store is repeated, and the error that it ends in."""

import time
from collections.abc import Callable
from typing import TypeVar

from ldatransforms import progress

T = TypeVar("T")

# Half of a writer's lease, so that a request is never repeated after another writer has taken over.
PATIENCE_SECONDS = 30.0
_FIRST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS = 0.05, 3.0
_FAILURES_BEFORE_NOTICE = 6
_TIDYING_SECONDS = 2.0

_gave_up_at = -float("inf")


class StoreOutage(OSError):
    """The object store does not answer now, but may do so later."""


def is_outage(error: BaseException | None) -> bool:
    """Whether `error`, or the error that caused it, is an outage of the object store."""
    return error is not None and (isinstance(error, StoreOutage) or is_outage(error.__cause__))


def pause_before_retry(failed_at: list[float]) -> float | None:
    """Add a failure to those of one request, and give the seconds to wait, or None to give up."""
    global _gave_up_at
    failed_at.append(now := time.monotonic())
    # The requests that tidy up after one has given up should not each wait all over again.
    if now - failed_at[0] >= PATIENCE_SECONDS or now - _gave_up_at < _TIDYING_SECONDS:
        _gave_up_at = now
        return None
    if len(failed_at) == _FAILURES_BEFORE_NOTICE:
        progress.notice(f"The object store is not answering. Trying on for {PATIENCE_SECONDS:.0f} s.")
    return min(_FIRST_PAUSE_SECONDS * 2.0 ** min(len(failed_at) - 1, 10), _LONGEST_PAUSE_SECONDS)


def with_retries(request: Callable[[], T]) -> T:
    """Call `request` until it ends in something other than an outage, or patience runs out."""
    failed_at: list[float] = []
    while True:
        try:
            return request()
        except StoreOutage:
            if (pause := pause_before_retry(failed_at)) is None:
                raise
        time.sleep(pause)
