"""Reading a result folder."""

from datetime import date
from typing import Any

from ldatransforms.results.folder import ResultTables
from ldatransforms.store.files import StrPath
from ldatransforms.store.snapshot import Snapshot

__all__ = ["Results", "open_results"]


class Results(ResultTables):
    """A result's tables, and the questions that an analyst asks of them.

    Each question's code is imported on first use, so that opening a result stays quick.
    """

    def briefing(
        self,
        since: str | date | None = None,
        as_of: str | date | None = None,
        watchlist: StrPath | None = None,
        *,
        order: str = "top",
        limit: int | None = 20,
    ) -> dict[str, Any]:
        """What `newstopics show --json` prints, with times as datetimes. A `limit` of 0 means all."""
        from ldatransforms.results.briefing.briefing import Briefing
        from ldatransforms.results.briefing.digest import digest
        from ldatransforms.results.briefing.watchlist import watchlist_of

        return digest(Briefing.of(self, since, as_of, watchlist_of(self, watchlist)), order, limit)


def open_results(folder: StrPath) -> Results:
    """Open the result that `run` or `follow` wrote to `folder`, on disk or on s3://."""
    return Results(Snapshot(folder))
