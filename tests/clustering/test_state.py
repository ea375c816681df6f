import struct
from pathlib import Path

import pytest

from ldatransforms.clustering import disk
from ldatransforms.clustering.revising import revise
from ldatransforms.clustering.saving import OutdatedState
from ldatransforms.clustering.settings import METHODS, ClusterSettings
from ldatransforms.clustering.state import SNAPSHOT_NAME
from ldatransforms.clustering.step import step
from ldatransforms.errors import UserError
from tests.clustering.streams import batch_of, pieces, stepped, stream


def saved(state):
    return {name: path.read_bytes() for name, path in state.snapshot().items()}


@pytest.mark.parametrize("method", METHODS)
def test_restarts_change_nothing(new_state, method):
    settings = ClusterSettings(method)
    batch = batch_of(stream(500), settings)
    straight, state = new_state(settings, active_stories=12), new_state(settings, active_stories=12)
    snapshot, changes = {}, []
    for number, piece in enumerate(pieces(batch, 23)):
        found, change = step(state, piece)
        assert found.equals(step(straight, piece)[0])
        changes.append(change.to_bytes())
        if number % 3 == 0:
            change = revise(state)
            assert change.moves.equals(revise(straight).moves)
            changes.append(change.to_bytes())
        if number % 10 == 2:
            snapshot, changes = saved(state), []
        if number % 4 == 1:
            state = new_state(settings, snapshot, changes, active_stories=12)
    assert state.merges().equals(straight.merges())
    assert state.related().equals(straight.related())
    assert state.tables.totals == straight.tables.totals
    assert state.tables.totals["retirements"] or method == "lda-js"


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
    with pytest.raises(RuntimeError, match="before the next one"):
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


def test_a_state_of_format_1_asks_to_be_rebuilt(new_state):
    with pytest.raises(OutdatedState):
        new_state(snapshot={SNAPSHOT_NAME: Path(__file__).with_name("format_1.state")})
