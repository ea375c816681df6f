"""Sums and cosines of clusters' sparse term vectors."""

import math

import numpy as np

from ldatransforms.clustering.online.compiling import kernel_part, wide
from ldatransforms.clustering.online.records import TERMS, Record

_CELLS = 4096
_MENTION = 3.0  # a term is not lacking where it has a third of the weight
_SAME_SUBJECT = 0.45
_CENTRE_RATE = 0.1
_CENTRE_PULL_DAYS = 30.0  # so that one wrong date barely moves a centre

# A hash table of one cluster's terms (their places, from 1), and room to work.
PROBE = np.dtype([("spare", "f4", 2 * TERMS), ("places", "u1", _CELLS), ("matched", "u1", TERMS)], align=True)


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
def load(probe: Record, cluster: Record) -> None:
    """Make `probe` that of `cluster`."""
    for cell in range(_CELLS):
        probe.places[cell] = 0
    for place in range(cluster.length):
        cell = cluster.terms[place] & (_CELLS - 1)
        while probe.places[cell]:
            cell = (cell + 1) & (_CELLS - 1)
        probe.places[cell] = place + 1


@kernel_part
def place_of(probe: Record, cluster: Record, term: int) -> int:
    """Where the loaded `cluster` has `term`, or -1."""
    cell = term & (_CELLS - 1)
    while probe.places[cell] and cluster.terms[probe.places[cell] - 1] != term:
        cell = (cell + 1) & (_CELLS - 1)
    return probe.places[cell] - 1


@kernel_part
def cosine(probe: Record, loaded: Record, other: Record) -> float:
    total = 0.0
    for at in range(other.length):
        place = place_of(probe, loaded, other.terms[at])
        if place >= 0:
            total += loaded.weights[place] * other.weights[at]
    return total / (loaded.norm * other.norm) if total > 0 else 0.0


@kernel_part
def conflict(probe: Record, loaded: Record, other: Record) -> float:
    """The lesser of the unit weights of each one's heaviest term that the other lacks, or barely mentions.

    It is 0 if either's heaviest term is among the other's heaviest too: they have the same subject.
    """
    ours = theirs = top = other_top = echo = 0.0
    for place in range(loaded.length):
        probe.spare[place] = 0
        top = max(top, np.float64(loaded.weights[place]))
    for at in range(other.length):
        place, weight = place_of(probe, loaded, other.terms[at]), other.weights[at] / other.norm
        lacked = np.float64(weight)
        if place >= 0:
            probe.spare[place] = weight
            lacked -= _MENTION * loaded.weights[place] / loaded.norm
        theirs = max(theirs, lacked)
        if weight > other_top:
            other_top, echo = weight, loaded.weights[place] if place >= 0 else 0.0
    if echo >= _SAME_SUBJECT * top:
        return 0.0
    for place in range(loaded.length):
        if loaded.weights[place] == top and probe.spare[place] >= _SAME_SUBJECT * other_top:
            return 0.0
        ours = max(ours, loaded.weights[place] / loaded.norm - _MENTION * probe.spare[place])
    return min(ours, theirs)


@kernel_part
def measure(cluster: Record) -> None:
    squares = 0.0
    for at in range(cluster.length):
        squares += cluster.weights[at] * cluster.weights[at]
    cluster.norm = math.sqrt(squares)


@kernel_part
def _add_terms(probe: Record, loaded: Record, target: Record) -> None:
    """Keep the `TERMS` heaviest of the sum. Those that stay keep their places, which spares the index."""
    for place in range(TERMS):
        probe.matched[place] = 0
    count = wide(target.length)
    for at in range(target.length):
        place = place_of(probe, loaded, target.terms[at])
        if place >= 0:
            target.weights[at] += loaded.weights[place]
            probe.matched[place] = 1
        probe.spare[at] = target.weights[at]
    for place in range(loaded.length):
        probe.spare[count] = loaded.weights[place]
        count += 1 - probe.matched[place]
    least = cutoff(probe.spare[:count], wide(TERMS))
    light = 0
    for place in range(loaded.length):
        if probe.matched[place] or loaded.weights[place] <= least:
            continue
        at = wide(target.length)
        if at < TERMS:
            target.length += 1
        else:
            while light < TERMS and target.weights[light] > least:
                light += 1
            if light == TERMS:
                break
            at = light
        target.terms[at], target.weights[at] = loaded.terms[place], loaded.weights[place]


@kernel_part
def absorb(probe: Record, clusters: np.ndarray, mixtures: np.ndarray, source: int, into: int) -> None:
    """Add cluster `source` to cluster `into`, which may be empty."""
    loaded, target = clusters[source], clusters[into]
    load(probe, loaded)
    _add_terms(probe, loaded, target)
    measure(target)
    for topic in range(mixtures.shape[1]):
        mixtures[into, topic] += mixtures[source, topic]
    if target.members == 0 or math.isnan(target.centre):
        target.first, target.last, target.centre = loaded.first, loaded.last, loaded.centre
    elif not math.isnan(loaded.centre):
        target.first, target.last = min(target.first, loaded.first), max(target.last, loaded.last)
        pull = max(-_CENTRE_PULL_DAYS, min(_CENTRE_PULL_DAYS, loaded.centre - target.centre))
        target.centre += pull * max(_CENTRE_RATE, loaded.members / (loaded.members + target.members))
    target.members += loaded.members
    if loaded.touched >= target.touched:
        target.touched, target.novelty = loaded.touched, loaded.novelty


@kernel_part
def live(clusters: np.ndarray, cluster: int) -> int:
    """The cluster that this one has become, through any merges."""
    while clusters[cluster].merged_into:
        cluster = clusters[cluster].merged_into
    return cluster
