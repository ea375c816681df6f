"""The clusterer's kernels beside plain NumPy, SciPy and scikit-learn."""

import numpy as np
import pytest
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import jensenshannon, squareform

from ldatransforms.clustering.compiling import blank
from ldatransforms.clustering.evidence import FEATURES, evidence_for
from ldatransforms.clustering.groups.neighbours import NEAREST
from ldatransforms.clustering.groups.vectors import PROBE
from ldatransforms.clustering.merging import rounds
from ldatransforms.clustering.merging.pooling import groups_of
from ldatransforms.clustering.merging.rounds import Pool
from ldatransforms.clustering.merging.search import Search
from ldatransforms.clustering.online.postings import search
from ldatransforms.clustering.records import CLIMATE, FULL, FULL_BYTE, WORDS
from ldatransforms.clustering.score import DEPTH, load_weights, score_evidence
from ldatransforms.clustering.settings import ClusterSettings
from ldatransforms.clustering.step import append
from ldatransforms.clustering.subtopics import likeness
from ldatransforms.clustering.subtopics.linkage import average_linkage
from ldatransforms.kernels.jit import kernel
from tests.clustering.streams import article, batch_of, f1, stepped, stream

CALM = np.zeros(len(CLIMATE), np.float32)


@pytest.fixture
def random():
    return np.random.default_rng(0)


def vector(centroid, field="units"):
    return dict(zip(centroid["terms"][: centroid["lengths"][0]], centroid[field], strict=False))


def dot(one, other):
    return sum(weight * other.get(term, 0) for term, weight in one.items())


def words_of(tables, number, field="weight", full=FULL):
    row = tables["articles"][number]
    terms = tables["terms"][row["start"] : row["start"] + row["words"]]
    return dict(zip(terms["hash"], terms[field] / full, strict=True))


def pooled(state, articles):
    append(state, batch_of(articles))
    return Pool(groups_of(state.tables.articles, np.arange(len(articles)), 1))


def test_trees_give_what_walking_them_does(random):
    weights, evidence = load_weights(), random.random((3, len(FEATURES), 16), np.float32)
    scores, trees = np.empty(48, np.float32), np.arange(len(weights.leaves))
    score_evidence(weights, evidence, scores)
    for pair, features in enumerate(evidence.transpose(0, 2, 1).reshape(48, -1)):
        nodes = np.zeros(len(trees), int)
        for _ in range(DEPTH):
            nodes = (
                2 * nodes + 1 + (features[weights.features[trees, nodes]] > weights.thresholds[trees, nodes])
            )
        assert scores[pair] == pytest.approx(weights.leaves[trees, nodes - 2**DEPTH + 1].sum(), abs=1e-3)
    assert weights.features.max() == len(FEATURES) - 1


def test_a_groups_evidence_is_that_of_its_articles(new_state, random):
    state, articles = new_state(), [article(random, 0, day=day) for day in (0, 1, 5, 14, 14)]
    pool = pooled(state, articles)
    pool.merge(np.array([1, 2, 4]), np.array([0, 0, 3]), 1)
    Search(pool.groups, pool.live, 1).find_neighbours(pool.live)
    evidence = evidence_for(1, CALM)
    rounds._gather_all(pool.groups, np.array([[0, 3]]), blank(PROBE), evidence)
    found = dict(zip(FEATURES, evidence[0, :, 0], strict=True))

    words = [words_of(state.tables, number) for number in range(5)]
    mixtures = np.array([made["mixture"] for made in articles])
    assert max(pool.groups.centroids["lengths"][[0, 3], 0]) < WORDS
    expected = {
        "cosine": dot(vector(pool.groups.centroids[0]), vector(pool.groups.centroids[3])),
        "word_pairs": np.mean([dot(one, other) for one in words[:3] for other in words[3:]]),
        "small_coherence": dot(words[3], words[4]),
        "large_coherence": np.mean(
            [dot(words[one], words[other]) for one, other in ((0, 1), (0, 2), (1, 2))]
        ),
        "divergence": jensenshannon(mixtures[:3].sum(0), mixtures[3:].sum(0), 2) ** 2,
        "median_gap": 13**0.5 / (13**0.5 + 2),
        "closest_gap": 3 / 5,
        "small_size": 2,
        "large_size": 3,
    }
    assert {name: found[name] for name in expected} == pytest.approx(expected, abs=1e-3)


