import numpy as np
import pytest

from ldatransforms.clustering.ids import inherit
from ldatransforms.clustering.lists import articles_of
from ldatransforms.clustering.merging import slices
from ldatransforms.clustering.placing import pin, place
from ldatransforms.clustering.revising import revise
from ldatransforms.clustering.settings import ClusterSettings
from ldatransforms.clustering.step import append, step
from ldatransforms.clustering.subtopics.dividing import LANDMARKS
from tests.clustering.streams import article, batch_of, f1, pieces, revised, stepped, stream


@pytest.fixture
def random():
    return np.random.default_rng(0)


def planted(random, stories):
    return batch_of(
        [article(random, story, random.integers(3), number / 50) for number, story in enumerate(stories)]
    )


def all_labels(state):
    return state.labels(np.arange(state.articles))


def check_lists(state):
    """Each live story lists exactly its own articles, counts its originals, and owns its seat."""
    tables, (stories, subtopics) = state.tables, all_labels(state)
    ids = np.setdiff1d(stories, [0])
    numbers, owners = articles_of(tables, ids)
    assert sorted(numbers) == np.flatnonzero(stories).tolist()
    assert (stories[numbers] == owners).all()
    counted = np.bincount(stories, tables["articles"]["words"][: state.articles] > 0)
    assert (tables["stories"]["members"][ids] == counted[ids]).all()
    slots = np.flatnonzero(tables.seats["story"])
    assert (tables["stories"]["slot"][tables.seats["story"][slots]] == slots).all()
    assert np.count_nonzero(tables["stories"]["slot"][1 : state.stories + 1]) == len(slots)
    assert len(set(zip(stories, subtopics, strict=True))) == len(set(subtopics))


def test_a_batch_finds_planted_stories_and_numbers_them_in_order(new_state, random):
    truth = random.integers(30, size=500)
    found = revised(new_state(), planted(random, truth))["story_id"].to_numpy()
    assert f1(truth, found) > 0.98
    assert list(dict.fromkeys(found)) == list(range(1, found.max() + 1))


def test_slices_and_dormancy_keep_stories_whole(new_state, random, monkeypatch):
    monkeypatch.setattr(slices, "SLICE", 300)
    truth, state = random.integers(30, size=1200), new_state(active_stories=10)
    assert f1(truth, revised(state, planted(random, truth))["story_id"]) > 0.95
    assert state.tables.totals["retirements"]
    check_lists(state)


@pytest.mark.parametrize("count", [300, LANDMARKS + 400])
def test_one_event_is_one_story_with_a_subtopic_for_each_angle(new_state, random, count):
    angles = np.arange(count) * 4 // count
    rows = revised(
        new_state(),
        batch_of([article(random, 0, angle, 3 * angle + random.exponential(2)) for angle in angles]),
    )
    assert len(rows["story_id"].unique()) == 1
    assert f1(angles, rows["subtopic_id"]) > 0.9


def test_parts_and_threads_change_nothing(new_state):
    batch = batch_of(stream(3000, 150))
    assert revised(new_state(), batch, 3000, 1).equals(revised(new_state(), batch, 170, 3))


def test_a_higher_threshold_gives_finer_stories(new_state):
    batch = batch_of(stream())
    runs = (revised(new_state(ClusterSettings(threshold=each)), batch) for each in (0.02, 0.1, 0.4))
    counts = [len(rows["story_id"].unique()) for rows in runs]
    assert counts[0] < counts[1] < counts[2]


