import mmap
import struct
from pathlib import Path

import numpy as np
import pytest

from ldatransforms.clustering import blocks, disk
from ldatransforms.clustering.revising import revise
from ldatransforms.clustering.saving import OutdatedState
from ldatransforms.clustering.settings import METHODS, ClusterSettings
from ldatransforms.clustering.state import REPRINTS_NAME, SNAPSHOT_NAME
from ldatransforms.clustering.step import step
from ldatransforms.errors import UserError
from tests.clustering.streams import batch_of, pieces, stepped, stream


def saved(state):
    return {name: bytes(blocks.bytes_of(content)) for name, content in state.snapshot().items()}


def saved_in(folder, state):
    for name, content in saved(state).items():
        (folder / name).unlink(missing_ok=True)
        (folder / name).write_bytes(content)
    return {name: folder / name for name in state.snapshot()}


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", mmap.PAGESIZE)


@pytest.mark.parametrize("method", METHODS)
def test_restarts_change_nothing(new_state, method, small_blocks, tmp_path):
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
            snapshot, changes = saved_in(tmp_path, state), []
        if number % 4 == 1:
            state = new_state(settings, snapshot, changes, active_stories=12)
    assert state.merges().equals(straight.merges())
    assert state.related().equals(straight.related())
    assert state.tables.totals == straight.tables.totals
    assert state.tables.totals["retirements"] or method == "lda-js"


def test_pages_handed_back_to_the_system_lose_nothing(new_state, monkeypatch, small_blocks, tmp_path):
    batch = batch_of(stream(1200))
    expected = stepped(new_state(), batch)
    monkeypatch.setattr(disk, "_RESIDENT_BYTES", 0)
    monkeypatch.setattr(disk, "_BYTES_AT_ONCE", 5000)
    state = new_state()
    stepped(state, batch.slice(0, 600), 100)
    assert stepped(new_state(snapshot=saved_in(tmp_path, state)), batch.slice(600)).equals(
        expected.slice(600)
    )


def test_a_change_does_not_grow_with_history(new_state):
    state = new_state(active_stories=50)
    sizes = [len(step(state, piece)[1].to_bytes()) for piece in pieces(batch_of(stream(1500, 2000)), 10)]
    assert sum(sizes[-30:]) < 1.2 * sum(sizes[20:50])
    assert 30 * sizes[-1] < sum(map(len, saved(state).values()))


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
            new_state(snapshot=saved(state) | {SNAPSHOT_NAME: spoilt})
    with pytest.raises(UserError, match="missing or out of order"):
        new_state(changes=[changes[0], changes[2]])
    with pytest.raises(UserError, match="--method hybrid, not vsm"):
        new_state(ClusterSettings("vsm"), changes=changes)


def test_a_state_of_format_1_asks_to_be_rebuilt(new_state):
    with pytest.raises(OutdatedState):
        new_state(snapshot={SNAPSHOT_NAME: Path(__file__).with_name("format_1.state")})


def test_a_state_of_format_2_is_read_whole_and_saved_anew(new_state):
    old = new_state(snapshot={SNAPSHOT_NAME: Path(__file__).with_name("format_2.state")})
    for state in old, new_state(snapshot=saved(old)):
        assert (state.articles, state.tables["terms"]["hash"].sum()) == (20, 1524215112778)
        assert state.tables["article_mixtures"].sum() == 1310704
        assert state.reprints.snapshot() == old.reprints.snapshot() != new_state().reprints.snapshot()


def test_full_blocks_keep_their_names_and_wider_mixtures_their_values(new_state, small_blocks, tmp_path):
    batch, first = batch_of(stream(600)), new_state()
    step(first, batch.slice(0, 300))
    before = saved_in(tmp_path, first)
    state = new_state(snapshot=before)
    step(state, batch.slice(300))
    step(first, batch.slice(300))
    assert len(before) > 6
    assert len(before.keys() - state.snapshot().keys()) <= 2  # each array's last block

    width = state.tables.topics
    state.tables.reserve(2 * width)
    again = new_state(snapshot=saved(state)).tables
    assert np.array_equal(again["article_mixtures"][:600, :width], first.tables["article_mixtures"][:600])
    assert np.array_equal(*(each["terms"][: again.totals["terms"]] for each in (again, first.tables)))


@pytest.mark.parametrize("harm", ["flipped", "cut", "missing"])
def test_damage_to_any_file_is_refused(new_state, small_blocks, tmp_path, harm):
    state = new_state()
    step(state, batch_of(stream(60)))
    for name, data in saved(state).items():
        snapshot = saved_in(tmp_path, state)
        if harm == "missing":
            del snapshot[name]
        else:
            snapshot[name].write_bytes(data[:-1] + bytes([data[-1] ^ 1] if harm == "flipped" else []))
        with pytest.raises(UserError, match="damaged"):
            new_state(snapshot=snapshot)


def test_ids_can_be_changed_with_the_small_file_alone(new_state):
    state = new_state()
    step(state, batch_of(stream(60)))
    whole = saved(state)
    light = new_state(snapshot={SNAPSHOT_NAME: whole[SNAPSHOT_NAME]}, with_terms=False)
    light.tables["articles"]["subtopic"][:60] = 7
    assert list(light.snapshot()) == [SNAPSHOT_NAME]
    restored = new_state(snapshot=whole | saved(light))
    assert set(restored.labels(np.arange(60))[1]) == {7}
    assert saved(restored) == whole | saved(light)
    assert REPRINTS_NAME in whole
