"""Each story's linked list of its articles, which finds them without a look at the rest of the archive."""

import numpy as np

from ldatransforms.clustering.compiling import kernel_entry
from ldatransforms.clustering.tables import Tables


def articles_of(tables: Tables, stories: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The numbers of these stories' articles, reprints included, and the story of each."""
    heads, lengths = tables["stories"]["head"][stories], np.zeros(len(stories), np.int64)
    _walk(tables["articles"], heads, lengths, np.empty(0, np.int64))
    numbers = np.empty(lengths.sum(), np.int64)
    _walk(tables["articles"], heads, lengths, numbers)
    return numbers, np.repeat(stories, lengths)


@kernel_entry
def _walk(articles: np.ndarray, heads: np.ndarray, lengths: np.ndarray, numbers: np.ndarray) -> None:
    """Fill `lengths`, and `numbers` too unless it is empty."""
    count = 0
    for story in range(len(heads)):
        number, before = heads[story], count
        while number >= 0:
            if len(numbers):
                numbers[count] = number
            number, count = articles[number].previous, count + 1
        lengths[story] = count - before


def file_articles(tables: Tables, numbers: np.ndarray, stories: np.ndarray) -> None:
    """Put articles in stories, and make them the whole lists of those. `numbers` must ascend."""
    articles = tables["articles"]
    articles["story"][numbers] = stories
    tables.touch("articles", numbers)
    order = np.argsort(stories, kind="stable")[np.count_nonzero(stories == 0) :]
    numbers, stories = numbers[order], stories[order]
    is_first, is_last = np.diff(stories, prepend=0) > 0, np.diff(stories, append=0) != 0
    articles["previous"][numbers] = np.where(is_first, -1, np.roll(numbers, 1))
    tables["stories"]["tail"][stories[is_first]] = numbers[is_first]
    tables["stories"]["head"][stories[is_last]] = numbers[is_last]
    tables.touch("stories", stories[is_first])
