"""A story's developments in the order they began."""

from typing import Any

import numpy as np

from ldatransforms.results.briefing.briefing import Briefing


def timeline(briefing: Briefing, story_id: int) -> list[dict[str, Any]]:
    """Each sub-topic of a story, with when it `began` and its `first_report`. Undated ones come last."""
    index, counts = briefing.index, briefing.subtopic_counts
    places = briefing.subtopics_of(np.array([briefing.find_story(story_id)]))
    places = places[np.lexsort([-counts.total[places], counts.first[places]])]
    members = np.flatnonzero(np.isin(index.subtopics.of, places) & briefing.known)[::-1]
    first_stored = np.zeros(len(index.subtopics.ids), int)
    first_stored[index.subtopics.of[members]] = members
    firsts = np.where(counts.first_report >= 0, counts.first_report, first_stored)[places]
    reports = index.article_table(firsts).to_pylist()
    return [
        {
            "subtopic_id": subtopic["subtopic_id"],
            "headline": subtopic["headline"],
            "began": subtopic["first_published"],
            "articles": subtopic["total_articles"],
            "first_report": report,
        }
        for subtopic, report in zip(briefing.subtopic_table(places).to_pylist(), reports, strict=True)
    ]
