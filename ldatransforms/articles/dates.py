"""Times as news sites print them, read without guessing."""

import re
import unicodedata
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta, timezone
from zoneinfo import ZoneInfo

from ldatransforms.articles.zones import UnknownZoneError, stated_zone

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_BARE_EPOCH = datetime(1970, 1, 1)
_EXCEL_EPOCH = datetime(1899, 12, 30)
_MICROSECOND = timedelta(microseconds=1)
_UTC = ZoneInfo("UTC")
_YEARS = range(1800, 2200)

_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]

_ISO = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d|$)|\d{8}T\d{4}")
_YEAR_FIRST = re.compile(
    r"\s*(\d{4})[-/年](\d\d?)[-/月](\d\d?)(?:日 ?|[ _-])(\d\d?)[:-](\d\d)(?:[:-](\d\d))?\s*"
)
_NUMBER = re.compile(r"(?:/date\()?(\d{5,19})(\.\d+)?(?:[+-]\d{4})?(?:\)/)?")
# Ten digits such as 2020040117 are a day and an hour: as epoch seconds they would be in 2033 or later.
_DAY_AND_HOUR = re.compile(r"(?:199|20\d)\d(?:0[1-9]|1[0-2])(?:[0-2]\d|3[01])(?:[01]\d|2[0-3])(?:\d{7})?")
_MONTH = rf"(?P<month>{'|'.join(_MONTHS)})[a-z]*\.?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_DATES = [
    re.compile(pattern)
    for pattern in (
        r"(?<!\d)(?P<year>\d{4}) ?[-/.年] ?(?P<month>\d\d?) ?[-/.月] ?(?P<day>\d\d?)(?:(?!\d)|(?=\d\d:))",
        rf"(?<![\d:]){_DAY}[ -]?(?:of )?{_MONTH},?[ -]?(?P<year>\d{{4}}|\d\d)(?![\d:])",
        rf"\b{_MONTH} ?{_DAY},? (?P<year>\d{{4}})(?!\d)",
        rf"\b{_MONTH} {_DAY}(?= \d\d:\d\d.{{0,14}} (?P<year>\d{{4}})$)",
        r"^(?P<year>\d{4})(?P<month>\d\d)(?P<day>\d\d)(?= )",
        r"(?<!\d)(?P<year>\d\d)年(?P<month>\d\d?)月(?P<day>\d\d?)",
    )
]
_ANY_ORDER = re.compile(r"(?<![\d/-])(?<!\d\.)(\d\d?)([-/.])(\d\d?)\2(\d{4}|\d\d)(?![\d/])")
_CLOCK = re.compile(
    r"(?P<before>上午|下午|午[后後]|凌晨|早上|中午|[晚夜][上间間里裡]?|[ap]m)? ?(?<![\d+])(?P<hour>\d\d?)"
    r"(?:(?:[:时時点點] ?|[.h](?=\d\d(?:\.\d\d)?(?: ?[a-z(]| [+-]|$)))"
    r"(?P<minute>\d\d?)(?:[:分.](?P<second>\d\d?)(?P<fraction>\.\d+)?)?"
    r"|[时時点點](?P<half>半)?|(?= ?[ap]\.?m\b))"
    r" ?(?P<after>[ap]\.?m\b\.?)? ?\(?(?P<zone>[a-z]{1,7}(?![a-z]))? ?"
    r"(?:(?P<sign>[+-])(?P<hours>\d\d?)(?::?(?P<minutes>\d\d))?(?![\d:]))?"
)

# A date stands near the start of its cell; the rest is often a byline.
_LONGEST = 120


def _tidy(text: str) -> str:
    text = text if text.isascii() else unicodedata.normalize("NFKC", text)
    return " ".join(text.lower().split())[:_LONGEST]


def _readings(found: re.Match[str]) -> dict[str, tuple[int, int, int]]:
    """The year, month and day of a date such as 01/02/24, in each order in which it could be one."""
    first, second, third = int(found[1]), int(found[3]), int(found[4])
    readings = {"dmy": (third, second, first), "mdy": (third, first, second)}
    if len(found[1]) == len(found[4]):
        readings["ymd"] = (first, second, third)
    return {order: day for order, day in readings.items() if 1 <= day[1] <= 12 and 1 <= day[2] <= 31}


def possible_orders(text: str) -> list[str]:
    """The orders that a date such as 01/02/2024 could be in. It is empty for a date of any other form."""
    found = _ANY_ORDER.search(text[:_LONGEST])
    return list(_readings(found)) if found else []


def evident_order(texts: Iterable[str]) -> str | None:
    """The order of day and month, if only one suits all the dates, as when one of them is 25/12/2024."""
    orders = [set(possible) for possible in map(possible_orders, texts) if possible]
    common = set.intersection(*orders) if orders else set()
    return common.pop() if len(common) == 1 else None


