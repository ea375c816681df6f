"""The data that report.html carries, as columns, from which its scripts can brief on any dates.

Articles and clusters are given by their positions in these columns, with -1 for none. Times are seconds since
1970, or NaN.
"""

import time
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ldatransforms.kernels.together import side_by_side
from ldatransforms.naming.style import headline_merit
from ldatransforms.results.briefing import rising
from ldatransforms.results.briefing.briefing import STARRED_SHARE, Briefing
from ldatransforms.results.briefing.index import ArticleIndex, Level
from ldatransforms.results.briefing.leads import article_leads
from ldatransforms.results.briefing.links import web_links
from ldatransforms.results.briefing.mentions import find_mentions, is_unsure
from ldatransforms.results.briefing.ranking import ORDERS, SILENCE, WEIGHTS
from ldatransforms.results.briefing.sections import article_sections
from ldatransforms.results.briefing.window import Window
from pipelines.report.account import account
from pipelines.report.listing import Listing, choose_listing, count_unlisted, positions_of
from pipelines.report.overview import overview, recent_windows
from pipelines.report.packing import pack
from pipelines.report.sentences import client_sentences
from pipelines.report.topics import topic_content

Columns = dict[str, Any]

# Leads are the only reason to read the articles' text, which is most of a result's bytes.
_LEADS, _LEADS_IF_LARGE, _LARGE = 100, 10, 100_000
_MOST_SENTENCES = 5000
# An article's numbers, and its part of the clusters' names and of the counts of unlisted articles.
_OTHER_BYTES_PER_ARTICLE, _SAMPLE = 75, 2000
# Enough of a key to tell 60,000 articles apart in a link. The script's ANCHOR_LENGTH is the same.
_KEY_LENGTH = 10
_RULES = {
    **{name.lstrip("_"): value for name, value in vars(rising).items() if name.isupper()},
    "WEIGHTS": WEIGHTS,
    "SILENCE": SILENCE,
    "STARRED_SHARE": STARRED_SHARE,
}


class Named(NamedTuple):
    """The listed stories that have news in a period, their table, and the articles that give their names."""

    places: np.ndarray
    table: pa.Table
    rows: np.ndarray


def periods_of(asked: Briefing) -> dict[str, Briefing]:
    """The page's own periods: the one that was asked for comes first, and "all" comes last."""
    window = asked.window
    whole = Window(None, window.as_of, window.start, window.end)
    periods = {name: asked.within(each) for name, each in recent_windows(whole).items()}
    if asked.sent is not None:
        name = "last"
    elif window.since is not None:
        name = next((name for name, each in periods.items() if each.window == window), "window")
    else:
        return periods | {"all": asked}
    periods.pop(name, None)
    return {name: asked, **periods, "all": asked.within(whole)}


