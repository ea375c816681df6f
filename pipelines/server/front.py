"""The answers of the routes that list things: stories, articles, counts and clients."""

from typing import Any

import numpy as np

from ldatransforms.results.briefing.briefing import Briefing
from ldatransforms.results.briefing.clients import client_articles, client_hits
from ldatransforms.results.briefing.digest import listed_stories
from ldatransforms.results.briefing.index import ranks_within
from ldatransforms.results.briefing.ranking import in_order
from ldatransforms.results.briefing.sections import in_sections
from ldatransforms.results.counts import over_time
from pipelines.server.question import Question

Record = dict[str, Any]

# assets/offline/front.js has the same numbers.
NO_SECTION = "(none)"
_RISING, _IN_A_SECTION, _WATCHED_STORIES, _CLIENT_ARTICLES = 5, 5, 20, 5
# With up to so many stories, the front page has room for so many sub-topics under each.
_OUTLINES = {5: 8, 15: 3}


def stories(question: Question) -> Record:
    """The front page: a ranking or its sections, what is rising, bulletins, the watchlist and the volume."""
    briefing, index = question.briefing, question.index
    is_new = question.text("order") == "new"
    order = "top" if is_new else question.text("order") or "top"
    ranked = listed_stories(briefing, order, is_new)
    bulletins = listed_stories(briefing, "top" if order == "rising" else order, is_new, recurring=True)
    if (question.query or question.client) and order != "rising":
        # Bulletins are listed with the news when the reader is looking for something.
        both, bulletins = np.union1d(ranked, bulletins), bulletins[:0]
        ranked = in_order(both, order, briefing.scores, briefing.counts, briefing.rising)
    parts = None if (by := question.text("sections")) is None else in_sections(briefing, by, ranked)
    if parts is not None and (section := question.text("section")) is not None:
        ranked, parts = (
            next((part for name, part in parts if (name or NO_SECTION) == section), ranked[:0]),
            None,
        )

    head = ranked[: question.limit("limit", 30)] if parts is None else ranked[:0]
    rising, folded = briefing.ranked("rising")[:_RISING], bulletins[: question.limit("bulletins", 10)]
    places = np.unique(
        np.concatenate([head, rising, folded, *(part[:_IN_A_SECTION] for _, part in parts or ())])
    )
    cards = dict(zip(places.tolist(), _cards(question, places), strict=True))

    def listed(places: np.ndarray) -> list[Record]:
        return [cards[place] for place in places.tolist()]

    def section_of(name: str | None, part: np.ndarray) -> Record:
        shown = part[:_IN_A_SECTION]
        count = int(briefing.counts.articles[part].sum())
        return {
            "name": name,
            "articles": count,
            "stories": listed(shown),
            "more_stories": len(part) - len(shown),
        }

    rows = np.flatnonzero(briefing.known & briefing.chosen & ~index.is_hidden)
    return {
        "window": briefing.period(),
        "query": question.query,
        "suggestion": question.suggestion,
        "stories": listed(head),
        "more_stories": len(ranked) - len(head),
        "sections": None if parts is None else [section_of(*part) for part in parts],
        "rising": listed(rising),
        "rising_since": index.moment(briefing.rising.period.since),
        "rising_unknown": briefing.rising.unknown,
        "recurring": {
            "series": len(bulletins),
            "articles": int(briefing.counts.articles[bulletins].sum()),
            "stories": listed(folded),
        },
        "watchlist": _watchlist(briefing),
        "points": question.points(rows, np.zeros(len(rows))).get(0, []),
    }


def _cards(question: Question, places: np.ndarray) -> list[Record]:
    """The stories as `show --json` gives them, without leads, and with `points`, `outline` and `match`."""
    briefing, of = question.briefing, question.index.stories.of
    rows = np.flatnonzero(np.isin(of, places) & briefing.known & briefing.chosen)
    points, outlines = question.points(rows, of[rows]), _outlines(question, places)
    matches: list[Any] = [None] * len(places)
    if question.query or question.client:
        matches = question.with_sentences(briefing.story_table(places)[1])
    return [
        card
        | {"points": points.get(place, []), "outline": outlines.get(card["story_id"], []), "match": match}
        for card, place, match in zip(
            question.cards(places, leads=False), places.tolist(), matches, strict=True
        )
    ]


def _outlines(question: Question, places: np.ndarray) -> dict[int, list[Record]]:
    """For a collection about one event or a few: each story's largest sub-topics, in the order they began."""
    briefing = question.briefing
    count = int(((briefing.counts.articles > 0) & ~briefing.counts.recurring).sum())
    most = next((lines for stories, lines in _OUTLINES.items() if count <= stories), 0)
    if not most or question.is_narrowed or briefing.window.since is not None:
        return {}
    counts, parents = briefing.subtopic_counts, briefing.parents
    parts = np.flatnonzero(np.isin(parents, places) & (counts.total > 0))
    parts = parts[np.lexsort([-counts.total[parts], parents[parts]])]
    parts = parts[ranks_within(parents[parts]) < most]
    outlines: dict[int, list[Record]] = {}
    for part in briefing.subtopic_table(parts[np.argsort(counts.first[parts], kind="stable")]).to_pylist():
        outlines.setdefault(part["story_id"], []).append(
            {name: part[name] for name in ("headline", "articles")}
        )
    return outlines


def _watchlist(briefing: Briefing) -> list[Record]:
    """For each name, its count and the stories with the most mentions, each under its newest mention."""
    index, newest_rows = briefing.index, [np.empty(0, int)]
    entries: list[Record] = []
    for entry, rows in zip(briefing.watchlist, briefing.mentions, strict=True):
        places, newest = briefing.stories_of(rows)[:_WATCHED_STORIES], briefing.newest_first(rows)
        distinct, firsts, counts = np.unique(index.stories.of[newest], return_index=True, return_counts=True)
        kept = np.searchsorted(distinct, places)
        newest_rows.append(newest[firsts[kept]])
        entries.append(
            {
                "name": entry.name,
                "count": len(rows),
                "stories": [{"articles": n} for n in counts[kept].tolist()],
            }
        )
    articles = index.article_table(np.concatenate(newest_rows)).select(["story_id", "headline", "published"])
    for story, article in zip(
        (story for entry in entries for story in entry["stories"]), articles.to_pylist(), strict=True
    ):
        story.update(article)
    return entries


def articles(question: Question) -> Record:
    """The matching articles with their sentences: the newest first, but before all those about a client."""
    briefing, limit, offset = question.briefing, question.limit("limit", 30), question.number("offset") or 0
    rows = _shown_rows(briefing)
    if question.client is not None and question.query is None:
        found = briefing.clients[briefing.watchlist.index(question.client)]
        return {
            "articles": len(rows),
            "hits": client_articles(briefing, question.client, found, limit, offset),
        }
    return {
        "articles": len(rows),
        "hits": question.with_sentences(briefing.newest_first(rows)[offset:][:limit]),
    }


def counts(question: Question) -> Record:
    """The number of matching articles in each day, week or month, and their share of all."""
    return over_time(question.briefing, _shown_rows(question.briefing), question.text("by"))


def clients(question: Question) -> Record:
    """Each name on the watchlist with its counts and its leading articles."""
    found = client_hits(question.briefing, question.limit("limit", _CLIENT_ARTICLES))
    return {"window": question.briefing.period(), "clients": found}


def _shown_rows(briefing: Briefing) -> np.ndarray:
    return np.flatnonzero(briefing.inside & ~briefing.index.is_hidden)
