"""A story's developments, in the order of their first reports."""

from typing import NamedTuple

import numpy as np

from ldatransforms.results.briefing.window import DAY
from ldatransforms.results.dossier.coverage import Coverage

MOST = 60
_FIRST_REPORTS = 8


class Development(NamedTuple):
    """A sub-topic: its place, its articles, the one whose headline it goes by, and its first report.

    `later` is the article that the sub-topic is named after, if that is not among its first.
    """

    place: int
    articles: np.ndarray
    named_for: int
    first_report: int
    later: int | None


def find_developments(coverage: Coverage) -> list[Development]:
    """The story's `MOST` largest sub-topics, dated and ordered as in the briefing and on the page.

    A sub-topic's name often tells how it ended. Beside its first date, that would put a verdict before the
    trial, so a development goes by a headline of its first day.
    """
    briefing, level = coverage.briefing, coverage.briefing.index.subtopics
    counts = briefing.subtopic_counts
    places, sizes = np.unique(coverage.subtopics, return_counts=True)
    places = places[np.argsort(-sizes, kind="stable")[:MOST]]
    days = briefing.index.clock(coverage.times) // DAY
    developments: list[Development] = []
    for place in places[np.argsort(counts.first[places], kind="stable")].tolist():
        articles = np.flatnonzero(coverage.subtopics == place)
        named_for, later = coverage.best_of(articles, level, place), None
        first = coverage.article_at(row) if (row := counts.first_report[place]) >= 0 else named_for
        if days[first] < days[named_for]:
            early = articles[days[articles] == days[first]]
        else:  # the story's first line tells how it began, though its first day may also tell how it ended
            early = articles if developments else articles[:_FIRST_REPORTS]
        if named_for not in early:
            named_for, later = coverage.best_of(early, level, place), named_for
        if coverage.headline_words[first] == coverage.headline_words[named_for]:
            named_for = first
        developments.append(Development(place, articles, named_for, first, later))
    return developments
