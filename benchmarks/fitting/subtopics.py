"""Fitting the sub-topics' logistic rule on events whose articles are labelled by development."""

import tempfile
from collections.abc import Sequence
from contextlib import closing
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
_CUTS = np.linspace(-2.0, 0.5, 11)
_SMALL_CUTS = np.linspace(-4.0, 6.0, 6)


class Story(NamedTuple):
    """A matrix for each feature, the articles' labels, and how much the story counts in a fit."""

    features: np.ndarray
    labels: np.ndarray
    weight: float


def stories_of(event: Corpus) -> list[Story]:
    """The whole event, and smaller stories made from it: a few of its developments, or a few of its reports."""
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
            for mask, weight in zip(masks, [1.0, *[1 / 7] * 7], strict=True)
            if mask.sum() >= 4
        ]


def fit_subtopics(stories: Sequence[Story]) -> np.ndarray:
    """A weight for each feature. The cut that scores best on these stories is moved to 0."""
    lots, rows, same, weights = np.random.default_rng(0), [], [], []
    for story in stories:
        one, other = np.triu_indices(len(story.labels), 1)
        pairs = lots.permutation(np.flatnonzero((story.labels[one] != "") & (story.labels[other] != "")))
        one, other = one[pairs[:_PAIRS_A_STORY]], other[pairs[:_PAIRS_A_STORY]]
        rows.append(story.features[:, one, other].T)
        same.append(story.labels[one] == story.labels[other])
        weights.append(np.full(len(one), _PAIRS_A_STORY * story.weight / len(one)))
    model = LogisticRegression(fit_intercept=False, max_iter=500)
    model.fit(np.concatenate(rows).astype(float), np.concatenate(same), np.concatenate(weights))
    fitted = model.coef_[0].astype(np.float32)

    def moved(cut: float, small_cut: float) -> np.ndarray:
        shift = {"constant": cut, "smallness": small_cut}
        return fitted - np.array([shift.get(name, 0) for name in FEATURES], np.float32)

    candidates = [moved(cut, small_cut) for cut in _CUTS for small_cut in _SMALL_CUTS]
    return max(candidates, key=lambda each: sum(story.weight * score_story(story, each) for story in stories))


def score_story(story: Story, weights: np.ndarray) -> float:
    """B-cubed F1 of the sub-topics that `weights` give."""
    return b_cubed(story.labels, link(np.tensordot(weights, story.features, 1), 0.0)).f1
