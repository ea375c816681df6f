import numpy as np
import pytest
from sklearn import metrics

from ldatransforms.clustering.evaluation.metrics import Contingency, score


def random_case(seed):
    random = np.random.default_rng(seed)
    size = random.integers(1, 80)
    labels = random.integers(0, random.integers(1, 9), size)
    return labels, np.where(random.random(size) < random.random(), labels, random.integers(0, 12, size))


CASES = [*map(random_case, range(25)), ([1, 1], [0, 0]), ([1, 2, 3], [4, 5, 6]), ([1, 1, 1], [1, 2, 3])]


@pytest.mark.parametrize(("labels", "clusters"), CASES)
def test_scores_equal_scikit_learn_and_the_definitions(labels, clusters):
    labels, clusters = np.array(labels), np.array(clusters)
    scores = score(labels, clusters)
    assert scores.nmi == pytest.approx(metrics.normalized_mutual_info_score(labels, clusters), abs=1e-9)
    assert scores.ari == pytest.approx(metrics.adjusted_rand_score(labels, clusters), abs=1e-9)

    same_label, same_cluster = labels[:, None] == labels, clusters[:, None] == clusters
    right = (same_label & same_cluster).sum(1)
    assert scores.bcubed_precision == pytest.approx((right / same_cluster.sum(1)).mean())
    assert scores.bcubed_recall == pytest.approx((right / same_label.sum(1)).mean())

    table = metrics.cluster.contingency_matrix(labels, clusters)
    f1 = 2 * table / (table.sum(0) + table.sum(1)[:, None])
    assert scores.macro_f1 == pytest.approx(f1.max(1).mean())
    assert (scores.labels, scores.clusters) == table.shape


def test_each_label_is_matched_with_its_best_cluster():
    matches = Contingency(["fire"] * 4 + ["flood"] * 2, [7, 7, 7, 9, 9, 9]).matches()
    assert matches.label.tolist() == ["fire", "flood"]
    assert matches.cluster.tolist() == [7, 9]
    assert matches.precision == pytest.approx([1, 2 / 3])
    assert matches.recall == pytest.approx([3 / 4, 1])


@pytest.mark.filterwarnings("error")
def test_many_small_clusters_are_scored_without_a_warning_or_a_dense_table():
    scores = score(np.arange(100_000) // 2, np.arange(100_000))
    assert scores.ari == 0
    assert scores.nmi == pytest.approx(2 * np.log(50_000) / (np.log(50_000) + np.log(100_000)))
