"""Which stories stay active, and how a dormant one is found again by its key words.

Age is counted in articles, never by their dates, so no wrong date can retire a story.
"""

import math

import numpy as np

from ldatransforms.clustering.compiling import kernel_entry, kernel_part, wide
from ldatransforms.clustering.groups.building import live
from ldatransforms.clustering.records import FULL, KEY_BUCKETS, KEY_TERMS, Articles, Record, Seats, record

_WAKING_WEIGHT = 0.1  # an article's lighter words are not looked up
_WAKING_COSINE = 0.1  # what the key words alone must give
_PINNED_WORTH = 1e12  # an editor's stories stay active
_MOST_HITS = 400  # four a bucket, and under a hundred words

HITS = record(articles=("i4", _MOST_HITS), cosines=("f4", _MOST_HITS))  # room for `dormant_match`


@kernel_part
def worth_of(story: Record, seats: int) -> float:
    """Each doubling of its size keeps a story active for about as long again as a lone article."""
    return (
        story.newest + seats * (1 + math.log(story.members) / math.log(2)) + _PINNED_WORTH * (story.pin > 0)
    )


@kernel_entry
def fill_worths(stories: np.ndarray, rows: np.ndarray, seats: int, worths: np.ndarray) -> None:
    """`worth_of` each of `rows`."""
    for at in range(len(rows)):
        worths[at] = worth_of(stories[rows[at]], seats)


@kernel_part
def leave_keys(seats: Seats, story: Record, centroid: Record) -> None:
    """File a story that goes dormant under its heaviest words."""
    last, ceiling, worth = -1, np.float32(np.inf), worth_of(story, len(seats.rows) - 1)
    for _ in range(KEY_TERMS):
        # The next heaviest word, and of equals the earlier.
        place = -1
        for at in range(centroid.lengths[0]):
            is_lighter = centroid.units[at] < ceiling or (centroid.units[at] == ceiling and at > last)
            if is_lighter and (place < 0 or centroid.units[at] > centroid.units[place]):
                place = at
        if place < 0:
            return
        last, ceiling, term = place, centroid.units[place], centroid.terms[place]
        seats.dirty_keys[term & (KEY_BUCKETS - 1)] = True
        bucket, way = seats.keys[term & (KEY_BUCKETS - 1)], 0
        for other in range(len(bucket.terms)):
            if bucket.articles[other] == story.oldest + 1 and bucket.terms[other] == term:
                way = other
                break
            if bucket.worth[other] < bucket.worth[way]:
                way = other
        bucket.terms[way], bucket.articles[way] = term, story.oldest + 1
        bucket.weights[way], bucket.worth[way] = ceiling, worth


@kernel_entry
def leave_all_keys(seats: Seats, stories: np.ndarray, centroids: np.ndarray, rows: np.ndarray) -> None:
    """`leave_keys` for each of `rows`."""
    for at in range(len(rows)):
        leave_keys(seats, stories[rows[at]], centroids[stories[rows[at]].slot])


@kernel_part
def dormant_match(
    keys: np.ndarray, stories: np.ndarray, articles: Articles, number: int, hits: Record
) -> int:
    """The dormant story whose key words best match an article, if they match well enough; or else 0."""
    article, count = articles.rows[number], 0
    for at in range(article.start, article.start + article.words):
        term = articles.terms[at]
        if term.weight < _WAKING_WEIGHT * FULL:
            continue
        bucket = keys[term.hash & (KEY_BUCKETS - 1)]
        for way in range(len(bucket.terms)):
            if bucket.terms[way] == term.hash and bucket.articles[way]:
                hit = 0
                while hit < count and hits.articles[hit] != bucket.articles[way]:
                    hit += 1
                if hit == count:
                    hits.articles[hit], hits.cosines[hit] = bucket.articles[way], 0
                    count += 1
                hits.cosines[hit] += term.weight / FULL * bucket.weights[way]
    best, bar = 0, _WAKING_COSINE
    for hit in range(count):
        if hits.cosines[hit] > bar:
            # Keys outlive a story's waking, merging and revision, so they name one of its articles.
            story = live(stories, wide(articles.rows[hits.articles[hit] - 1].story))
            if story and stories[story].members and not stories[story].slot:
                best, bar = story, hits.cosines[hit]
    return best


@kernel_entry
def fill_dormant_matches(
    keys: np.ndarray,
    stories: np.ndarray,
    articles: Articles,
    numbers: np.ndarray,
    hits: Record,
    found: np.ndarray,
) -> None:
    """`dormant_match` for each of `numbers`."""
    for at in range(len(numbers)):
        found[at] = dormant_match(keys, stories, articles, numbers[at], hits)
