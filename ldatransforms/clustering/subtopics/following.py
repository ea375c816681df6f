"""An article that was not divided with the rest of its story takes its nearest article's sub-topic."""

import math

import numpy as np

from ldatransforms.clustering.compiling import kernel_part, wide
from ldatransforms.clustering.groups.times import apart
from ldatransforms.clustering.groups.vectors import find
from ldatransforms.clustering.records import FULL, Articles, Record

_UNDATED_GAP = 0.5


@kernel_part
def pull(probe: Record, centroid: Record, time: float, articles: Articles, other: int) -> float:
    """The likeness of the article in `probe` and `centroid` to article `other`, in words, title and time."""
    article, total = articles.rows[other], 0.0
    for at in range(article.start, article.start + article.words + article.grams):
        place = wide(find(probe, articles.terms[at].hash))
        total += centroid.sums[max(place, 1) - 1] * np.float32(articles.terms[at].weight * (place > 0))
    gap = time - article.time
    return total / FULL * (1 - (_UNDATED_GAP if math.isnan(gap) else apart(gap)))
