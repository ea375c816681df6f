"""Finding the earlier article that a new one copies."""

import struct
import zlib
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from ldatransforms.errors import UserError
from ldatransforms.reprints.fingerprints import fingerprints, stored_fingerprints
from ldatransforms.reprints.matching import BANDS, find_and_keep
from ldatransforms.reprints.sketches import FINGERPRINT
from ldatransforms.text.tokens import Tokens

WINDOW = 200_000

_FORMAT = 1
_HEADER = struct.Struct("<IIQ")  # format, CRC-32 of the records, the first one's serial number
_KEY = np.dtype("S32")
_STORED = np.dtype([("fingerprint", FINGERPRINT), ("key", _KEY), ("tag", "<i8")])


class Reprints(NamedTuple):
    """For each article: its original's key or null, and either that original's row in the same batch or,
    if it came in an earlier one, the tag that it was given. Where they do not apply, both are -1."""

    duplicate_of: pa.StringArray
    row: np.ndarray
    tag: np.ndarray


def find_originals(batch: pa.RecordBatch | pa.Table, tokens: Tokens) -> np.ndarray:
    """A mask of the articles that copy no earlier one in `batch`."""
    return ReprintIndex()._find(fingerprints(batch, tokens), search=True) < 0


class ReprintIndex:
    """The latest `window` originals. Its answers depend on the articles' order, never on their batches."""

    def __init__(self, *, window: int = WINDOW) -> None:
        self._total = 0
        self._fingerprints = np.zeros(window, FINGERPRINT)
        self._keys = np.zeros(window, _KEY)
        self._tags = np.zeros(window, np.int64)
        self._table = np.zeros(1 << (BANDS * window).bit_length(), np.uint32)
        self._last_rows = np.empty(0, np.int64)

    def add(self, batch: pa.RecordBatch) -> Reprints:
        """Look up and keep the next articles. `batch` needs `key` and the `FINGERPRINT_COLUMNS`."""
        keys = batch["key"].to_numpy(zero_copy_only=False).astype("S")
        if keys.itemsize > _KEY.itemsize:
            raise ValueError(f"An article's key has at most {_KEY.itemsize} characters.")
        first = self._total
        serials = self._find(stored_fingerprints(batch), search=True)
        self._last_rows = np.flatnonzero(serials < 0)
        is_here, is_earlier = serials >= first, (serials >= 0) & (serials < first)
        rows, tags = np.full((2, len(serials)), -1, np.int64)
        originals = np.zeros(len(serials), _KEY)
        rows[is_here] = self._last_rows[serials[is_here] - first]
        originals[is_here] = keys[rows[is_here]]
        places = serials[is_earlier] % len(self._keys)
        originals[is_earlier], tags[is_earlier] = self._keys[places], self._tags[places]
        self._set_latest(self._keys, keys[self._last_rows])
        self._set_latest(self._tags, np.full(len(self._last_rows), -1))
        return Reprints(pa.array(originals.tolist(), pa.string(), mask=serials < 0), rows, tags)

    def tag(self, tags: np.ndarray) -> None:
        """Give each row of the batch just added an int64, which later reprints of it get back."""
        self._set_latest(self._tags, np.asarray(tags)[self._last_rows])

    def change(self) -> bytes:
        """What the last `add` and `tag` changed, for `apply`."""
        return self._pack(len(self._last_rows))

    def snapshot(self) -> bytes:
        return self._pack(self._total)

    @classmethod
    def restore(
        cls, snapshot: bytes, changes: Iterable[bytes] = (), *, window: int = WINDOW
    ) -> "ReprintIndex":
        """The index as it was after a `snapshot` and each `change` since."""
        index = cls(window=window)
        index._extend(*_unpack(snapshot))
        for change in changes:
            index.apply(change)
        return index

    def apply(self, change: bytes) -> None:
        first, stored = _unpack(change)
        # A change that fills the whole window leaves out what it has already pushed out.
        if first != self._total and not (first > self._total and len(stored) == len(self._keys)):
            raise _damaged("a change is missing or out of order")
        self._extend(first, stored)

    def _extend(self, first: int, stored: np.ndarray) -> None:
        self._total = first
        self._find(stored["fingerprint"].copy(), search=False)
        self._set_latest(self._keys, stored["key"])
        self._set_latest(self._tags, stored["tag"])

    def _find(self, records: np.ndarray, search: bool) -> np.ndarray:
        found, buckets = np.empty(len(records), np.int64), np.empty((BANDS, 2), np.int64)
        find_and_keep(records, search, self._fingerprints, self._total, self._table, buckets, found)
        self._total += int((found < 0).sum())
        return found

    def _latest(self, count: int) -> np.ndarray:
        """The places in the ring of the latest `count` originals, as far as it holds them."""
        return np.arange(self._total - min(count, len(self._keys)), self._total) % len(self._keys)

    def _set_latest(self, ring: np.ndarray, values: np.ndarray) -> None:
        ring[self._latest(len(values))] = values[-len(ring) :]

    def _pack(self, count: int) -> bytes:
        places = self._latest(count)
        stored = np.empty(len(places), _STORED)
        for name, ring in ("fingerprint", self._fingerprints), ("key", self._keys), ("tag", self._tags):
            ring.take(places, out=stored[name], mode="clip")
        data = stored.view(np.uint8).data
        return _HEADER.pack(_FORMAT, zlib.crc32(data), self._total - len(places)) + data


def _unpack(data: bytes) -> tuple[int, np.ndarray]:
    if len(data) < _HEADER.size:
        raise _damaged("it is cut short")
    version, checksum, first = _HEADER.unpack_from(data)
    if version > _FORMAT:
        raise UserError("The saved reprint index is from a newer release. Upgrade ldatransforms to go on.")
    records = memoryview(data)[_HEADER.size :]
    if zlib.crc32(records) != checksum:
        raise _damaged("its checksum is wrong")
    return first, np.frombuffer(records, _STORED)


def _damaged(cause: str) -> UserError:
    return UserError(f"The saved reprint index is damaged: {cause}. Restore the folder, or start a new one.")
