"""How many articles there are in each hour, day, week or month."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ldatransforms.errors import UserError
from ldatransforms.results.briefing.briefing import Briefing
from ldatransforms.results.briefing.index import ArticleIndex
from ldatransforms.results.briefing.window import DAY, HOUR, WEEK

STEPS = {"hour": HOUR, "day": DAY, "week": WEEK, "month": 31 * DAY}
MAX_PERIODS = 100_000
_READABLE_PERIODS = 100
_FIRST_MONDAY = 4 * DAY  # of 1970


def over_time(
    briefing: Briefing, rows: np.ndarray | None = None, by: str | None = None, trimmed: bool = False
) -> dict[str, Any]:
    """Count the articles at `rows`, or all those of the briefing, in each period of its window.

    Periods follow the articles' own clock, and weeks start on Monday. Without `by`, they are the shortest
    of day, week and month that give at most 100. Each has its `start`, its `articles`, the `total` that
    was published in it, and the `share` that those are of the total, or None. `undated` counts the
    articles that are in no period, because their date is missing or cannot be right. With
    `trimmed`, the periods run only from the first of the `rows` to the last.
    """
    index = briefing.index
    rows = np.flatnonzero(briefing.inside) if rows is None else rows
    times = np.where(briefing.in_period, briefing.times, np.nan)
    if trimmed and not np.isnan(times[rows]).all():
        times[(times < np.nanmin(times[rows])) | (times > np.nanmax(times[rows]))] = np.nan
    dated = np.flatnonzero(~np.isnan(times))
    span = float(np.ptp(times[dated])) if len(dated) else 0.0
    by = by or next((name for name in ("day", "week") if span < _READABLE_PERIODS * STEPS[name]), "month")
    if by not in STEPS:
        raise UserError(f"Counts are by {', '.join(STEPS)}, not by {by!r}.")
    if span > MAX_PERIODS * STEPS[by]:
        raise UserError(f"That is over {MAX_PERIODS:,} {by}s. Count by a longer period, or give --since.")
    if not len(dated):
        return {"by": by, "periods": [], "undated": len(rows)}

    numbers = _period_numbers(index.clock(times[dated]), by)
    places = np.full(len(times), -1)
    places[dated] = numbers - numbers.min()
    totals, chosen = np.bincount(places[dated]), places[rows]
    articles = np.bincount(chosen[chosen >= 0], minlength=len(totals))
    local = pa.array(_period_starts(numbers.min() + np.arange(len(totals)), by))
    starts = pc.assume_timezone(local, index.zone.key, ambiguous="earliest", nonexistent="latest")
    periods = [
        {"start": start, "articles": count, "total": total, "share": count / total if total else None}
        for start, count, total in zip(starts.to_pylist(), articles.tolist(), totals.tolist(), strict=True)
    ]
    return {"by": by, "periods": periods, "undated": int((chosen < 0).sum())}


def periods_table(index: ArticleIndex, counts: dict[str, Any]) -> pa.Table:
    """The periods that `over_time` gave, as a table."""
    fields = [
        ("start", index.time_type),
        ("articles", pa.int64()),
        ("total", pa.int64()),
        ("share", pa.float64()),
    ]
    return pa.Table.from_pylist(counts["periods"], pa.schema(fields))


def _period_numbers(clock: np.ndarray, by: str) -> np.ndarray:
    if by == "month":
        return clock.astype("datetime64[s]").astype("datetime64[M]").astype(np.int64)
    return (clock - _FIRST_MONDAY) // STEPS[by]


def _period_starts(numbers: np.ndarray, by: str) -> np.ndarray:
    if by == "month":
        return numbers.astype("datetime64[M]").astype("datetime64[s]")
    return (numbers * STEPS[by] + _FIRST_MONDAY).astype("datetime64[s]")
