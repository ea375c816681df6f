"""The answers of the routes about one story."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pipelines.server.question import Question

Record = dict[str, Any]

_MOST_SENTENCES = 500
_ANCHOR_LENGTH = 10


def story(question: Question, story_id: int) -> Record:
    """A story with its sub-topics in the order they began, and all its articles up to the period's end.

    Under a filter, only the period's matching articles are given. The parameter `at`, the start of an
    article's key, leads to the story that has that article now.
    """
    briefing, period, index = question.briefing, question.period, question.index
    wanted = _row_at(question, question.text("at"))
    place = int(index.stories.of[wanted]) if wanted >= 0 else question.story(story_id)
    is_member = index.stories.of == place
    rows = period.by_time(
        np.flatnonzero(is_member & (briefing.inside if question.is_narrowed else period.known))
    )
    known = np.flatnonzero(is_member & period.known)
    sources, times = index.source[known], period.times[known]

    counts = period.subtopic_counts
    parts = np.flatnonzero((period.parents == place) & (counts.total > 0))
    parts = parts[np.lexsort([-counts.total[parts], counts.first[parts]])]
    positions = np.full(len(index) + 1, -1)
    positions[index.first_version[rows]] = np.arange(len(rows))

    def position_of(others: np.ndarray) -> pa.Array:
        """Where each of these articles, in whichever version, is among the reports."""
        found = positions[np.where(others >= 0, index.first_version[others], -1)]
        return pa.array(found, mask=found < 0)

    reports = period.article_table(rows).drop_columns(["keywords", "duplicate_of"])
    marks = {
        "in_window": briefing.inside[rows],
        "reprint": index.is_reprint[rows],
        "original": position_of(np.where(index.is_reprint[rows], index.original[rows], -1)),
        "versions": np.bincount(index.first_version[is_member & period.published])[index.first_version[rows]],
        "wanted": rows == wanted,
    }
    listed = pa.table(dict(zip(reports.column_names, reports.columns, strict=True)) | marks).to_pylist()
    if question.query or question.client:
        for report, hit in zip(listed, question.with_sentences(rows[:_MOST_SENTENCES]), strict=False):
            report |= {name: hit[name] for name in ("sentence", "marks")}
    subtopics = period.subtopic_table(parts).append_column(
        "first_report", position_of(counts.first_report[parts])
    )
    return {
        "window": briefing.period(),
        **question.cards(np.array([place]), leads=True)[0],
        "hidden": bool(index.stories.flag("hidden")[place]),
        "whole": {
            "articles": len(known),
            "sources": len(np.unique(sources[sources >= 0])),
            "reprints": int(index.is_reprint[known].sum()),
            "last_published": index.moment(np.fmax.reduce(times, initial=np.nan)),
        },
        "later": int(question.edition.whole.counts.total[place]) - len(known),
        "points": question.points(rows, np.zeros(len(rows))).get(0, []),
        "subtopics": subtopics.to_pylist(),
        "reports": listed,
    }


def story_name(question: Question, story_id: int) -> Record:
    """A story's id, headline and size."""
    place, period = question.story(story_id), question.period
    return {
        "story_id": int(question.index.stories.ids[place]),
        "headline": period.headlines(np.array([place]))[0],
        "total_articles": int(period.counts.total[place]),
    }


def _row_at(question: Question, anchor: str | None) -> int:
    """The row of the current version of the article whose key starts with `anchor`, or -1."""
    index = question.index
    if anchor is None:
        return -1
    row = pc.index(
        pc.utf8_slice_codeunits(index.columns(["key"])["key"], 0, _ANCHOR_LENGTH), anchor[:_ANCHOR_LENGTH]
    ).as_py()
    versions = (
        (index.first_version == index.first_version[row]) & question.period.known & (index.stories.of >= 0)
    )
    return int(versions.argmax()) if row >= 0 and versions.any() else -1
