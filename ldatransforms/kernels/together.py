"""Doing a few different things at once."""

from collections.abc import Callable
from typing import Any

from ldatransforms.kernels.threads import map_threads


def side_by_side(*steps: Callable[[], Any], threads: int | None = None) -> list[Any]:
    """What each of `steps` gives. They are begun in order, on up to `threads` threads."""
    return map_threads(lambda step: step(), steps, threads)
