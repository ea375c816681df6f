import numpy as np
import pytest

from ldatransforms.clustering.divergence import js_divergence
from ldatransforms.clustering.evaluation.metrics import score
from ldatransforms.clustering.settings import METHODS, ClusterSettings
from ldatransforms.clustering.step import NO_WORDS, step
from ldatransforms.store.tables import CLUSTER_COLUMNS
from tests.clustering.streams import article, batch_of, f1, followed, stepped, stream


@pytest.fixture
def random():
    return np.random.default_rng(0)


def test_finds_planted_stories(new_state, random):
    articles = [article(random, story, random.integers(3)) for story in random.integers(30, size=500)]
    rows = followed(new_state(), batch_of(articles))
    assert score([a["story"] for a in articles], rows["story_id"].to_numpy()).bcubed_f1 > 0.95


def test_one_events_crawl_stays_one_story_and_its_first_subtopics_follow_its_angles(new_state, random):
    angles = np.arange(600) // 150
    rows = followed(new_state(), batch_of([article(random, 0, angle, 10.0 * angle) for angle in angles]))
    assert len(rows["story_id"].unique()) == 1
    assert score(angles, rows["subtopic_id"].to_numpy()).bcubed_f1 > 0.7


@pytest.mark.parametrize("method", METHODS)
def test_rows_do_not_depend_on_batch_boundaries(new_state, method):
    settings = ClusterSettings(method)
    batch = batch_of(stream(600), settings)
    whole, *others = (stepped(new_state(settings, active_stories=15), batch, size) for size in (600, 1, 37))
    assert whole.schema == CLUSTER_COLUMNS
    assert all(whole.equals(other) for other in others)


def test_a_subtopic_has_one_story_through_merges(new_state):
    state = new_state()
    rows = followed(state, batch_of(stream(800))).drop_columns("js_distance").to_pylist()
    assert set(state.merges()["level"].to_pylist()) == {"story"}
    pairs = {(row["subtopic_id"], row["story_id"]) for row in rows}
    assert len(pairs) == len(dict(pairs))


def test_a_higher_threshold_gives_finer_stories(new_state):
    batch = batch_of(stream())
    counts = [
        len(followed(new_state(ClusterSettings(threshold=t)), batch)["story_id"].unique())
        for t in (0.05, 0.2, 0.5)
    ]
    assert counts[0] < counts[1] < counts[2]


def test_reprints_follow_their_original_and_change_nothing(new_state, random):
    articles = [article(random, number % 5) for number in range(40)]
    plain, copied = new_state(), new_state()
    stepped(plain, batch_of(articles))
    rows = stepped(copied, batch_of(articles + [articles[7]] * 30), 45).to_pylist()
    assert all(row == rows[7] | {"duplicate_of": "k7"} for row in rows[40:])
    assert np.array_equal(plain.tables.index["frequencies"], copied.tables.index["frequencies"])
    assert np.array_equal(plain.tables.centroids["sums"][1:6], copied.tables.centroids["sums"][1:6])


def test_articles_without_words_or_mixtures_keep_their_rows(new_state, random):
    first, second, third = (article(random, 0) for _ in range(3))
    articles = [first, first | {"words": [], "mixture": None}, second | {"mixture": None}, third]
    rows = stepped(new_state(), batch_of(articles)).to_pydict()
    assert rows["story_id"] == rows["subtopic_id"] == [1, None, 1, 1]
    assert rows["unclustered_reason"] == [None, NO_WORDS, None, None]
    assert rows["js_distance"] == [
        0,
        None,
        None,
        pytest.approx(js_divergence(first["mixture"], third["mixture"]), abs=1e-4),
    ]


def test_an_empty_batch_changes_nothing(new_state):
    rows, change = step(new_state(), batch_of(stream(3)).slice(0, 0))
    assert (len(rows), change.new_stories, len(change.merges)) == (0, 0, 0)
    assert new_state(changes=[change.to_bytes()]).articles == 0


def test_a_dormant_story_comes_back_after_years(new_state, random):
    early = [article(random, 0, own=60) for _ in range(3)]
    between = [article(random, story, day=story) for story in range(1, 200)]
    state, batch = (
        new_state(active_stories=8),
        batch_of([*early, *between, article(random, 0, day=900, own=60)]),
    )
    stepped(state, batch.slice(0, len(batch) - 1))
    assert not state.tables["stories"][1]["slot"]
    assert stepped(state, batch.slice(len(batch) - 1))["story_id"].to_pylist() == [1]


@pytest.mark.parametrize("day", [None, -15_000, 625_000])
def test_a_missing_or_wrong_date_splits_nothing(new_state, random, day):
    articles = [article(random, number % 4, day=number / 10) for number in range(80)]
    articles[30]["day"] = articles[1]["day"] = day
    state = new_state()
    assert f1([1, 2, 3, 4] * 20, followed(state, batch_of(articles))["story_id"]) == 1


def test_mixtures_may_grow_longer(new_state, random):
    articles = [article(random, number % 2) for number in range(30)]
    for number, made in enumerate(articles):
        made["mixture"] = [1.0] if number < 10 else [0.5, 0.2, 0.3] if number < 20 else [0.4, 0.2, 0.2, 0.2]
    one_by_one, at_once = (stepped(new_state(), batch_of(articles), size) for size in (1, 30))
    assert one_by_one.equals(at_once)
    assert at_once["story_id"].to_pylist() == [1, 2] * 15
