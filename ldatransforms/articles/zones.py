"""The time zones that news sites name beside a time."""

import re
from datetime import datetime, timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo

_OFFSETS = {
    -10: "hst",
    -9: "akst",
    -8: "pst akdt",
    -7: "mst pdt",
    -6: "cst mdt",
    -5: "est cdt",
    -4: "edt",
    -3: "brt",
    0: "z ut utc gmt wet 格林尼治 格林威治",
    1: "bst cet wat",
    2: "cest eet sast",
    3: "msk eest",
    5: "pkt",
    7: "ict wib",
    8: "hkt sgt myt pht awst bjt 北京 香港 台北 台湾 台灣 新加坡",
    9: "jst kst 东京 東京 日本 首尔 首爾 韩国 韓國",
    9.5: "acst",
    10: "aest",
    10.5: "acdt",
    11: "aedt",
    12: "nzst",
    13: "nzdt",
}
_REGIONS = {
    "America/New_York": "et eastern 美东 美東 美国东部 美國東部 纽约 紐約 华盛顿 華盛頓",
    "America/Chicago": "ct 美国中部 美國中部",
    "America/Denver": "mt",
    "America/Los_Angeles": "pt pacific 美西 美国西部 美國西部 太平洋",
    "Europe/London": "伦敦 倫敦 英国 英國",
    "Europe/Paris": "巴黎 柏林 中欧 中歐",
    "Europe/Moscow": "莫斯科",
}
_HOURS = {name: hours for hours, names in _OFFSETS.items() for name in names.split()}
_PLACES = {name: region for region, names in _REGIONS.items() for name in names.split()}
_CHINESE = re.compile(
    f"({'|'.join(name for name in _HOURS | _PLACES if not name.isascii())})(?:标准|標準)?[时時][间間]"
)
_FULL_NAME = re.compile(r"\b[A-Z][a-z]+(?:/[A-Z][A-Za-z_]+)+")
_ABBREVIATION = re.compile(r"(?!NYT|CNET|POST|EDIT)[A-Z]{2,4}T")


class UnknownZoneError(ValueError):
    """A time names a zone that could be several, such as IST, or one that is not listed."""


def stated_zone(text: str, word: str, moment: datetime, setting: ZoneInfo) -> tzinfo | None:
    """The zone that `text` names, or None for that of the `setting`. `word` follows its clock time."""
    if "/" in text and (full := _FULL_NAME.search(text)):
        try:
            return ZoneInfo(full[0])
        except KeyError:
            pass
    # CST is China's as well as Chicago's, so a name that the setting's zone uses means that zone.
    if word.upper() == setting.tzname(moment):
        return None
    name = chinese[1] if (chinese := _CHINESE.search(text)) else word
    if name in _HOURS:
        return timezone(timedelta(hours=_HOURS[name]))
    if name in _PLACES:
        return ZoneInfo(_PLACES[name])
    if name == "ist" or (_ABBREVIATION.fullmatch(name.upper()) and name.upper() in text):
        raise UnknownZoneError(name.upper())
    return None
