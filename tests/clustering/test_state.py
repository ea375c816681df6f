import struct
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest

from ldatransforms.clustering import disk
from ldatransforms.clustering.online.frequencies import HALVE_AT
from ldatransforms.clustering.settings import METHODS, ClusterSettings
from ldatransforms.clustering.state import SNAPSHOT_NAME
from ldatransforms.clustering.step import step
from ldatransforms.errors import UserError
from tests.clustering.streams import article, batch_of, pieces, stepped, stream


def saved(state):
    return {name: path.read_bytes() for name, path in state.snapshot().items()}


@pytest.mark.parametrize("method", METHODS)
def test_restarts_change_nothing(new_state, method):
    settings = ClusterSettings(method)
    batch = batch_of(stream(500), settings)
    straight, state = new_state(settings, active_stories=12), new_state(settings, active_stories=12)
    for each in straight, state:
        each.tables.totals["documents"] = HALVE_AT - 100
    expected, snapshot, changes, rows = stepped(straight, batch), {}, [], []
    for number, piece in enumerate(pieces(batch, 23)):
        found, change = step(state, piece)
        rows.append(found)
        changes.append(change.to_bytes())
        if number % 10 == 2:
            snapshot, changes = saved(state), []
        if number % 4 == 1:
            state = new_state(settings, snapshot, changes, active_stories=12)
    assert pa.Table.from_batches(rows).equals(expected)
    assert state.merges().equals(straight.merges())
    assert state.tables.totals == straight.tables.totals
    assert (state.tables.frequencies == straight.tables.frequencies).all()
    assert state.tables.totals["halvings"] == (method == "hybrid")


def test_pages_handed_back_to_the_system_lose_nothing(new_state, monkeypatch):
    batch = batch_of(stream(1200))
    expected = stepped(new_state(), batch)
    monkeypatch.setattr(disk, "_RESIDENT_BYTES", 0)
    monkeypatch.setattr(disk, "_BYTES_AT_ONCE", 5000)
    state = new_state()
    stepped(state, batch.slice(0, 600), 100)
    assert stepped(new_state(snapshot=state.snapshot()), batch.slice(600)).equals(expected.slice(600))


def test_a_change_does_not_grow_with_history(new_state):
    state = new_state(active_stories=50)
    sizes = [len(step(state, piece)[1].to_bytes()) for piece in pieces(batch_of(stream(1500, 2000)), 10)]
    assert sum(sizes[-30:]) < 1.2 * sum(sizes[20:50])
    assert 30 * sizes[-1] < len(saved(state)[SNAPSHOT_NAME])


def test_a_change_is_refused_once_the_state_has_moved_on(new_state):
    state, (first, second) = new_state(), pieces(batch_of(stream(10)), 5)
    _, change = step(state, first)
    step(state, second)
    with pytest.raises(RuntimeError, match="before the next step"):
        change.to_bytes()


def test_damaged_newer_and_mismatched_states_are_refused(new_state):
    state = new_state()
    changes = [step(state, piece)[1].to_bytes() for piece in pieces(batch_of(stream(30)), 10)]
    data = saved(state)[SNAPSHOT_NAME]
    for spoilt, message in [
        (b"", "cut short"),
        (data[:-1], "cut short"),
        (b"x" * 100, "not in our format"),
        (data[:-1] + bytes([data[-1] ^ 1]), "checksum"),
        (data[:4] + struct.pack("<I", 99) + data[8:], "newer release"),
    ]:
        with pytest.raises(UserError, match=message):
            new_state(snapshot={SNAPSHOT_NAME: spoilt})
    with pytest.raises(UserError, match="missing or out of order"):
        new_state(changes=[changes[0], changes[2]])
    with pytest.raises(UserError, match="--method hybrid, not vsm"):
        new_state(ClusterSettings("vsm"), changes=changes)


def test_a_state_of_format_1_still_opens(new_state):
    """The file holds five articles of each of stories 0 to 5, two of them dormant. Never save it again."""
    state = new_state(snapshot={SNAPSHOT_NAME: Path(__file__).with_name("format_1.state")}, active_stories=4)
    assert (state.articles, state.stories, state.subtopics) == (30, 6, 6)
    assert state.tables["stories"]["members"][1:7].tolist() == [5] * 6
    random = np.random.default_rng(1)
    later = batch_of([article(random, story) for story in range(7)])
    assert stepped(state, later)["story_id"].to_pylist() == [1, 2, 3, 4, 5, 6, 7]
