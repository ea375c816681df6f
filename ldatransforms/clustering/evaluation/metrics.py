"""How well clusters agree with labels. Memory grows with the articles, never with labels x clusters."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike


@dataclass(frozen=True)
class Scores:
    """All figures are between 0 and 1, but for `ari`, which is 0 by chance and may be negative."""

    articles: int
    labels: int
    clusters: int
    bcubed_precision: float
    bcubed_recall: float
    bcubed_f1: float
    macro_precision: float
    macro_recall: float
    macro_f1: float
    nmi: float
    ari: float


@dataclass(frozen=True)
class Matches:
    """Parallel arrays: each label beside the cluster that has the best F1 for it."""

    label: np.ndarray
    cluster: np.ndarray
    label_size: np.ndarray
    cluster_size: np.ndarray
    precision: np.ndarray
    recall: np.ndarray
    f1: np.ndarray


class Contingency:
    """The non-zero cells of the table of labels against clusters, for at least one article."""

    def __init__(self, labels: ArrayLike, clusters: ArrayLike) -> None:
        self.labels, label_of, self.label_sizes = np.unique(labels, return_inverse=True, return_counts=True)
        self.clusters, cluster_of, self.cluster_sizes = np.unique(
            clusters, return_inverse=True, return_counts=True
        )
        if len(label_of) != len(cluster_of) or not len(label_of):
            raise ValueError("Scoring needs a label and a cluster for each of one or more articles.")
        cells, self.counts = np.unique(label_of * len(self.clusters) + cluster_of, return_counts=True)
        self.rows, self.columns = np.divmod(cells, len(self.clusters))
        self.articles = len(label_of)

    def matches(self) -> Matches:
        """Tan and Wang's precision, recall and F1 for each labelled cluster."""
        precision = self.counts / self.cluster_sizes[self.columns]
        recall = self.counts / self.label_sizes[self.rows]
        f1 = 2 * precision * recall / (precision + recall)
        by_label = np.lexsort((-precision, -f1, self.rows))
        best = by_label[np.searchsorted(self.rows, np.arange(len(self.labels)))]
        found = self.columns[best]
        return Matches(
            self.labels,
            self.clusters[found],
            self.label_sizes,
            self.cluster_sizes[found],
            precision[best],
            recall[best],
            f1[best],
        )

    def scores(self) -> Scores:
        precision = float((self.counts**2 / self.cluster_sizes[self.columns]).sum() / self.articles)
        recall = float((self.counts**2 / self.label_sizes[self.rows]).sum() / self.articles)
        matches = self.matches()
        return Scores(
            articles=self.articles,
            labels=len(self.labels),
            clusters=len(self.clusters),
            bcubed_precision=precision,
            bcubed_recall=recall,
            bcubed_f1=2 * precision * recall / (precision + recall),
            macro_precision=float(matches.precision.mean()),
            macro_recall=float(matches.recall.mean()),
            macro_f1=float(matches.f1.mean()),
            nmi=self._nmi(),
            ari=self._ari(),
        )

    def _nmi(self) -> float:
        """Mutual information over the arithmetic mean of the two entropies."""
        if len(self.counts) == 1:
            return 1.0
        apart = _entropy(self.label_sizes) + _entropy(self.cluster_sizes)
        return min(1.0, max(0.0, 2 * (apart - _entropy(self.counts)) / apart))

    def _ari(self) -> float:
        # Python's integers, since the products pass 2**63 at about 100,000 articles.
        both, by_label, by_cluster = map(_pairs, (self.counts, self.label_sizes, self.cluster_sizes))
        if both == by_label == by_cluster:
            return 1.0
        every = self.articles * (self.articles - 1) // 2
        chance = by_label * by_cluster
        return 2 * (both * every - chance) / ((by_label + by_cluster) * every - 2 * chance)


def _entropy(sizes: np.ndarray) -> float:
    shares = sizes / sizes.sum()
    return float(-(shares * np.log(shares)).sum())


def _pairs(sizes: np.ndarray) -> int:
    return int((sizes * (sizes - 1) // 2).sum())


def score(labels: ArrayLike, clusters: ArrayLike) -> Scores:
    """Score `clusters` against `labels`: two equally long sequences of numbers or strings, with no nulls."""
    return Contingency(labels, clusters).scores()
