"""Each client's articles, with their sentences, and their number beside the previous period's."""

import re
from typing import Any

import numpy as np
import pyarrow as pa

from ldatransforms.results.briefing.briefing import Briefing, checked_limit
from ldatransforms.results.briefing.excerpts import with_excerpts
from ldatransforms.results.briefing.mentions import Mentions, find_entries, find_mentions, is_unsure
from ldatransforms.results.briefing.watchlist import Entry

# A collection that starts later than this share of the way into the previous period would undercount it.
_MOST_MISSED = 0.5
_MAY_BE_TWO_NAMES = re.compile(r"[一-鿿].*[ (（/+&]|[ /+&].*[一-鿿]|[一-鿿][-－—][一-鿿]")


def client_hits(briefing: Briefing, limit: int | None = None) -> list[dict[str, Any]]:
    """For each name on the watchlist, its counts and its first `limit` articles, or all of them.

    Articles that are about the name come first, then those that are not `unsure` of its sense, and then the
    newest. `previous` is the count for the period of the same length before this one, or None if there is
    none. `doubtful` marks a name with no hits that looks like two names with no comma between them.
    """
    entries = zip(briefing.watchlist, briefing.clients, briefing.starred, _previous(briefing), strict=True)
    return [
        {
            "name": entry.name,
            "count": len(found.rows),
            "about": int(found.about.sum()),
            "previous": previous,
            "doubtful": not len(found.rows) and bool(_MAY_BE_TWO_NAMES.search(entry.name)),
            "story_ids": briefing.index.stories.ids[starred].tolist(),
            "articles": client_articles(briefing, entry, found, limit),
        }
        for entry, found, starred, previous in entries
    ]


def client_articles(
    briefing: Briefing, entry: Entry, found: Mentions, limit: int | None = None, offset: int = 0
) -> list[dict[str, Any]]:
    """A page of one client's articles, each with its `sentence`, `mentions`, `about` and `unsure`."""
    if not len(found.rows):
        return []
    unsure = is_unsure(briefing.index, entry, found.rows)
    order = np.lexsort([-briefing.times[found.rows], unsure, ~found.about])[offset:][: checked_limit(limit)]
    rows = found.rows[order]
    articles = with_excerpts(
        briefing.index, rows, lambda segment: find_entries(segment, [entry])[0], ["keywords"]
    )
    facts = {
        "about": found.about[order],
        "unsure": unsure[order],
        "mentions": found.times[order],
        "earliest": briefing.is_earliest[rows],
    }
    return [article | more for article, more in zip(articles, pa.table(facts).to_pylist(), strict=True)]


def _previous(briefing: Briefing) -> list[int | None]:
    index, window = briefing.index, briefing.window
    since, length, start = window.since, window.length, window.start
    if since is None or length is None or start is None or since - start < (1 - _MOST_MISSED) * length:
        return [None] * len(briefing.watchlist)
    before = (index.time >= since - length) & (index.time < since) & briefing.known & ~briefing.in_period
    wanted = before & briefing.chosen & ~index.is_hidden
    return [len(found.rows) for found in find_mentions(index, briefing.watchlist, wanted)]