def test_the_rounds_search_finds_the_nearest_group(new_state, random):
    pool = pooled(new_state(), [article(random, story) for story in random.integers(40, size=200)])
    found = Search(pool.groups, pool.live, 2).find_neighbours(pool.live)
    vectors = [vector(centroid) for centroid in pool.groups.centroids[:200]]
    cosines = np.array([[dot(one, other) * (one is not other) for other in vectors] for one in vectors])
    assert pool.groups.rows["cosines"][:, 0] == pytest.approx(cosines.max(axis=1), abs=1e-5)
    assert (found[:, 0] == cosines.argmax(axis=1)).mean() > 0.99


@kernel
def searched(index, seats, query, skip, nearest):
    search(index, seats, query, skip, nearest)


@pytest.mark.parametrize("method", ["hybrid", "vsm"])
def test_the_passs_index_stays_exact_through_growth_merges_and_dormancy(new_state, method):
    state, nearest = new_state(ClusterSettings(method), active_stories=30), blank(NEAREST)
    stepped(state, batch_of(stream(700, 60), state.settings))
    tables, slots = state.tables, np.flatnonzero(state.tables.seats["story"])
    assert tables.totals["retirements"]
    for slot in slots:
        searched(
            tables.index, tables.seats, tables.centroids[slot], np.int64(tables.seats["story"][slot]), nearest
        )
        cosines = [
            dot(vector(tables.centroids[slot]), vector(tables.centroids[other]))
            for other in slots
            if other != slot
        ]
        expected = sorted(filter(None, cosines), reverse=True)[:16]
        assert nearest["cosines"][: nearest["count"]] == pytest.approx(expected, abs=1e-5)


def test_the_papers_pass_is_a_plain_loop(new_state, random):
    articles, sums, expected = [article(random, story) for story in random.integers(6, size=150)], [], []
    for made in articles:
        divergences = [jensenshannon(made["mixture"], each, 2) ** 2 for each in sums]
        best = np.argmin(divergences) if sums and min(divergences) < 0.12 else len(sums)
        sums[best : best + 1] = [np.add(made["mixture"], sums[best] if best < len(sums) else 0)]
        expected.append(best + 1)
    settings = ClusterSettings("lda-js")
    assert stepped(new_state(settings), batch_of(articles, settings))["story_id"].to_pylist() == expected


@pytest.mark.parametrize("seed", range(5))
def test_average_linkage_is_scipys(seed):
    distances = np.random.default_rng(seed).random(60 * 59 // 2, np.float32)
    owners = np.empty(60, np.int64)
    average_linkage(1 - squareform(distances), 0.6, np.empty((2, 60), np.int64), owners)
    assert f1(fcluster(linkage(distances, "average"), 0.4, "distance"), owners) == 1


def test_a_storys_topic_fits_and_lsa_each_recover_its_angles_and_its_cosines_are_plain(new_state, random):
    state, angles = new_state(), np.arange(90) % 3
    append(state, batch_of([article(random, 0, angle) for angle in angles]))

    def feature(name):
        weights = np.array([each == name for each in likeness.FEATURES], np.float32)
        return likeness.likeness(state.tables.articles, np.arange(90), weights)

    is_same, is_pair = angles[:, None] == angles, ~np.eye(90, dtype=bool)
    for name in "topics", "lsa":
        assert feature(name)[is_same & is_pair].mean() > feature(name)[~is_same].mean() + 0.2

    words = [words_of(state.tables, number, "detail", FULL_BYTE) for number in range(90)]
    bags = np.array([[each.get(term, 0) for term in set().union(*words)] for each in words])
    frequencies = (bags > 0).sum(axis=0)
    bags *= (frequencies > 1) * np.sqrt(np.log(95 / frequencies))
    bags /= np.linalg.norm(bags, axis=1, keepdims=True)
    assert feature("words") == pytest.approx(bags @ bags.T * is_pair, abs=1e-5)
