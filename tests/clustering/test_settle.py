import numpy as np
import pytest

from ldatransforms.clustering.evaluation.metrics import score
from ldatransforms.clustering.features import read_articles
from ldatransforms.clustering.score import rarity
from ldatransforms.clustering.settings import ClusterSettings, Weights
from ldatransforms.clustering.settle import settle
from ldatransforms.clustering.settling import regroup
from ldatransforms.clustering.settling.split import likeness
from ldatransforms.stages import add_clusters
from ldatransforms.text.tokens import rows_of, take_rows
from tests.clustering.streams import TOPICS, article, batch_of, followed, settled, stepped, stream, word


@pytest.fixture
def random():
    return np.random.default_rng(0)


def test_ids_run_from_1_in_order_and_nest(new_state):
    state = new_state()
    rows = settled(state, batch_of(stream())).to_pydict()
    for column, count in ("story_id", state.stories), ("subtopic_id", state.subtopics):
        assert [found for found in dict.fromkeys(rows[column]) if found] == list(range(1, count + 1))
    pairs = set(zip(rows["subtopic_id"], rows["story_id"], strict=True))
    assert len(pairs) == len(dict(pairs))
    assert not len(state.merges())
    copies = [(row, int(key[1:])) for row, key in enumerate(rows["duplicate_of"]) if key]
    assert copies and all(
        rows["subtopic_id"][row] == rows["subtopic_id"][original] for row, original in copies
    )


def test_rows_do_not_depend_on_parts(new_state):
    batch = batch_of(stream(700))
    assert settled(new_state(active_stories=20), batch).equals(
        settled(new_state(active_stories=20), batch, 33)
    )


def test_an_early_article_moves_to_a_story_that_came_later(new_state, random):
    first, early = article(random, 0), article(random, 1, own=40)
    early["words"] += first["words"]
    articles = [
        first,
        early,
        *(article(random, story, number % 3) for story in (0, 1) for number in range(60)),
    ]
    batch = batch_of(articles)
    before, after = (run(new_state(), batch)["story_id"].to_pylist() for run in (followed, settled))
    assert before[1] == before[0] != before[-1]
    assert after[1] == after[-1] != after[0]


@pytest.mark.parametrize("landmarks", [1000, 60])
@pytest.mark.parametrize("dated", [True, False])
def test_interleaved_angles_become_subtopics(new_state, random, monkeypatch, landmarks, dated):
    monkeypatch.setattr(regroup, "LANDMARKS", landmarks)
    angles = random.integers(5, size=300)
    articles = [
        article(random, 0, angle, number / 100 if dated else None) for number, angle in enumerate(angles)
    ]
    rows = settled(new_state(), batch_of(articles))
    assert score(angles, rows["subtopic_id"].to_numpy()).bcubed_f1 > 0.95


def test_events_that_share_only_a_genre_are_parted(new_state, random):
    def storm(number):
        made = article(random, number, own=24)
        return made | {"words": [*made["words"], *[word("genre", n % 2) for n in range(7)]], "mixture": [1.0]}

    storms = np.repeat([0, 1, 2], 20)
    batch = batch_of([*map(storm, storms)])
    unsplit = settled(new_state(ClusterSettings(weights=Weights(split_below=0))), batch)
    assert len(unsplit["story_id"].unique()) == 1
    assert settled(new_state(), batch)["story_id"].to_pylist() == (storms + 1).tolist()


def test_likeness_equals_its_definition(new_state, random):
    state, groups = new_state(), random.integers(3, size=40)
    batch = batch_of([article(random, 0, group) for group in groups])
    stepped(state, batch)
    offsets, terms, times, _ = read_articles(batch, TOPICS)
    tables, vectors = state.tables, np.zeros((40, len(terms)))
    frequencies = tables.frequencies[terms["hash"] % len(tables.frequencies)]
    idf = [
        rarity(tables.rules, float(frequency), tables.totals["documents"], float(background))
        for frequency, background in zip(frequencies, terms["background"], strict=True)
    ]
    vectors[rows_of(offsets), np.unique(terms["hash"], return_inverse=True)[1]] = terms["for_story"] * idf
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    cosines = np.where(np.eye(40), np.nan, vectors @ vectors.T)
    means = np.array([[np.nanmean(cosines[groups == a][:, groups == b]) for b in range(3)] for a in range(3)])

    def read(rows):
        starts, entries = take_rows(offsets, rows)
        return starts, terms[entries], times[rows]

    found, apart = likeness(state, np.arange(40), groups, read), ~np.eye(3, dtype=bool)
    expected = means / np.sqrt(np.outer(means.diagonal(), means.diagonal()))
    assert found[apart] == pytest.approx(expected[apart], rel=1e-4)


@pytest.mark.parametrize("count", [1, 2, 5, 30, 300])
def test_one_development_does_not_shatter(new_state, random, count):
    rows = settled(new_state(), batch_of([article(random, 0) for _ in range(count)]))
    assert len(rows["subtopic_id"].unique()) <= 2


def test_the_threshold_is_the_dial_for_subtopics_too(new_state, random):
    batch = batch_of([article(random, 0, angle) for angle in random.integers(8, size=200)])
    coarse, fine = (settled(new_state(ClusterSettings(threshold=t)), batch) for t in (0.02, 0.1))
    assert len(coarse["subtopic_id"].unique()) < len(fine["subtopic_id"].unique())


def test_a_feed_goes_on_from_a_settled_state(new_state, random):
    articles = [
        article(random, story, random.integers(2), own=random.choice([2, 14]))
        for story in random.integers(20, size=300)
    ]
    batch = batch_of([*articles, *articles, *(article(random, story) for story in range(20))])
    state = new_state(active_stories=8)
    rows = settled(state, batch.slice(0, 300))
    later = stepped(new_state(snapshot=state.snapshot(), active_stories=8), batch.slice(300))
    assert later.slice(0, 300).select([0, 1, 2]).equals(rows.select([0, 1, 2]))
    assert max(later["story_id"].to_pylist()) == state.stories


def test_articles_with_no_words_at_all(new_state):
    rows = settled(new_state(), batch_of([{"words": [], "day": None, "mixture": None}] * 3))
    assert rows["story_id"].null_count == 3


def test_one_level_methods_are_left_as_published(new_state):
    settings = ClusterSettings("vsm")
    batch = batch_of(stream(), settings)
    assert settled(new_state(settings), batch).equals(stepped(new_state(settings), batch))


def test_parts_must_be_what_the_state_has_seen(new_state):
    state, batch = new_state(), batch_of(stream(20))
    stepped(state, batch)
    with pytest.raises(ValueError, match="fewer articles"):
        list(settle(state, lambda: iter([batch.slice(1)])))


def test_threads_change_nothing(new_state, random):
    batch = batch_of([article(random, number % 4, random.integers(4)) for number in range(500)])
    one, several = (add_clusters([batch], new_state(), threads)[0] for threads in (1, 4))
    assert one.equals(several)
    assert len(one["subtopic_id"].unique()) == 16
