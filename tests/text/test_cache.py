from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from ldatransforms.text import cache


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "cache_folder", lambda: tmp_path / "tables")
    return tmp_path / "tables"


def load(source=b"one"):
    """Whether the arrays had to be built."""
    built = []

    def build():
        built.append(True)
        return [np.arange(500, dtype=np.uint64), np.empty(0), np.frombuffer(source, np.uint8)]

    numbers, empty, stored = cache.cached_arrays("test", [source], build)
    assert (numbers.tolist(), len(empty), stored.tobytes()) == (list(range(500)), 0, source)
    assert not numbers.flags.writeable
    return bool(built)


def test_built_once_for_each_source(folder):
    assert [load(), load(), load(b"two"), load()] == [True, False, True, False]


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: data[:2],
        lambda data: data[:-50],
        lambda data: data[:2000] + b"x" + data[2001:],
    ],
)
def test_a_damaged_file_is_replaced(folder, damage):
    load()
    [path] = folder.iterdir()
    path.write_bytes(damage(path.read_bytes()))
    assert [load(), load()] == [True, False]


def test_a_folder_that_cannot_be_made(folder):
    folder.write_text("in the way")
    assert [load(), load()] == [True, True]


def test_racing_threads_build_once(folder):
    with ThreadPoolExecutor(8) as pool:
        assert sum(pool.map(lambda _: load(), range(8))) == 1


def test_old_versions_are_removed(folder):
    for version in range(6):
        load(bytes([version]))
    assert len(list(folder.iterdir())) == 3
