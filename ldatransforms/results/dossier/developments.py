"""A story's developments, each dated by the first article that reports it."""

from typing import NamedTuple

import numpy as np

from ldatransforms.results.briefing.leads import words_of
from ldatransforms.results.briefing.naming import name_clusters
from ldatransforms.results.briefing.window import DAY
from ldatransforms.results.dossier.coverage import Coverage

MOST = 60
# An article reports a development if it has this share of what sets the development's headline apart.
_IN_HEADLINE, _IN_OPENING = 0.4, 0.55
# Coverage is under way once this many articles come within `_BURST_SPAN`.
_BURST, _BURST_SPAN = 3, 2 * DAY
_MOST_PASSED_OVER = 0.3


class Development(NamedTuple):
    """A sub-topic: its place, its articles, the one whose headline it goes by, and its first report.

    `later` is the article that the sub-topic is named after, if that tells of a later turn.
    """

    place: int
    articles: np.ndarray
    named_for: int
    first_report: int
    later: int | None


def find_developments(coverage: Coverage) -> list[Development]:
    """The story's `MOST` largest sub-topics, in the order of their first reports.

    A sub-topic's earliest article is often a preview or a piece of background. Its date beside the
    sub-topic's headline would put a verdict before the trial, so the first report is the earliest article
    that says what the headline says. If that would pass over much of the sub-topic, or over the start of
    the story, the development takes its headline from its own first day instead.
    """
    index = coverage.briefing.index
    places, sizes = np.unique(coverage.subtopics, return_counts=True)
    places = places[np.argsort(-sizes, kind="stable")[:MOST]]
    rows = name_clusters(index, index.subtopics, places, coverage.briefing.known).row
    members = [np.flatnonzero(coverage.subtopics == place) for place in places]
    first_days = [_first_day(coverage, articles) for articles in members]
    opening = min((day[0] for day in first_days if len(day)), default=None)

    developments = []
    for place, row, articles, day in zip(places.tolist(), rows, members, first_days, strict=True):
        named_for = coverage.article_at(row)
        first, later = _first_report(coverage, articles, named_for), None
        opens_story = len(day) and day[0] == opening
        if len(day) and first > day[-1] and (opens_story or (articles < first).mean() > _MOST_PASSED_OVER):
            named_for, later = coverage.best_of(day, index.subtopics, place), named_for
            first = _first_report(coverage, articles, named_for)
        first = min(first, day[0]) if opens_story else first
        if coverage.headline_words[first] == coverage.headline_words[named_for]:
            named_for = int(first)
        developments.append(Development(place, articles, named_for, int(first), later))
    return sorted(developments, key=lambda development: development.first_report)


def _first_day(coverage: Coverage, articles: np.ndarray) -> np.ndarray:
    """The articles of the 24 hours in which coverage got under way, or none if it never did."""
    times = coverage.times[articles]
    bursts = np.flatnonzero(times[_BURST - 1 :] - times[: 1 - _BURST] <= _BURST_SPAN)
    return (
        articles[(times >= times[bursts[0]]) & (times < times[bursts[0]] + DAY)]
        if len(bursts)
        else articles[:0]
    )


def _first_report(coverage: Coverage, articles: np.ndarray, named_for: int) -> int:
    wanted = coverage.headline_words[named_for]
    earlier = articles[articles < named_for].tolist()
    return next((article for article in earlier if _reports(coverage, article, wanted)), named_for)


def _reports(coverage: Coverage, article: int, wanted: set[str]) -> bool:
    whole, headline = coverage.weight(wanted), coverage.headline_words[article]
    if coverage.weight(wanted & headline) >= _IN_HEADLINE * whole:
        return True
    return coverage.weight(wanted & (headline | words_of(coverage.ends[article][0]))) >= _IN_OPENING * whole
