"""How much two articles of one story look like the same development."""

import numpy as np

from ldatransforms.clustering.online.compiling import kernel_entry
from ldatransforms.clustering.settings import Weights
from ldatransforms.text.tokens import rows_of

_SMOOTHING = 20  # articles, so that what a small story's articles all say still counts


@kernel_entry
def _add_products(
    rows: np.ndarray,
    words: np.ndarray,
    values: np.ndarray,
    starts: np.ndarray,
    owners: np.ndarray,
    weights: np.ndarray,
    products: np.ndarray,
) -> None:
    """`products += left @ right`, for `left` as (rows, words, values) and `right` in CSR form."""
    for entry in range(len(rows)):
        row, value = products[rows[entry]], values[entry]
        for at in range(np.uint64(starts[words[entry]]), np.uint64(starts[words[entry] + 1])):
            row[owners[at]] += value * weights[at]


class _Cosines:
    """Cosines with some articles, under their own idf: what all of them say counts least."""

    def __init__(
        self,
        count: int,
        rows: np.ndarray,
        hashes: np.ndarray,
        values: np.ndarray,
        power: float,
    ) -> None:
        order = np.sort(hashes.astype(np.uint64) << np.uint64(32) | np.arange(len(rows), dtype=np.uint64))
        ordered, entries = (order >> np.uint64(32)).astype(np.uint32), order.astype(np.uint32)
        is_first = np.ones(len(rows) + 1, bool)
        is_first[1:-1] = ordered[1:] != ordered[:-1]
        self._starts = np.flatnonzero(is_first)
        self._hashes, frequencies = ordered[self._starts[:-1]], np.diff(self._starts)
        # A word of one article links it to nothing, and would only dilute the rest.
        self._idf = (frequencies > 1) * np.log((count + 1 + _SMOOTHING) / (frequencies + 0.5)) ** power
        self._count, self._owners = count, rows[entries].astype(np.uint32)
        self._words = rows_of(self._starts)
        self._weights = self._unit(self._owners, self._words, values[entries])

    def _unit(self, rows: np.ndarray, words: np.ndarray, values: np.ndarray) -> np.ndarray:
        values = values * self._idf[words]
        return (values / np.sqrt(np.bincount(rows, values * values) + 1e-12)[rows]).astype(np.float32)

    def _products(self, count: int, rows: np.ndarray, words: np.ndarray, values: np.ndarray) -> np.ndarray:
        products = np.zeros((count, self._count), np.float32)
        _add_products(rows, words, values, self._starts, self._owners, self._weights, products)
        return products

    def among(self) -> np.ndarray:
        return self._products(self._count, self._owners, self._words, self._weights)

    def of(self, count: int, rows: np.ndarray, hashes: np.ndarray, values: np.ndarray) -> np.ndarray:
        known = np.isin(hashes, self._hashes)
        rows, words = rows[known].astype(np.uint32), np.searchsorted(self._hashes, hashes[known])
        return self._products(count, rows, words, self._unit(rows, words, values[known]))


def _views(offsets: np.ndarray, terms: np.ndarray) -> list[tuple[int, np.ndarray, np.ndarray, np.ndarray]]:
    """The articles by all their terms, and by their titles' alone."""
    count, rows, titled = len(offsets) - 1, rows_of(offsets), np.flatnonzero(terms["in_title"])
    return [
        (count, rows, terms["hash"], terms["for_subtopic"]),
        (count, rows[titled], terms["hash"][titled], np.ones(len(titled))),
    ]


class Affinity:
    """Affinities with some of a story's articles, its landmarks."""

    def __init__(self, offsets: np.ndarray, terms: np.ndarray, times: np.ndarray, weights: Weights) -> None:
        whole, titles = _views(offsets, terms)
        self._whole = _Cosines(*whole, 0.5)
        self._titles = _Cosines(*titles, 1.0)
        self._times, self._weights = times, weights

    def among(self) -> np.ndarray:
        """The landmarks' own matrix, with a diagonal of zeros."""
        affinities = self._combine(self._whole.among(), self._titles.among(), self._times)
        np.fill_diagonal(affinities, 0)
        return affinities

    def of(self, offsets: np.ndarray, terms: np.ndarray, times: np.ndarray) -> np.ndarray:
        """A row for each of some other articles."""
        whole, titles = _views(offsets, terms)
        return self._combine(self._whole.of(*whole), self._titles.of(*titles), times)

    def _combine(self, whole: np.ndarray, titles: np.ndarray, times: np.ndarray) -> np.ndarray:
        weights, floor = self._weights, self._weights.subtopic_time_floor
        gaps = np.abs(times[:, None] - self._times).astype(np.float32)
        gaps[np.isnan(gaps)] = weights.subtopic_half_days
        closeness = floor + (1 - floor) / (1 + gaps / weights.subtopic_half_days)
        # Squared, so that a few close neighbours outweigh the many that merely share the story.
        return np.square((whole + weights.title_share * titles) * closeness)
