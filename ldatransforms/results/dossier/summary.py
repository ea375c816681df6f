"""What happened, in a few sentences that are taken whole from the articles."""

import math
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from ldatransforms.results.briefing.leads import (
    LEANS_BACK,
    ONLY_THE_OCCASION,
    WHEN,
    is_whole,
    prose,
    words_of,
)
from ldatransforms.results.briefing.window import DAY
from ldatransforms.results.dossier.coverage import Coverage
from ldatransforms.results.dossier.developments import Development

SENTENCES = 6
_OPENING, _WIDEST, _USUAL_WORDS = 1200, 300, 80
# How much of a sentence's words, and of a development's articles, the summary may already have covered.
_MOST_REPEATED, _MOST_TOLD = 0.4, 0.6
_TOLD_BY_NAME, _LEAST_NAMESAKES, _SAME_NEWS = 2, 3, 0.4
_MONTH = r"(?:Jan|Feb|Mar|Apr|May|June?|July?|Aug|Sep|Oct|Nov|Dec)[a-z]*\.?"
_DATE = re.compile(rf"\d+月\d+日|{_MONTH} \d\d?\b|\d+ {_MONTH}")
# Read later, a plan or a state of play misleads.
_SOON_STALE = re.compile(r"目前|尚未|正在协调|预计|即将|或将|截至发稿|\b(?:will|plans to|expected to)\b")
_NOT_A_REPORT = re.compile(
    r"[？！?!]|我们|小编|网友|[讯电]\d|日消息|[(（]记者|记者\w{2,3}报道|^\W|\b(?:I|[Ww]e|[Yy]ou)\b"
)


class Sentence(NamedTuple):
    """A sentence, the article that it is from, and its rough words."""

    text: str
    article: int
    words: set[str]


def summarise(
    coverage: Coverage, developments: Sequence[Development], peaks: Sequence[int]
) -> list[Sentence]:
    """A sentence for the event itself, then one for each peak of coverage and each main development.

    `peaks` has an article of each peak, highest first.
    """
    candidates = {
        article: [
            Sentence(sentence, article, words_of(sentence))
            for sentence in prose(coverage.headlines[article], text[:_OPENING], _WIDEST)
            if is_whole(sentence) and not LEANS_BACK.match(sentence)
        ]
        for article, text in coverage.texts.items()
    }
    told = _the_event(candidates, developments)
    opening = len(told)
    latest, *others = (each.articles for each in _main(developments))
    around_peaks = [np.flatnonzero(abs(coverage.times - coverage.times[peak]) <= DAY) for peak in peaks]
    # A day's peak holds many turns, such as a shooting and the death, so the main ones are told by name.
    largest = sorted(developments, key=lambda each: -len(each.articles))[:_TOLD_BY_NAME]
    named = [_namesakes(coverage, each) for each in largest]
    is_told = np.zeros(len(coverage), bool)
    for articles in [*named, *around_peaks[:1], latest, *around_peaks[1:], *others]:
        if len(told) < SENTENCES and len(articles) and is_told[articles].mean() < _MOST_TOLD:
            sentences = [each for article in articles.tolist() for each in candidates.get(article, [])[:3]]
            found = _telling(coverage, articles, sentences, told)
            told += found
            is_told[articles] |= bool(found)
    return told[:opening] + sorted(told[opening:], key=lambda sentence: sentence.article)


def _namesakes(coverage: Coverage, development: Development) -> np.ndarray:
    """The articles whose headlines say what a sub-topic's name does, or none if few do."""
    name = coverage.headline_words[development.named_for if development.later is None else development.later]
    shared = np.array(
        [coverage.weight(name & coverage.headline_words[each]) for each in development.articles]
    )
    articles: np.ndarray = development.articles[shared >= _SAME_NEWS * coverage.weight(name)]
    return articles if len(articles) >= _LEAST_NAMESAKES else articles[:0]


def _telling(
    coverage: Coverage, articles: np.ndarray, sentences: Sequence[Sentence], told: Sequence[Sentence]
) -> list[Sentence]:
    """The sentence that best says what the headlines of `articles` agree on, and what is not yet `told`."""
    known = set().union(*(old.words for old in told))
    counts = Counter(word for article in articles for word in coverage.headline_words[article] - known)
    weights = {word: count**2 * coverage.weight([word]) for word, count in counts.items()}

    def is_before(sentence: Sentence) -> bool:
        """Whether it is a plan from before the first sentence, which has already told the outcome."""
        return bool(told) and sentence.article < told[0].article and bool(_SOON_STALE.search(sentence.text))

    def is_news(sentence: Sentence) -> bool:
        is_new = coverage.weight(sentence.words & known) < _MOST_REPEATED * coverage.weight(sentence.words)
        says_when = WHEN.search(sentence.text) or _DATE.search(sentence.text)
        return (
            is_new and bool(says_when) and not is_before(sentence) and not _NOT_A_REPORT.search(sentence.text)
        )

    return _best(list(filter(is_news, sentences)), weights)


def _the_event(
    candidates: Mapping[int, list[Sentence]], developments: Sequence[Development]
) -> list[Sentence]:
    """Reports of every development recall the event, so its words and date are those that all share."""
    words: Counter[str] = Counter()
    dates: Counter[str] = Counter()
    for development in developments:
        read = [candidates[article] for article in development.articles.tolist() if article in candidates]
        their_words = (set().union(*(one.words for one in each)) for each in read)
        their_dates = (set(_DATE.findall(" ".join(one.text for one in each))) for each in read)
        for totals, found in ((words, their_words), (dates, their_dates)):
            counts = Counter(chain.from_iterable(found))
            totals.update({item: math.isqrt(100 * count) for item, count in counts.items()})
    # A later sentence that recounts several developments has more of those words, but is not about the start.
    early = [sentence for each in list(candidates.values())[: 5 + len(candidates) // 5] for sentence in each]
    date = max(sorted(dates), key=dates.__getitem__, default=None)
    return _best(
        [sentence for sentence in early if _DATE.findall(sentence.text)[:1] == [date]] or early, words
    )


def _main(developments: Sequence[Development]) -> list[Development]:
    """Largest first, except that the last one of some size leads, since it says how things stand."""
    by_size = sorted(developments, key=lambda development: -len(development.articles))
    sizeable = [each for each in developments if 4 * len(each.articles) >= len(by_size[0].articles)]
    return [sizeable[-1], *(each for each in by_size if each is not sizeable[-1])]


def _best(sentences: Sequence[Sentence], weights: Mapping[str, float]) -> list[Sentence]:
    """The sentence with most weight for its length, if any has weight."""

    def merit(sentence: Sentence) -> float:
        gain = math.fsum(weights.get(word, 0) for word in sentence.words) / (
            _USUAL_WORDS + len(sentence.words)
        )
        gain *= 1 if _DATE.search(sentence.text) else 0.8 if WHEN.search(sentence.text) else 0.6
        gain *= 0.7 if _SOON_STALE.search(sentence.text) else 1
        return gain * (
            0.3 if _NOT_A_REPORT.search(sentence.text) or ONLY_THE_OCCASION.search(sentence.text) else 1
        )

    best = max(sentences, key=merit, default=None)
    return [best] if best is not None and merit(best) > 0 else []
