"""The indexed and pruned searches against brute force."""

import numpy as np
import pytest

from ldatransforms.clustering.features import read_articles
from ldatransforms.clustering.online.postings import INDEX
from ldatransforms.clustering.online.records import CANDIDATES
from ldatransforms.clustering.settings import ClusterSettings
from ldatransforms.clustering.step import step
from tests.clustering.streams import TOPICS, batch_of, pieces, stepped, stream
from tests.clustering.test_divergence import plain_js


def unit(cluster):
    weights = cluster["weights"][: cluster["length"]].astype(float)
    return dict(zip(cluster["terms"].tolist(), (weights / np.linalg.norm(weights)).tolist(), strict=False))


def single_pass(vectors, rows, similarity, threshold):
    sums, found = [], []
    for vector, row in zip(vectors, rows, strict=True):
        if row["duplicate_of"]:
            found.append(found[int(row["duplicate_of"][1:])])
        elif not vector.any():
            found.append(None)
        else:
            best = int(np.argmax([*(similarity(vector, total) for total in sums), threshold]))
            sums[best : best + 1] = [vector + (sums[best] if best < len(sums) else 0)]
            found.append(best + 1)
    return found


@pytest.mark.parametrize("threshold", [0.03, 0.12, 0.3])
def test_lda_js_equals_the_plain_single_pass(new_state, threshold):
    settings = ClusterSettings("lda-js", threshold)
    batch = batch_of(stream(200), settings)
    rows = stepped(new_state(settings), batch, 64)
    mixtures = read_articles(batch, TOPICS).mixtures.astype(float)
    expected = single_pass(mixtures, rows.to_pylist(), lambda p, q: -plain_js(p, q / q.sum()), -threshold)
    assert rows["story_id"].to_pylist() == rows["subtopic_id"].to_pylist() == expected
    assert 3 < len(set(expected)) < 190


@pytest.mark.parametrize("threshold", [0.2, 0.4])
def test_vsm_equals_the_plain_single_pass(new_state, threshold):
    settings = ClusterSettings("vsm", threshold)
    # Without noise words, no centroid has more terms than it can keep.
    articles = [a | {"words": [w for w in a["words"] if "noise" not in w]} for a in stream(200)]
    batch = batch_of(articles, settings)
    rows = stepped(new_state(settings), batch, 64)
    offsets, terms, _, _ = read_articles(batch, TOPICS)
    hashes, columns = np.unique(terms["hash"], return_inverse=True)
    vectors = np.zeros((len(batch), len(hashes)))
    vectors[np.repeat(np.arange(len(batch)), np.diff(offsets)), columns] = terms["for_story"]
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-30
    expected = single_pass(vectors, rows.to_pylist(), lambda a, b: a @ b / np.linalg.norm(b), threshold)
    assert rows["story_id"].to_pylist() == rows["subtopic_id"].to_pylist() == expected
    assert 20 < len(set(expected)) < 190


def test_hybrids_candidates_are_the_nearest_of_all_stories(new_state):
    """Through joins, merges, centroids that shed terms, and an index that runs out of room."""
    state, checked = new_state(), 0
    for number, piece in enumerate(pieces(batch_of(stream(300, 12)), 1)):
        if number % 50 == 49:
            state.tables.index["used_room"] = INDEX["hash"].shape[0] - 1
        before = {
            story: unit(state.tables["stories"][story])
            for story in state.tables.index["story"][:300]
            if story
        }
        row = step(state, piece)[0].to_pylist()[0]
        # A story's own look for a merge overwrites the candidates, so only new stories can be checked.
        if (
            row["story_id"]
            and not row["duplicate_of"]
            and state.tables["stories"][row["story_id"]]["members"] == 1
        ):
            query = unit(state.tables["stories"][0])
            cosines = [sum(w * story.get(t, 0) for t, w in query.items()) for story in before.values()]
            expected = sorted([*cosines, *[0] * CANDIDATES], reverse=True)[:CANDIDATES]
            assert state.tables.memory().nearest["cosines"] == pytest.approx(expected, abs=1e-5)
            checked += 1
    assert checked > 10
    assert "story" in state.merges()["level"].to_pylist()
    assert_index_matches_stories(state)


def test_the_index_follows_retirements_and_revivals(new_state):
    state = new_state(active_stories=10)
    stepped(state, batch_of(stream()))
    assert state.tables.totals["retirements"] > state.stories
    assert_index_matches_stories(state)


def assert_index_matches_stories(state):
    index, stories = state.tables.index, state.tables["stories"]
    posted = [
        (index["story"][index["slot"][at]], index["hash"][at], index["weight"][at])
        for start, length, _ in index["buckets"][index["buckets"][:, 1] > 0]
        for at in range(start, start + length)
    ]
    expected = [
        (number, story["terms"][at], story["weights"][at])
        for number, story in enumerate(stories)
        for at in range(story["length"] if story["slot"] else 0)
    ]
    assert sorted(posted) == sorted(expected)