def _from_number(digits: str, fraction: str) -> datetime | None:
    if len(digits) == 5:
        serial = float(digits + fraction)
        return _EXCEL_EPOCH + timedelta(seconds=round(serial * 86400)) if 20_000 < serial < 70_000 else None
    if len(digits) in (8, 12, 14) and digits.startswith(("19", "20")):
        return datetime.fromisoformat(f"{digits[:8]}T{digits[8:] or '00'}")
    if _DAY_AND_HOUR.fullmatch(digits):
        return datetime.fromisoformat(f"{digits[:8]}T{digits[8:14]}")
    for decimals in (0, 3, 6, 9):
        if 9 <= len(digits) - decimals <= 10:
            whole = int(digits) * 10**6 // 10**decimals
            return _EPOCH + timedelta(microseconds=whole + round(float(fraction or 0) * 10 ** (6 - decimals)))
    return None


def _find_day(text: str, order: str | None) -> tuple[int, int, int, re.Match[str]] | None:
    for pattern in _DATES:
        if found := pattern.search(text):
            month = found["month"]
            number = int(month) if month.isdigit() else _MONTHS.index(month) + 1
            return int(found["year"]), number, int(found["day"]), found
    if found := _ANY_ORDER.search(text):
        readings = _readings(found)
        if len(days := set(readings.values())) == 1:
            return *days.pop(), found
        if order in readings:
            return *readings[order], found
    return None


def _hour(clock: re.Match[str]) -> int:
    """Hours since the day began. "At night at 1" is the next morning, so it gives 25."""
    hour, part = int(clock["hour"]), clock["after"] or clock["before"]
    if not part or hour > 12:
        return hour
    if part.startswith(("晚", "夜")):
        return hour and (hour % 12 + 24 if hour % 12 < 5 else hour + 12)
    is_afternoon = part.startswith(("p", "下午", "午")) or (part == "中午" and hour % 12 < 10)
    return hour % 12 + (12 if is_afternoon else 0)


def _from_words(written: str, text: str, zone: ZoneInfo, order: str | None) -> datetime | None:
    if (dated := _find_day(text, order)) is None:
        return None
    year, month, day, found = dated
    if year < 100 and not found[0].startswith("00"):
        year += 2000 if year < 69 else 1900
    moment = datetime(year, month, day)
    clock = _CLOCK.search(text[found.end() :]) or _CLOCK.search(text[: found.start()])
    if clock is None:
        return moment
    minute, second = int(clock["minute"] or (30 if clock["half"] else 0)), int(clock["second"] or 0)
    if int(clock["hour"]) > 24 or minute > 59 or second > 60:
        return None
    moment += timedelta(0, _hour(clock) * 3600 + minute * 60 + second + float(clock["fraction"] or 0))
    if clock["sign"]:
        offset = timedelta(hours=int(clock["hours"]), minutes=int(clock["minutes"] or 0))
        return moment.replace(tzinfo=timezone(offset if clock["sign"] == "+" else -offset))
    return moment.replace(tzinfo=stated_zone(written, clock["zone"] or "", moment, zone))


def _moment(text: str, zone: ZoneInfo, order: str | None) -> datetime | None:
    try:  # the commonest forms first, for speed
        if _ISO.match(text):
            return datetime.fromisoformat(text)
        if plain := _YEAR_FIRST.fullmatch(text):
            year, month, day, hour, minute, second = map(int, plain.groups("0"))
            return datetime(year, month, day, hour, minute, second)
    except ValueError:
        pass
    tidy = _tidy(text)
    if number := _NUMBER.fullmatch(tidy):
        return _from_number(number[1], number[2] or "")
    return _from_words(text[:_LONGEST], tidy, zone, order)


def unknown_zone(text: str, zone: ZoneInfo, order: str | None) -> str:
    """The name of the zone that keeps `text` from being read, or ""."""
    try:
        _moment(text, zone, order)
    except (ValueError, OverflowError) as error:
        return str(error) if isinstance(error, UnknownZoneError) else ""
    return ""


def parse_time(text: str, zone: ZoneInfo = _UTC, order: str | None = None) -> int | None:
    """Microseconds since 1970, or None unless `text` gives a year, a month and a day.

    `zone` applies where the text states none. `order` is "dmy", "mdy" or "ymd", for dates such as 01/02/24.
    """
    try:
        moment = _moment(text, zone, order)
    except (ValueError, OverflowError):
        return None
    if moment is None or moment.year not in _YEARS:
        return None
    if moment.tzinfo:
        return microseconds(moment)
    # Twice as fast as attaching the zone.
    return (moment - _BARE_EPOCH - (zone.utcoffset(moment) or timedelta())) // _MICROSECOND


def microseconds(moment: datetime) -> int:
    """Microseconds since 1970."""
    return (moment - _EPOCH) // _MICROSECOND
