"""A story's sub-topics, found afresh from all its articles.

Two articles pull together where their affinity is over what the story's own averages lead one to expect,
so the threshold follows the story and needs no tuning. This is modularity, with a resolution.
"""

from collections.abc import Callable

import numpy as np

from ldatransforms.clustering.online.compiling import kernel_entry
from ldatransforms.clustering.settings import ClusterSettings
from ldatransforms.clustering.settling.affinity import Affinity

LANDMARKS = 1000  # a larger story is grouped on this many, and the rest join those groups
_FEWEST = 4  # a smaller story cannot hold two sub-topics of more than one article
_SMALL = 10  # a story of this size gets half the resolution
_SURE = 0.05  # an affinity that pulls together however tight the story is
_VARIATION = 1.2  # the standard deviation of affinities, over their mean, that gets the whole resolution
_SWEEPS = 12

Reader = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray, np.ndarray]]


@kernel_entry
def _move(gains: np.ndarray, groups: np.ndarray, sums: np.ndarray) -> None:
    """Move each row to the group that its `gains` add up highest for, until none moves."""
    for _ in range(_SWEEPS):
        moved = False
        for row in range(len(groups)):
            for group in range(len(sums)):
                sums[group] = 0
            for other in range(len(groups)):
                sums[groups[other]] += gains[row, other] if other != row else 0
            best = groups[row]
            for group in range(len(sums)):
                if sums[group] > sums[best]:
                    best = group
            moved |= best != groups[row]
            groups[row] = best
        if not moved:
            return


def _moved(gains: np.ndarray, groups: np.ndarray) -> np.ndarray:
    _move(gains, groups, np.empty(groups.max() + 1, np.float32))
    return _compact(groups)


def _compact(groups: np.ndarray) -> np.ndarray:
    return (np.cumsum(np.bincount(groups) > 0) - 1).astype(np.uint32)[groups]


def _by_group(matrix: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """The sums of each group's columns."""
    sizes = np.bincount(groups)
    return np.add.reduceat(
        matrix.take(np.argsort(groups, kind="stable"), axis=1), np.cumsum(sizes) - sizes, axis=1
    )


def _likeliest(affinities: np.ndarray, groups: np.ndarray, strengths: np.ndarray) -> np.ndarray:
    """For each row, how much more than its share of affinity each group gets."""
    return _by_group(affinities, groups) / np.bincount(groups, strengths)


def _structure(affinities: np.ndarray) -> float:
    """From 0 to 1. Affinities that barely vary mean one development, which modularity would still cut up."""
    pairs = affinities.size - len(affinities)
    mean, mean_square = affinities.sum(dtype=float) / pairs, np.square(affinities).sum(dtype=float) / pairs
    variation = np.sqrt(max(0.0, mean_square - mean**2)) / (mean + 1e-12)
    return float(min(1.0, variation / _VARIATION))


def regroup(articles: np.ndarray, read: Reader, settings: ClusterSettings) -> np.ndarray:
    """A group, from 0, for each of a story's `articles`. `read` gives articles' offsets, terms and times."""
    if len(articles) < _FEWEST:
        return np.zeros(len(articles), np.uint32)
    weights, count = settings.weights, min(len(articles), LANDMARKS)
    landmarks = np.arange(count) * len(articles) // count
    affinity = Affinity(*read(articles[landmarks]), weights)
    affinities = affinity.among()
    strengths = affinities.sum(axis=1) + 1e-9
    resolution = weights.resolution * settings.fineness * count / (count + _SMALL) * _structure(affinities)
    expected = strengths[:, None] * (strengths * (resolution / strengths.sum()))
    gains = affinities - np.minimum(expected, _SURE * settings.fineness)

    groups = _moved(gains, np.arange(count, dtype=np.uint32))
    between = np.ascontiguousarray(_by_group(_by_group(gains, groups).T, groups))
    merged = _moved(between, np.arange(len(between), dtype=np.uint32))
    if merged.max() < groups.max():
        groups = _moved(gains, merged[groups])

    is_lone = np.bincount(groups) == 1
    if is_lone.all():
        return np.zeros(len(articles), np.uint32)
    if is_lone.any():
        lone = np.flatnonzero(is_lone[groups])
        groups[lone] = np.where(is_lone, -1, _likeliest(affinities[lone], groups, strengths)).argmax(axis=1)
        groups = _compact(groups)

    found = np.empty(len(articles), np.uint32)
    found[landmarks] = groups
    others = np.delete(np.arange(len(articles)), landmarks)
    for start in range(0, len(others), LANDMARKS):
        rows = others[start : start + LANDMARKS]
        pulls = affinity.of(*read(articles[rows]))
        shares = np.bincount(groups, strengths) * (resolution / strengths.sum())
        found[rows] = (_by_group(pulls, groups) - pulls.sum(axis=1)[:, None] * shares).argmax(axis=1)
    return found
