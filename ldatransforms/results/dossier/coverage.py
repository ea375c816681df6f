"""The articles of one story, which every part of its dossier quotes from."""

import math
from collections import Counter
from collections.abc import Iterable
from datetime import datetime
from functools import cached_property
from typing import Any

import numpy as np

from ldatransforms.results.briefing.briefing import Briefing
from ldatransforms.results.briefing.index import Level
from ldatransforms.results.briefing.leads import words_of
from ldatransforms.results.briefing.naming import name_clusters
from ldatransforms.results.briefing.window import DAY

Record = dict[str, Any]

_MOST_READ, _LONGEST_TEXT = 1500, 6000
_ROWS_AT_ONCE = 5000
_ENDS = 200


class Coverage:
    """A story's articles up to the briefing's end, oldest first. An article is given by its place here.

    Attributes:
        rows: Each article's row in the result.
        times: Its time, the end of its day if it has no hour, or NaN if its date cannot be believed.
        subtopics: The place of its sub-topic.
        texts: The text of each article that is read. A very large story is sampled evenly through time.
        ends: The start and the end of every article's text, where its credits are.
    """

    def __init__(self, briefing: Briefing, place: int) -> None:
        index = briefing.index
        rows = np.flatnonzero((index.stories.of == place) & briefing.known)
        self.briefing, self.place = briefing, place
        # An article that is dated only to the day must not pass for the first of that day.
        times = briefing.believed[rows]
        times += (DAY - 1) * (index.clock(times) % DAY == 0)
        order = np.lexsort([index.is_reprint[rows], times])
        self.rows, self.times, self.subtopics = rows[order], times[order], index.subtopics.of[rows[order]]
        self.is_reprint = index.is_reprint[self.rows]
        self.table = index.article_table(self.rows)
        self.headlines: list[str] = self.table["headline"].fill_null("").to_pylist()

        texts, self.ends = {}, [("", "")] * len(rows)
        stride, by_row = math.ceil(len(rows) / _MOST_READ), np.argsort(self.rows)
        for first in range(0, len(rows), _ROWS_AT_ONCE):
            articles = by_row[first : first + _ROWS_AT_ONCE]
            segment = index.texts.only(self.rows[articles])
            for n, article in enumerate(articles.tolist()):
                text = segment.text(2 * n + 1).strip()
                self.ends[article] = text[:_ENDS], text[-_ENDS:]
                if article % stride == 0:
                    texts[article] = text[:_LONGEST_TEXT]
        self.texts: dict[int, str] = dict(sorted(texts.items()))

    def __len__(self) -> int:
        return len(self.rows)

    @cached_property
    def headline_words(self) -> list[set[str]]:
        """The rough words of each headline."""
        return [words_of(headline) for headline in self.headlines]

    @cached_property
    def _frequencies(self) -> Counter[str]:
        return Counter(word for words in self.headline_words for word in words)

    def weight(self, words: Iterable[str]) -> float:
        """How much these words tell one part of the story from another. Common ones add little."""
        return sum(math.log((len(self) + 1) / max(self._frequencies[word], 2)) for word in sorted(words))

    def published(self, article: int) -> datetime | None:
        """An article's time as it was given, if that can be believed."""
        return self.briefing.index.moment(self.briefing.believed[self.rows[article]])

    def best_of(self, articles: np.ndarray, level: Level, place: int) -> int:
        """Which of some articles of the cluster at `place` has the headline that best stands for them."""
        usable = np.zeros(len(self.briefing.index), bool)
        usable[self.rows[articles]] = True
        return self.article_at(name_clusters(self.briefing.index, level, np.array([place]), usable).row[0])

    def article_at(self, row: int) -> int:
        """The place of the article at a row of the result."""
        return int(np.flatnonzero(self.rows == row)[0])
