"""A briefing as plain dicts and lists, which is what `newstopics show --json` prints."""

from typing import Any

import numpy as np

from ldatransforms.errors import UserError
from ldatransforms.results.briefing.briefing import Briefing, checked_limit
from ldatransforms.results.briefing.clients import client_hits
from ldatransforms.results.briefing.index import ranks_within
from ldatransforms.results.briefing.leads import article_leads
from ldatransforms.results.briefing.ranking import ORDERS
from ldatransforms.results.briefing.sections import in_sections

Record = dict[str, Any]

LINKS = 3
NEW_SUBTOPICS = 5


def digest(
    briefing: Briefing,
    order: str = "top",
    limit: int | None = 20,
    leads: bool = True,
    new_only: bool = False,
    sections: str | None = None,
    hits: int | None = None,
) -> Record:
    """The first `limit` stories in `order`, those that are rising, the bulletins and the watchlist.

    `new_only` keeps the stories that began in the window. `sections`, a column's name or "topic", also lists
    the first `limit` stories of each section. `hits` bounds the articles of each name on the watchlist.
    """
    limit = checked_limit(limit)
    ranked = listed_stories(briefing, order, new_only)
    bulletins = listed_stories(briefing, order if order != "rising" else "top", new_only, recurring=True)
    rising = listed_stories(briefing, "rising", new_only)[:limit]
    parts = [] if sections is None else in_sections(briefing, sections, ranked)
    watched = [briefing.stories_of(rows)[: checked_limit(hits)] for rows in briefing.mentions]
    lists = [ranked[:limit], rising, bulletins[:limit], *watched, *(part[:limit] for _, part in parts)]
    places = np.unique(np.concatenate(lists))
    cards = dict(zip(places.tolist(), story_cards(briefing, places, leads), strict=True))

    def listed(places: np.ndarray) -> list[Record]:
        return [cards[place] for place in places.tolist()]

    def head(places: np.ndarray) -> Record:
        return {"stories": listed(places[:limit]), "more_stories": len(places) - len(places[:limit])}

    return {
        "window": briefing.period(),
        "order": order,
        "new_only": new_only,
        "watchlist": [
            client | {"stories": listed(stories)}
            for client, stories in zip(client_hits(briefing, hits), watched, strict=True)
        ],
        **head(ranked),
        "sections": [
            {"name": name, "articles": int(briefing.counts.articles[part].sum()), **head(part)}
            for name, part in parts
        ],
        "rising": listed(rising),
        "rising_since": briefing.index.moment(briefing.rising.period.since),
        "rising_unknown": briefing.rising.unknown,
        "recurring": {
            "series": len(bulletins),
            "articles": int(briefing.counts.articles[bulletins].sum()),
            "stories": listed(bulletins[:limit]),
        },
    }


def listed_stories(briefing: Briefing, order: str, new_only: bool, recurring: bool = False) -> np.ndarray:
    """The places of the stories in `order`, or of only those that began in the window."""
    if order not in ORDERS:
        raise UserError(f"The order is one of {', '.join(ORDERS)}, not {order!r}.")
    if new_only and briefing.window.since is None and briefing.sent is None:
        raise UserError(
            "Stories are new only in a period that has a start. Give --since, such as 24h or last."
        )
    places = briefing.ranked(order, recurring)
    return places[briefing.counts.status[places] == "new"] if new_only else places


def story_digest(briefing: Briefing, story_id: int, limit: int | None = None) -> Record:
    """A story and its sub-topics, the new ones first, each with up to `limit` reports and their reprints.

    The window's reports come before the earlier ones.
    """
    limit = checked_limit(limit)
    index, place = briefing.index, np.array([briefing.find_story(story_id)])
    rows = briefing.by_time(np.flatnonzero((index.stories.of == place) & briefing.known & briefing.chosen))
    parts = briefing.subtopics_of(place)
    subtopics = briefing.subtopic_table(parts[np.isin(parts, index.subtopics.of[rows])]).to_pylist()
    members = {subtopic["subtopic_id"]: subtopic.setdefault("reports", []) for subtopic in subtopics}
    articles = dict(
        zip(index.first_version[rows].tolist(), briefing.article_table(rows).to_pylist(), strict=True)
    )
    for row, article in zip(rows, articles.values(), strict=True):
        article |= {"reprints": [], "in_window": bool(briefing.inside[row])}
    for row in rows[np.argsort(~briefing.inside[rows], kind="stable")]:
        article, repeated = articles[index.first_version[row]], index.original[row]
        original = (
            None
            if repeated < 0 or index.is_reprint[repeated]
            else articles.get(index.first_version[repeated])
        )
        # A feed can collect a report after its own reprint. The earliest one is never folded away.
        if original is None or original["in_window"] != article["in_window"] or article["earliest"]:
            members[article["subtopic_id"]].append(article)
        else:
            original["reprints"].append(article)
    for subtopic in subtopics:
        reports = subtopic["reports"]
        subtopic |= {"reports": reports[:limit], "more_reports": len(reports) - len(reports[:limit])}
    return {
        "window": briefing.period(),
        **story_cards(briefing, place, leads=True)[0],
        "subtopics": subtopics,
    }


def story_cards(briefing: Briefing, places: np.ndarray, leads: bool) -> list[Record]:
    """Each story's name, counts, lead, links, new sub-topics and related stories."""
    table, named_for = briefing.story_table(places)
    sentences = article_leads(briefing.index, named_for) if leads else {}
    cards = {
        card["story_id"]: card
        | {"lead": sentences.get(row), "links": [], "new_subtopics": [], "related": [], "watched": names}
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
    owners, others = briefing.index.related
    is_shown = np.isin(owners, places) & (briefing.counts.total[others] > 0)
    distinct = np.unique(others[is_shown])
    names = dict(zip(distinct.tolist(), briefing.headlines(distinct), strict=True))
    ids, totals = briefing.index.stories.ids, briefing.counts.total
    for owner, other in zip(owners[is_shown].tolist(), others[is_shown].tolist(), strict=True):
        brief = {"story_id": int(ids[other]), "headline": names[other], "total_articles": int(totals[other])}
        cards[ids[owner]]["related"].append(brief)
    return list(cards.values())


def _link_rows(briefing: Briefing, places: np.ndarray, named_for: np.ndarray) -> np.ndarray:
    """For each story, the article that names it, then the newest originals."""
    index, stories = briefing.index, briefing.index.stories.of
    rows = np.union1d(np.flatnonzero(briefing.inside & np.isin(stories, places)), named_for)
    newest = -briefing.times[rows]
    rows = rows[np.lexsort([newest, index.is_reprint[rows], ~np.isin(rows, named_for), stories[rows]])]
    return rows[ranks_within(stories[rows]) < LINKS]


def _new_subtopics(briefing: Briefing, places: np.ndarray) -> np.ndarray:
    """The largest new sub-topics of the stories that are not new themselves."""
    counts, parents = briefing.subtopic_counts, briefing.parents
    older = places[briefing.counts.status[places] != "new"]
    new = np.flatnonzero((counts.status == "new") & np.isin(parents, older))
    new = new[np.lexsort([-counts.articles[new], parents[new]])]
    return new[ranks_within(parents[new]) < NEW_SUBTOPICS]