@pytest.mark.parametrize("seed", range(3))
def test_a_reader_of_the_changes_has_the_states_ids_and_every_id_leads_somewhere(new_state, seed):
    state, copy, shown = new_state(active_stories=20), np.empty((0, 2), np.int64), [set(), set()]
    for number, piece in enumerate(pieces(batch_of(stream(700, 30, seed)), 50)):
        rows = step(state, piece)[0].select(["story_id", "subtopic_id"])
        copy = np.r_[copy, np.column_stack([ids.fill_null(0).to_numpy() for ids in rows.columns])]
        for ids, column in zip(shown, copy.T, strict=True):
            ids |= set(column.tolist())
        if number % 2:
            before, change = all_labels(state), revise(state)
            copy[change.moves["row"]] = np.column_stack(
                [change.moves["story_id"], change.moves["subtopic_id"]]
            )
            for split in change.splits.to_pylist():
                level = split["level"] == "subtopic"
                assert split["split_from"] in before[level][all_labels(state)[level] == split["id"]]
        check_lists(state)
    merges = state.merges().to_pylist()
    for name, ids, column, live in zip(("story", "subtopic"), shown, copy.T, all_labels(state), strict=True):
        leads = {row["id"]: row["merged_into"] for row in merges if row["level"] == name}
        assert [leads.get(each, each) for each in column] == live.tolist()
        assert {leads.get(each, each) for each in ids} <= set(live)


def test_a_revision_goes_over_only_the_stories_that_grew(new_state, random):
    state = new_state()
    revised(state, planted(random, np.arange(400) % 40))
    assert (state.unrevised, len(revise(state).moves)) == (0, 0)
    stepped(state, batch_of([article(random, 3, day=8.0)]))
    assert (state.unrevised, state.tables.totals["changed"]) == (1, 11)
    assert len(revise(state)._rows["articles"]) == 11


def test_ids_stay_with_the_larger_part():
    old = np.array([1, 1, 1, 1, 1, 2, 2, 3, 0, 0])
    found = inherit(old, np.array([7, 7, 8, 8, 8, 9, 9, 9, 9, 5]), 3)
    assert found.ids.tolist() == [4, 4, 1, 1, 1, 2, 2, 2, 2, 5]
    assert (found.merges.tolist(), found.splits.tolist(), found.highest) == ([[3, 2]], [[1, 4]], 5)


def test_a_state_rebuilt_from_stored_ids_goes_on_with_them(new_state, random):
    truth, state = np.arange(200) % 10, new_state(active_stories=6)
    batch = batch_of([article(random, story, own=50) for story in truth])
    for piece in pieces(batch.slice(0, 150), 40):
        append(state, piece)
    place(state, np.arange(150), 100 - truth[:150], 500 + truth[:150])
    check_lists(state)
    assert stepped(state, batch.slice(150))["story_id"].to_pylist() == (100 - truth[150:]).tolist()
    revise(state)
    assert (all_labels(state)[0] == 100 - truth).all()


def test_pinned_stories_stay_merged_and_split_and_new_reports_follow(new_state, random):
    truth, state = np.arange(120) % 6, new_state()
    revised(state, planted(random, truth))
    stories, subtopics = all_labels(state)
    merged, half = np.flatnonzero(truth < 2), np.flatnonzero(truth == 2)[10:]
    place(state, merged, np.ones(len(merged)), subtopics[merged])
    place(state, half, np.full(len(half), 50), np.full(len(half), 900))
    pin(state, [merged, half, np.flatnonzero(truth == 2)[:10]])
    stepped(state, planted(random, np.arange(30) % 3))
    revise(state)
    check_lists(state)
    now = all_labels(state)[0]
    assert set(now[merged]) == set(now[120:][np.arange(30) % 3 < 2]) == {1}
    assert set(now[half]) == {50}
    assert set(now[:120][truth == 2]) == {3, 50}

    pin(state, [])
    stepped(state, planted(random, np.arange(3)))
    revise(state)
    assert f1(truth, all_labels(state)[0][:120]) == 1


def test_stories_that_share_words_are_related_and_others_are_not(new_state, random):
    articles = [article(random, number % 12, day=number % 12 * 40.0) for number in range(120)]
    for made in articles:
        if made["story"] < 2:
            made["words"] = made["words"] + article(random, 99, own=12)["words"]
    state = new_state(ClusterSettings(threshold=0.3))
    revised(state, batch_of(articles))
    assert state.related().to_pylist() == [{"story_id": 1, "related": [2]}, {"story_id": 2, "related": [1]}]
