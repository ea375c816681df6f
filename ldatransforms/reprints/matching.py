"""The rule for what is a reprint, and the search for originals."""

import numpy as np

from ldatransforms.kernels.hashing import mix
from ldatransforms.kernels.jit import kernel_with
from ldatransforms.kernels.llvm import inlined
from ldatransforms.reprints.sketches import FIGURE_BITS, FIGURES, SLOTS, UNDATED, word_bits

MIN_JACCARD = 0.5
MIN_COPIED = 0.7
MIN_JACCARD_IF_SAME_HEADLINE = 0.4

_BAND = 4
BANDS = SLOTS // _BAND + 2
HOUR = 3_600_000_000
SAME_DAY = 20  # in hours, and less than a day so that a daily column does not copy itself
_SAME_WEEK = 7 * 24
SHORT_HEADLINE = 6  # in words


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

    agreed = 0
    for slot in range(SLOTS):
        agreed += new["sketch"][slot] == old["sketch"][slot]
    jaccard = agreed / SLOTS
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
def missing_subjects(one: np.void, other: np.void) -> int:
    """How many of the words of one article's title are surely not in the other article."""
    words, missing = other["words"], 0
    for at in range(one["subject_count"]):
        first, second = word_bits(one["subjects"][at])
        missing += not words[first >> 3] >> (first & 7) & words[second >> 3] >> (second & 7) & 1
    return missing


@kernel_with(_nrt=False)
def find_and_keep(
    records: np.ndarray,
    search: bool,
    kept: np.ndarray,
    total: int,
    table: np.ndarray,
    buckets: np.ndarray,
    found: np.ndarray,
) -> None:
    """Put in `found` the serial number of each record's original, or keep the record and put -1.

    `kept` is a ring of the latest of `total` originals so far. A bucket of `table` holds 1 + the serial
    number of the latest original that hashed to it, so that the table follows from the ring alone.
    """
    for row in range(len(records)):
        new = records[row]
        found[row] = -1
        bands = 0 if new["tokens"] == 0 else BANDS if new["shingles"] else 1
        for band in range(bands):
            value = np.uint64(band)
            if band == 0:
                value = new["headline"]
            elif band == 1:
                # A series' issues share their sketch's buckets and overwrite each other there. Their
                # figures differ, so this bucket keeps each issue findable.
                for at in range(FIGURES):
                    value = value * np.uint64(0x100000001B3) + np.uint64(new["figures"][at])
            else:
                for slot in range(_BAND * (band - 2), _BAND * (band - 1)):
                    value = value << np.uint64(8) | np.uint64(new["sketch"][slot])
            buckets[band, 0] = mix(value) & np.uint64(len(table) - 1)
        # Read all buckets first, so that their cache misses overlap.
        for band in range(bands):
            buckets[band, 1] = np.int64(table[buckets[band, 0]]) - 1
        best = 0.0
        for band in range(bands if search else 0):
            serial = buckets[band, 1]
            if serial >= 0 and serial >= total - len(kept) and serial != found[row]:
                score = likeness(new, kept[serial % len(kept)])
                if score > best or (score == best and serial < found[row]):
                    best, found[row] = score, serial
        if found[row] < 0:
            kept[total % len(kept)] = new
            total += 1
            for band in range(bands):
                table[buckets[band, 0]] = total
