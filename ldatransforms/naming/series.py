"""Telling a series of routine bulletins from a news event.

Everywhere here, cluster i is the sampled articles `offsets[i]` to `offsets[i + 1]`.
"""

import numpy as np
import pyarrow as pa

from ldatransforms.naming.counts import TOLL, is_running_count
from ldatransforms.naming.echoes import echoes
from ldatransforms.naming.members import UNDATED
from ldatransforms.naming.rhythm import DAY, Rhythm
from ldatransforms.naming.wording import FIGURE, PAIR, Wording
from ldatransforms.text.patterns import matches
from ldatransforms.text.tokens import rows_of

MIN_ISSUES = 3
SUBJECTS = 2  # how many of an article's keywords say what it is about
_MANY_ISSUES = 6
_MIN_NOTICES = 20
_SLOWEST_PACE = 100  # mean days between issues; a yearly ceremony is news
# Dice coefficients at which two headlines are one form, and follow one pattern closely or loosely.
_SAME_FORM, _CLOSE_PATTERN, _SAME_PATTERN = 0.95, 0.5, 0.4
_MANY_DAYS, _MONTH_OF_DAYS = 12, 30


def is_recurring(
    offsets: np.ndarray,
    headlines: pa.StringArray,
    wording: Wording,
    times: np.ndarray,
    subjects: np.ndarray,
    rhythm: Rhythm,
) -> np.ndarray:
    """Whether each cluster is a series. `subjects` holds each article's best keyword ids, padded with -1."""
    sizes, clusters = np.diff(offsets), rows_of(offsets)

    def count(mask: np.ndarray) -> np.ndarray:
        return np.bincount(clusters[mask], minlength=len(sizes))

    figures = _figure_hashes(wording)
    # With no date, only other figures show that a headline is another issue.
    issues = np.where(times == UNDATED, figures, times // DAY)
    likeness = echoes(wording, offsets, issues) * (rhythm.pace <= _SLOWEST_PACE)[clusters]

    is_form = (likeness >= _SAME_FORM) & ((times != UNDATED) | (figures != 0))
    is_form[is_form] = ~matches(headlines.filter(is_form), TOLL)
    is_count = _figures_vary(clusters, figures, np.ones(len(figures), bool))
    is_count[is_count] = is_running_count(headlines.filter(is_count))
    is_count &= _figures_vary(clusters, figures, is_count)
    is_issue = is_count | (is_form & ~rhythm.has_burst[clusters])
    counts, found = count(is_count), count(is_issue)
    is_series = (found == sizes) | ((2 * found >= sizes) & (found >= MIN_ISSUES))
    # A long run of counts attracts unrelated reports, so a third of counts is enough.
    is_series |= (3 * counts >= sizes) & (counts >= _MANY_ISSUES)
    # But many reports on one subject are news, however many counts came with them.
    others = ~is_issue & is_series[clusters]
    reports = _on_one_subject(clusters[others], subjects[others], len(sizes))
    is_series &= ~((reports >= _MANY_ISSUES) & (2 * reports > sizes - found) & (4 * reports >= sizes))

    # An event has its big days. A series goes on for months without any.
    is_steady = rhythm.is_steady & (rhythm.days >= _MANY_ISSUES) & (rhythm.pace <= _SLOWEST_PACE)
    has_pattern = 2 * count(likeness >= _SAME_PATTERN) >= sizes
    is_series |= is_steady & (has_pattern | (rhythm.is_trickle & (rhythm.days >= _MANY_DAYS)))
    # Headlines that stay nearly alike for longer than a tournament lasts are a series, big days or not.
    is_series |= (rhythm.days >= _MONTH_OF_DAYS) & (2 * count(likeness >= _CLOSE_PATTERN) >= sizes)

    is_spread = (rhythm.days == 0) | (rhythm.days >= MIN_ISSUES)
    return is_series | (
        is_spread & (count(_is_notice(wording, offsets)) >= np.maximum(_MIN_NOTICES, sizes / 2))
    )


def _figure_hashes(wording: Wording) -> np.ndarray:
    """A number that stands for each headline's figures, or 0 if it has none."""
    figures = wording.kinds == FIGURE
    sums = np.bincount(wording.headlines[figures], wording.hashes[figures], len(wording.offsets) - 1)
    return sums.astype(np.int64)


def _figures_vary(clusters: np.ndarray, figures: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """For each article, whether those of its cluster in `mask` differ in their figures."""
    one = np.zeros(clusters[-1] + 1, np.int64)
    one[clusters[mask]] = figures[mask]
    return np.bincount(clusters, mask & (figures != one[clusters]))[clusters] > 0


def _is_notice(wording: Wording, offsets: np.ndarray) -> np.ndarray:
    """Whether a headline ends as others do and starts with a name that hardly any has: REED CORP 4TH QTR NET.

    An event's headlines may end alike too, but the words that they start with are all over the others.
    """
    is_shared = wording.uses(offsets)[0] >= MIN_ISSUES
    is_notice = np.diff(wording.offsets) >= 3
    first, last = wording.offsets[:-1][is_notice], wording.offsets[1:][is_notice] - 1
    # Three terms are four Chinese characters, which say about as much as two words.
    ends_alike = is_shared[last] & is_shared[last - 1] & (is_shared[last - 2] | (wording.kinds[last] != PAIR))
    is_notice[is_notice] = ends_alike & ~is_shared[first]
    return is_notice


def _on_one_subject(clusters: np.ndarray, subjects: np.ndarray, count: int) -> np.ndarray:
    """The most articles of each cluster that have one of their `subjects` in common."""
    pairs, uses = np.unique((clusters[:, None] << 32 | subjects)[subjects >= 0], return_counts=True)
    most = np.zeros(count, np.int64)
    np.maximum.at(most, pairs >> 32, uses)
    return most
