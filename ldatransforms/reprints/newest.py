"""Which version of an article stands for it. This module needs only NumPy."""

import numpy as np


def is_outdated(articles: np.ndarray, seconds: np.ndarray) -> np.ndarray:
    """A mask of the rows that a newer version replaces. Counting the other rows counts each article once.

    `articles` holds a number that the versions of one article share, such as the row of the first. The
    newest has the latest time, where NaN is earliest, and of equals it is the last row.
    """
    order = np.lexsort([np.nan_to_num(seconds, nan=-np.inf), articles])
    outdated = np.zeros(len(articles), bool)
    outdated[order[:-1]] = articles[order[:-1]] == articles[order[1:]]
    return outdated
