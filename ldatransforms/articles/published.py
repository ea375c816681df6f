"""The time of each article in a block, from the columns that may hold it."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise
from zoneinfo import ZoneInfo

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ldatransforms.articles.dates import (
    evident_order,
    microseconds,
    parse_time,
    possible_orders,
    unknown_zone,
)
from ldatransforms.articles.fields import Fields, competition
from ldatransforms.articles.records import Block, DateOrder
from ldatransforms.articles.settings import ReadSettings
from ldatransforms.articles.values import filled, matches, text_column
from ldatransforms.errors import UserError

UNDATED = np.iinfo(np.int64).min
_DAY = 86_400_000_000
_CLOCK_ALONE = r"^\s*[上下午]*\s*\d\d?:\d\d(:\d\d(\.\d+)?)?\s*([aApP][mM])?\s*$"
_NO_VALUE = r"(?i)^(null|none|nan|nat|n/?a|\\N|-+|无)$"
_DOTTED = re.compile(r"\d\.\d\d?\.\d{4}")


@dataclass(frozen=True)
class Published:
    """Each row's time, in microseconds since 1970 or `UNDATED`, and by row the values that are not dates."""

    times: np.ndarray
    unreadable: dict[int, str]

    def within(self, settings: ReadSettings) -> np.ndarray:
        """Which rows lie between --since and --until."""
        first, last = settings.period
        kept = self.times != UNDATED if first or last else np.ones(len(self.times), bool)
        if first:
            kept &= self.times >= microseconds(first)
        if last:
            kept &= self.times <= microseconds(last)
        return kept


def order_shown(blocks: Iterable[Block], name: str) -> str | None:
    """The first order of day and month that the dates in a column make evident."""
    columns = (text_column(block.columns[name], {}) for block in blocks if name in block.columns)
    return next(
        filter(None, (evident_order(dates.drop_null().unique().to_pylist()) for dates in columns)), None
    )


def _doubt(text: str, zone: ZoneInfo, order: str | None) -> str:
    """What the user could say to make an unreadable date readable."""
    if name := unknown_zone(text, zone, order):
        return f"is in an unknown zone, {name}. Name it with --timezone, as in Asia/Kolkata for India's IST."
    if not order and len(orders := possible_orders(text)) > 1:
        return f"could be in more than one order. Add --date-order {' or --date-order '.join(orders)}."
    return ""


def _parse(
    texts: pa.StringArray, name: str, fields: Fields, elsewhere: DateOrder | None, first: int | None = None
) -> np.ndarray:
    """The times in a block's column, or with `first` in one input's part of it, which starts at that row."""
    zone, order = ZoneInfo(fields.settings.timezone), fields.settings.date_order
    coded = texts.fill_null("").dictionary_encode()
    distinct = coded.dictionary.to_pylist()
    times = {text: parse_time(text, zone, order) for text in distinct}
    unread = [text for text in distinct if times[text] is None]
    if not order and (ambiguous := [text for text in unread if len(possible_orders(text)) > 1]):
        if first is None and len(starts := fields.block.starts) > 1:  # each input has an order of its own
            parts = pairwise([*starts, len(texts)])
            return np.concatenate([_parse(texts[a:b], name, fields, elsewhere, a) for a, b in parts])
        elsewhere = fields.block.record(first or 0).origin.date_order or elsewhere
        order = evident_order(distinct) or (elsewhere(name) if elsewhere else None)
        # Those who write 03.01.2024 put the day first.
        times |= {
            text: parse_time(text, zone, order or ("dmy" if _DOTTED.search(text) else None))
            for text in ambiguous
        }
    doubts = {text: doubt for text in unread if times[text] is None and (doubt := _doubt(text, zone, order))}
    if doubts and len(doubts) >= sum(time is not None for time in times.values()):
        text, doubt = next(iter(doubts.items()))
        where = fields.block.where((first or 0) + texts.index(text).as_py())
        raise UserError(f"{where}: {text[:40]!r} in column {name!r} {doubt}")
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


def read_published(fields: Fields, elsewhere: DateOrder | None) -> Published:
    """Each row's time, from the best-named column that has a value."""
    groups = fields.groups["published"]
    times = np.full(fields.block.rows, UNDATED)
    stated: dict[int, str] = {}
    columns = _with_clocks({name: fields.strings(name) for group in groups for name in group})
    for group in groups:
        # Where a better column says "yesterday", a lesser one is likely to be the time of the crawl.
        open_rows = (times == UNDATED) & fields.rows_for("published", group)
        open_rows[list(stated)] = False
        if not open_rows.any():
            break
        for name in group:
            texts = columns[name]
            parsed = _parse(texts, name, fields, elsewhere)
            read = open_rows & (parsed != UNDATED)
            both = read & (times != UNDATED)
            if (np.abs(parsed[both] - times[both]) >= _DAY).any():
                raise competition(fields.block, "published", group)
            # Where one column has a day and another a time on that day, the maximum is the time.
            times[read] = np.maximum(times[read], parsed[read])
            is_unread = open_rows & (times == UNDATED) & filled(texts)
            unread = np.flatnonzero(is_unread & ~matches(texts, _NO_VALUE, is_unread))
            stated = dict(zip(unread.tolist(), texts.take(unread).to_pylist(), strict=True)) | stated
            if read.any() or group is groups[0]:
                fields.note_use("published", name)
    return Published(times, {row: text for row, text in stated.items() if times[row] == UNDATED})
