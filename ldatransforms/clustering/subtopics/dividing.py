"""Dividing stories into sub-topics, each story by itself and on any thread."""

from collections.abc import Callable

import numpy as np

from ldatransforms.clustering.compiling import blank, kernel_part, wide
from ldatransforms.clustering.divergence import js_bits
from ldatransforms.clustering.groups.building import start_group
from ldatransforms.clustering.groups.vectors import PROBE, load
from ldatransforms.clustering.records import CENTROID, GROUP, Articles, Groups, Record
from ldatransforms.clustering.score import load_weights
from ldatransforms.clustering.settings import ClusterSettings
from ldatransforms.clustering.subtopics.following import pull
from ldatransforms.clustering.subtopics.likeness import likeness
from ldatransforms.clustering.subtopics.linkage import link
from ldatransforms.clustering.tables import Tables
from ldatransforms.kernels.jit import kernel_with
from ldatransforms.kernels.threads import even_ranges, map_threads

LANDMARKS = 800  # a larger story is divided on this many articles, and each other follows the nearest
FEWEST = 4  # a smaller story cannot hold two sub-topics of more than one article
_NEAR_LANDMARKS = 48  # those next to it in time, which an article chooses among
_ARTICLES_A_TASK = 750
_DIAL = 0.5  # how much of a change in the stories' bar the sub-topics follow


def by_story(tables: Tables, numbers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """These articles by story and then by time, and the offsets of the stories among them."""
    articles = tables["articles"]
    stories = articles["story"][numbers]
    order = np.lexsort((numbers, articles["time"][numbers], stories))
    return numbers[order], story_offsets(stories[order])


def story_offsets(stories: np.ndarray) -> np.ndarray:
    """Where each story begins in some sorted story ids, and then their length."""
    return np.flatnonzero(np.diff(stories, prepend=-1, append=-1))


def divide(
    articles: Articles,
    rows: np.ndarray,
    offsets: np.ndarray,
    settings: ClusterSettings,
    threads: int | None,
    after_task: Callable[[], None] = lambda: None,
) -> tuple[np.ndarray, np.ndarray]:
    """For each of some original articles, its sub-topic and its JS divergence from that.

    `rows` and `offsets` are as `by_story` gives them, with each story whole. A sub-topic's label is a place
    in `rows` that lies within its story.
    """
    labels, distances = np.empty(len(rows), np.int64), np.empty(len(rows), np.float32)
    rule, topics = (
        (load_weights(settings.weights).subtopics, _DIAL * settings.bar),
        articles.mixtures.shape[1],
    )

    def divide_range(some: tuple[int, int]) -> None:
        room = Groups(np.zeros(1, GROUP), np.zeros(1, CENTROID), np.zeros((1, topics), np.float32))
        _divide_all(
            articles, rows, offsets[some[0] : some[1] + 1], *rule, blank(PROBE), room, labels, distances
        )
        after_task()

    if len(rows):
        map_threads(divide_range, even_ranges(offsets, len(rows) // _ARTICLES_A_TASK + 1), threads)
    return labels, distances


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
