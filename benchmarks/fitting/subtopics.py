"""Fitting the sub-topics' logistic rule on events whose articles are labelled by development."""

import tempfile
from collections.abc import Sequence
from contextlib import closing
from itertools import product
from typing import NamedTuple

import numpy as np
from sklearn.linear_model import LogisticRegression

from benchmarks.labelled import Corpus, b_cubed
from ldatransforms.clustering.features import CLUSTER_INPUTS
from ldatransforms.clustering.settings import ClusterSettings
from ldatransforms.clustering.state import ClusterState
from ldatransforms.clustering.step import append
from ldatransforms.clustering.subtopics.likeness import FEATURES, likeness
from ldatransforms.clustering.subtopics.linkage import link

_PAIRS_A_STORY = 6000
_STORY_FEATURES = 3  # the last of `FEATURES`, which are the same for all of a story's pairs
_GRID = list(product([0, 2, 4], [0, 2, 4, 6], np.linspace(-1.8, 0.4, 12)))


class Story(NamedTuple):
    """A matrix for each feature, the articles' labels, and how much the story counts in a fit."""

    features: np.ndarray
    labels: np.ndarray
    weight: float


def stories_of(event: Corpus) -> list[Story]:
    """The whole event, and smaller stories made from it: a few of its developments or of its reports."""
    lots = np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as scratch, closing(ClusterState(ClusterSettings(), scratch)) as state:
        for part in event.parts:
            append(state, part.select(CLUSTER_INPUTS))
        articles = state.tables.articles
        numbers = np.flatnonzero(articles.rows["words"][: state.articles])
        labels = event.labels[numbers]
        masks = [np.ones(len(numbers), bool), lots.random(len(numbers)) < 0.3]
        for count in 1, 1, 2, 3, 4, 6:
            is_chosen = np.isin(labels, lots.choice(labels[labels != ""], count))
            masks.append(is_chosen & (lots.random(len(numbers)) < lots.choice([0.3, 0.6, 1])))
        units = np.eye(len(FEATURES), dtype=np.float32)
        return [
            Story(np.array([likeness(articles, numbers[mask], unit) for unit in units]), labels[mask], weight)
            for mask, weight in zip(masks, [1.0, *[1 / 14] * 7], strict=True)
            if mask.sum() >= 4
        ]


def fit_subtopics(stories: Sequence[Story]) -> np.ndarray:
    """A weight for each feature.

    Those of a pair come from logistic regression on the whole events. Those of the story, which set how
    finely it is cut, are the point of a grid that scores best on all the stories.
    """
    lots, rows, same = np.random.default_rng(0), [], []
    for story in stories:
        if story.weight == 1:
            one, other = lots.integers(len(story.labels), size=(2, _PAIRS_A_STORY))
            is_known = (one != other) & (story.labels[one] != "") & (story.labels[other] != "")
            rows.append(story.features[:-_STORY_FEATURES, one, other].T[is_known])
            same.append((story.labels[one] == story.labels[other])[is_known])
    model = LogisticRegression(max_iter=500).fit(np.concatenate(rows).astype(float), np.concatenate(same))
    candidates = [
        np.r_[model.coef_[0], np.add(point, [0, 0, model.intercept_[0]])].astype(np.float32)
        for point in _GRID
    ]
    return max(candidates, key=lambda each: sum(story.weight * score_story(story, each) for story in stories))


def score_story(story: Story, weights: np.ndarray) -> float:
    """B-cubed F1 of the sub-topics that `weights` give."""
    return b_cubed(story.labels, link(np.tensordot(weights, story.features, 1), 0.0)).f1
