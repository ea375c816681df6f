"""The sparse term vectors of groups: matching two, adding them, and weighing their terms by rarity."""

import math

import numpy as np

from ldatransforms.clustering.compiling import kernel_part, wide
from ldatransforms.clustering.records import (
    FREQUENCY_CELLS,
    GRAMS,
    KIND_SHIFT,
    NAME,
    PLACES,
    WORDS,
    Record,
    record,
)

_CELLS = 1 << 13
_PRIOR_GROUPS = 20  # so that, among a few groups, a word that all of them have still counts
_LOGS = np.log(np.arange(1 << 12) + 0.5).astype(np.float32)

# A hash table of one centroid's terms, which gives each one's place + 1, and what `match` found in it.
PROBE = record(
    count="i8",
    used=("u2", PLACES),
    terms=("u4", PLACES + 1),
    ours=("u1", PLACES + 1),
    theirs=("u1", PLACES + 1),
    spare=("f4", 2 * WORDS),
    cells=("u1", _CELLS),
)


@kernel_part
def cutoff(values: np.ndarray, keep: int) -> np.float32:
    """A value that the `keep` greatest of some positive `values` are over, less any tied with the next."""
    low = high = np.float32(0)
    if len(values) <= keep:
        return low
    for at in range(len(values)):
        high = values[at] if values[at] > high else high
    # Bisection counts in vector registers, and beats a selection's unpredictable branches.
    for _ in range(30):
        middle = (low + high) * np.float32(0.5)
        over = 0
        for at in range(len(values)):
            over += values[at] > middle
        if over == keep:
            return middle
        if over > keep:
            low = middle
        else:
            high = middle
    return high


@kernel_part
def load(probe: Record, centroid: Record, views: int) -> None:
    """Put a centroid's words in `probe`, and with `views` of 2 its grams too."""
    for at in range(probe.count):
        probe.cells[probe.used[at]] = 0
    count = 0
    for view in range(views):
        for place in range(view * WORDS, view * WORDS + centroid.lengths[view]):
            term = centroid.terms[np.uint64(place)]
            cell = term & np.uint32(_CELLS - 1)
            while probe.cells[cell]:
                cell = (cell + np.uint64(1)) & np.uint32(_CELLS - 1)
            probe.cells[cell], probe.terms[place + 1], probe.used[count] = place + 1, term, cell
            count += 1
    probe.count = count


@kernel_part
def find(probe: Record, term: np.uint32) -> np.uint8:
    """The place + 1 of `term` in the loaded centroid, or 0."""
    cell = term & np.uint32(_CELLS - 1)
    place = probe.cells[cell]
    # A product, so that there is one branch, which is taken only on a collision and is easy to predict.
    while np.uint64(place) * np.uint64(probe.terms[place] ^ term):
        cell = (cell + np.uint64(1)) & np.uint32(_CELLS - 1)
        place = probe.cells[cell]
    return place


@kernel_part
def match(probe: Record, other: Record, view: int) -> int:
    """How many words (`view` 0) or grams (1) both have. Their places go in `probe.ours` and `.theirs`."""
    count, start = np.uint64(0), np.uint64(view * WORDS)
    for at in range(start, start + np.uint64(other.lengths[view])):
        place = find(probe, other.terms[at])
        probe.ours[count], probe.theirs[count] = place - 1, at
        count += np.uint64(place > 0)
    return wide(count)


@kernel_part
def cosine(probe: Record, loaded: Record, other: Record) -> np.float32:
    """The cosine of two centroids' words, as weighed by rarity."""
    total = np.float32(0)
    for at in range(match(probe, other, wide(0))):
        total += loaded.units[probe.ours[at]] * other.units[probe.theirs[at]]
    return total


@kernel_part
def add_terms(probe: Record, loaded: Record, target: Record, view: int) -> float:
    """Add the loaded words or grams to `target`, keeping the heaviest, and give the product of the two sums.

    Terms that stay keep their places, so that an index of them has little to update.
    """
    start, room = view * WORDS, GRAMS if view else WORDS
    length, arrivals, product = wide(target.lengths[view]), wide(loaded.lengths[view]), 0.0
    for at in range(arrivals):
        probe.spare[length + at] = loaded.sums[start + at]
    for at in range(match(probe, target, view)):
        ours, theirs = probe.ours[at], probe.theirs[at]
        product += loaded.sums[ours] * target.sums[theirs]
        target.sums[theirs] += loaded.sums[ours]
        if not view:
            target.leads[theirs] += loaded.leads[ours]
        probe.spare[length + ours - start] = 0
    for at in range(length):
        probe.spare[at] = target.sums[start + at]
    least, light = cutoff(probe.spare[: length + arrivals], wide(room)), 0
    for at in range(arrivals):
        if probe.spare[length + at] <= least:
            continue
        place = wide(target.lengths[view])
        if place < room:
            target.lengths[view] += 1
        else:
            while light < room and target.sums[start + light] > least:
                light += 1
            if light == room:
                break
            place = light
        target.terms[start + place] = loaded.terms[start + at]
        target.sums[start + place] = loaded.sums[start + at]
        if not view:
            target.leads[place] = loaded.leads[at]
    return product


@kernel_part
def measure(centroid: Record) -> None:
    """Work out the norms of a centroid's sums."""
    for view in range(2):
        squares = 0.0
        for place in range(view * WORDS, view * WORDS + centroid.lengths[view]):
            squares += centroid.sums[place] * centroid.sums[place]
        centroid.norms[view] = math.sqrt(squares)
    squares = 0.0
    for place in range(centroid.lengths[0]):
        squares += centroid.leads[place] * centroid.leads[place]
    centroid.lead_norm = math.sqrt(squares)


@kernel_part
def count_terms(frequencies: np.ndarray, centroid: Record, change: int) -> None:
    """Add `change` to the number of groups that have each of a centroid's terms."""
    for view in range(2):
        start = np.uint64(view * WORDS)
        for place in range(start, start + np.uint64(centroid.lengths[view])):
            frequencies[centroid.terms[place] & np.uint32(FREQUENCY_CELLS - 1)] += change


@kernel_part
def reweigh(centroid: Record, frequencies: np.ndarray, groups: int) -> None:
    """Set a centroid's `units`, given how many of `groups` groups have each term.

    Rarity is counted in groups, not in articles. So as an event's reports gather in one group, its own words
    become rare again, however many reports there are.
    """
    top, most = np.float32(math.log(groups + _PRIOR_GROUPS)), np.uint64(min(groups + 1, len(_LOGS) - 1))
    for view in range(2):
        start, squares = np.uint64(view * WORDS), np.float32(1e-20)
        stop = start + np.uint64(centroid.lengths[view])
        for place in range(start, stop):
            frequency = np.uint64(frequencies[centroid.terms[place] & np.uint32(FREQUENCY_CELLS - 1)])
            unit = centroid.sums[place] * (top - _LOGS[min(frequency, most)])
            centroid.units[place] = unit
            squares += unit * unit
        scale = np.float32(1) / math.sqrt(squares)
        for place in range(start, stop):
            centroid.units[place] *= scale
        if not view:
            centroid.scale, centroid.top = scale, top
    share = peak = name_peak = np.float32(0)
    for place in range(np.uint64(centroid.lengths[0])):
        name = centroid.units[place] * np.float32(centroid.terms[place] >> KIND_SHIFT == NAME)
        share, peak, name_peak = share + name * name, max(peak, centroid.units[place]), max(name_peak, name)
    centroid.name_share, centroid.peak, centroid.name_peak = share, peak, name_peak
