"""Parting a story that turns out to hold several events, such as two typhoons.

One article can join a story on the strength of its genre, and draw its own event in after it. With both
events in view, their articles are plainly far more like their own than like each other.
"""

import numpy as np

from ldatransforms.clustering.online.compiling import kernel_entry
from ldatransforms.clustering.online.frequencies import idf_of
from ldatransforms.clustering.online.records import Record
from ldatransforms.clustering.settling.regroup import Reader
from ldatransforms.clustering.state import ClusterState
from ldatransforms.text.tokens import offsets_of, places_of, rows_of

_FEWEST = 4  # articles; a smaller sub-topic says too little to stand alone, and follows its nearest
_SAMPLED = 32  # articles of each sub-topic
# The bounds on a sub-topic's mean cosine. Near-copies of one statement are no reason to leave its story.
_LOOSEST, _TIGHTEST = 0.1, 0.5


@kernel_entry
def _add_vectors(
    rules: Record,
    totals: Record,
    frequencies: np.ndarray,
    offsets: np.ndarray,
    terms: np.ndarray,
    groups: np.ndarray,
    room: tuple[np.ndarray, np.ndarray],
    sums: np.ndarray,
) -> int:
    """Add each article's unit vector to `sums[:, its group]`, which gets a row a word. Give their number."""
    cells, weights = room  # a hash table of each word's hash and row, from 1
    words, mask = 0, len(cells) - 1
    for row in range(len(groups)):
        squares = 0.0
        for at in range(offsets[row], offsets[row + 1]):
            weights[at] = terms[at].for_story * idf_of(rules, totals, frequencies, terms[at])
            squares += weights[at] * weights[at]
        for at in range(offsets[row], offsets[row + 1]):
            cell = terms[at].hash & mask
            while cells[cell, 1] and cells[cell, 0] != terms[at].hash:
                cell = (cell + 1) & mask
            if not cells[cell, 1]:
                words += 1
                cells[cell, 0], cells[cell, 1] = terms[at].hash, words
            sums[cells[cell, 1] - 1, groups[row]] += weights[at] / np.sqrt(squares)
    return words


def likeness(state: ClusterState, articles: np.ndarray, groups: np.ndarray, read: Reader) -> np.ndarray:
    """The mean cosine between two groups' articles, over the geometric mean of that within each."""
    sizes = np.bincount(groups)
    counts = np.minimum(sizes, _SAMPLED)
    starts = offsets_of(counts)
    owners = rows_of(starts)
    ranks = places_of(starts) * sizes[owners] // counts[owners]
    offsets, terms, _ = read(articles[np.argsort(groups, kind="stable")[offsets_of(sizes)[owners] + ranks]])

    room = np.zeros((2 << len(terms).bit_length(), 2), np.uint32), np.empty(len(terms), np.float32)
    sums, tables = np.zeros((len(terms), len(sizes)), np.float32), state.tables
    words = _add_vectors(tables.rules, tables.totals, tables.frequencies, offsets, terms, owners, room, sums)
    # BLAS would round differently on another number of threads.
    means = np.einsum("wa,wb->ab", sums[:words], sums[:words]) / np.outer(counts, counts)
    within = np.clip((means.diagonal() * counts - 1) / np.maximum(counts - 1, 1), _LOOSEST, _TIGHTEST)
    return means / np.sqrt(np.outer(within, within))


def split(state: ClusterState, articles: np.ndarray, groups: np.ndarray, read: Reader) -> list[np.ndarray]:
    """A story's `articles` in one or more parts. Like `groups` stay together, also by way of others."""
    large, settings = np.flatnonzero(np.bincount(groups) >= _FEWEST), state.settings
    if len(large) < 2:
        return [articles]
    alike = likeness(state, articles, groups, read)[:, large]
    linked = alike[large] >= settings.weights.split_below * settings.fineness**0.5
    np.fill_diagonal(linked, True)
    parts = np.arange(len(large))
    while (parts != (lowest := np.where(linked, parts, len(parts)).min(axis=1))).any():
        parts = lowest
    homes = parts[alike.argmax(axis=1)]
    homes[large] = parts
    return [articles[homes[groups] == part] for part in np.unique(parts)]
