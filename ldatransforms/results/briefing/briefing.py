"""The stories, sub-topics and articles of one window, as tables."""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ldatransforms.errors import UserError
from ldatransforms.results.briefing.index import ArticleIndex, Level
from ldatransforms.results.briefing.ranking import Counts, count_clusters, in_order, story_scores
from ldatransforms.results.briefing.rising import Rising, find_rising
from ldatransforms.results.briefing.sent import since_last
from ldatransforms.results.briefing.window import Moment, Window
from ldatransforms.results.folder import ResultTables

# A search needs none of these, and they take a tenth of its time to import.
if TYPE_CHECKING:
    from ldatransforms.results.briefing.mentions import Mentions
    from ldatransforms.results.briefing.naming import Names
    from ldatransforms.results.briefing.watchlist import Entry

# A name stars a story if this share of its articles are about the name. A passing mention counts as half.
STARRED_SHARE = 0.3


def checked_limit(limit: int | None) -> int | None:
    """The length of a list as a slice takes it. Both 0 and None mean all."""
    if limit is not None and limit < 0:
        raise UserError(f"The limit must be 0 or more, not {limit}.")
    return limit or None


class Briefing:
    """Clusters are given by their places in the index's levels, and articles by their rows.

    Nothing that was published after the window's `as_of` is counted or named.

    Args:
        only: A mask of the rows to count, such as the hits of a search. By default, all of them.
        sent: A mask of the rows that earlier briefings covered. The period is then all the other known
            articles, whatever their dates.

    Attributes:
        published: Whether each article had been published by the window's end.
        known: Whether it had been, and no newer version had replaced it.
        in_period: Whether each article is of the period.
        inside: Whether each article is of the period and among the `only` rows.
    """

    def __init__(
        self,
        index: ArticleIndex,
        window: Window,
        watchlist: Sequence["Entry"] = (),
        only: np.ndarray | None = None,
        sent: np.ndarray | None = None,
    ) -> None:
        self.index, self.window, self.watchlist, self.sent = index, window, watchlist, sent
        self.chosen = np.ones(len(index), bool) if only is None else only
        self.published = window.known(index.time)
        self.known = index.current(self.published)
        self.in_period = self.known & (window.holds(index.time) if sent is None else ~sent)
        self.inside = self.in_period & self.chosen

    @staticmethod
    def of(
        source: ResultTables | ArticleIndex,
        since: Moment = None,
        as_of: Moment = None,
        watchlist: Sequence["Entry"] = (),
    ) -> "Briefing":
        """The briefing for the dates that a user gave. `since` may be "last"."""
        index = source if isinstance(source, ArticleIndex) else ArticleIndex(source)
        if since == "last":
            window, sent = since_last(index, as_of)
            return Briefing(index, window, watchlist, sent=sent)
        return Briefing(index, Window.of(index.time, index.zone, since, as_of), watchlist)

    def within(self, window: Window) -> "Briefing":
        """The briefing of the same articles and watchlist for another window."""
        return Briefing(self.index, window, self.watchlist, self.chosen)

    def only(self, chosen: np.ndarray) -> "Briefing":
        """This briefing with only the rows that the mask `chosen` marks."""
        return Briefing(self.index, self.window, self.watchlist, self.chosen & chosen, self.sent)

    def period(self) -> dict[str, Any]:
        """The window's ends and totals, without hidden stories."""
        index, stories = self.index, self.index.stories
        shown = self.inside & ~index.is_hidden
        return {
            "since": index.moment(self.window.since),
            "since_last": self.sent is not None,
            "as_of": index.moment(self.window.end),
            "articles": int(shown.sum()),
            "stories": int(np.count_nonzero(stories.count(np.flatnonzero(shown & (stories.of >= 0))))),
            "undated_left_out": int(np.isnan(index.time[self.chosen & ~self._covered]).sum()),
        }

    @cached_property
    def times(self) -> np.ndarray:
        """Each article's time, or NaN if that is missing or cannot be right."""
        return self.window.credible(self.index.time)

    @cached_property
    def _covered(self) -> np.ndarray:
        return self.published if self.sent is not None else self.window.holds(self.index.time)

    @cached_property
    def believed(self) -> np.ndarray:
        """`times`, also with NaN for the dates that are set aside because they precede their story."""
        return np.where(self.index.is_misdated, np.nan, self.times)

    @cached_property
    def _earlier(self) -> np.ndarray | None:
        """The articles from before the period, if it has a start."""
        if self.sent is not None:
            return self.sent & self.published
        if self.window.since is None:
            return None
        return (self.window.credible(self.index.time) < self.window.since) & ~self.index.is_misdated

    @cached_property
    def counts(self) -> Counts:
        """The numbers of each story."""
        return self._count(self.index.stories)

    @cached_property
    def subtopic_counts(self) -> Counts:
        """The numbers of each sub-topic."""
        return self._count(self.index.subtopics)

    def _count(self, level: Level) -> Counts:
        return count_clusters(self.index, level, self.window, self.known, self.inside, self._earlier)

    @cached_property
    def scores(self) -> np.ndarray:
        """What the top stories are ranked by."""
        return story_scores(self.index, self.counts, self.inside)

    @cached_property
    def rising(self) -> Rising:
        """How fast each story is rising, among all the articles."""
        return find_rising(self.index, self.window, self.known)

    @cached_property
    def clients(self) -> list["Mentions"]:
        """For each entry of the watchlist, the period's articles that mention it."""
        from ldatransforms.results.briefing.mentions import find_mentions

        return find_mentions(self.index, self.watchlist, self.inside & ~self.index.is_hidden)

    @property
    def mentions(self) -> list[np.ndarray]:
        """The rows of `clients`."""
        return [client.rows for client in self.clients]

    @cached_property
    def starred(self) -> list[np.ndarray]:
        """For each entry of the watchlist, the stories that are largely about it, most mentions first."""
        starred = []
        for client in self.clients:
            places, weights = self.index.stories.of[client.rows], np.where(client.about, 1, 0.5)
            weights = np.bincount(places + 1, weights, len(self.index.stories.ids) + 1)[1:]
            places = self.stories_of(client.rows)
            starred.append(places[weights[places] >= STARRED_SHARE * self.counts.articles[places]])
        return starred

    def ranked(self, order: str = "top", recurring: bool = False) -> np.ndarray:
        """The window's stories that are news, or else those that are `recurring` bulletins."""
        is_listed = (self.counts.articles > 0) & ~self.index.stories.flag("hidden")
        places = np.flatnonzero(is_listed & (self.counts.recurring == recurring))
        return in_order(places, order, self.scores, self.counts, self.rising)

    def stories_of(self, rows: np.ndarray) -> np.ndarray:
        """The stories of these articles, those with the most of them first."""
        places = self.index.stories.of[rows]
        places, matches = np.unique(places[places >= 0], return_counts=True)
        return places[np.lexsort([-self.counts.articles[places], -matches])]

    def watched(self, places: np.ndarray) -> list[list[str]]:
        """For each story, the names on the watchlist that star it."""
        names: dict[int, list[str]] = {place: [] for place in places.tolist()}
        for entry, starred in zip(self.watchlist, self.starred, strict=True):
            for place in names.keys() & set(starred.tolist()):
                names[place].append(entry.name)
        return list(names.values())

    def find_story(self, story_id: int) -> int:
        """The place of a story, or of the one that it was merged into."""
        results = self.index.results
        places = np.flatnonzero(self.index.stories.ids == results.live_story(story_id))
        if not len(places):
            raise UserError(
                f"{results.folder or 'The result'} has no story {story_id}. Leave out the id to list them."
            )
        if not self.known[self.index.stories.of == places[0]].any():
            raise UserError(f"Story {story_id} has no article by then. Give a later --as-of.")
        return int(places[0])

    def headlines(self, places: np.ndarray) -> list[str]:
        """What each story was called at the window's end, from all its articles up to then."""
        stored = self.index.stories.stored["name"].take(places)
        if self.window.as_of is None and not stored.null_count:
            return list(stored.to_pylist())
        fresh = self._names(self.index.stories, places, self.known).headline
        return list((pc.coalesce(stored, fresh) if self.window.as_of is None else fresh).to_pylist())

    def story_table(self, places: np.ndarray) -> tuple[pa.Table, np.ndarray]:
        """A row for each story, named for its news in the window, and the articles that give the names."""
        level, rising = self.index.stories, self.rising
        is_quiet = np.append(self.counts.articles == 0, False)[level.of]
        names = self._names(level, places, self.inside | (self.known & is_quiet))
        is_calm = np.isnan(rising.score[places]) | self.counts.recurring[places]
        columns = {
            "story_id": level.ids[places],
            **self._described(self.counts, places, names),
            "score": self.scores[places].round(2),
            "rising_score": pa.array(rising.score[places].round(2), mask=is_calm),
            "rising_articles": pa.array(rising.articles[places], mask=is_calm),
            "rising_expected": pa.array(rising.expected[places].round(1), mask=is_calm),
        }
        return pa.table(columns), names.row

    @cached_property
    def parents(self) -> np.ndarray:
        """The place of each sub-topic's story."""
        subtopics, stories = self.index.subtopics, self.index.stories
        parents = np.zeros(len(subtopics.ids), int)
        parents[subtopics.of[subtopics.of >= 0]] = stories.of[subtopics.of >= 0]
        return parents

    def subtopics_of(self, stories: np.ndarray) -> np.ndarray:
        """Story by story: the new sub-topics, then others of the window, then the rest, each by time."""
        counts = self.subtopic_counts
        turn = np.full(len(self.index.stories.ids), -1)
        turn[stories] = np.arange(len(stories))
        places = np.flatnonzero((turn[self.parents] >= 0) & (counts.total > 0))
        keys = [turn[self.parents], counts.status != "new", counts.articles == 0, counts.first, -counts.total]
        return places[np.lexsort([key[places] for key in reversed(keys)])]

    def subtopic_table(self, places: np.ndarray) -> pa.Table:
        """A row for each sub-topic, named from all its articles up to the window's end."""
        level = self.index.subtopics
        names = self._names(level, places, self.known)
        ids = {"subtopic_id": level.ids[places], "story_id": self.index.stories.ids[self.parents[places]]}
        return pa.table(ids | self._described(self.subtopic_counts, places, names))

    def by_time(self, rows: np.ndarray) -> np.ndarray:
        """Oldest first, and last those whose date is missing or cannot be right."""
        return rows[np.argsort(self.believed[rows], kind="stable")]

    def newest_first(self, rows: np.ndarray) -> np.ndarray:
        """Newest first, and last those whose date is missing or cannot be right."""
        return rows[np.argsort(-self.times[rows], kind="stable")]

    @cached_property
    def is_earliest(self) -> np.ndarray:
        """Whether each article is the earliest collected report of its story."""
        return np.isin(np.arange(len(self.index)), self.counts.first_report)

    def article_table(self, rows: np.ndarray) -> pa.Table:
        """The articles at `rows`, with their keywords and the marks `earliest` and `date_set_aside`."""
        table = self.index.article_table(rows, ["keywords"])
        table = table.append_column("earliest", pa.array(self.is_earliest[rows]))
        return table.append_column("date_set_aside", pa.array(self.index.is_misdated[rows]))

    def _names(self, level: Level, places: np.ndarray, usable: np.ndarray) -> "Names":
        from ldatransforms.results.briefing.naming import name_clusters

        return name_clusters(self.index, level, places, usable)

    def _described(self, counts: Counts, places: np.ndarray, names: "Names") -> dict[str, pa.Array]:
        return {
            "headline": names.headline,
            "keywords": names.keywords,
            "status": pa.array(counts.status[places], pa.string(), mask=counts.status[places] == ""),
            "articles": counts.articles[places],
            "sources": counts.sources[places],
            "reprints": counts.reprints[places],
            "total_articles": counts.total[places],
            "first_published": self.index.timestamps(counts.first[places]),
            "last_published": self.index.timestamps(counts.latest[places]),
            "recurring": counts.recurring[places],
        }
