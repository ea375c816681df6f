"""Waiting for a source or an object store that cannot be reached."""

import time

from ldatransforms import progress
from ldatransforms.errors import UserError

_FIRST_SECONDS, _LONGEST_SECONDS = 0.5, 30.0
IDLE_RUN_PATIENCE_SECONDS = 60.0


class Retries:
    """The growing pauses between attempts to reach `name`. With `gives_up`, they end after a minute."""

    def __init__(self, name: str, gives_up: bool) -> None:
        self._name, self._gives_up = name, gives_up
        self._began = self._seconds = 0.0

    def failed(self, error: Exception) -> float:
        """Tell the user of a failed attempt, and give the seconds to wait. Raises UserError to give up."""
        if not self._seconds:
            self._began = time.monotonic()
        trouble = f"Cannot reach {self._name}: {str(error).rstrip('.')}."
        if self._gives_up and time.monotonic() - self._began >= IDLE_RUN_PATIENCE_SECONDS:
            raise UserError(f"{trouble} Check it, then start again.") from None
        self._seconds = min(2 * self._seconds or _FIRST_SECONDS, _LONGEST_SECONDS)
        progress.notice(f"{trouble} Trying again in {self._seconds:g} s.")
        return self._seconds

    def succeeded(self) -> bool:
        """Note an attempt that worked, and say whether it ended an outage."""
        was_down, self._seconds = bool(self._seconds), 0.0
        if was_down:
            progress.notice(f"{self._name} is back.")
        return was_down
