"""The records that the clusterer works on, as numba kernels see them.

Those marked as stored are written to saved states byte for byte, so a change to one needs a new format in
saving.py. Articles are numbered from 0 in the order they came. Stories and sub-topics are numbered from 1,
and 0 means none. Times are days since 1970, or NaN.
"""

from typing import Any, NamedTuple

import numpy as np

Record = Any  # one element of a structured array, whose fields a kernel reads as attributes

WORDS = 96  # the heaviest words that an article or a group keeps
GRAMS = 56  # and the heaviest pieces of titles
PLACES = WORDS + GRAMS
SAMPLE = 8  # the articles that stand for a group's times, and for its words while it lies dormant
NEIGHBOURS = 16
RELATED = 5
KEY_TERMS = 8  # the words that can wake a dormant story
ACTIVE_STORIES = 8192
FREQUENCY_CELLS = 1 << 20
KEY_BUCKETS = 1 << 19

# Means over a sample of recent articles, each with its direction as in `evidence.FEATURES`.
CLIMATE = {
    "first": 0,  # the cosine of an article's nearest neighbour
    "gap": 1,  # the time between the two, on the scale of `apart`; 0 with no dates
    "fifth_over_first": 1,  # the cosine of its 5th neighbour, over that of its 1st
    "twelfth_over_first": 1,
    "twelfth": 1,
    "near_divergence": -1,  # the JS divergence from its neighbours
    "tightness": 1,  # the cosine of two articles taken at random, which is high in a crawl of one event
}

# The two highest bits of a term's hash say what kind of term it is.
KIND_SHIFT = 30
WORD, NAME, NUMBER, GRAM = range(4)
FULL, FULL_BYTE = 65535, 255  # what stands for 1 in a weight or a topic share of 16 bits, and of 8


def record(**fields: Any) -> np.dtype:
    """An aligned structured type with these fields."""
    return np.dtype(list(fields.items()), align=True)


def as_bytes(rows: np.ndarray) -> np.ndarray:
    """A view with each record as one opaque item, which NumPy copies much faster than field by field."""
    return rows.view(f"V{rows.itemsize}")


# Stored. A term of an article. Its words come first, then its grams, and each of the two is a unit vector.
# Two more unit vectors weigh the words: `lead` has only the title and the opening sentences, and `detail`,
# which sub-topics use, favours early words but not names or rare ones.
TERM = record(hash="<u4", weight="<u2", lead="u1", detail="u1")

# Stored.
ARTICLE = record(
    start="<i8",  # of its terms
    time="<f4",
    distance="<f4",  # the JS divergence from its sub-topic
    original="<i4",  # of a reprint, or -1
    story="<i4",  # which may since have merged
    subtopic="<i4",
    previous="<i4",  # the next article in its story's list, or -1
    pin="<i4",  # articles that an editor has put together share this number
    words="<i2",
    grams="<i2",
)

# Stored. The short facts about a group of articles. A story is a group, and so is a single article.
GROUP = record(
    members="<i4",  # without reprints
    oldest="<i4",  # the lowest article number, which identifies the group wherever it is kept
    newest="<i4",
    pin="<i4",
    slot="<i4",  # the row of its centroid and its mixture; 0 for a dormant story
    sample=("<i4", SAMPLE),
    times=("<f4", SAMPLE),  # of the sample
    first="<f4",
    last="<f4",
    median="<f4",
    spread="<f4",  # the sample's mean distance from the median, on the scale of `apart`
    word_pairs="<f4",  # the sum of the cosines of all pairs of its articles
    gram_pairs="<f4",
    # What its last search found.
    nearest="<i4",  # that group's `oldest`
    cosines=("<f4", 4),  # of its 1st, 2nd, 5th and 12th neighbours
    near_divergence="<f4",  # means over its neighbours
    near_gap="<f4",
    related=("<i4", RELATED),  # `oldest` + 1 of its closest neighbours, padded with zeros
    # For a story of the state.
    merged_into="<i4",
    head="<i4",  # the ends of the list of its articles, reprints included
    tail="<i4",
    due="<i4",  # the size at which it next looks for a story to merge with
    usual_pull="<f4",  # a running mean of how like an earlier one of its articles each new one was
    changed="<i4",  # whether it has grown since it was last revised
)

# Stored. A group's terms: words in the places below `WORDS`, and grams from there on.
CENTROID = record(
    lengths=("<i4", 2),  # of the words and of the grams
    norms=("<f4", 2),  # of their `sums`
    lead_norm="<f4",
    name_share="<f4",  # the sum of the squares of the names' `units`
    peak="<f4",  # the greatest of the words' `units`
    name_peak="<f4",
    scale="<f4",  # a word's unit weight is its sum, times `scale`, times `top` less the log of its frequency
    top="<f4",
    mass="<f4",  # the sum of the group's mixture
    entropy="<f4",  # of that mixture, in bits
    terms=("<u4", PLACES),
    units=("<f4", PLACES),  # `sums`, weighed by how few groups have each term, as unit vectors
    sums=("<f4", PLACES),  # of its articles' weights
    leads=("<f4", WORDS),
)

# Stored. The story whose centroid is in a slot. The story of least `worth` is the next to go dormant.
SEAT = record(story="<i4", dirty="<i4", worth="<f8")

# Stored.
MERGE = record(is_story="<i4", id="<i4", merged_into="<i4")

# Stored. Dormant stories by key word, each as its `oldest` + 1. A full bucket forgets the least `worth`.
KEY_BUCKET = record(terms=("<u4", 4), articles=("<i4", 4), weights=("<f4", 4), worth=("<f4", 4))

# Stored.
TOTALS = record(
    changes="<i8",  # steps, revisions and edits
    articles="<i8",
    placed="<i8",  # the articles before this one have been given their stories
    revised="<i8",  # and those before this one have been through a revision
    terms="<i8",
    stories="<i8",
    subtopics="<i8",
    merges="<i8",
    retirements="<i8",
    unrevised="<i8",  # articles since the last revision
    changed="<i8",  # articles in the stories that those have joined
    climate=("<f4", len(CLIMATE)),  # as the pass last measured it
)

# What the pass changed for one article: `count` stories, and the earlier article whose list it linked on.
OUTCOME = record(count="<i4", stories=("<i4", 8), relinked="<i4")


class Articles(NamedTuple):
    """An `ARTICLE` for each, their `TERM`s, and their topic shares, which are zeros where none is known."""

    rows: np.ndarray
    terms: np.ndarray
    mixtures: np.ndarray


class Groups(NamedTuple):
    """A `GROUP` for each. Its `slot` is its row of `centroids`, and of the sums of its articles' mixtures."""

    rows: np.ndarray
    centroids: np.ndarray
    mixtures: np.ndarray


class Seats(NamedTuple):
    """The active stories' `SEAT`s by slot, the dormant ones' `KEY_BUCKET`s, and which of those changed."""

    rows: np.ndarray
    keys: np.ndarray
    dirty_keys: np.ndarray
