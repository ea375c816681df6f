"""A briefing as plain dicts and lists, which is what `newstopics show --json` prints."""

from typing import Any

import numpy as np

from ldatransforms.errors import UserError
from ldatransforms.results.briefing.briefing import Briefing
from ldatransforms.results.briefing.index import ranks_within
from ldatransforms.results.briefing.leads import article_leads
from ldatransforms.results.briefing.ranking import ORDERS

Record = dict[str, Any]

LINKS = 3
NEW_SUBTOPICS = 5


def checked_limit(limit: int | None) -> int | None:
    """Both 0 and None mean all."""
    if limit is not None and limit < 0:
        raise UserError(f"The limit must be 0 or more, not {limit}.")
    return limit or None


def digest(briefing: Briefing, order: str = "top", limit: int | None = 20, leads: bool = True) -> Record:
    """The first `limit` stories in `order`, those that are rising, the bulletins and the watchlist."""
    if order not in ORDERS:
        raise UserError(f"The order is one of {', '.join(ORDERS)}, not {order!r}.")
    limit = checked_limit(limit)
    ranked, bulletins = briefing.ranked(order), briefing.ranked(recurring=True)
    rising = briefing.ranked("rising")[:limit]
    watched = [briefing.stories_of(rows) for rows in briefing.mentions]
    places = np.unique(np.concatenate([ranked[:limit], rising, bulletins[:limit], *watched]))
    cards = dict(zip(places.tolist(), _cards(briefing, places, leads), strict=True))

    def listed(places: np.ndarray) -> list[Record]:
        return [cards[place] for place in places.tolist()]

    matched = np.unique(np.concatenate([np.empty(0, int), *briefing.mentions]))
    articles = dict(zip(matched.tolist(), briefing.article_table(matched).to_pylist(), strict=True))
    return {
        "window": _window(briefing),
        "order": order,
        "watchlist": [
            {
                "name": entry.name,
                "stories": listed(stories),
                "articles": [articles[row] for row in briefing.by_time(rows).tolist()],
            }
            for entry, rows, stories in zip(briefing.watchlist, briefing.mentions, watched, strict=True)
        ],
        "stories": listed(ranked[:limit]),
        "more_stories": len(ranked) - len(ranked[:limit]),
        "rising": listed(rising),
        "rising_since": briefing.index.moment(briefing.rising.period.since),
        "rising_unknown": briefing.rising.unknown,
        "recurring": {
            "series": len(bulletins),
            "articles": int(briefing.counts.articles[bulletins].sum()),
            "stories": listed(bulletins[:limit]),
        },
    }


def story_digest(briefing: Briefing, story_id: int, limit: int | None = None) -> Record:
    """A story and its sub-topics, the new ones first, each with up to `limit` reports and their reprints.

    The window's reports come before the earlier ones.
    """
    limit = checked_limit(limit)
    index, place = briefing.index, np.array([briefing.find_story(story_id)])
    subtopics = briefing.subtopic_table(briefing.subtopics_of(place)).to_pylist()
    members = {subtopic["subtopic_id"]: subtopic.setdefault("reports", []) for subtopic in subtopics}
    rows = briefing.by_time(np.flatnonzero((index.stories.of == place) & briefing.known))
    articles = {
        article["key"]: article | {"reprints": []} for article in briefing.article_table(rows).to_pylist()
    }
    for row, article in zip(rows, articles.values(), strict=True):
        article["in_window"] = bool(briefing.inside[row])
    for article in sorted(articles.values(), key=lambda article: not article["in_window"]):
        original = articles.get(article["duplicate_of"])
        if original is not None and original["in_window"] != article["in_window"]:
            original = None
        # A feed can collect a report after its own reprint. The earliest one is never folded away.
        if original is None or original["duplicate_of"] is not None or article["earliest"]:
            members[article["subtopic_id"]].append(article)
        else:
            original["reprints"].append(article)
    for subtopic in subtopics:
        reports = subtopic["reports"]
        subtopic |= {"reports": reports[:limit], "more_reports": len(reports) - len(reports[:limit])}
    return {"window": _window(briefing), **_cards(briefing, place, leads=True)[0], "subtopics": subtopics}


def developments(story: Record) -> list[Record]:
    """A story's new sub-topics, but for one that its headline already tells of."""
    return [subtopic for subtopic in story["new_subtopics"] if subtopic["headline"] != story["headline"]]


def _window(briefing: Briefing) -> Record:
    index, window = briefing.index, briefing.window
    return {
        "since": index.moment(window.since),
        "as_of": index.moment(window.end),
        "articles": int(briefing.inside.sum()),
        "stories": int((briefing.counts.articles > 0).sum()),
        "undated_left_out": int(np.isnan(index.time[~briefing.inside]).sum()),
    }


def _cards(briefing: Briefing, places: np.ndarray, leads: bool) -> list[Record]:
    table, named_for = briefing.story_table(places)
    sentences = article_leads(briefing.index, named_for) if leads else {}
    cards = {
        card["story_id"]: card
        | {"lead": sentences.get(row), "links": [], "new_subtopics": [], "watched": names}
        for card, row, names in zip(
            table.to_pylist(), named_for.tolist(), briefing.watched(places), strict=True
        )
    }
    for article in briefing.article_table(_link_rows(briefing, places, named_for)).to_pylist():
        if article["url"]:
            link = {name: article[name] for name in ("headline", "source", "published", "url")}
            cards[article["story_id"]]["links"].append(link)
    for subtopic in briefing.subtopic_table(_new_subtopics(briefing, places)).to_pylist():
        brief = {name: subtopic[name] for name in ("subtopic_id", "headline", "articles")}
        cards[subtopic["story_id"]]["new_subtopics"].append(brief)
    return list(cards.values())


def _link_rows(briefing: Briefing, places: np.ndarray, named_for: np.ndarray) -> np.ndarray:
    """For each story, the article that names it, then the newest originals."""
    index, stories = briefing.index, briefing.index.stories.of
    rows = np.union1d(np.flatnonzero(briefing.inside & np.isin(stories, places)), named_for)
    newest = -briefing.window.credible(index.time[rows])
    rows = rows[np.lexsort([newest, index.is_reprint[rows], ~np.isin(rows, named_for), stories[rows]])]
    return rows[ranks_within(stories[rows]) < LINKS]


def _new_subtopics(briefing: Briefing, places: np.ndarray) -> np.ndarray:
    """The largest new sub-topics of the stories that are not new themselves."""
    counts, parents = briefing.subtopic_counts, briefing.parents
    older = places[briefing.counts.status[places] != "new"]
    new = np.flatnonzero((counts.status == "new") & np.isin(parents, older))
    new = new[np.lexsort([-counts.articles[new], parents[new]])]
    return new[ranks_within(parents[new]) < NEW_SUBTOPICS]
