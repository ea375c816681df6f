"""Telling a series of routine bulletins from a news event."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ldatransforms.clustering.names.members import UNDATED
from ldatransforms.kernels.hashing import hash_strings
from ldatransforms.text.tokens import rows_of

MIN_ISSUES = 3
_MANY_ISSUES = 6
_DAY = 86_400_000_000
_FIGURE = r"[0-9０-９]+(?:[.,][0-9]+)*"
# A disaster's toll also changes from headline to headline.
_TOLL = (
    r"(?:致|造成)[^0-9]{0,3}[0-9]|(?:遇难|伤亡|罹难)[者人]"
    r"|[0-9][余多]?[人名]?(?:死[^亡]|死$|伤|遇难|罹难|丧生|受伤|失联|失踪|被困|获救|牺牲)"
    r"|(?i:\b(?:kill(?:s|ed|ing)?|dead|toll|injur\w+|missing)\b)"
)
# A running count, of anything but money or time, or a regular reading.
_ROUTINE = (
    r"(?:新增|累计|增至|升至|单日)[^0-9]*[0-9][0-9.]*万?(?:[^0-9.万亿元美%年月天]|$)"
    r"|[0-9][例宗].*(?:新增|累计)|[无零]新增"
    r"|(?:收[盘报涨跌于]|[高低]开|开盘|中间价|[日周]报).*[0-9]|第[0-9]+期"
    r"|(?i:[0-9] (?:\w+ )?new (?:\S+ )?cases|\b(?:clos(?:e|es|ed)|ends?) (?:up|down|at) \S*[0-9])"
)


def is_recurring(offsets: np.ndarray, headlines: pa.StringArray, times: np.ndarray) -> np.ndarray:
    """Whether each group of articles, `offsets[i]` to `offsets[i + 1]`, is largely issues of a bulletin.

    An issue's headline is a form that comes back on several days, or a running count whose figures vary.
    """
    sizes = np.diff(offsets)
    groups = rows_of(offsets)
    wanted = sizes[groups] > 1
    groups, titles, times = groups[wanted], headlines.filter(wanted), times[wanted]
    is_toll = _matches(titles, _TOLL)
    forms = hash_strings(pc.replace_substring_regex(titles, rf"(?:{_FIGURE}|\s)+", "")) + groups.astype(
        np.uint64
    )
    _, forms = np.unique(forms, return_inverse=True)
    # With no date, only other figures show that it is another issue.
    issues = np.where(times == UNDATED, hash_strings(titles).astype(np.int64), times // _DAY)
    is_form = _distinct(forms, issues, len(forms))[forms] >= MIN_ISSUES

    is_count = _matches(titles, _ROUTINE) & ~is_toll
    figures = hash_strings(pc.replace_substring_regex(titles.filter(is_count), r"[^0-9]+", " "))
    is_count &= _distinct(groups[is_count], figures.astype(np.int64), len(sizes))[groups] > 1
    count = np.bincount(groups, (is_form & ~is_toll) | is_count, len(sizes))
    # A long series gathers reports about its subject, and is a series still.
    return (2 * count >= sizes) | ((3 * count >= sizes) & (count >= _MANY_ISSUES))


def _distinct(groups: np.ndarray, values: np.ndarray, count: int) -> np.ndarray:
    pairs = np.sort(groups << 32 | values & 0xFFFFFFFF)
    return np.bincount(pairs[np.diff(pairs, prepend=-1) > 0] >> 32, minlength=count)


def _matches(strings: pa.StringArray, pattern: str) -> np.ndarray:
    return pc.match_substring_regex(strings, pattern).to_numpy(zero_copy_only=False)
