"""The time of each article in a block, from the columns that may hold it."""

from dataclasses import dataclass
from zoneinfo import ZoneInfo

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ldatransforms.articles.dates import evident_order, is_ambiguous, microseconds, parse_time
from ldatransforms.articles.fields import Fields, competition
from ldatransforms.articles.settings import ReadSettings
from ldatransforms.articles.values import filled, matches
from ldatransforms.errors import UserError

UNDATED = np.iinfo(np.int64).min
_DAY = 86_400_000_000
_CLOCK_ALONE = r"^\s*[上下午]*\s*\d\d?:\d\d(:\d\d(\.\d+)?)?\s*([aApP][mM])?\s*$"
_NO_VALUE = r"(?i)^(null|none|nan|nat|n/?a|\\N|-+|无)$"


@dataclass(frozen=True)
class Published:
    """Microseconds since 1970 or `UNDATED`, and by row the values that are no date."""

    times: np.ndarray
    unreadable: dict[int, str]

    def within(self, settings: ReadSettings) -> np.ndarray:
        first, last = settings.period
        kept = self.times != UNDATED if first or last else np.ones(len(self.times), bool)
        if first:
            kept &= self.times >= microseconds(first)
        if last:
            kept &= self.times <= microseconds(last)
        return kept


def _parse(texts: pa.StringArray, name: str, fields: Fields) -> np.ndarray:
    zone, order = ZoneInfo(fields.settings.timezone), fields.settings.date_order
    coded = texts.fill_null("").dictionary_encode()
    distinct = coded.dictionary.to_pylist()
    times = {text: parse_time(text, zone, order) for text in distinct}
    if ambiguous := [text for text in distinct if times[text] is None and is_ambiguous(text)]:
        if order := order or evident_order(distinct):
            times |= {text: parse_time(text, zone, order) for text in ambiguous}
        elif len(ambiguous) >= sum(time is not None for time in times.values()):
            where = fields.block.where(texts.index(ambiguous[0]).as_py())
            raise UserError(
                f"{where}: {ambiguous[0][:40]!r} in column {name!r} could have its day or its month first. "
                "Add --date-order dmy or --date-order mdy."
            )
    parsed = np.array([UNDATED if time is None else time for time in times.values()], np.int64)
    return parsed[coded.indices.to_numpy()]


def _with_clocks(columns: dict[str, pa.StringArray]) -> dict[str, pa.StringArray]:
    """Append a column of bare clock times, such as `time` beside `date`, to the columns of days."""
    for name, clocks in columns.items():
        if len(columns) > 1 and (bare := matches(clocks, _CLOCK_ALONE)).any():
            suffix = pc.if_else(bare, clocks, "")
            return {
                other: days if other == name else _append_clock(days, suffix)
                for other, days in columns.items()
            }
    return columns


def _append_clock(days: pa.StringArray, clocks: pa.StringArray) -> pa.StringArray:
    days = pc.replace_substring_regex(days, r"[T ]00:00:00$", "")
    return pc.utf8_trim_whitespace(pc.binary_join_element_wise(days, clocks, " "))


def read_published(fields: Fields) -> Published:
    """Each row's time, from the best-named column that has a value."""
    groups = fields.groups["published"]
    times = np.full(fields.block.rows, UNDATED)
    stated: dict[int, str] = {}
    columns = _with_clocks({name: fields.strings(name) for group in groups for name in group})
    for group in groups:
        # Past a value such as "yesterday", a lesser column is likely to be the time of the crawl.
        open_rows = (times == UNDATED) & fields.rows_for("published", group)
        open_rows[list(stated)] = False
        if not open_rows.any():
            break
        for name in group:
            texts = columns[name]
            parsed = _parse(texts, name, fields)
            read = open_rows & (parsed != UNDATED)
            both = read & (times != UNDATED)
            if (np.abs(parsed[both] - times[both]) >= _DAY).any():
                raise competition(fields.block, "published", group)
            # Of a day and a time on that day, the time is the later.
            times[read] = np.maximum(times[read], parsed[read])
            unread = np.flatnonzero(
                open_rows & (times == UNDATED) & filled(texts) & ~matches(texts, _NO_VALUE)
            )
            stated = dict(zip(unread.tolist(), texts.take(unread).to_pylist(), strict=True)) | stated
            if read.any() or group is groups[0]:
                fields.note_use("published", name)
    return Published(times, {row: text for row, text in stated.items() if times[row] == UNDATED})
