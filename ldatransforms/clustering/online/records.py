"""The records that the single pass works on, as numba kernels see them.

Those marked as stored are written to saved states byte for byte: a change to one needs a new format
in saving.py. Ids are rows, from 1, and 0 means none. Times are days since 1970, or NaN.
"""

from typing import Any, NamedTuple

import numpy as np

Record = Any  # one element of a structured array, whose fields a kernel reads as attributes

TERMS = 96  # the heaviest terms that an article or a centroid keeps
OPEN_SUBTOPICS = 24  # a story's most recent sub-topics, which can still be joined
CANDIDATES = 10  # the stories nearest by terms, which get the full score
KEY_TERMS = 8  # the terms that can wake a dormant story
ACTIVE_STORIES = 8192
FREQUENCY_CELLS = 1 << 22
KEY_BUCKETS = 1 << 19


def _record(**fields: Any) -> np.dtype:
    return np.dtype(list(fields.items()), align=True)


# A word of an article: its weights before any idf, and its count in jieba's dictionary.
TERM = _record(hash="<u4", for_story="<f4", for_subtopic="<f4", background="<u2", in_title="<u2")

# Stored. A story or a sub-topic. Row 0 of each table holds the article in hand, as a cluster of one.
CLUSTER = _record(
    first="<f8",
    last="<f8",
    centre="<f8",  # a running mean of its times
    touched="<i8",  # how many articles had been seen when it last grew
    members="<i4",  # without reprints
    merged_into="<i4",
    story="<i4",  # of a sub-topic; that story may since have merged
    due="<i4",  # the size of the story at which a story looks for a merge, or a lone sub-topic is folded
    slot="<i4",  # of an active story, in the index
    novelty="<f4",  # the stream's, when it last grew
    norm="<f4",
    length="<i4",
    open_count="<i4",
    open=("<i4", OPEN_SUBTOPICS),
    terms=("<u4", TERMS),
    weights=("<f4", TERMS),  # the sum of its members' unit vectors
)

# Stored. Where each article went, so that its reprints can follow. `original` is a reprint's, or -1.
PLACEMENT = _record(original="<i8", subtopic="<i4", distance="<f4")

# Stored.
MERGE = _record(is_story="<i4", id="<i4", merged_into="<i4")

# Stored. Dormant stories by key term. A full bucket forgets the story of least `worth`.
KEY_BUCKET = _record(terms=("<u4", 4), stories=("<i4", 4), weights=("<f4", 4), worth=("<f4", 4))

# Stored.
TOTALS = _record(
    articles="<i8",
    stories="<i8",
    subtopics="<i8",
    merges="<i8",
    retirements="<i8",
    halvings="<i8",  # of the document frequencies
    documents="<f8",  # what those are out of
    novelty="<f8",  # the share of recent articles that were like no story
)

# What the pass did with an article, which also tells a step which rows it has changed.
OUTCOME = _record(story="<i4", subtopic="<i4", retired="<i4", key_buckets=("<i4", KEY_TERMS))


class Articles(NamedTuple):
    """Article i has `terms[offsets[i]:offsets[i + 1]]`. One with no mixture has a row of zeros."""

    offsets: np.ndarray
    terms: np.ndarray
    times: np.ndarray
    mixtures: np.ndarray


class Level(NamedTuple):
    """The stories or the sub-topics: a `CLUSTER` for each, and the sum of its members' mixtures."""

    clusters: np.ndarray
    mixtures: np.ndarray
