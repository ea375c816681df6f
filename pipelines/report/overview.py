"""What the page knows of a whole collection before it asks for any view."""

import posixpath
import time
from typing import Any

import numpy as np
import pyarrow.compute as pc

from ldatransforms.results.briefing.briefing import Briefing
from ldatransforms.results.briefing.index import ArticleIndex
from ldatransforms.results.briefing.sections import section_columns
from ldatransforms.results.briefing.window import DAY, HOUR, WEEK, Window

LENGTHS = {"day": DAY, "week": WEEK}
_MOST_SOURCES = 1000
# A column with more values than this in the first file holds something other than sections.
_MOST_SECTIONS, _MOST_SECTION_COLUMNS = 200, 8
_TOPICS, _TOPIC_WORDS = 10, 4


def overview(whole: Briefing, opening: str | None = None) -> dict[str, Any]:
    """`whole` has no start. The page opens on the period `opening`, or on the last day of a live feed."""
    index, window = whole.index, whole.window
    periods = [*recent_windows(window), "all"]
    is_live = window.as_of is None and window.end is not None and time.time() - window.end < 2 * DAY
    clock = (index.time + index.zone_offset)[~np.isnan(index.time)]
    sources = np.bincount(index.source[whole.known & (index.source >= 0)], minlength=len(index.sources))
    largest = np.argsort(-sources, kind="stable")[: min(_MOST_SOURCES, np.count_nonzero(sources))]
    topics = index.results.topics.sort_by([("share", "descending")]).slice(0, _TOPICS)
    return {
        "title": posixpath.basename(index.results.folder) or "newstopics",
        "timezone": index.zone.key,
        **{name: whole.period()[name] for name in ("articles", "stories")},
        "start": index.moment(window.start),
        "end": index.moment(window.end),
        "cut_off": index.moment(window.as_of),
        # Where most articles have a day and no hour, an axis of hours would mislead.
        "least_step": DAY if 2 * (clock % DAY == 0).sum() > len(clock) else HOUR,
        "periods": periods,
        "opening": opening or ("day" if is_live and "day" in periods else "all"),
        "sources": [
            {"name": name, "articles": count}
            for name, count in zip(
                index.sources.take(largest).to_pylist(), sources[largest].tolist(), strict=True
            )
        ],
        "sections": _section_choices(index),
        "clients": [entry.name for entry in whole.watchlist],
        "topics": [
            {"topic_id": topic["topic_id"], "words": topic["words"][:_TOPIC_WORDS]}
            for topic in topics.select(["topic_id", "words"]).to_pylist()
        ],
    }


def recent_windows(whole: Window) -> dict[str, Window]:
    """The last day and the last week, where the collection is longer than those."""
    if whole.start is None or whole.end is None:
        return {}
    return {name: whole.last(length) for name, length in LENGTHS.items() if whole.end - whole.start > length}


def _section_choices(index: ArticleIndex) -> list[str]:
    """Those of the input's own columns that have a few values, then the source and the topic."""
    results = index.results
    own = [name for name in section_columns(results) if name != "source" and name in results.schema.names]
    first = next(results.article_parts(own)) if own else None
    few = [name for name in own if first and 0 < pc.count_distinct(first[name]).as_py() <= _MOST_SECTIONS]
    by_source = ["source"] if 1 < len(index.sources) <= _MOST_SECTIONS else []
    return list(dict.fromkeys([*few[:_MOST_SECTION_COLUMNS], *by_source, "topic"]))
