"""The rule for what is another version of an article, and the search for earlier versions."""

import numpy as np

from ldatransforms.kernels.bits import bit_count
from ldatransforms.kernels.hashing import mix
from ldatransforms.kernels.jit import kernel_with
from ldatransforms.kernels.llvm import inlined
from ldatransforms.kernels.simd import prefetch
from ldatransforms.reprints.matching import (
    HOUR,
    ROWS_AHEAD,
    SAME_DAY,
    SHORT_HEADLINE,
    agreed_slots,
    missing_subjects,
)
from ldatransforms.reprints.pages import FIGURES, OPENINGS, SLOTS
from ldatransforms.reprints.sketches import FIGURE_BITS, UNDATED

KEYS = 3  # an article is looked up by its address, its id and its headline
_MOST_COMPARED = 8
# Jaccard indices of two bodies.
_REWRITTEN, _EDITED, _ALMOST_EQUAL = 0.15, 0.5, 0.7
_SIMILAR_TITLES = 0.6
_CUT_CHARACTER = 4  # bytes at the end of a cut text that may be damaged


@inlined
def is_version(new: np.void, old: np.void, fingerprint: np.void) -> bool:
    """Whether two `PAGE`s are one article. `fingerprint` is the new one's."""
    same_url = new["url"] != 0 and new["url"] == old["url"]
    same_id = new["id"] != 0 and new["id"] == old["id"] and not _conflict(new["publisher"], old["publisher"])
    same_headline = new["headline"] == old["headline"]
    is_dated = new["time"] != UNDATED and old["time"] != UNDATED
    hours = abs(new["time"] - old["time"]) / HOUR if is_dated else 0.0
    jaccard = _jaccard(new, old)
    if not (same_url or same_id):
        is_apart = (
            (new["has_own_id"] and old["has_own_id"])
            or _conflict(new["url"], old["url"])
            or _conflict(new["publisher"], old["publisher"])
        )
        if is_apart or not same_headline or hours > 0:
            return False
        is_same_outlet = is_dated and new["publisher"] != 0 and old["publisher"] != 0
        return _is_cut_short(new, old) or (is_same_outlet and jaccard >= _EDITED)
    if hours == 0 and _is_cut_short(new, old):
        return True

    is_same_day = is_dated and hours <= SAME_DAY
    # Many articles may share a site's address, but hardly that and an id.
    is_certain, is_specific = same_url and same_id, same_id or new["has_path"]
    titles = bit_count(new["title_words"] & old["title_words"]) / max(
        bit_count(new["title_words"] | old["title_words"]), 1
    )
    has_long_headline = same_headline and bit_count(new["title_words"]) >= SHORT_HEADLINE
    if not (new["has_body"] and old["has_body"]):
        is_reworded = is_specific and hours <= SAME_DAY and titles >= _SIMILAR_TITLES
        return has_long_headline or is_reworded or (same_headline and is_same_day)

    changed = _changed_figures(new, old)
    if titles < 1 and not is_certain and missing_subjects(old, fingerprint) > changed:
        return False  # the same form, filled in for another place or firm
    if is_same_day:
        is_rewritten = titles >= _SIMILAR_TITLES and (is_certain or jaccard >= _REWRITTEN)
        return has_long_headline or is_rewritten or jaccard >= _EDITED
    # A bulletin may have one address for all its issues, and then only its figures tell them apart.
    if is_certain:
        return jaccard >= _EDITED and changed <= 1
    return jaccard >= _ALMOST_EQUAL and changed <= (same_headline and not is_dated)


@inlined
def _conflict(first: int, second: int) -> bool:
    return first != 0 and second != 0 and first != second


@inlined
def _jaccard(new: np.void, old: np.void) -> float:
    return (
        agreed_slots(new["sketch"], old["sketch"], SLOTS) / SLOTS
        if new["has_body"] and old["has_body"]
        else 0.0
    )


@inlined
def _is_cut_short(new: np.void, old: np.void) -> bool:
    """Whether one is the beginning of the other, as a row that was read while half written is."""
    length = min(new["length"], old["length"]) - _CUT_CHARACTER
    agrees = length >= OPENINGS[0] and new["length"] != old["length"]
    for level in range(len(OPENINGS)):
        agrees &= OPENINGS[level] > length or new["openings"][level] == old["openings"][level]
    return agrees


@inlined
def _changed_figures(new: np.void, old: np.void) -> int:
    """How many different values stand where the old version had another."""
    count = 0
    for at in range(FIGURES):
        figure = new["figures"][at]
        has_place = is_known = False
        for other in range(FIGURES):
            has_place |= old["figures"][other] >> FIGURE_BITS == figure >> FIGURE_BITS
            is_known |= old["figures"][other] == figure
            is_known |= other < at and (new["figures"][other] ^ figure) & ((1 << FIGURE_BITS) - 1) == 0
        count += figure != 0 and has_place and not is_known
    return count


@inlined
def _value(page: np.void, key: int) -> np.uint64:
    return page["url"] if key == 0 else page["id"] if key == 1 else page["headline"]


@inlined
def _bucket(page: np.void, key: int, size: int) -> np.int64:
    return np.int64(mix(_value(page, key) + np.uint64(key)) & np.uint64(size // KEYS - 1)) * KEYS + key


@kernel_with(_nrt=False)
def find_and_keep_pages(
    records: np.ndarray,
    fingerprints: np.ndarray,
    kept: np.ndarray,
    total: int,
    table: np.ndarray,
    links: np.ndarray,
    found: np.ndarray,
) -> None:
    """Keep every record, and put in `found` the serial number of its latest earlier version, or -1.

    `kept` is a ring of the latest of `total` pages so far. A bucket of `table` holds 1 + the serial number of
    the latest page that hashed to it, and `links` hold the same for the page before that. With no
    `fingerprints` nothing is searched, which is how a saved ring is loaded.
    """
    for row in range(len(records)):
        new, found[row] = records[row], -1
        for key in range(KEYS):
            prefetch(table, _bucket(records[min(row + ROWS_AHEAD, len(records) - 1)], key, len(table)))
            coming = table[_bucket(records[min(row + 1, len(records) - 1)], key, len(table))]
            place = np.uint32(coming - 1) % np.uint32(len(kept))
            prefetch(kept, place)
            prefetch(links, place * KEYS)
            value = _value(new, key)
            if value == 0 or new["length"] == 0:
                continue
            bucket = _bucket(new, key, len(table))
            latest = table[bucket]
            serial = np.int64(latest) - 1
            for _ in range(_MOST_COMPARED if len(fingerprints) else 0):
                if serial <= found[row] or serial < total - len(kept):
                    break
                old = kept[serial % len(kept)]
                if value == _value(old, key) and is_version(new, old, fingerprints[row]):
                    found[row] = serial
                serial = np.int64(links[serial % len(kept), key]) - 1
            links[total % len(kept), key] = latest
            table[bucket] = total + 1
        kept[total % len(kept)] = new
        total += 1
