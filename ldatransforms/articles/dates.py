"""Times as news sites print them, read without guessing."""

import re
import unicodedata
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_BARE_EPOCH = datetime(1970, 1, 1)
_EXCEL_EPOCH = datetime(1899, 12, 30)
_MICROSECOND = timedelta(microseconds=1)
_YEARS = range(1800, 2200)

_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_ZONE_HOURS = {
    **dict.fromkeys(("z", "ut", "utc", "gmt"), 0),
    "est": -5,
    "edt": -4,
    "cst": -6,
    "cdt": -5,
    "mst": -7,
    "mdt": -6,
    "pst": -8,
    "pdt": -7,
    "bst": 1,
    "cet": 1,
    "cest": 2,
    "hkt": 8,
    "sgt": 8,
    "jst": 9,
    "kst": 9,
    "aest": 10,
    "aedt": 11,
}

_ISO = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d|$)|\d{8}T\d{4}")
_YEAR_FIRST = re.compile(r"\s*(\d{4})[-/年](\d\d?)[-/月](\d\d?)(?:日 ?| )(\d\d?):(\d\d)(?::(\d\d))?\s*")
_NUMBER = re.compile(r"(?:/date\()?(\d{5,19})(\.\d+)?(?:[+-]\d{4})?(?:\)/)?")
_MONTH = rf"(?P<month>{'|'.join(_MONTHS)})[a-z]*\.?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_DATES = [
    re.compile(pattern)
    for pattern in (
        r"(?<!\d)(?P<year>\d{4}) ?[-/.年] ?(?P<month>\d\d?) ?[-/.月] ?(?P<day>\d\d?)(?:(?!\d)|(?=\d\d:))",
        rf"(?<![\d:]){_DAY}[ -]?(?:of )?{_MONTH},?[ -]?(?P<year>\d{{4}}|\d\d)(?![\d:])",
        rf"\b{_MONTH} ?{_DAY},? (?P<year>\d{{4}})(?!\d)",
        rf"\b{_MONTH} {_DAY}(?= \d\d:\d\d.{{0,14}} (?P<year>\d{{4}})$)",
        r"(?<![\d.])(?P<day>\d\d?)\.(?P<month>\d\d?)\.(?P<year>\d{4})(?!\d)",
        r"^(?P<year>\d{4})(?P<month>\d\d)(?P<day>\d\d)(?= )",
        r"(?<!\d)(?P<year>\d\d)年(?P<month>\d\d?)月(?P<day>\d\d?)",
    )
]
_EITHER_ORDER = re.compile(r"(?<![\d/-])(\d\d?)(?:/(\d\d?)/(\d{4}|\d\d)|-(\d\d?)-(\d{4}))(?![\d/])")
_CLOCK = re.compile(
    r"(?P<before>上午|下午|凌晨|早上|中午|晚上|晚间|傍晚|[ap]m)? ?(?<![\d+])(?P<hour>\d\d?)"
    r"(?:[:时時点點] ?(?P<minute>\d\d?)(?:[:分](?P<second>\d\d?)(?P<fraction>\.\d+)?)?"
    r"|[时時点點]|(?= ?[ap]\.?m\b))"
    r" ?(?P<after>[ap]\.?m\b\.?)? ?\(?(?P<zone>[a-z]{1,4}(?![a-z]))? ?"
    r"(?:(?P<sign>[+-])(?P<hours>\d\d?)(?::?(?P<minutes>\d\d))?(?![\d:]))?"
)
_AFTERNOON = ("p", "下午", "晚", "傍晚")

# A date stands near the start of its cell; the rest is often a byline.
_LONGEST = 120


def _tidy(text: str) -> str:
    text = text if text.isascii() else unicodedata.normalize("NFKC", text)
    return " ".join(text.lower().split())[:_LONGEST]


def _either_order(text: str) -> tuple[int, int] | None:
    """The first two numbers of a date such as 01/02/2024."""
    found = _EITHER_ORDER.search(text[:_LONGEST])
    return (int(found[1]), int(found[2] or found[4])) if found else None


