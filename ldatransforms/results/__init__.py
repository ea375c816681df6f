"""Reading a result folder."""

from collections.abc import Sequence
from datetime import date
from functools import cached_property
from os import PathLike
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from ldatransforms.results.folder import ResultTables
from ldatransforms.store.files import StrPath
from ldatransforms.store.snapshot import Snapshot

if TYPE_CHECKING:
    from ldatransforms.results.briefing.briefing import Briefing
    from ldatransforms.results.briefing.index import ArticleIndex

__all__ = ["Results", "open_results"]

When = str | date | None
# A watchlist's file, or a list of its lines.
Watchlist = StrPath | Sequence[str] | None


class Results(ResultTables):
    """A result's tables, and the questions that an analyst asks of them.

    `since` and `as_of` are as on the command line, or dates. Times in the answers are datetimes, and a
    `limit` of 0 means all. Each question's code is imported on first use, so that opening a result is quick.
    """

    def briefing(
        self,
        since: When = None,
        as_of: When = None,
        watchlist: Watchlist = None,
        *,
        order: str = "top",
        limit: int | None = 20,
        new_only: bool = False,
        sections: str | None = None,
    ) -> dict[str, Any]:
        """What `newstopics show --json` prints."""
        from ldatransforms.results.briefing.digest import digest

        briefing = self._watching(watchlist, since, as_of)
        return digest(briefing, order, limit, new_only=new_only, sections=sections)

    def record_briefing(self, as_of: When = None) -> None:
        """Record the articles up to `as_of` as covered, so that `since="last"` leaves them out."""
        from ldatransforms.results.briefing.sent import record_briefing

        record_briefing(self._index, self._window(None, as_of).window)

    def clients(
        self, watchlist: Watchlist = None, since: When = None, as_of: When = None, *, limit: int | None = None
    ) -> list[dict[str, Any]]:
        """For each name on the watchlist, its counts and its articles with their sentences."""
        from ldatransforms.results.briefing.clients import client_hits

        return client_hits(self._watching(watchlist, since, as_of), limit)

    def search(
        self,
        query: str,
        since: When = None,
        as_of: When = None,
        *,
        by: str | None = None,
        limit: int | None = 20,
    ) -> dict[str, Any]:
        """What `newstopics search --json` prints."""
        from ldatransforms.results.found import search

        return search(self._window(since, as_of), query, by, limit)

    def counts(
        self,
        query: str | None = None,
        since: When = None,
        as_of: When = None,
        *,
        by: str = "day",
        story_id: int | None = None,
    ) -> pa.Table:
        """A row for each hour, day, week or month, with `start`, `articles`, `total` and `share`.

        `articles` counts those that match `query` and are in the story, where either is given.
        """
        from ldatransforms.results.counts import over_time, periods_table
        from ldatransforms.results.found import matching_rows

        briefing = self._window(since, as_of)
        return periods_table(self._index, over_time(briefing, matching_rows(briefing, query, story_id), by))

    def dossier(self, story_id: int, as_of: When = None) -> dict[str, Any]:
        """What `newstopics dossier --json` prints."""
        from ldatransforms.results.dossier.dossier import dossier

        return dossier(self._window(None, as_of), story_id)

    @cached_property
    def _index(self) -> "ArticleIndex":
        from ldatransforms.results.briefing.index import ArticleIndex

        return ArticleIndex(self)

    def _window(self, since: When, as_of: When) -> "Briefing":
        from ldatransforms.results.briefing.briefing import Briefing

        return Briefing.of(self._index, since, as_of)

    def _watching(self, watchlist: Watchlist, since: When, as_of: When) -> "Briefing":
        from ldatransforms.results.briefing.briefing import Briefing
        from ldatransforms.results.briefing.watchlist import parse_watchlist, watchlist_of

        if watchlist is None or isinstance(watchlist, str | PathLike):
            return Briefing.of(self._index, since, as_of, watchlist_of(self, watchlist))
        return Briefing.of(self._index, since, as_of, parse_watchlist("\n".join(watchlist)))


def open_results(folder: StrPath, threads: int | None = None) -> Results:
    """Open the result that `run` or `follow` wrote to `folder`, on disk or on s3://.

    Reading it uses up to `threads` threads, or by default all cores.
    """
    return Results(Snapshot(folder), threads)
