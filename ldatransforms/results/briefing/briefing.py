"""The stories, sub-topics and articles of one window, as tables."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import pyarrow as pa

from ldatransforms.errors import UserError
from ldatransforms.results.briefing.index import ArticleIndex, Level
from ldatransforms.results.briefing.links import web_links
from ldatransforms.results.briefing.naming import Names, name_clusters
from ldatransforms.results.briefing.ranking import Counts, count_clusters, earliest_reports, in_order
from ldatransforms.results.briefing.rising import Rising, find_rising
from ldatransforms.results.briefing.watchlist import Entry, find_mentions
from ldatransforms.results.briefing.window import Moment, Window
from ldatransforms.results.folder import ResultTables


class Briefing:
    """Clusters are given by their places in the index's levels, and articles by their rows.

    Nothing that was published after the window's `as_of` is counted or named.
    """

    def __init__(self, index: ArticleIndex, window: Window, watchlist: Sequence[Entry] = ()) -> None:
        self.index, self.window, self.watchlist = index, window, watchlist
        self.inside = window.holds(index.time)
        self.known = window.known(index.time)

    @staticmethod
    def of(
        results: ResultTables, since: Moment = None, as_of: Moment = None, watchlist: Sequence[Entry] = ()
    ) -> "Briefing":
        index = ArticleIndex(results)
        return Briefing(index, Window.of(index.time, index.zone, since, as_of), watchlist)

    def within(self, window: Window) -> "Briefing":
        """The briefing of a part of this window, which spares a second search for the watchlist."""
        part = Briefing(self.index, window, self.watchlist)
        part.mentions = [rows[part.inside[rows]] for rows in self.mentions]
        return part

    @cached_property
    def counts(self) -> Counts:
        return count_clusters(self.index, self.index.stories, self.window)

    @cached_property
    def subtopic_counts(self) -> Counts:
        return count_clusters(self.index, self.index.subtopics, self.window)

    @cached_property
    def rising(self) -> Rising:
        return find_rising(self.index, self.window)

    @cached_property
    def mentions(self) -> list[np.ndarray]:
        """For each entry of the watchlist, the window's articles that match it."""
        return find_mentions(self.index.results, self.watchlist, self.inside)

    def ranked(self, order: str = "top", recurring: bool = False) -> np.ndarray:
        """The window's stories that are news, or else those that are `recurring` bulletins."""
        places = np.flatnonzero((self.counts.articles > 0) & (self.counts.recurring == recurring))
        return in_order(places, order, self.counts, self.rising)

    def stories_of(self, rows: np.ndarray) -> np.ndarray:
        """The stories of these articles, those with the most of them first."""
        places = self.index.stories.of[rows]
        places, matches = np.unique(places[places >= 0], return_counts=True)
        return places[np.lexsort([-self.counts.articles[places], -matches])]

    def watched(self, places: np.ndarray) -> list[list[str]]:
        """For each story, the names on the watchlist that it matches in the window."""
        names: dict[int, list[str]] = {place: [] for place in places.tolist()}
        for entry, rows in zip(self.watchlist, self.mentions, strict=True):
            for place in names.keys() & set(self.index.stories.of[rows].tolist()):
                names[place].append(entry.name)
        return list(names.values())

    def find_story(self, story_id: int) -> int:
        """The place of a story, or of the one that it was merged into."""
        results = self.index.results
        places = np.flatnonzero(self.index.stories.ids == results.live_story(story_id))
        if not len(places):
            raise UserError(f"{results.folder} has no story {story_id}. Leave out the id to list them.")
        if not self.counts.total[places[0]]:
            raise UserError(f"Story {story_id} has no article by then. Give a later --as-of.")
        return int(places[0])

    def story_table(self, places: np.ndarray) -> tuple[pa.Table, np.ndarray]:
        """A row for each story, named for its news in the window, and the articles that give the names."""
        level, rising = self.index.stories, self.rising
        is_quiet = np.append(self.counts.articles == 0, False)[level.of]
        names = name_clusters(self.index, level, places, self.inside | (self.known & is_quiet))
        is_calm = np.isnan(rising.score[places]) | self.counts.recurring[places]
        columns = {
            "story_id": level.ids[places],
            **self._described(self.counts, places, names),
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
        level = self.index.subtopics
        names = name_clusters(self.index, level, places, self.known)
        ids = {"subtopic_id": level.ids[places], "story_id": self.index.stories.ids[self.parents[places]]}
        return pa.table(ids | self._described(self.subtopic_counts, places, names))

    def by_time(self, rows: np.ndarray) -> np.ndarray:
        """Oldest first, and last those whose date is missing or cannot be right."""
        return rows[np.argsort(self.window.credible(self.index.time[rows]), kind="stable")]

    @cached_property
    def is_earliest(self) -> np.ndarray:
        """Whether each article is the earliest collected report of its story."""
        return earliest_reports(self.index, self.window)

    def article_table(self, rows: np.ndarray) -> pa.Table:
        """`url` is null unless it is a web address."""
        index = self.index
        stored = index.take(rows, ["key", "id", "headline", "url", "keywords", "duplicate_of"])
        return pa.table(
            {
                **{name: stored[name] for name in ("key", "id", "headline", "keywords")},
                "published": index.timestamps(index.time[rows]),
                "source": index.sources.take(pa.array(index.source[rows], mask=index.source[rows] < 0)),
                "url": web_links(stored["url"]),
                "story_id": _ids(index.stories, rows),
                "subtopic_id": _ids(index.subtopics, rows),
                "duplicate_of": stored["duplicate_of"],
                "earliest": self.is_earliest[rows],
            }
        )

    def _described(self, counts: Counts, places: np.ndarray, names: Names) -> dict[str, pa.Array]:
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


def _ids(level: Level, rows: np.ndarray) -> pa.Int64Array:
    return pa.array(level.ids, pa.int64()).take(pa.array(level.of[rows], mask=level.of[rows] < 0))
