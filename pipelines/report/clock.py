"""The articles' own clock, on which the page shows every time."""

import numpy as np

from ldatransforms.results.briefing.index import ArticleIndex


def zone_offsets(index: ArticleIndex, times: np.ndarray) -> np.ndarray:
    """The seconds by which the clock was ahead of UTC at each of the times, some of which may be NaN."""
    seconds = np.nan_to_num(times)
    return (index.clock(seconds) - seconds).astype(int)
