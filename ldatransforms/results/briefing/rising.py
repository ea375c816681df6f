"""Which stories take a larger share of the news than they did."""

from dataclasses import dataclass

import numpy as np

from ldatransforms.results.briefing.index import ArticleIndex
from ldatransforms.results.briefing.window import DAY, WEEK, Window

PAST_PERIODS = 7
# Fewer prove nothing: one press conference can make three articles, and one wire report many reprints.
MIN_ARTICLES, MIN_ORIGINALS = 4, 3
MIN_GROWTH = 2.0
MIN_SCORE = 1.645  # chance alone gives this to one story in twenty
MIN_PAST_ARTICLES = 10
# A collection that covers less of the period before than this has missed a part of the day's cycle.
MIN_PAST_COVERED = 0.5
_ENOUGH_TO_COMPARE = 30


@dataclass(frozen=True)
class Rising:
    """For each story, its articles in `period` and the number that its own past would lead one to expect.

    `score` is in standard deviations, and NaN for a story that is not rising. `unknown` says why none can
    be judged: "no_dates" or "too_little_history".
    """

    period: Window
    articles: np.ndarray
    expected: np.ndarray
    score: np.ndarray
    unknown: str | None = None


def find_rising(index: ArticleIndex, window: Window, counted: np.ndarray) -> Rising:
    """What rises among the `counted` articles of the window.

    If the window has no start, the period is its last day, or its last week or month if a day has too few
    articles to compare.
    """
    if window.start is None:
        nothing = np.full(len(index.stories.ids), np.nan)
        return Rising(window, np.zeros(len(nothing), int), nothing, nothing, "no_dates")
    if window.since is not None:
        return _compare(index, window, counted)
    for length in (DAY, WEEK, 30 * DAY):
        rising = _compare(index, window.last(length), counted)
        if rising.unknown is None and rising.articles.sum() >= _ENOUGH_TO_COMPARE:
            return rising
    return _compare(index, window.last(DAY), counted)


def _compare(index: ArticleIndex, period: Window, counted: np.ndarray) -> Rising:
    """Compare a period with up to `PAST_PERIODS` of its length before it."""
    stories, nothing = index.stories, np.full(len(index.stories.ids), np.nan)
    assert period.since is not None and period.length is not None and period.start is not None
    clustered = (stories.of >= 0) & counted
    inside = np.flatnonzero(clustered & period.holds(index.time))
    articles = stories.count(inside)
    if not len(inside):
        return Rising(period, articles, nothing, nothing)

    periods_ago = np.ceil((period.since - period.credible(index.time)) / period.length)
    past = np.flatnonzero(clustered & (periods_ago >= 1) & (periods_ago <= PAST_PERIODS))
    if period.since - period.start < MIN_PAST_COVERED * period.length or len(past) < MIN_PAST_ARTICLES:
        return Rising(period, articles, nothing, nothing, "too_little_history")

    # Only the periods since a story began count as its past. Averaged over a week in which it mostly did
    # not exist, yesterday's big story would seem to be rising while it fades.
    volumes = np.cumsum(np.bincount(periods_ago[past].astype(int), minlength=PAST_PERIODS + 1))
    age = np.nan_to_num(stories.extreme(np.fmax, past, periods_ago), nan=PAST_PERIODS).astype(int)
    before, volume_before = stories.count(past), volumes[age]
    last_share = stories.count(past[periods_ago[past] == 1]) / max(volumes[1], 1)
    expected = len(inside) * np.maximum(before / volume_before, last_share)

    score = _surprise(articles, before, len(inside) / (len(inside) + volume_before))
    originals = stories.count(inside[~index.is_reprint[inside]])
    has_evidence = (articles >= MIN_ARTICLES) & (originals >= MIN_ORIGINALS)
    is_rising = has_evidence & (articles >= MIN_GROWTH * expected) & (score >= MIN_SCORE)
    return Rising(period, articles, expected, np.where(is_rising, score, np.nan))


def _surprise(now: np.ndarray, before: np.ndarray, share: np.ndarray) -> np.ndarray:
    """Close to `norm.isf(binom.sf(now - 1, now + before, share))`, and 0 where `now` is below its share.

    It is the root of the likelihood-ratio statistic, with a correction for continuity.
    """
    total = now + before
    high, low = now - 0.5, before + 0.5
    with np.errstate(divide="ignore", invalid="ignore"):
        statistic = 2 * (high * np.log(high / (total * share)) + low * np.log(low / (total * (1 - share))))
        return np.where(high > total * share, np.sqrt(np.abs(statistic)), 0.0)