def is_ambiguous(text: str) -> bool:
    """Whether `text` is a date only once the order of day and month is known."""
    pair = _either_order(text)
    return pair is not None and max(pair) <= 12


def evident_order(texts: Iterable[str]) -> str | None:
    """The order, "dmy" or "mdy", if dates such as 25/12/2024 show one and none shows the other."""
    pairs = filter(None, map(_either_order, texts))
    orders = {"dmy" if first > 12 else "mdy" for first, second in pairs if (first > 12) != (second > 12)}
    return orders.pop() if len(orders) == 1 else None


def _from_number(digits: str, fraction: str) -> datetime | None:
    if len(digits) == 5:
        serial = float(digits + fraction)
        return _EXCEL_EPOCH + timedelta(seconds=round(serial * 86400)) if 20_000 < serial < 70_000 else None
    if len(digits) in (8, 12, 14) and digits.startswith(("19", "20")):
        return datetime.fromisoformat(f"{digits[:8]}T{digits[8:] or '00'}")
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
    if found := _EITHER_ORDER.search(text):
        first, second, year = (int(part) for part in found.groups() if part)
        if first > 12 or (second <= 12 and order == "dmy"):
            return year, second, first, found
        if second > 12 or order == "mdy" or first == second:
            return year, first, second, found
    return None


def _stated_zone(clock: re.Match[str], moment: datetime, zone: ZoneInfo) -> tzinfo | None:
    if clock["sign"]:
        offset = timedelta(hours=int(clock["hours"]), minutes=int(clock["minutes"] or 0))
        return timezone(offset if clock["sign"] == "+" else -offset)
    name = clock["zone"]
    if name == "et":
        return ZoneInfo("America/New_York")
    # CST is China's as well as Chicago's, so the zone of the settings has the first claim on a name.
    if name in _ZONE_HOURS and name.upper() != zone.tzname(moment):
        return timezone(timedelta(hours=_ZONE_HOURS[name]))
    return None


def _from_words(text: str, zone: ZoneInfo, order: str | None) -> datetime | None:
    if (dated := _find_day(text, order)) is None:
        return None
    year, month, day, found = dated
    if year < 100 and not found[0].startswith("00"):
        year += 2000 if year < 69 else 1900
    moment = datetime(year, month, day)
    clock = _CLOCK.search(text[found.end() :]) or _CLOCK.search(text[: found.start()])
    if clock is None:
        return moment
    hour = int(clock["hour"])
    if (half := clock["after"] or clock["before"]) and hour <= 12:
        hour = hour % 12 + 12 * (half.startswith(_AFTERNOON) or half == "中午" and hour != 11)
    minute, second = int(clock["minute"] or 0), int(clock["second"] or 0)
    if hour > 24 or minute > 59 or second > 60:
        return None
    moment += timedelta(0, hour * 3600 + minute * 60 + second + float(clock["fraction"] or 0))
    return moment.replace(tzinfo=_stated_zone(clock, moment, zone))


def _moment(text: str, zone: ZoneInfo, order: str | None) -> datetime | None:
    try:  # the commonest forms first, for speed
        if _ISO.match(text):
            return datetime.fromisoformat(text)
        if plain := _YEAR_FIRST.fullmatch(text):
            year, month, day, hour, minute, second = map(int, plain.groups("0"))
            return datetime(year, month, day, hour, minute, second)
    except ValueError:
        pass
    text = _tidy(text)
    if number := _NUMBER.fullmatch(text):
        return _from_number(number[1], number[2] or "")
    return _from_words(text, zone, order)


def parse_time(text: str, zone: ZoneInfo, order: str | None = None) -> int | None:
    """Microseconds since 1970, or None unless `text` gives a year, a month and a day.

    `zone` applies where the text states none. `order` is "dmy" or "mdy", for dates such as 01/02/2024.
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
    return (moment - _EPOCH) // _MICROSECOND