class PageContent:
    """A later call of `listed` chooses among the articles of the one before, and does not read them again."""

    def __init__(self, asked: Briefing) -> None:
        self.periods = periods_of(asked)
        self._whole = whole = self.periods["all"]
        opening = None if asked is whole else next(iter(self.periods))
        self.overview: Columns = overview(whole, opening) | {"periods": list(self.periods)}
        self._rows = np.flatnonzero(whole.published)
        self._texts: pa.Table | None = None
        self._leads: dict[int, str] | None = None

    @cached_property
    def _topics(self) -> tuple[Columns, np.ndarray]:
        return topic_content(self._whole)

    @cached_property
    def _hits(self) -> list[dict[int, Columns]]:
        return _client_hits(self._whole)

    def _read_leads(self, named: dict[str, Named]) -> dict[int, str]:
        """The leads of the articles that name the first stories of each period."""
        most = _LEADS if len(self._whole.index) <= _LARGE else _LEADS_IF_LARGE
        rows = []
        for name, period in self.periods.items():
            heads = np.concatenate([period.ranked()[:most], period.ranked("rising")[:most]])
            rows.append(named[name].rows[np.isin(named[name].places, heads)])
        return article_leads(self._whole.index, np.concatenate(rows))

    def bytes_per_article(self) -> float:
        """About how much each listed article adds to a page that has to leave some out."""
        sample = self._whole.index.take(
            np.arange(min(len(self._whole.index), _SAMPLE)), ["id", "headline", "keywords", "url"]
        )
        texts = {name: sample[name] for name in ("id", "headline", "url")} | {
            "keywords": _joined(sample["keywords"])
        }
        return len(pack(texts)) / len(sample) + _OTHER_BYTES_PER_ARTICLE

    def listed(self, most_articles: int) -> Columns:
        """All the page's data, with at most `most_articles` articles."""
        index = self._whole.index
        # Topics and keys take a pass over the files, which need not wait for the listing.
        content, *_ = side_by_side(
            lambda: self._listed(choose_listing(list(self.periods.values()), most_articles, self._rows)),
            lambda: index.cited,
            lambda: self._topics,
            threads=index.results.threads,
        )
        return dict(content)

    def _listed(self, listing: Listing) -> Columns:
        whole, index = self._whole, self._whole.index
        rows = positions_of(listing.rows, len(index))
        self._texts, periods, others = side_by_side(
            partial(self._texts_of, listing.rows),
            partial(self._periods_and_leads, listing, rows),
            partial(self._others, listing, rows),
            threads=index.results.threads,
        )
        self._rows, (topics, main_topics) = listing.rows, self._topics
        articles = _articles(whole, listing, rows, self._texts) | {"topic": main_topics[listing.rows]}
        return {**others, **periods, "articles": articles, "topics": topics, "rules": _RULES}

    def _periods_and_leads(self, listing: Listing, rows: np.ndarray) -> Columns:
        named = {name: _named(period, listing) for name, period in self.periods.items()}
        if self._leads is None:
            self._leads = self._read_leads(named)
        return {
            "periods": {
                name: _period(each, named[name], listing, rows) for name, each in self.periods.items()
            },
            "leads": {int(rows[row]): lead for row, lead in self._leads.items() if rows[row] >= 0},
        }

    def _others(self, listing: Listing, rows: np.ndarray) -> Columns:
        whole, index = self._whole, self._whole.index
        is_partial = len(listing.rows) < whole.published.sum()
        listed = {"articles": int(whole.known[listing.rows].sum()), "stories": len(listing.stories)}
        facts = {"built": index.moment(int(time.time())), "listed": listed if is_partial else None}
        return {
            "overview": self.overview | facts,
            "stories": _stories(whole, listing, rows),
            "subtopics": _clusters(index.subtopics, listing.subtopics, rows),
            "unlisted": count_unlisted(whole, listing),
            "sources": index.sources,
            "sections": {name: self._sections(name, listing) for name in self.overview["sections"]},
            "watchlist": [
                [hit | {"article": int(rows[row])} for row, hit in hits.items() if rows[row] >= 0]
                for hits in self._hits
            ],
            "account": account(whole),
        }

    def _texts_of(self, rows: np.ndarray) -> pa.Table:
        if self._texts is None:
            return _article_texts(self._whole.index, rows)
        return self._texts.take(np.searchsorted(self._rows, rows))

    def _sections(self, by: str, listing: Listing) -> Columns:
        index = self._whole.index
        if by != "topic" or by in index.results.schema.names:
            names, of = article_sections(index, by)
        else:
            # The same as `article_sections` gives, without reading the mixtures a second time.
            names, of = [" ".join(words[:3]) for words in self._topics[0]["words"]], self._topics[1]
        return {"names": names, "of": of[listing.rows]}


