"""Writing to a terminal: users' text as plain text, and progress bars."""

import json
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import Any

from ldatransforms import progress
from pipelines.inert import ACTIVE, inert


def say(line: str = "") -> None:
    """Print a line that may hold users' text."""
    print(inert(line))


def say_json(record: object, indent: int | None = None) -> None:
    """Print JSON with Chinese left readable, and an escape for each character that a terminal acts on."""
    lines = json.dumps(record, ensure_ascii=False, indent=indent, default=datetime.isoformat).split("\n")
    for line in lines:
        print(ACTIVE.sub(lambda found: "".join(f"\\u{ord(each):04x}" for each in found[0]), line))


@contextmanager
def showing_progress() -> Iterator[None]:
    """Show long steps on standard error if that is a terminal, and notices in any case."""
    with progress.noticed_by(lambda line: print(inert(line), file=sys.stderr, flush=True)):
        if sys.stderr.isatty():
            with progress.shown_by(_Bars().task):
                yield
        else:
            yield


class _Bars:
    """A bar for each open task, which goes when the task ends."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._bars: Any = None

    @contextmanager
    def task(self, description: str, total: int | None) -> Iterator[progress.Advance]:
        from rich.console import Console
        from rich.markup import escape
        from rich.progress import Progress

        with self._lock:
            if self._bars is None:
                self._bars = Progress(console=Console(stderr=True), transient=True, redirect_stdout=False)
                self._bars.start()
            bars = self._bars
            bar = bars.add_task(escape(inert(description)), total=total)
        try:
            yield lambda done: bars.advance(bar, done)
        finally:
            with self._lock:
                bars.remove_task(bar)
                if not bars.tasks:
                    bars.stop()
                    self._bars = None
