"""Finding the earlier article that a new one copies, or is another version of."""

import io
import struct
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ldatransforms.errors import UserError
from ldatransforms.kernels.strings import utf8_buffers
from ldatransforms.reprints.fingerprints import fingerprints, stored_fingerprints
from ldatransforms.reprints.matching import BANDS, ROWS_AHEAD, find_and_keep
from ldatransforms.reprints.pages import PAGE
from ldatransforms.reprints.ring import Ring, copied, damaged
from ldatransforms.reprints.sketches import FINGERPRINT
from ldatransforms.reprints.versions import KEYS, find_and_keep_pages
from ldatransforms.text.tokens import Tokens

WINDOW = 200_000

# Format 1 is the ring of originals alone. Format 2 is this header, that ring, and the ring of pages.
_FORMAT = 2
_HEADER = struct.Struct("<IQ")  # format, and the size of the first ring
_KEY = np.dtype("S32")
_ORIGINAL = np.dtype([("fingerprint", FINGERPRINT), ("key", _KEY), ("tag", "<i8")])
# Beside each page: the key of its first version, and the key and tag of the original that it follows.
_VERSION = np.dtype([("page", PAGE), ("first", _KEY), ("key", _KEY), ("tag", "<i8")])


class Reprints(NamedTuple):
    """An entry for each article of a batch.

    Attributes:
        duplicate_of: The key of its original, or null. A later version counts as a reprint of the first
            version, or of the original which that one reprints.
        row: The original's row if it is in the same batch, or else -1.
        tag: The tag that the original was given if it came in an earlier batch, or else -1.
        version_of: The key of its first version, or null if it is the first.
    """

    duplicate_of: pa.StringArray
    row: np.ndarray
    tag: np.ndarray
    version_of: pa.StringArray


def find_originals(batch: pa.RecordBatch, tokens: Tokens, threads: int | None = 1) -> np.ndarray:
    """A mask of the articles that copy no earlier one in `batch`."""
    index = ReprintIndex(window=min(max(len(tokens), 1), WINDOW))
    return index._keep_originals(fingerprints(batch, tokens, threads), search=True) < 0


