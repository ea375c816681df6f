"""The state as the pass sees it, and the moves that keep its seats and its index in step with its stories."""

from typing import NamedTuple

import numpy as np

from ldatransforms.clustering.compiling import kernel_part, wide
from ldatransforms.clustering.dormancy import leave_keys, worth_of
from ldatransforms.clustering.groups.vectors import count_terms, reweigh
from ldatransforms.clustering.online.postings import post, withdraw
from ldatransforms.clustering.records import Articles, Groups, Record, Seats, record
from ldatransforms.clustering.score import Weights

HYBRID, LDA_JS, VSM = range(3)  # places in `METHODS`

# `bar` is what a score must be over: `ClusterSettings.bar` for "hybrid", and else the threshold itself.
RULES = record(method="i8", bar="f8")


class Memory(NamedTuple):
    """Row 0 and slot 0 of `stories` hold the article in hand. The last five fields are room to work."""

    rules: Record
    totals: Record
    articles: Articles
    stories: Groups
    seats: Seats
    merges: np.ndarray
    index: Record
    weights: Weights
    probe: Record
    nearest: Record
    hits: Record
    evidence: np.ndarray
    scores: np.ndarray


@kernel_part
def note_story(outcome: Record, story: int) -> None:
    """Record that a story's row has changed."""
    outcome.stories[outcome.count] = story
    outcome.count += 1


@kernel_part
def count_slot(rules: Record, index: Record, centroid: Record, change: int) -> None:
    """Count a centroid's terms in or out. Only "hybrid" weighs terms by these counts."""
    if rules.method == HYBRID:
        count_terms(index.frequencies, centroid, change)
    index.stories += change


@kernel_part
def unseat(rules: Record, index: Record, stories: Groups, seats: Seats, story: int) -> None:
    """Free a story's slot."""
    slot = wide(stories.rows[story].slot)
    count_slot(rules, index, stories.centroids[slot], wide(-1))
    withdraw(index, slot)
    seat = seats.rows[slot]
    seat.story, seat.worth, seat.dirty, stories.rows[story].slot = 0, 0, 1, 0


@kernel_part
def take_seat(
    rules: Record, totals: Record, index: Record, stories: Groups, seats: Seats, outcome: Record
) -> int:
    """A free slot. If there is none, the story of least worth goes dormant."""
    slot, least = 1, seats.rows[1].worth
    for other in range(2, len(seats.rows)):
        if not least:
            break
        if seats.rows[other].worth < least:
            slot, least = other, seats.rows[other].worth
    retired = wide(seats.rows[slot].story)
    if retired:
        leave_keys(seats, stories.rows[retired], stories.centroids[slot])
        unseat(rules, index, stories, seats, retired)
        note_story(outcome, retired)
        totals.retirements += 1
    return slot


@kernel_part
def refresh(rules: Record, index: Record, stories: Groups, seats: Seats, story: int, outcome: Record) -> None:
    """Count, weigh and index a story whose centroid is new, or was counted out and has changed."""
    slot = wide(stories.rows[story].slot)
    seat = seats.rows[slot]
    seat.story, seat.dirty, seat.worth = story, 1, worth_of(stories.rows[story], len(seats.rows) - 1)
    count_slot(rules, index, stories.centroids[slot], wide(1))
    reweigh(stories.centroids[slot], index.frequencies, index.stories)
    post(index, seats.rows, stories.centroids, slot)
    note_story(outcome, story)
