"""Long steps announce themselves here, and a front end may choose to show them."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext

Advance = Callable[[int], None]
Display = Callable[[str, int | None], AbstractContextManager[Advance]]

_displays: list[Display] = []


def task(description: str, total: int | None = None) -> AbstractContextManager[Advance]:
    """Open a step of `total` units. Call the value that it gives with each number of units done."""
    return _displays[-1](description, total) if _displays else nullcontext(lambda done: None)


@contextmanager
def shown_by(display: Display) -> Iterator[None]:
    """Send every task opened inside the block, on any thread, to `display`."""
    _displays.append(display)
    try:
        yield
    finally:
        _displays.remove(display)
