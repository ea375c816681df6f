"""The rule for what is a reprint, and the search for originals."""

import numpy as np

from ldatransforms.kernels.hashing import mix
from ldatransforms.kernels.jit import kernel_with
from ldatransforms.kernels.llvm import inlined
from ldatransforms.kernels.simd import prefetch
from ldatransforms.reprints.sketches import FIGURE_BITS, FIGURES, FINGERPRINT, SLOTS, UNDATED, word_bits

MIN_JACCARD = 0.5
MIN_COPIED = 0.7
MIN_JACCARD_IF_SAME_HEADLINE = 0.4

_BAND = 4
_SKETCH_START = dict(FINGERPRINT.fields or {})["sketch"][1]
BANDS = SLOTS // _BAND + 2
HOUR = 3_600_000_000
SAME_DAY = 20  # in hours, and less than a day so that a daily column does not copy itself
_SAME_WEEK = 7 * 24
SHORT_HEADLINE = 6  # in words
# The search waits on memory, so it starts to fetch a record's buckets this many rows early.
ROWS_AHEAD = 4


@inlined
def likeness(new: np.void, old: np.void) -> float:
    """How closely `new` copies `old`, up to 1, or 0 if it is no reprint of it."""
    is_dated = new["time"] != UNDATED and old["time"] != UNDATED
    hours = abs(new["time"] - old["time"]) / HOUR if is_dated else 0.0
    same_headline = new["headline"] == old["headline"]
    if new["shingles"] == 0:
        # A short headline may head a daily column, so it is a copy on the same day only.
        is_near = hours <= (SAME_DAY if new["tokens"] < SHORT_HEADLINE else _SAME_WEEK)
        return 1.0 if same_headline and is_near else 0.0

    jaccard = agreed_slots(new["sketch"], old["sketch"], SLOTS) / SLOTS
    if jaccard < min(MIN_JACCARD, MIN_JACCARD_IF_SAME_HEADLINE):
        return 0.0
    copied = jaccard / (1 + jaccard) * (new["shingles"] + old["shingles"]) / new["shingles"]
    is_same_piece = (
        same_headline and is_dated and hours <= SAME_DAY and jaccard >= MIN_JACCARD_IF_SAME_HEADLINE
    )
    if not is_same_piece and (jaccard < MIN_JACCARD or copied < MIN_COPIED):
        return 0.0

    # The same form filled in for another place, or two notes under one long disclaimer.
    if missing_subjects(new, old) > (0 if new["subjects_in_body"] else new["subject_count"] // 3):
        return 0.0
    # A copy may be cut short, so it need not have all of the original's.
    if old["subjects_in_body"] and 2 * missing_subjects(old, new) >= old["subject_count"]:
        return 0.0

    # The same form with other figures.
    for at in range(FIGURES):
        figure = new["figures"][at]
        has_place = has_figure = False
        for other in range(FIGURES):
            has_place |= old["figures"][other] >> FIGURE_BITS == figure >> FIGURE_BITS
            has_figure |= old["figures"][other] == figure
        if figure and has_place and not has_figure:
            return 0.0
    return jaccard


@inlined
def agreed_slots(first: np.ndarray, second: np.ndarray, slots: int) -> int:
    """`(first == second).sum()` for two sketches. A sum in one byte takes the fewest vector instructions."""
    agreed = np.uint8(0)
    for slot in range(slots):
        agreed = np.uint8(agreed + (first[slot] == second[slot]))
    return int(agreed)


@inlined
def missing_subjects(one: np.void, other: np.void) -> int:
    """How many of the words of one article's title are surely not in the other article."""
    words, missing = other["words"], 0
    for at in range(one["subject_count"]):
        first, second = word_bits(one["subjects"][at])
        missing += not words[first >> 3] >> (first & 7) & words[second >> 3] >> (second & 7) & 1
    return missing


@inlined
def _bands_of(record: np.void) -> int:
    return 0 if record["tokens"] == 0 else BANDS if record["shingles"] else 1


@inlined
def _band_hash(record: np.void, band: int) -> np.uint64:
    value = np.uint64(band)
    if band == 0:
        value = record["headline"]
    elif band == 1:
        # A series' issues share their sketch's buckets and overwrite each other there. Their
        # figures differ, so this bucket keeps each issue findable.
        for at in range(FIGURES):
            value = value * np.uint64(0x100000001B3) + np.uint64(record["figures"][at])
    else:
        for slot in range(_BAND):
            value = value << np.uint64(8) | np.uint64(record["sketch"][_BAND * (band - 2) + slot])
    return mix(value)


@kernel_with(_nrt=False)
def find_and_keep(
    records: np.ndarray,
    search: bool,
    kept: np.ndarray,
    kept_bytes: np.ndarray,
    total: int,
    table: np.ndarray,
    buckets: np.ndarray,
    found: np.ndarray,
) -> None:
    """Put in `found` the serial number of each record's original, or keep the record and put -1.

    `kept` is a ring of the latest of `total` originals so far. A bucket of `table` holds 1 + the serial
    number of the latest original that hashed to it, so that the table follows from the ring alone.
    `kept_bytes` is a view of `kept`, and `buckets` is room for the buckets of twice `ROWS_AHEAD` rows.
    """
    window, size = np.uint32(len(kept)), len(kept_bytes) // len(kept)
    for row in range(-ROWS_AHEAD, len(records)):
        far, near = row + ROWS_AHEAD, row + 1
        for band in range(_bands_of(records[far]) if far < len(records) else 0):
            bucket = _band_hash(records[far], band) & np.uint64(len(table) - 1)
            buckets[far % (2 * ROWS_AHEAD), band] = bucket
            prefetch(table, bucket)
        for band in range(_bands_of(records[near]) if search and 0 <= near < len(records) else 0):
            start = np.uint32(table[buckets[near % (2 * ROWS_AHEAD), band]] - 1) % window * size
            prefetch(kept_bytes, start + _SKETCH_START)
            prefetch(kept_bytes, start + _SKETCH_START + SLOTS - 1)
        if row < 0:
            continue
        new, own, best, original = records[row], buckets[row % (2 * ROWS_AHEAD)], 0.0, -1
        for band in range(_bands_of(new) if search else 0):
            serial = table[own[band]] - np.int64(1)
            if serial >= 0 and serial >= total - len(kept) and serial != original:
                score = likeness(new, kept[np.uint32(serial) % window])
                if score > best or (score == best and serial < original):
                    best, original = score, serial
        found[row] = original
        if original < 0:
            kept[total % len(kept)] = new
            total += 1
            for band in range(_bands_of(new)):
                table[own[band]] = total
