"""The keys of every record in a folder, so that a repeat is recognised however old its twin is."""

import os
import tempfile
from collections.abc import Iterable

import numpy as np
import pyarrow as pa
from xxhash import xxh3_128_hexdigest

from ldatransforms.store.manifest import ARTICLES, REJECTED
from ldatransforms.store.snapshot import Snapshot
from pipelines.aliases import stored_aliases

_IN_MEMORY = 1 << 15
_LARGEST_RUN = 1 << 21


class KeySet:
    """A set of 128-bit keys, as sorted runs that are merged as they pile up. Large runs live in `scratch`.

    A run is two rows of uint64, the keys' first and second halves, sorted by the first.
    """

    def __init__(self, scratch: str) -> None:
        self._scratch = scratch
        self._runs: list[np.ndarray] = []

    def admit(self, keys: Iterable[str]) -> np.ndarray:
        """Add hexadecimal `keys`, and give a mask of those that were not there yet."""
        halves = _halves(keys)
        order = np.lexsort(halves[::-1])
        halves = halves[:, order]
        is_new = np.ones(len(order), bool)
        is_new[1:] = (halves[:, 1:] != halves[:, :-1]).any(axis=0)
        for run in self._runs:
            is_new &= ~_holds(run, halves)
        self._append(halves[:, is_new])
        return is_new[np.argsort(order)]

    def holds(self, keys: Iterable[str]) -> np.ndarray:
        """A mask of the `keys` that are there."""
        halves = _halves(keys)
        found = np.zeros(halves.shape[1], bool)
        for run in self._runs:
            found |= _holds(run, halves)
        return found

    def add(self, keys: Iterable[str]) -> None:
        """Add `keys`, without looking whether they are there already."""
        halves = _halves(keys)
        self._append(halves[:, np.argsort(halves[0])])

    def _append(self, run: np.ndarray) -> None:
        if not run.size:
            return
        while self._runs and self._runs[-1].shape[1] <= min(2 * run.shape[1], _LARGEST_RUN - run.shape[1]):
            run = np.hstack([self._runs.pop(), run])
            run = run[:, np.argsort(run[0], kind="stable")]
        run = np.ascontiguousarray(run)
        if run.shape[1] > _IN_MEMORY:
            os.makedirs(self._scratch, exist_ok=True)
            with tempfile.TemporaryFile(dir=self._scratch) as file:
                file.write(run.data)
                file.flush()
                run = np.memmap(file, run.dtype, "r", shape=run.shape)
        self._runs.append(run)


def _halves(keys: Iterable[str]) -> np.ndarray:
    return np.frombuffer(bytes.fromhex("".join(keys)), "<u8").reshape(-1, 2).T


def _holds(run: np.ndarray, halves: np.ndarray) -> np.ndarray:
    found, places = np.zeros(halves.shape[1], bool), np.searchsorted(run[0], halves[0])
    rows = np.arange(halves.shape[1])
    while len(rows := rows[places[rows] < run.shape[1]]):
        rows = rows[run[0, places[rows]] == halves[0, rows]]
        found[rows] |= run[1, places[rows]] == halves[1, rows]
        places[rows] += 1
    return found


def rejection_keys(rejected: pa.RecordBatch | pa.Table) -> list[str]:
    """A key for each rejected record, from its place in the input and its bytes."""
    rows = zip(*(rejected[name].to_pylist() for name in ("input", "place", "raw")), strict=True)
    return [xxh3_128_hexdigest(f"{input}\0{place}\0".encode() + (raw or b"")) for input, place, raw in rows]


def add_stored_keys(keys: KeySet, snapshot: Snapshot) -> None:
    """Add the folder's keys. They are read from its tables at each start, so the two never disagree."""
    for part in snapshot.parts(ARTICLES, ["key"]):
        keys.add(part["key"].to_pylist())
    for part in snapshot.parts(REJECTED):
        keys.add(rejection_keys(part))
    for aliases in stored_aliases(snapshot):
        keys.add(aliases["key"].to_pylist())
