"""How well clusters agree with labels. Memory grows with the articles, never with labels x clusters."""

import warnings
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike


@dataclass(frozen=True)
class Scores:
    """All scores are between 0 and 1, except `ari`, which is 0 by chance and may be negative."""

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
        self.articles, self._codes = len(label_of), (label_of, cluster_of)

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
        """Every score of the clusters against the labels."""
        from sklearn.metrics import adjusted_rand_score, normalized_mutual_info_score  # slow to import

        precision = float((self.counts**2 / self.cluster_sizes[self.columns]).sum() / self.articles)
        recall = float((self.counts**2 / self.label_sizes[self.rows]).sum() / self.articles)
        matches = self.matches()
        with warnings.catch_warnings():
            # scikit-learn suspects a regression target when most articles are alone in their cluster.
            warnings.filterwarnings("ignore", "The number of unique classes")
            nmi, ari = normalized_mutual_info_score(*self._codes), adjusted_rand_score(*self._codes)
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
            nmi=float(nmi),
            ari=float(ari),
        )


def score(labels: ArrayLike, clusters: ArrayLike) -> Scores:
    """Score `clusters` against `labels`: two equally long sequences of numbers or strings, with no nulls."""
    return Contingency(labels, clusters).scores()
