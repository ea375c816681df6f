"""Fitting the story rule on the pairs of groups that its own merging comes to."""

import tempfile
from collections import Counter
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
from ldatransforms.clustering.records import CLIMATE
from ldatransforms.clustering.score import DEPTH, Weights
from ldatransforms.clustering.settings import ClusterSettings
from ldatransforms.clustering.state import ClusterState
from ldatransforms.clustering.step import append
from ldatransforms.job.executor import run_stages
from ldatransforms.job.plan import CLUSTERING, PREPARING
from ldatransforms.job.settings import Settings
from ldatransforms.kernels.threads import map_threads

_TREES = 350
_PAIRS_A_FIT = 250_000
_PAIRS_A_CASE = 4000  # kept from each round of merging
_RUNNER_UP = 0.08  # the weight of a pair that is not its asker's best
_BLUR = 0.07
_STRICT_COSINE = 0.35  # of the TF-IDF pass that labels the unlabelled sets
_DOUBTFUL_COSINE = 0.2  # a pair that is more alike than this may be one story although that pass parts it
_LENIENCE = 0.1  # added to the log-odds while fitting, so that merging goes a little too far
# How much each family counts in a fit, where that is not 1. Those with few stories count less.
_SHARES = {
    "themes": 3.5,
    "gnews": 3,
    "dtels": 1.5,
    "uci": 0.7,
    "eventmonitor": 0.7,
    "epimine": 0.7,
    "generated": 0.5,
}


class Case(NamedTuple):
    """A `Condition` whose articles are ready to cluster."""

    corpus: Corpus
    families: tuple[str, ...]
    slices: int

    @property
    def kind(self) -> str:
        """The family whose share it draws on."""
        return "themes" if not self.families else self.families[0] if len(self.families) == 1 else "mixed"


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


def prepared(condition: Condition) -> Case:
    """A condition's corpus. One with no labels is labelled by a strict TF-IDF pass, which reads none."""
    corpus = Corpus(condition.records, Settings.of(topics=condition.topics, threads=1))
    if not condition.families:
        job = replace(corpus.job, settings=Settings.of(method="vsm", threshold=_STRICT_COSINE, threads=1))
        parts = [part.drop_columns(TERMS_COLUMN) for part in corpus.parts]
        parts = run_stages(job, parts, (PREPARING[-1], *CLUSTERING))[1]
        corpus.labels = alone_if_null(pa.chunked_array([part["story_id"] for part in parts])).astype(str)
        corpus.aside[:] = False
    return Case(corpus, condition.families, condition.slices)


def collect(cases: Sequence[Case], weights: Weights | None, bar: float) -> list[tuple[Case, Examples]]:
    """The pairs that merging meets under `weights`. With none, a plain cosine and the labels steer it."""

    def of_case(case: Case) -> tuple[Case, Examples]:
        examples = _examples(case.corpus, case.slices, weights, bar)
        if not case.families:
            word_pairs = examples.features[:, list(FEATURES).index("word_pairs")]
            is_sure = examples.same | (word_pairs < _DOUBTFUL_COSINE)
            examples = Examples(*(each[is_sure] for each in examples))
        return case, examples.thinned(_PAIRS_A_CASE, np.random.default_rng(0))

    return [found for found in map_threads(of_case, cases) if len(found[1].same)]


def weighed(found: Sequence[tuple[Case, Examples]]) -> Examples:
    """The examples, with each family given its share. In that, a corpus counts by the root of its size."""
    roots, totals = [examples.weights.sum() ** 0.5 for _, examples in found], Counter()
    for (case, _), root in zip(found, roots, strict=True):
        totals[case.kind] += root / _SHARES.get(case.kind, 1)
    scaled = (
        examples._replace(weights=examples.weights / (root * totals[case.kind]))
        for (case, examples), root in zip(found, roots, strict=True)
    )
    return Examples.joined(list(scaled))


class _Lineage:
    """Follows every article from one pool to the next, by the oldest article of its group."""

    def __init__(self, articles: int) -> None:
        self._heads = np.arange(articles)
        self._pool: Pool | None = None
        self._firsts = self._heads[:0]

    def rows_in(self, pool: Pool) -> np.ndarray:
        """Each article's group in `pool`, or -1. Each pool must be shown before it merges anything."""
        if pool is not self._pool:
            if self._pool is not None:
                moves = np.arange(len(self._heads))
                moves[self._firsts] = self._pool.groups.rows["oldest"][self._pool.owners]
                self._heads = moves[self._heads]
            self._pool, self._firsts = pool, pool.groups.rows["oldest"].copy()
        rows = np.full(len(self._heads), -1)
        rows[self._firsts] = pool.owners
        return rows[self._heads]


def _examples(corpus: Corpus, slices: int, weights: Weights | None, bar: float) -> Examples:
    known = (corpus.labels != "") & ~corpus.aside
    label_of = np.unique(corpus.labels, return_inverse=True)[1]
    found = [Examples(np.empty((0, len(FEATURES)), np.float32), np.empty(0, bool), np.empty(0))]
    with tempfile.TemporaryDirectory() as scratch, closing(ClusterState(ClusterSettings(), scratch)) as state:
        for part in corpus.parts:
            append(state, part.select(CLUSTER_INPUTS))
        tables = state.tables
        numbers = np.flatnonzero(tables["articles"]["words"][: state.articles])
        labelled = numbers[known[numbers]]
        lineage = _Lineage(state.articles)

        def rule(pool: Pool, pairs: np.ndarray, evidence: np.ndarray) -> np.ndarray:
            features = evidence.transpose(0, 2, 1).reshape(-1, len(FEATURES))[: len(pairs)]
            rows = lineage.rows_in(pool)[labelled]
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
    return same, 2 * sizes[one] * sizes[other] / np.maximum(sizes[one] + sizes[other], 1)


def fit_trees(examples: Examples, subtopics: np.ndarray) -> Weights:
    """Boosted trees whose score moves with each feature only in the way that `FEATURES` allows."""
    # Evenly spaced draws by weight, since scikit-learn is several times slower with weights.
    totals = np.cumsum(examples.weights)
    drawn = np.searchsorted(totals, (np.arange(_PAIRS_A_FIT) + 0.5) * (totals[-1] / _PAIRS_A_FIT))
    rows = examples.features[drawn]
    # The climate is the same all through a corpus. Unblurred, it would tell the trees which corpus that is.
    climate = rows[:, -len(CLIMATE) :]
    climate += np.random.default_rng(0).normal(0, _BLUR * np.sqrt(climate.clip(0) + 0.001)).astype(np.float32)
    model = HistGradientBoostingClassifier(
        learning_rate=0.12,
        max_iter=_TREES,
        max_depth=DEPTH,
        min_samples_leaf=100,
        l2_regularization=20,
        max_features=0.3,
        max_bins=127,
        monotonic_cst=list(FEATURES.values()),
        early_stopping=False,
        random_state=0,
    ).fit(rows, examples.same[drawn])
    features, thresholds = (
        np.zeros((_TREES, 2**DEPTH - 1), np.uint8),
        np.zeros((_TREES, 2**DEPTH - 1), np.float32),
    )
    leaves = np.zeros((_TREES, 2**DEPTH), np.float32)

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
    leaves[0] += model._baseline_prediction.item() + _LENIENCE
    return Weights(features, thresholds, leaves, subtopics)
