"""Which stories are active, and how a dormant one is found again.

Age is counted in articles, never by their dates, so no wrong date can retire a story.
"""

import math

import numpy as np

from ldatransforms.clustering.online.compiling import kernel_entry, kernel_part, wide
from ldatransforms.clustering.online.postings import post, withdraw
from ldatransforms.clustering.online.records import KEY_BUCKETS, KEY_TERMS, Record


@kernel_part
def _leave_keys(keys: np.ndarray, story: Record, story_id: int, worth: float, outcome: Record) -> None:
    last, ceiling = -1, np.float32(np.inf)
    for key in range(KEY_TERMS):
        # The next heaviest term, and of equals the earlier.
        place = -1
        for at in range(story.length):
            is_lighter = story.weights[at] < ceiling or (story.weights[at] == ceiling and at > last)
            if is_lighter and (place < 0 or story.weights[at] > story.weights[place]):
                place = at
        if place < 0:
            return
        last, ceiling, term = place, story.weights[place], story.terms[place]
        outcome.key_buckets[key] = term & (KEY_BUCKETS - 1)
        bucket = keys[term & (KEY_BUCKETS - 1)]
        way = 0
        for other in range(len(bucket.terms)):
            if bucket.stories[other] == story_id and bucket.terms[other] == term:
                way = other
                break
            if bucket.worth[other] < bucket.worth[way]:
                way = other
        bucket.terms[way], bucket.stories[way] = term, story_id
        bucket.weights[way], bucket.worth[way] = story.weights[place] / story.norm, worth


@kernel_part
def activate(
    rules: Record,
    totals: Record,
    index: Record,
    keys: np.ndarray,
    stories: np.ndarray,
    story: int,
    outcome: Record,
) -> None:
    """Index a story that is new, revived or changed. If there is no room, the one of least worth retires."""
    if not stories[story].slot and index.used_slots - index.free_count >= rules.active_stories:
        least = 1
        for slot in range(2, index.used_slots + 1):
            worth, lowest = index.worth[slot], index.worth[least]
            if worth <= lowest and (worth < lowest or index.story[slot] < index.story[least]):
                least = slot
        retired = wide(index.story[least])
        _leave_keys(keys, stories[retired], retired, index.worth[least], outcome)
        withdraw(index, stories[retired])
        outcome.retired = retired
        totals.retirements += 1
    post(index, stories, story)
    # Each doubling of its size buys a story about as long again as a lone article stays.
    bonus = rules.active_stories * (1 + math.log(stories[story].members) / math.log(2))
    index.worth[stories[story].slot] = stories[story].touched + bonus


@kernel_entry
def activate_all(
    rules: Record,
    totals: Record,
    index: Record,
    keys: np.ndarray,
    stories: np.ndarray,
    ids: np.ndarray,
    outcome: Record,
) -> None:
    for at in range(len(ids)):
        stories[ids[at]].slot = 0
        activate(rules, totals, index, keys, stories, ids[at], outcome)