class ReprintIndex:
    """The latest `window` originals, and the pages of the latest `window` articles of any kind.

    Its answers depend on the articles' order, never on their batches.
    """

    def __init__(self, *, window: int = WINDOW) -> None:
        self._originals, self._versions = Ring(_ORIGINAL, window), Ring(_VERSION, window)
        self._bands = np.zeros(1 << (BANDS * window).bit_length(), np.uint32)
        self._buckets = np.zeros(KEYS << window.bit_length(), np.uint32)
        self._links = np.zeros((window, KEYS), np.uint32)
        # Of the batch last added: its originals' rows, and each article's `Reprints.row` and `.tag`.
        self._new_originals = self._rows = self._tags = np.empty(0, np.int64)

    def add(self, batch: pa.RecordBatch) -> Reprints:
        """Look up and keep the next articles. `batch` needs `key` and the `FINGERPRINT_COLUMNS`."""
        keys = _fixed_keys(batch["key"])
        prints, pages = stored_fingerprints(batch)
        own_rows, start = np.arange(len(keys)), self._versions.total
        earlier = self._keep_pages(pages, prints)
        firsts, originals = keys.copy(), keys.copy()
        rows, tags = own_rows.copy(), np.full(len(keys), -1)

        def follow(some: np.ndarray, ring: Ring, serials: np.ndarray) -> None:
            places = serials % ring.window
            rows[some], originals[some], tags[some] = -1, ring["key"][places], ring["tag"][places]

        # First versions are looked up among the originals.
        fresh, known = np.flatnonzero(earlier < 0), self._originals.total
        found = self._keep_originals(
            prints if len(fresh) == len(keys) else copied(prints, fresh), search=True
        )
        self._new_originals = fresh[found < 0]
        is_here, is_stored = found >= known, (found >= 0) & (found < known)
        rows[fresh[is_here]] = self._new_originals[found[is_here] - known]
        originals[fresh[is_here]] = keys[rows[fresh[is_here]]]
        follow(fresh[is_stored], self._originals, found[is_stored])

        # Later versions take over the answers of the earliest version that this batch has.
        resumed = np.flatnonzero((earlier >= 0) & (earlier < start))
        follow(resumed, self._versions, earlier[resumed])
        firsts[resumed] = self._versions["first"][earlier[resumed] % self._versions.window]
        earliest = np.where(earlier >= start, earlier - start, own_rows)
        while (earliest[earliest] != earliest).any():
            earliest = earliest[earliest]
        firsts, originals, self._rows, self._tags = (
            part.take(earliest) for part in (firsts, originals, rows, tags)
        )

        self._originals.set_latest(key=keys.take(self._new_originals))
        self._versions.set_latest(first=firsts, key=originals)
        self.tag(np.full(len(keys), -1))
        is_original = self._rows == own_rows
        rows = np.where(is_original, -1, self._rows)
        return Reprints(
            _strings(originals, is_original), rows, self._tags.copy(), _strings(firsts, earlier < 0)
        )

    def tag(self, tags: np.ndarray) -> None:
        """Give each row of the batch just added an int64, which later reprints of it get back."""
        tags = np.asarray(tags)
        self._originals.set_latest(tag=tags[self._new_originals])
        self._versions.set_latest(tag=np.where(self._rows >= 0, tags[self._rows], self._tags))

    def change(self) -> bytes:
        """What the last `add` and `tag` changed, for `apply`."""
        return self._pack(len(self._new_originals), len(self._rows))

    def snapshot(self) -> bytes:
        """The whole index, for `restore`."""
        return self._pack(self._originals.total, self._versions.total)

    @classmethod
    def restore(
        cls, snapshot: bytes | memoryview, changes: Iterable[bytes] = (), *, window: int = WINDOW
    ) -> "ReprintIndex":
        """The index as it was after a `snapshot` and each `change` since."""
        index = cls(window=window)
        index._load(memoryview(snapshot), must_follow=False)
        for change in changes:
            index.apply(change)
        return index

    def apply(self, change: bytes) -> None:
        """Repeat a `change` of the index that this one was restored from."""
        self._load(memoryview(change), must_follow=True)

    def _keep_originals(self, records: np.ndarray, search: bool) -> np.ndarray:
        ring, found = self._originals, np.empty(len(records), np.int64)
        kept, buckets = ring["fingerprint"], np.empty((2 * ROWS_AHEAD, BANDS), np.uint32)
        find_and_keep(records, search, kept, kept.view(np.uint8), ring.total, self._bands, buckets, found)
        ring.total += int((found < 0).sum())
        return found

    def _keep_pages(self, pages: np.ndarray, prints: np.ndarray) -> np.ndarray:
        ring, found = self._versions, np.empty(len(pages), np.int64)
        find_and_keep_pages(pages, prints, ring["page"], ring.total, self._buckets, self._links, found)
        ring.total += len(pages)
        return found

    def _pack(self, originals: int, versions: int) -> bytes:
        out = io.BytesIO()
        out.write(_HEADER.pack(_FORMAT, self._originals.packed_size(originals)))
        self._originals.pack(out, originals, _FORMAT)
        self._versions.pack(out, versions, _FORMAT)
        return out.getvalue()  # which gives the buffer itself, not a copy

    def _load(self, data: memoryview, must_follow: bool) -> None:
        if len(data) < _HEADER.size:
            raise damaged("it is cut short")
        version, size = _HEADER.unpack_from(data)
        if version > _FORMAT:
            raise UserError(
                "The saved reprint index is from a newer release. Upgrade ldatransforms to go on."
            )
        if version == _FORMAT:
            data, rest = data[_HEADER.size : _HEADER.size + size], data[_HEADER.size + size :]
            stored = self._versions.unpack(rest, must_follow)
            self._keep_pages(copied(stored["page"]), np.empty(0, FINGERPRINT))
            self._versions.set_latest(first=stored["first"], key=stored["key"], tag=stored["tag"])
        stored = self._originals.unpack(data, must_follow)
        self._keep_originals(copied(stored["fingerprint"]), search=False)
        self._originals.set_latest(key=stored["key"], tag=stored["tag"])


def _fixed_keys(keys: pa.StringArray) -> np.ndarray:
    data, offsets = utf8_buffers(pc.ascii_rpad(keys, _KEY.itemsize, "\0"))
    if offsets[-1] - offsets[0] != len(keys) * _KEY.itemsize:
        raise ValueError(f"An article's key has at most {_KEY.itemsize} characters.")
    return data[offsets[0] : offsets[-1]].view(_KEY)


def _strings(keys: np.ndarray, is_null: np.ndarray) -> pa.StringArray:
    present = pa.array(keys[~is_null].tolist(), pa.string())
    return present.take(pa.array(np.cumsum(~is_null) - 1, mask=is_null))
