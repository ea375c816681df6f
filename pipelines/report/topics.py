"""What the page shows of the topics: their words, their shares over time, and a map."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ldatransforms.results.briefing.briefing import Briefing
from ldatransforms.results.briefing.index import ranks_within
from ldatransforms.results.briefing.sections import mixtures_by_length
from ldatransforms.results.briefing.window import DAY, HOUR
from ldatransforms.results.folder import ResultTables
from pipelines.report.topic_map import lay_out, topic_divergences

_STEPS = (HOUR, 3 * HOUR, DAY, 3 * DAY, 7 * DAY, 14 * DAY, 30 * DAY, 91 * DAY, 365 * DAY)
_MOST_BINS = 32
_LEAST_PER_BIN = 5
_NEIGHBOURS = 4
_STORIES = 9


def topic_content(whole: Briefing) -> tuple[dict[str, Any], np.ndarray]:
    """The page's data on topics, and each article's main topic or -1."""
    results = whole.index.results
    topics = results.topics
    clock = whole.times + whole.index.zone_offset
    edges = _bin_edges(clock[~np.isnan(clock)])
    # Two further bins hold the articles that are off the axis, and those that are not counted at all.
    bins = np.searchsorted(edges, clock, "right") - 1
    bins[np.isnan(clock) | (bins < 0)] = len(edges)
    bins[~whole.known] = len(edges) + 1
    totals, main = _add_mixtures(results, bins, len(edges) + 2, len(topics))
    in_time, overall = totals[:-2], totals[:-1].sum(axis=0)
    weights = in_time.sum(axis=1)
    distances = topic_divergences(results.model.counts.word_topic)
    nearest = np.argsort(distances + np.eye(len(topics)) * 2, axis=1)[:, : min(_NEIGHBOURS, len(topics) - 1)]
    return {
        **topics.select(["topic_id", "words"]).to_pydict(),
        "weights": [np.round(row, 5).tolist() for row in topics["weights"].to_pylist()],
        "share": _rounded(overall / (overall.sum() or 1)),
        "share_of_words": _rounded(topics["share"].to_numpy()),
        "stories": _stories_by_topic(whole, main, len(topics)),
        "coherence": _rounded(topics["coherence"].to_numpy()),
        "bins": edges.tolist(),
        "step": int(edges[1] - edges[0]) if len(edges) > 1 else 0,
        "over_time": _rounded((in_time / np.where(weights > 0, weights, np.nan)[:, None]).T),
        "map": _rounded(lay_out(distances)),
        "nearest": nearest.tolist(),
        "distance": _rounded(np.take_along_axis(distances, nearest, axis=1)),
        "curve": None if results.k_curve is None else _curve(results.k_curve),
    }, main


def _stories_by_topic(whole: Briefing, main: np.ndarray, topics: int) -> list[list[dict[str, Any]]]:
    """For each topic, the largest stories in which over half of the articles have it as their main topic."""
    stories, totals = whole.index.stories, whole.counts.total
    rows = np.flatnonzero(whole.known & ~whole.index.is_hidden & (stories.of >= 0) & (main >= 0))
    pairs, counts = np.unique(main[rows].astype(np.int64) << 32 | stories.of[rows], return_counts=True)
    owners, places = pairs >> 32, pairs & 0xFFFFFFFF
    kept = np.flatnonzero(2 * counts > totals[places])
    kept = kept[np.lexsort([-counts[kept], owners[kept]])]
    kept = kept[ranks_within(owners[kept]) < _STORIES]
    lists: list[list[dict[str, Any]]] = [[] for _ in range(topics)]
    for pair, headline in zip(kept, whole.headlines(places[kept]), strict=True):
        place = places[pair]
        story = {"story_id": int(stories.ids[place]), "headline": headline}
        lists[owners[pair]].append(story | {"on_topic": int(counts[pair]), "articles": int(totals[place])})
    return lists


def _curve(table: pa.Table) -> list[dict[str, Any]]:
    return list(table.filter(pc.is_finite(table["score"])).to_pylist())


def _bin_edges(clock: np.ndarray) -> np.ndarray:
    if not len(clock):
        return np.empty(0)
    # The oldest 1% are left off, since a few old dates would squeeze the news into a corner of the chart.
    first, last = np.quantile(clock, 0.01, method="lower"), clock.max()
    most = np.clip(len(clock) // _LEAST_PER_BIN, 2, _MOST_BINS)
    step = next(
        (step for step in _STEPS if (last - first) / step < most), (last - first) // most // DAY * DAY + DAY
    )
    return np.arange(first // min(step, DAY) * min(step, DAY), last + 1, step)


def _add_mixtures(
    results: ResultTables, bins: np.ndarray, count: int, topics: int
) -> tuple[np.ndarray, np.ndarray]:
    """The sum of the mixtures in each bin. Also each article's main topic, or -1."""
    main = np.full(len(bins), -1, np.int16)

    def add(rows: np.ndarray, part: pa.Table) -> np.ndarray:
        totals = np.zeros((count, topics))
        for some, mixtures in mixtures_by_length(part, topics):
            main[rows[some]] = mixtures.argmax(axis=1)
            own = bins[rows[some]]
            for place in np.flatnonzero(np.bincount(own)):
                totals[place, : mixtures.shape[1]] += mixtures[own == place].sum(axis=0)
        return totals

    return sum(results.map_parts(add, ["topic_mixture"]), np.zeros((count, topics))), main


def _rounded(values: np.ndarray) -> list[Any]:
    """As nested lists, with None for NaN."""
    boxed = values.astype(float).round(4).astype(object)
    boxed[~np.isfinite(values)] = None
    return list(boxed.tolist())
