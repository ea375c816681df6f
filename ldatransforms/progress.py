"""Long steps announce themselves here, and a front end may choose to show them."""

import logging
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any

Advance = Callable[[int], None]
Display = Callable[[str, int | None], AbstractContextManager[Advance]]

_displays: list[Display] = [lambda description, total: nullcontext(lambda done: None)]
_listeners: list[Callable[[str], None]] = [logging.getLogger("ldatransforms").info]


def task(description: str, total: int | None = None) -> AbstractContextManager[Advance]:
    """A context for a long step of `total` units. It yields a function to call with the units just done."""
    return _displays[-1](description, total)


def notice(line: str) -> None:
    """Say why the user is being kept waiting."""
    _listeners[-1](line)


def shown_by(display: Display) -> AbstractContextManager[None]:
    """Send every task opened inside the block, on any thread, to `display`."""
    return _added(_displays, display)


def noticed_by(listener: Callable[[str], None]) -> AbstractContextManager[None]:
    """Send every notice inside the block to `listener` instead of the log."""
    return _added(_listeners, listener)


@contextmanager
def _added(stack: list[Any], item: object) -> Iterator[None]:
    stack.append(item)
    try:
        yield
    finally:
        stack.remove(item)
