"""Telling a series of routine bulletins from a news event."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ldatransforms.kernels.hashing import hash_strings
from ldatransforms.naming.counts import TOLL, is_running_count
from ldatransforms.naming.members import UNDATED
from ldatransforms.naming.notices import MIN_NOTICES, are_notices
from ldatransforms.text.patterns import matches
from ldatransforms.text.tokens import rows_of

MIN_ISSUES = 3
SUBJECTS = 2  # how many of an article's keywords say what it is about
_MANY_ISSUES = 6
_DAY = 86_400_000_000
# The most days between issues, on average. A yearly ceremony is news, and so is the odd obituary.
_FORM_PACE, _NOTICE_PACE = 100, 14
_FIGURE = r"[0-9０-９]+(?:[.,][0-9]+)*"


def is_recurring(
    offsets: np.ndarray, headlines: pa.StringArray, times: np.ndarray, subjects: np.ndarray
) -> np.ndarray:
    """Whether each group of articles, `offsets[i]` to `offsets[i + 1]`, is largely issues of a bulletin.

    `subjects` has a row for each article: the ids of its best few keywords, padded with -1.
    """
    sizes = np.diff(offsets)
    groups = rows_of(offsets)
    wanted = sizes[groups] > 1
    groups, titles, times, subjects = (
        groups[wanted],
        headlines.filter(wanted),
        times[wanted],
        subjects[wanted],
    )
    is_count = _is_varying_count(groups, titles)
    is_issue = is_count | _is_form(groups, titles, times)
    counts = np.bincount(groups[is_count], minlength=len(sizes))
    issues = np.bincount(groups[is_issue], minlength=len(sizes))
    is_series = (issues == sizes) | ((2 * issues >= sizes) & (issues >= MIN_ISSUES))
    # A long run of counts gathers stray reports, and is a series still.
    is_series |= (3 * counts >= sizes) & (counts >= _MANY_ISSUES)
    # But many reports on one subject are news, however many counts came with them.
    reports = _on_one_subject(groups[~is_issue], subjects[~is_issue], len(sizes))
    is_series &= ~((reports >= _MANY_ISSUES) & (2 * reports > sizes - issues) & (4 * reports >= sizes))

    large = sizes[groups] >= MIN_NOTICES
    is_steady = _comes_back(groups[large], titles.filter(large), times[large], _NOTICE_PACE)
    for group in np.unique(groups[large][is_steady]):
        is_series[group] |= are_notices(headlines[offsets[group] : offsets[group + 1]].to_pylist())
    return is_series


def _is_form(groups: np.ndarray, titles: pa.StringArray, times: np.ndarray) -> np.ndarray:
    """The same but for its figures on several days."""
    wording = pc.replace_substring_regex(titles, rf"(?:{_FIGURE}|\s)+", "")
    _, forms = np.unique(hash_strings(wording) + groups.astype(np.uint64), return_inverse=True)
    return _comes_back(forms, titles, times, _FORM_PACE) & ~matches(titles, TOLL)


def _comes_back(kinds: np.ndarray, titles: pa.StringArray, times: np.ndarray, pace: int) -> np.ndarray:
    """For each row, whether its kind is out on several days, on average at most `pace` days apart."""
    is_dated, days = times != UNDATED, times // _DAY
    # With no date, only another headline shows that it is another issue.
    issues = _distinct(kinds, np.where(is_dated, days, hash_strings(titles).astype(np.int64)))
    first, last = (np.full(kinds.max(initial=0) + 1, bound) for bound in (np.inf, -np.inf))
    np.minimum.at(first, kinds[is_dated], days[is_dated].astype(float))
    np.maximum.at(last, kinds[is_dated], days[is_dated].astype(float))
    return (issues >= MIN_ISSUES) & ((last - first)[kinds] <= pace * (issues - 1))


def _is_varying_count(groups: np.ndarray, titles: pa.StringArray) -> np.ndarray:
    is_count = is_running_count(titles)
    figures = hash_strings(pc.replace_substring_regex(titles.filter(is_count), r"[^0-9]+", " "))
    is_count[is_count] = _distinct(groups[is_count], figures.astype(np.int64)) > 1
    return is_count


def _on_one_subject(groups: np.ndarray, subjects: np.ndarray, count: int) -> np.ndarray:
    """The most articles of each group that have one of their `subjects` in common."""
    pairs, uses = np.unique((groups[:, None] << 32 | subjects)[subjects >= 0], return_counts=True)
    most = np.zeros(count, np.int64)
    np.maximum.at(most, pairs >> 32, uses)
    return most


def _distinct(kinds: np.ndarray, values: np.ndarray) -> np.ndarray:
    """For each row, how many different values its kind has."""
    pairs = np.sort(kinds << 32 | values & 0xFFFFFFFF)
    return np.bincount(pairs[np.diff(pairs, prepend=-1) > 0] >> 32)[kinds]