def _client_hits(whole: Briefing) -> list[dict[int, Columns]]:
    """For each name on the watchlist, the rows that mention it. The leading ones have their sentences."""
    index = whole.index
    mentions = find_mentions(index, whole.watchlist, whole.published & ~index.is_hidden)
    most = max(1, _MOST_SENTENCES // max(1, sum(len(found.rows) > 0 for found in mentions)))
    clients = []
    for entry, found in zip(whole.watchlist, mentions, strict=True):
        marks = zip(found.about.tolist(), is_unsure(index, entry, found.rows).tolist(), strict=True)
        hits = {
            row: {"about": about, "unsure": unsure}
            for row, (about, unsure) in zip(found.rows.tolist(), marks, strict=True)
        }
        leading = whole.newest_first(found.rows)[:most]
        for row, sentence in zip(leading.tolist(), client_sentences(index, entry, leading), strict=True):
            hits[row] |= {name: sentence[name] for name in ("sentence", "marks")}
        clients.append(hits)
    return clients


def _clusters(level: Level, places: np.ndarray, rows: np.ndarray) -> Columns:
    """What the result stores of each cluster, whatever the period."""
    stored = level.stored.select(["name", "keywords", "size"]).take(places)
    return {
        "id": level.ids[places].astype(float),
        "name": stored["name"],
        "keywords": _joined(stored["keywords"]),
        "size": stored["size"].fill_null(0).to_numpy(),
        "representative": rows[level.representative[places]],
        **{name: level.flag(name)[places] for name in ("recurring", "hidden", "renamed")},
    }


def _stories(whole: Briefing, listing: Listing, rows: np.ndarray) -> Columns:
    """`merged` says where the ids on earlier pages lead now, so that bookmarks keep working."""
    index = whole.index
    positions = positions_of(listing.stories, len(index.stories.ids))
    owners, others = (positions[places] for places in index.related)
    is_listed = (owners >= 0) & (others >= 0)
    is_ours = (pc.field("level") == "story") & pc.field("merged_into").isin(
        index.stories.ids[listing.stories]
    )
    merges = index.results.merges.filter(is_ours)
    return _clusters(index.stories, listing.stories, rows) | {
        "related": {"owner": owners[is_listed], "other": others[is_listed]},
        "merged": dict(zip(merges["id"].to_pylist(), merges["merged_into"].to_pylist(), strict=True)),
    }


def _article_texts(index: ArticleIndex, rows: np.ndarray) -> pa.Table:
    """What has to be read from the articles' files, and the merit of each headline."""
    table = index.take(rows, ["key", "id", "headline", "keywords", "url"])
    stories, headlines = index.stories.of[rows], table["headline"].combine_chunks().fill_null("")
    # A headline's merit matters only where it has a rival.
    rivals = np.flatnonzero((stories >= 0) & (np.bincount(stories + 1)[stories + 1] > 1))
    merit = np.ones(len(rows))
    merit[rivals] = headline_merit(headlines.take(rivals), index.stories.flag("recurring")[stories[rivals]])
    return pa.table(
        {
            "key": pc.utf8_slice_codeunits(table["key"], 0, _KEY_LENGTH),
            "id": table["id"],
            "headline": headlines,
            "keywords": _joined(table["keywords"]),
            "url": web_links(table["url"]),
            "merit": merit,
        }
    )


def _articles(whole: Briefing, listing: Listing, positions: np.ndarray, texts: pa.Table) -> Columns:
    index, rows = whole.index, listing.rows
    stories, first_versions = index.stories.of[rows], positions[index.first_version[rows]]
    return {
        **{name: texts[name] for name in ("key", "id", "headline", "keywords", "url")},
        "skipped_rows": np.diff(rows, prepend=-1) - 1,
        "time": index.time[rows],
        "offset": index.zone_offset[rows],
        "story": positions_of(listing.stories, len(index.stories.ids))[stories],
        "subtopic": positions_of(listing.subtopics, len(index.subtopics.ids))[index.subtopics.of[rows]],
        "source": index.source[rows],
        "reprint": index.is_reprint[rows],
        "original": positions[index.original[rows]],
        "first_version": np.where(first_versions == np.arange(len(rows)), -1, first_versions),
        "misdated": index.is_misdated[rows],
        "merit": texts["merit"].to_numpy(),
    }


def _named(period: Briefing, listing: Listing) -> Named:
    places = listing.stories[period.counts.articles[listing.stories] > 0]
    return Named(places, *period.story_table(places))


def _period(period: Briefing, named: Named, listing: Listing, rows: np.ndarray) -> Columns:
    """One of the page's own periods, ranked and named here from all its articles, listed or not."""
    stories = period.index.stories
    positions = positions_of(listing.stories, len(stories.ids))
    places, table, named_for = named
    # Most names of a long period are the stored ones, which the page has already.
    is_stored = named_for == stories.representative[places]
    is_stored &= pc.equal(
        _joined(table["keywords"]), _joined(stories.stored["keywords"].take(places))
    ).to_numpy()
    cards = {
        "story": positions[places],
        "named_for": rows[named_for],
        "has_stored_name": is_stored,
        "headline": pc.if_else(is_stored, "", table["headline"]),
        "keywords": pc.if_else(is_stored, "", _joined(table["keywords"])),
        "status": table["status"],
        **{name: table[name].to_numpy() for name in ("articles", "sources", "reprints", "total_articles")},
        **{name: table[name].to_numpy().astype(float) for name in table.column_names if "rising" in name},
        "first": period.counts.first[places],
        "latest": period.counts.latest[places],
    }

    def listed(ranked: np.ndarray) -> np.ndarray:
        return positions[ranked][positions[ranked] >= 0]

    return {
        "bounds": vars(period.window),
        "sent": None if period.sent is None else period.sent[listing.rows],
        "window": period.period(),
        "cards": cards,
        "ranked": {order: listed(period.ranked(order)) for order in ORDERS},
        "bulletins": {order: listed(period.ranked(order, recurring=True)) for order in ORDERS},
        "rising_since": period.rising.period.since,
        "rising_unknown": period.rising.unknown,
        "mentions": [len(found) for found in period.mentions],
    }


def _joined(keywords: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.binary_join(keywords, "\t").fill_null("")
