"""Choosing the article whose headline names a cluster.

Everywhere here, cluster i is the articles `offsets[i]` to `offsets[i + 1]`.
"""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ldatransforms.naming.members import UNDATED
from ldatransforms.naming.typical import typical_wording
from ldatransforms.text.tokens import rows_of

_HOUR = 3_600_000_000
_LEAST_SHARE_OF_THE_BEST = 0.55
_AT_ONCE = 10_000


def representatives(
    offsets: np.ndarray,
    headlines: pa.StringArray,
    times: np.ndarray,
    merit: np.ndarray,
    on_topic: np.ndarray,
    keywords: pa.ListArray,
) -> np.ndarray:
    """The place of each cluster's best article.

    Its headline has `merit` as a report, is worded like the others and holds the cluster's `keywords`.
    Its text is `on_topic`, and it came out on a busy day, as the main news does.
    """
    clusters = rows_of(offsets)

    def relative(values: np.ndarray) -> np.ndarray:
        return values / np.maximum(np.maximum.reduceat(values, offsets[:-1]), 1e-12)[clusters]

    fitness = merit * (0.1 + relative(typical_wording(headlines, offsets))) * (0.5 + relative(on_topic))
    fitness *= 1 + relative(_busyness(times, clusters))
    is_close = (relative(fitness) >= _LEAST_SHARE_OF_THE_BEST) & (np.diff(offsets) > 1)[clusters]
    fitness *= 0.5 + relative(_keywords_held(headlines, keywords, clusters, np.flatnonzero(is_close)))
    fittest = np.flatnonzero(relative(fitness + 1e-9) == 1)
    return fittest[np.searchsorted(fittest, offsets[:-1])]


def _busyness(times: np.ndarray, clusters: np.ndarray) -> np.ndarray:
    """How many of its cluster came out within a day of each article."""
    is_dated = times != UNDATED
    keys = clusters << 32 | np.where(is_dated, times // _HOUR + 2**31, 0)
    ordered = np.sort(keys)
    return (np.searchsorted(ordered, keys + 24, "right") - np.searchsorted(ordered, keys - 24)) * is_dated


def _keywords_held(
    headlines: pa.StringArray, keywords: pa.ListArray, clusters: np.ndarray, rows: np.ndarray
) -> np.ndarray:
    """For `rows`, how many of the cluster's keywords are in the headline. Later ones count for less."""
    held = np.zeros(len(clusters))
    for start in range(0, len(rows), _AT_ONCE):
        some = rows[start : start + _AT_ONCE]
        wanted, which = np.unique(clusters[some], return_inverse=True)
        words = keywords.take(wanted).to_pylist()
        lines = pc.ascii_lower(headlines.take(some)).to_pylist()
        held[some] = [
            sum([1 / (4 + rank) for rank, word in enumerate(words[at]) if word in line])
            for line, at in zip(lines, which.tolist(), strict=True)
        ]
    return held
