"""The period that a briefing covers. Times are whole seconds since 1970."""

import re
import time
from dataclasses import dataclass, replace
from datetime import date, datetime, tzinfo

import numpy as np

from ldatransforms.errors import UserError

HOUR, DAY, WEEK = 3600, 86_400, 604_800
Moment = str | date | None

_LENGTH = re.compile(r"([1-9][0-9]{0,3}) ?([hdw])", re.IGNORECASE)
_UNITS = {"h": HOUR, "d": DAY, "w": WEEK}
_FIRST_YEAR, _LAST_YEAR = 1000, 9000
# Dates are strays when few articles have them and a long silence sets them apart from the rest.
_STRAY_SHARE = 0.002
_STRAY_GAP = 30 * DAY


@dataclass(frozen=True)
class Window:
    """Articles from `since` to `as_of`, both included. With neither, all articles, even the undated.

    `start` is the time of the collection's first article, and `end` is `as_of` or else the time of its last.
    Both ignore dates that cannot be right, and are None if no article is dated.
    """

    since: float | None
    as_of: float | None
    start: float | None
    end: float | None

    @staticmethod
    def of(times: np.ndarray, zone: tzinfo, since: Moment = None, as_of: Moment = None) -> "Window":
        """`since` is a date, a time, or a length such as 24h that counts back from `as_of`."""
        last = None if as_of is None else _moment("--as-of", as_of, zone, end_of_day=True)
        length = _LENGTH.fullmatch(str(since).strip())
        first = None if since is None or length else _moment("--since", since, zone, end_of_day=False)
        start, end = credible_span(times)
        if end is None and (since is not None or as_of is not None):
            raise UserError("No article has a date, so there is no window. Leave out --since and --as-of.")
        if first is not None and last is not None and first > last:
            raise UserError(f"--since {since} is after --as-of {as_of}.")
        if first is not None and last is None and end is not None and first > end:
            newest = f"{datetime.fromtimestamp(end, zone):%Y-%m-%d %H:%M}"
            raise UserError(f"--since {since} is after the newest article, of {newest}. Give an earlier one.")
        window = Window(first, last, start, end if last is None else last)
        return window.last(int(length[1]) * _UNITS[length[2].lower()]) if length else window

    def last(self, seconds: float) -> "Window":
        """The window of this length that has the same end."""
        assert self.end is not None
        return replace(self, since=self.end - seconds + 1)

    @property
    def length(self) -> float | None:
        """In seconds, or None if the window has no start."""
        return None if self.since is None or self.end is None else max(self.end - self.since + 1, 1)

    def known(self, times: np.ndarray) -> np.ndarray:
        """Which articles had been published by `as_of`."""
        return np.ones(len(times), bool) if self.as_of is None else times <= self.as_of

    def holds(self, times: np.ndarray) -> np.ndarray:
        """Which articles were published in the window."""
        return self.known(times) if self.since is None else (times >= self.since) & (times <= self.end)

    def credible(self, times: np.ndarray) -> np.ndarray:
        """`times`, with NaN for those that are outside both the collection's span and the window."""
        if self.start is None or self.end is None:
            return np.full(len(times), np.nan)
        start = self.start if self.since is None else min(self.start, self.since)
        return np.where((times >= start) & (times <= self.end), times, np.nan)


def credible_span(times: np.ndarray) -> tuple[float | None, float | None]:
    """The first and last of `times`, ignoring dates in the future and stray ones far from the rest."""
    now = time.time()
    dated = np.sort(times[times <= now + DAY])
    if not len(dated):
        dated = np.sort(times[~np.isnan(times)])
    if not len(dated):
        return None, None
    few = int(_STRAY_SHARE * len(dated)) + (len(dated) >= 10)
    bulk = dated[len(dated) - 1 - few] - dated[few]
    breaks = np.flatnonzero(np.diff(dated) > max(_STRAY_GAP, bulk / 10))
    early, late = breaks[breaks < few], breaks[breaks >= len(dated) - 1 - few]
    # Articles dated today are believed, even if the feed was silent for long before them.
    is_live = abs(now - dated[-1]) < 2 * DAY
    first = early[-1] + 1 if len(early) else 0
    last = late[0] if len(late) and not is_live else -1
    return float(dated[first]), float(dated[last])


def _moment(option: str, value: str | date, zone: tzinfo, end_of_day: bool) -> float:
    text = str(value).strip()
    if text == "now":
        return float(int(time.time()))
    try:
        moment = datetime.fromisoformat(text)
        if not _FIRST_YEAR <= moment.year <= _LAST_YEAR:
            raise ValueError(text)
    except ValueError:
        other = "now" if end_of_day else "a length such as 24h or 7d"
        raise UserError(f"{option} takes 2024-03-01, 2024-03-01T08:00 or {other}, not {text!r}.") from None
    if end_of_day and len(text) <= len("2024-03-01"):
        moment = moment.replace(hour=23, minute=59, second=59)
    return (moment if moment.tzinfo else moment.replace(tzinfo=zone)).timestamp() // 1
