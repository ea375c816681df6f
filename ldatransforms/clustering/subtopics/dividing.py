"""Dividing stories into sub-topics, each story by itself and on any thread."""

import numpy as np

from ldatransforms.clustering.compiling import blank, kernel_part, wide
from ldatransforms.clustering.divergence import js_bits
from ldatransforms.clustering.groups.building import start_group
from ldatransforms.clustering.groups.vectors import PROBE, load
from ldatransforms.clustering.records import CENTROID, GROUP, Articles, Groups, Record
from ldatransforms.clustering.score import Weights
from ldatransforms.clustering.subtopics.following import pull
from ldatransforms.clustering.subtopics.likeness import likeness
from ldatransforms.clustering.subtopics.linkage import link
from ldatransforms.clustering.tables import Tables
from ldatransforms.kernels.jit import kernel_with
from ldatransforms.kernels.threads import even_ranges, map_threads

LANDMARKS = 800  # a larger story is divided on this many articles, and each other follows the nearest
FEWEST = 4  # a smaller story cannot hold two sub-topics of more than one article
_NEAR_LANDMARKS = 48  # those next to it in time, which an article chooses among
_ARTICLES_A_TASK = 1500
_DIAL = 0.5  # how much of a change in the stories' bar the sub-topics follow


def divide(
    tables: Tables,
    numbers: np.ndarray,
    stories: np.ndarray,
    weights: Weights,
    bar: float,
    threads: int | None,
) -> tuple[np.ndarray, np.ndarray]:
    """For each of some original articles, a label of its sub-topic and its JS divergence from that.

    `stories` labels their stories, and each story must be there whole.
    """
    order = np.lexsort((numbers, tables["articles"]["time"][numbers], stories))
    ordered = numbers[order]
    offsets = np.flatnonzero(np.diff(stories[order], prepend=-1, append=-1))
    labels, distances = np.empty(len(numbers), np.int64), np.empty(len(numbers), np.float32)

    def divide_range(some: tuple[int, int]) -> None:
        room = Groups(np.zeros(1, GROUP), np.zeros(1, CENTROID), np.zeros((1, tables.topics), np.float32))
        rule, bounds = (weights.subtopics, _DIAL * bar), offsets[some[0] : some[1] + 1]
        _divide_all(tables.articles, ordered, bounds, *rule, blank(PROBE), room, labels, distances)
        tables.release()

    if len(numbers):
        map_threads(divide_range, even_ranges(offsets, len(numbers) // _ARTICLES_A_TASK + 1), threads)
    back = np.empty_like(order)
    back[order] = np.arange(len(order))
    return labels[back], distances[back]


@kernel_with(no_cfunc_wrapper=True)
def _divide_all(
    articles: Articles,
    numbers: np.ndarray,
    offsets: np.ndarray,
    weights: np.ndarray,
    bar: float,
    probe: Record,
    room: Groups,
    labels: np.ndarray,
    distances: np.ndarray,
) -> None:
    for story in range(len(offsets) - 1):
        start, stop = offsets[story], offsets[story + 1]
        members, count = numbers[start:stop], min(stop - start, LANDMARKS)
        landmarks, owners = np.empty(count, np.int64), np.zeros(count, np.int64)
        for at in range(count):
            landmarks[at] = members[at * len(members) // count]
        if count >= FEWEST:
            owners = link(likeness(articles, landmarks, weights), bar)
        _follow_landmarks(articles, members, landmarks, owners, probe, room, labels[start:stop])
        sums = np.zeros((count + 1, articles.mixtures.shape[1]), np.float32)
        _fill_distances(articles, members, labels[start:stop], sums, distances[start:stop])
        for at in range(start, stop):
            labels[at] += start


@kernel_part
def _follow_landmarks(
    articles: Articles,
    members: np.ndarray,
    landmarks: np.ndarray,
    owners: np.ndarray,
    probe: Record,
    room: Groups,
    labels: np.ndarray,
) -> None:
    count, reached = len(landmarks), 0
    for at in range(len(members)):
        if reached < count and landmarks[reached] == members[at]:
            labels[at] = owners[reached]
            reached += 1
            continue
        start_group(room, wide(0), wide(0), articles, members[at])
        load(probe, room.centroids[0], wide(2))
        first, best = max(0, min(reached - _NEAR_LANDMARKS // 2, count - _NEAR_LANDMARKS)), -1.0
        for other in range(first, first + _NEAR_LANDMARKS):
            time = np.float64(articles.rows[members[at]].time)
            strength = pull(probe, room.centroids[0], time, articles, landmarks[other])
            if strength > best:
                labels[at], best = owners[other], strength


@kernel_part
def _fill_distances(
    articles: Articles, members: np.ndarray, labels: np.ndarray, sums: np.ndarray, distances: np.ndarray
) -> None:
    """Each article's JS divergence from the mean of its sub-topic's earlier articles; 0 for the first."""
    own = sums[-1]
    for at in range(len(members)):
        earlier, mass, own_mass = sums[labels[at]], 0.0, 0.0
        for topic in range(len(own)):
            own[topic] = articles.mixtures[members[at], topic]
            mass, own_mass = mass + earlier[topic], own_mass + own[topic]
        distances[at] = js_bits(own, earlier) if mass else 0 if own_mass else np.nan
        for topic in range(len(own)):
            earlier[topic] += own[topic]
