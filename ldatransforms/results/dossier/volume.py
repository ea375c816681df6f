"""A story's articles over time, and its peaks."""

import math

import numpy as np

from ldatransforms.results.briefing.window import DAY
from ldatransforms.results.counts import over_time
from ldatransforms.results.dossier.coverage import Coverage, Record

PEAKS = 5
_LEAST_PEAK, _LEAST_PEAK_SHARE = 3, 0.1
# The axis covers the shortest span that has this share of the articles, and as long again on either side.
_BULK = 0.85
_MOST_DAYS = 400


def volume(coverage: Coverage) -> Record:
    """`by`, `periods` with `start` and `articles`, the number `off_axis`, and the `peaks` in time order.

    A peak has the place of its `period`, that period's `start` and `articles`, and the `article` that best
    stands for it.
    """
    briefing, index = coverage.briefing, coverage.briefing.index
    times = coverage.times[~np.isnan(coverage.times)]
    if not len(times):
        return {"by": "day", "periods": [], "peaks": [], "off_axis": len(coverage)}
    kept = math.ceil(_BULK * len(times))
    first = (times[kept - 1 :] - times[: len(times) - kept + 1]).argmin()
    low, high = times[first], times[first + kept - 1]
    margin = max(high - low, 7 * DAY)
    rows = coverage.rows[(coverage.times >= low - margin) & (coverage.times <= high + margin)]
    days = np.ptp(index.time[rows]) / DAY
    has_hours = (index.clock(index.time[rows]) % DAY > 0).mean() > 0.8
    by = (
        "hour"
        if days < 3 and has_hours
        else "day"
        if days < _MOST_DAYS
        else "week"
        if days < 7 * _MOST_DAYS
        else "month"
    )

    counted = over_time(briefing, rows, by, trimmed=True)["periods"]
    periods = [{"start": period["start"], "articles": period["articles"]} for period in counted]
    edges = [*(period["start"].timestamp() for period in periods), np.inf]
    given, peaks = briefing.believed[coverage.rows], []
    for place in _peaks(np.array([period["articles"] for period in periods])):
        then = np.flatnonzero((given >= edges[place]) & (given < edges[place + 1]))
        peaks.append(
            periods[place]
            | {"period": place, "article": coverage.best_of(then, index.stories, coverage.place)}
        )
    return {"by": by, "periods": periods, "peaks": peaks, "off_axis": len(coverage) - len(rows)}


def _peaks(counts: np.ndarray) -> list[int]:
    """The highest periods that are also the highest in their neighbourhood."""
    reach, least = 1 + len(counts) // 70, max(_LEAST_PEAK, _LEAST_PEAK_SHARE * counts.max())
    peaks = [
        place
        for place in np.argsort(-counts, kind="stable").tolist()
        if counts[place] >= least
        and counts[max(place - reach, 0) : place + reach + 1].argmax() == min(place, reach)
    ]
    return sorted(peaks[:PEAKS])
