"""The keys of every record in a folder, so that a repeat is recognised however old its twin is."""

import binascii
import os
import tempfile
from typing import TypeAlias

import numpy as np
import pyarrow as pa
from xxhash import xxh3_128_hexdigest

from ldatransforms.kernels.strings import utf8_buffers
from ldatransforms.results.folder import ResultTables
from ldatransforms.store.manifest import REJECTED

_IN_MEMORY = 1 << 15
_LARGEST_RUN = 1 << 21
_ADDED_AT_ONCE = 1 << 19

Keys: TypeAlias = pa.StringArray | list[str]


class KeySet:
    """A set of 128-bit keys, as sorted runs that are merged as they pile up. Large runs live in `scratch`.

    A run is two rows of uint64, the keys' first and second halves, sorted by the first.
    """

    def __init__(self, scratch: str) -> None:
        self._scratch = scratch
        self._runs: list[np.ndarray] = []

    def admit(self, keys: Keys) -> np.ndarray:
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

    def holds(self, keys: Keys) -> np.ndarray:
        """A mask of the `keys` that are there."""
        halves = _halves(keys)
        found = np.zeros(halves.shape[1], bool)
        for run in self._runs:
            found |= _holds(run, halves)
        return found

    def add(self, keys: Keys) -> None:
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


def _halves(keys: Keys) -> np.ndarray:
    digits, offsets = utf8_buffers(pa.array(keys, pa.string()))
    return np.frombuffer(binascii.unhexlify(digits[offsets[0] : offsets[-1]].data), "<u8").reshape(-1, 2).T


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


def add_stored_keys(keys: KeySet, results: ResultTables) -> None:
    """Add the keys of a folder's records. They are read from its tables, so the two never disagree."""
    for first in range(0, len(results), _ADDED_AT_ONCE):
        rows = np.arange(first, min(first + _ADDED_AT_ONCE, len(results)))
        keys.add(
            pa.concat_tables(part for _, part in results.parts_at(rows, ["key"]))["key"].combine_chunks()
        )
    for part in results.snapshot.parts(REJECTED):
        keys.add(rejection_keys(part))
