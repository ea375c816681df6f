"""The parameters that the routes share: a period, and filters on its articles."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from ldatransforms.errors import UserError
from ldatransforms.results.briefing.digest import story_cards
from ldatransforms.results.briefing.mentions import find_mentions
from ldatransforms.results.briefing.watchlist import Entry
from ldatransforms.results.briefing.window import HOUR
from ldatransforms.results.found import hits, matching, suggested
from pipelines.report.sentences import client_sentences
from pipelines.server.live import Edition


class NotFound(UserError):
    """The result has no such story."""


class Question:
    """A request's parameters, applied to one edition.

    Attributes:
        period: The briefing of `since` and `as_of`.
        briefing: The same, with only the articles that pass the filters `q`, `source`, `topic` and `client`.
        query: What is searched for: `q`, or `q` with its words set apart if no article has it as written.
        suggestion: `q` with its words set apart, if it has matches as written and more that way.
    """

    def __init__(self, edition: Edition, parameters: Mapping[str, str]) -> None:
        self.edition, self.index, self._parameters = edition, edition.index, parameters
        self.period = edition.briefing(self.text("since"), self.text("as_of"))
        self.query, self.suggestion = self.text("q"), None
        self.client = self._entry(self.text("client"))
        masks = []
        if self.query is not None:
            self.suggestion = suggested(self.index, self.query)
            if self.suggestion is not None and not matching(self.index, self.query).any():
                self.query, self.suggestion = self.suggestion, None
            masks.append(matching(self.index, self.query))
        if (source := self.text("source")) is not None:
            place = self.index.sources.index(source).as_py()
            masks.append((self.index.source == place) & (place >= 0))
        if (topic := self.number("topic")) is not None:
            masks.append(edition.topics[1].astype(int) == topic)
        if self.client is not None:
            found = find_mentions(self.index, edition.watchlist, ~self.index.is_hidden)
            masks.append(np.zeros(len(self.index), bool))
            masks[-1][found[edition.watchlist.index(self.client)].rows] = True
        self.is_narrowed = bool(masks)
        self.briefing = self.period.only(np.logical_and.reduce(masks)) if masks else self.period
        # What rises is judged among all the articles, so the filters do not change it.
        self.briefing.rising = self.period.rising

    def text(self, name: str) -> str | None:
        """A parameter, or None if it is missing or blank."""
        value = self._parameters.get(name, "")
        return value if value.strip() else None

    def number(self, name: str) -> int | None:
        """A parameter that is a whole number, or None."""
        if (text := self.text(name)) is not None and not re.fullmatch("[0-9]{1,15}", text):
            raise UserError(f"{name} is a whole number, not {text[:40]!r}.")
        return None if text is None else int(text)

    def limit(self, name: str, default: int) -> int | None:
        """The length of a list as a slice takes it. A parameter of 0 means all."""
        given = self.number(name)
        return default if given is None else given or None

    def story(self, story_id: int) -> int:
        """The place of a story, or of the one that it was merged into."""
        try:
            return self.period.find_story(story_id)
        except (UserError, OverflowError):
            raise NotFound(f"There is no story {story_id} by the end of this period.") from None

    def cards(self, places: np.ndarray, leads: bool) -> list[dict[str, Any]]:
        """The stories as `show --json` gives them. Their stars are judged from all the period's articles."""
        cards = zip(story_cards(self.briefing, places, leads), self.period.watched(places), strict=True)
        return [card | {"watched": names} for card, names in cards]

    def with_sentences(self, rows: np.ndarray) -> list[dict[str, Any]]:
        """The articles at `rows`, each with the sentence that the search or else the client matches."""
        if self.query is not None:
            return hits(self.index, self.query, rows)
        if self.client is not None:
            return client_sentences(self.index, self.client, rows)
        return list(self.index.article_table(rows).to_pylist())

    def points(self, rows: np.ndarray, groups: np.ndarray) -> dict[int, list[list[int]]]:
        """For each group of the rows, `[hour's start, articles in the period, others]` for its busy hours."""
        is_dated = ~np.isnan(self.period.believed[rows])
        rows, groups = rows[is_dated], groups[is_dated].astype(np.int64)
        hours = self.edition.hours[rows]
        first = hours.min(initial=0)
        cells, cell_of, totals = np.unique(
            groups << 32 | hours - first, return_inverse=True, return_counts=True
        )
        inside = np.bincount(cell_of, self.briefing.inside[rows], len(cells)).astype(int)
        points = np.column_stack([((cells & 0xFFFFFFFF) + first) * HOUR, inside, totals - inside])
        owners, starts = np.unique(cells >> 32, return_index=True)
        return {
            owner: part.tolist()
            for owner, part in zip(owners.tolist(), np.split(points, starts)[1:], strict=True)
        }

    def _entry(self, name: str | None) -> Entry | None:
        entry = next((entry for entry in self.edition.watchlist if entry.name == name), None)
        if name is not None and entry is None:
            raise UserError(f"The watchlist has no name {name[:100]!r}.")
        return entry
