import importlib
import sys

import pytest

from ldatransforms import progress
from ldatransforms.kernels import jit


def test_a_kernel_runs_and_says_so_where_no_cache_is_writable(monkeypatch):
    def refuse(function):
        raise RuntimeError("no locator available")

    monkeypatch.setattr(jit, "_KernelCache", refuse)
    jit._announce.cache_clear()
    notices = []
    with progress.noticed_by(notices.append):
        assert jit.kernel(lambda number: 2 * number)(21) == 42
    assert len(notices) == 1 and "NUMBA_CACHE_DIR" in notices[0]


CALLER = """
from ldatransforms.kernels.jit import kernel
from sums import constants as values
from .{helpers} import Pair, scaled

@kernel
def total(pair):
    return scaled(pair.first) + values.OFFSET

def run():
    return total(Pair(first=1, second=5)), sum(total.stats.cache_hits.values())
"""
HELPERS = """
from collections import namedtuple
from ldatransforms.kernels.jit import kernel
from .constants import SCALE

Pair = namedtuple("Pair", "first second")

@kernel
def scaled(number):
    return number * SCALE
"""


@pytest.fixture
def package(tmp_path, monkeypatch):
    """A package of kernels, and a function that imports it afresh and gives (result, cache hits)."""
    folder = tmp_path / "sums"
    folder.mkdir()
    (folder / "caller.py").write_text(CALLER.format(helpers="helpers"))
    (folder / "helpers.py").write_text(HELPERS)
    (folder / "constants.py").write_text("SCALE, OFFSET = 10, 100")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def run():
        jit._file_hash.cache_clear()
        importlib.invalidate_caches()
        try:
            return importlib.import_module("sums.caller").run()
        finally:
            for name in [name for name in sys.modules if name.partition(".")[0] == "sums"]:
                del sys.modules[name]

    assert run() == (110, 0)
    assert run() == (110, 1)
    return folder, run


@pytest.mark.parametrize(
    ("file", "old", "new", "expected"),
    [
        ("helpers.py", "number * SCALE", "number + SCALE", 111),
        ("constants.py", "10, 100", "20, 100", 120),
        ("constants.py", "10, 100", "10, 200", 210),
        ("helpers.py", "first second", "second first", 110),
    ],
)
def test_a_change_in_another_file_drops_the_cached_kernel(package, file, old, new, expected):
    folder, run = package
    (folder / file).write_text((folder / file).read_text().replace(old, new))
    assert run() == (expected, 0)


def test_the_cache_follows_a_file_that_has_moved(package):
    folder, run = package
    (folder / "helpers.py").rename(folder / "moved.py")
    (folder / "caller.py").write_text(CALLER.format(helpers="moved"))
    assert run() == (110, 0)
    (folder / "moved.py").write_text(HELPERS.replace("* SCALE", "- SCALE"))
    assert run() == (91, 0)
    assert run() == (91, 1)


def test_a_cache_file_that_holds_other_code_is_not_loaded(package):
    folder, run = package
    earlier = {path: path.read_bytes() for path in folder.rglob("*.nbc")}
    (folder / "helpers.py").write_text(HELPERS.replace("* SCALE", "+ SCALE") + "\n")
    assert run() == (111, 0)
    # As if the process had been killed between writing the index and writing the code.
    for path in folder.rglob("*.nbc"):
        kernel = path.name.partition("-")[0]
        path.write_bytes(next(data for old, data in earlier.items() if old.name.startswith(kernel)))
    assert run() == (111, 0)


def test_those_who_asked_hear_once_that_compiling_begins(package, monkeypatch):
    folder, run = package
    heard = []
    monkeypatch.setattr(jit, "before_compiling", [lambda: heard.append(True)])
    assert run() == (110, 1) and not heard
    (folder / "constants.py").write_text("SCALE, OFFSET = 30, 100")
    assert run() == (130, 0) and heard == [True]
