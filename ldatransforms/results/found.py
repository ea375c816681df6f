"""A search of the full text: the articles that match, their stories, and their numbers over time."""

from typing import Any

import numpy as np

from ldatransforms.errors import UserError
from ldatransforms.kernels.threads import map_threads
from ldatransforms.results.briefing.briefing import Briefing, checked_limit
from ldatransforms.results.briefing.excerpts import with_excerpts
from ldatransforms.results.briefing.index import ArticleIndex
from ldatransforms.results.counts import over_time
from ldatransforms.results.search.query import Query, parse_query
from ldatransforms.results.search.segments import Segment
from ldatransforms.results.search.terms import Spans, find_terms

_QUERIES_REMEMBERED = 16
_FEW = 10


def matching(index: ArticleIndex, query: str) -> np.ndarray:
    """Whether each article of the result matches `query`. The index remembers the latest answers."""
    remembered = index.searches
    if (found := remembered.get(query)) is None:
        parsed = parse_query(query)
        parts = map_threads(
            lambda segment: _holds(parsed, segment), index.texts.prepare(), index.results.threads
        )
        found = remembered[query] = np.concatenate([np.empty(0, bool), *parts])
        found.flags.writeable = False
        for old in list(remembered)[:-_QUERIES_REMEMBERED]:
            remembered.pop(old, None)
    return found


def _holds(query: Query, segment: Segment) -> np.ndarray:
    terms = list({term for term, _ in query.terms()})
    has = {term: np.zeros(segment.stop - segment.start, bool) for term in terms}
    for term, spans in zip(terms, find_terms(segment, terms), strict=True):
        has[term][segment.fields_at(spans.starts) // 2] = True
    return query.holds(has)


def matching_rows(briefing: Briefing, query: str | None, story_id: int | None = None) -> np.ndarray:
    """The briefing's articles that match `query`, if there is one, in a given story or in any not hidden."""
    index = briefing.index
    wanted = ~index.is_hidden if story_id is None else index.stories.of == briefing.find_story(story_id)
    return np.flatnonzero(briefing.inside & wanted & (query is None or matching(index, query)))


def suggested(index: ArticleIndex, query: str) -> str | None:
    """`query` with its Chinese words set apart, as 西昌 火灾 for 西昌火灾, if more articles match that."""
    from ldatransforms.results.search.words import set_apart

    spaced = set_apart(query)
    try:
        return (
            spaced
            if spaced != query and matching(index, spaced).sum() > matching(index, query).sum()
            else None
        )
    except UserError:  # too many words
        return None


def hits(index: ArticleIndex, query: str, rows: np.ndarray) -> list[dict[str, Any]]:
    """The articles at `rows`, in that order, each with the sentence that matches `query`."""
    terms = list({term for term, is_wanted in parse_query(query).terms() if is_wanted})
    return with_excerpts(index, rows, lambda segment: Spans.union(find_terms(segment, terms)))


def search(
    briefing: Briefing,
    query: str,
    by: str | None = None,
    limit: int | None = 20,
    offset: int = 0,
    story_id: int | None = None,
) -> dict[str, Any]:
    """What `newstopics search --json` prints.

    `limit` bounds `stories`, which come with the most matches first, and `hits`, which come newest first
    from `offset` on. 0 means all. With `story_id`, only that story's articles are searched.
    """
    index, limit = briefing.index, checked_limit(limit)
    found = matching(index, query)
    rows, total = matching_rows(briefing, query, story_id), int(briefing.in_period.sum())

    stories = index.stories
    matches = stories.count(rows[stories.of[rows] >= 0])
    sizes = stories.count(np.flatnonzero(briefing.in_period & (stories.of >= 0)))
    places = np.flatnonzero(matches)
    places = places[np.lexsort([sizes[places], -matches[places]])][:limit]
    return {
        "query": query,
        "window": briefing.period(),
        "articles": len(rows),
        "share": len(rows) / total if total else None,
        "hidden": int((found & briefing.inside & index.is_hidden).sum()) if story_id is None else 0,
        "suggestion": suggested(index, query) if found.sum() < _FEW else None,
        "story_count": int(np.count_nonzero(matches)),
        "stories": [
            {
                "story_id": int(stories.ids[place]),
                "headline": headline,
                "matches": int(matches[place]),
                "articles": int(sizes[place]),
            }
            for place, headline in zip(places, briefing.headlines(places), strict=True)
        ],
        **over_time(briefing, rows, by),
        "hits": hits(index, query, briefing.newest_first(rows)[offset:][:limit]),
    }
