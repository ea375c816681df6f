"""Fitting the story rule on the pairs of groups that its own merging comes to."""

import tempfile
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from scipy import sparse
from sklearn.ensemble import HistGradientBoostingClassifier

from benchmarks.fitting.conditions import Condition
from benchmarks.labelled import Corpus, alone_if_null
from ldatransforms.clustering.evidence import FEATURES
from ldatransforms.clustering.features import CLUSTER_INPUTS, TERMS_COLUMN
from ldatransforms.clustering.merging.rounds import Pool, fitted_rule
from ldatransforms.clustering.merging.slices import find_drafts
from ldatransforms.clustering.score import DEPTH, Weights
from ldatransforms.clustering.settings import ClusterSettings
from ldatransforms.clustering.state import ClusterState
from ldatransforms.clustering.step import append
from ldatransforms.job.executor import run_stages
from ldatransforms.job.plan import STAGES
from ldatransforms.job.settings import Settings

TREES = 200
_PAIRS_A_FIT = 150_000
_SIZE_POWER = 1.0
_RUNNER_UP = 0.08
_STRICT_COSINE = 0.35
_OFFSET = 0.0  # added to the log-odds, so that the default threshold is at 0


class Examples(NamedTuple):
    """Pairs of groups: their features, whether they are one story, and how much the answer matters."""

    features: np.ndarray
    same: np.ndarray
    weights: np.ndarray

    @staticmethod
    def joined(parts: Sequence["Examples"]) -> "Examples":
        return Examples(*map(np.concatenate, zip(*parts, strict=True)))

    def thinned(self, count: int, lots: np.random.Generator) -> "Examples":
        """About `count` of them, the lighter ones drawn by lot and made to stand for those left out."""
        least = self.weights.sum() / count
        kept = lots.random(len(self.weights)) * least < self.weights
        return Examples(self.features[kept], self.same[kept], np.maximum(self.weights[kept], least))


def prepared(condition: Condition) -> Corpus:
    """A condition's corpus. One with no labels is labelled by a strict TF-IDF pass, which reads none."""
    corpus = Corpus(condition.records, Settings.of(topics=condition.topics, threads=1))
    if not condition.families:
        job = replace(corpus.job, settings=Settings.of(method="vsm", threshold=_STRICT_COSINE, threads=1))
        parts = [part.drop_columns(TERMS_COLUMN) for part in corpus.parts]
        parts = run_stages(job, parts, STAGES[-2:])[1]
        corpus.labels = alone_if_null(pa.chunked_array([part["story_id"] for part in parts])).astype(str)
        corpus.aside[:] = False
    return corpus


def examples_of(corpus: Corpus, slices: int, weights: Weights | None, bar: float = 0.0) -> Examples:
    """The pairs that merging meets under `weights`. With none, a plain cosine and the labels steer it."""
    known = (corpus.labels != "") & ~corpus.aside
    label_of = np.unique(corpus.labels, return_inverse=True)[1]
    found = [Examples(np.empty((0, len(FEATURES)), np.float32), np.empty(0, bool), np.empty(0))]
    with tempfile.TemporaryDirectory() as scratch, closing(ClusterState(ClusterSettings(), scratch)) as state:
        for part in corpus.parts:
            append(state, part.select(CLUSTER_INPUTS))
        tables = state.tables
        numbers = np.flatnonzero(tables["articles"]["words"][: state.articles])
        labelled = numbers[known[numbers]]

        def rule(pool: Pool, pairs: np.ndarray, evidence: np.ndarray) -> np.ndarray:
            features = evidence.transpose(0, 2, 1).reshape(-1, len(FEATURES))[: len(pairs)]
            # An article of an earlier slice is in the pool through the oldest article of its draft.
            drafts = tables.live(tables["articles"]["story"][labelled])
            rows = np.full(state.articles, -1)
            rows[pool.firsts] = pool.owners
            rows = rows[np.where(drafts > 0, tables["stories"]["oldest"][drafts], labelled)]
            same, stakes = _truth(rows[rows >= 0], label_of[labelled[rows >= 0]], len(pool.owners), pairs)
            if weights is None:
                scores = (12 * features[:, 0] - 3.5 + 2.5 * same).astype(np.float32)
            else:
                scores = fitted_rule(weights)(pool, pairs, evidence)
            # Only a group's best partner is ever merged with it, so the other pairs matter little.
            best = np.full(len(pool.owners), -np.inf, np.float32)
            np.maximum.at(best, pairs[:, 0], scores)
            stakes *= np.where(scores == best[pairs[:, 0]], 1, _RUNNER_UP)
            found.append(Examples(features[stakes > 0], same[stakes > 0], stakes[stakes > 0]))
            return scores

        find_drafts(tables, numbers, rule, bar, 1, -(-len(numbers) // slices))
    return Examples.joined(found)


def _truth(
    rows: np.ndarray, labels: np.ndarray, size: int, pairs: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Whether each pair's labels mostly agree, and about how many articles a wrong answer would spoil."""
    counts = sparse.csr_array((np.ones(len(rows)), (rows, labels)), (size, labels.max(initial=0) + 1))
    norms, sizes = np.sqrt((counts * counts).sum(axis=1)), counts.sum(axis=1)
    one, other = pairs.T
    same = (counts[one] * counts[other]).sum(axis=1) > 0.5 * norms[one] * norms[other]
    return same, (2 * sizes[one] * sizes[other] / np.maximum(sizes[one] + sizes[other], 1)) ** _SIZE_POWER


def fit_trees(examples: Examples, subtopics: np.ndarray) -> Weights:
    """Boosted trees whose score moves with each feature only in the way that `FEATURES` allows."""
    # Evenly spaced draws by weight, since scikit-learn is several times slower with weights.
    totals = np.cumsum(examples.weights)
    drawn = np.searchsorted(totals, (np.arange(_PAIRS_A_FIT) + 0.5) * (totals[-1] / _PAIRS_A_FIT))
    model = HistGradientBoostingClassifier(
        learning_rate=0.15,
        max_iter=TREES,
        max_depth=DEPTH,
        min_samples_leaf=100,
        l2_regularization=20,
        max_features=0.3,
        max_bins=127,
        monotonic_cst=list(FEATURES.values()),
        early_stopping=False,
        random_state=0,
    ).fit(examples.features[drawn], examples.same[drawn])
    features, thresholds = (
        np.zeros((TREES, 2**DEPTH - 1), np.uint8),
        np.zeros((TREES, 2**DEPTH - 1), np.float32),
    )
    leaves = np.zeros((TREES, 2**DEPTH), np.float32)

    def copy(tree: int, nodes: np.ndarray, source: int, place: int) -> None:
        """Copy a subtree. A leaf that is not at the bottom is repeated under both branches."""
        node = nodes[source]
        if place >= features.shape[1]:
            leaves[tree, place - features.shape[1]] = node["value"]
            return
        features[tree, place], thresholds[tree, place] = node["feature_idx"], node["num_threshold"]
        copy(tree, nodes, source if node["is_leaf"] else node["left"], 2 * place + 1)
        copy(tree, nodes, source if node["is_leaf"] else node["right"], 2 * place + 2)

    # scikit-learn has no public way to read these trees.
    for tree, (predictor,) in enumerate(model._predictors):
        copy(tree, predictor.nodes, 0, 0)
    leaves[0] += model._baseline_prediction.item() + _OFFSET
    return Weights(features, thresholds, leaves, subtopics)
