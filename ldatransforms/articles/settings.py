"""How inputs are read."""

import codecs
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from zoneinfo import ZoneInfo

from ldatransforms.errors import UserError

FIELDS = ("id", "title", "text", "published", "source", "url")
DATE_ORDERS = ("dmy", "mdy", "ymd")
QUOTES = ("csv", "text")


@dataclass(frozen=True)
class ReadSettings:
    """What cannot be told from an input itself.

    `fields` maps one of `FIELDS` to the input's column for it, or to "" for none. `columns` names the
    columns of a table without a header row. `timezone` is the zone of times that state none, and
    `date_order` says what 01/02/2024 means. `since` and `until` are ISO dates or times; both are inclusive.
    `table` picks the table of a database. `quotes` says whether a CSV file's quotes enclose cells ("csv") or
    are part of their text ("text").
    """

    fields: Mapping[str, str] = field(default_factory=dict, hash=False)
    encoding: str | None = None
    timezone: str = "Asia/Shanghai"
    since: str | date | None = None
    until: str | date | None = None
    columns: Sequence[str] = ()
    date_order: str | None = None
    table: str | None = None
    quotes: str | None = None

    def __post_init__(self) -> None:
        # A pandas frame may number its columns.
        columns = {name: "" if column is None else str(column) for name, column in self.fields.items()}
        object.__setattr__(self, "fields", columns)
        object.__setattr__(self, "columns", tuple(self.columns))
        for name in self.fields:
            if name not in (*FIELDS, "label"):
                raise UserError(f"There is no field {name!r}. The fields are {', '.join(FIELDS)} and label.")
        if self.date_order not in (None, *DATE_ORDERS):
            raise UserError(f"The date order is dmy, mdy or ymd, not {self.date_order!r}.")
        if self.quotes not in (None, *QUOTES):
            raise UserError(f"Quotes are csv or text, not {self.quotes!r}.")
        if self.encoding is not None:
            try:
                b"x   ".decode(self.encoding, "ignore")
                codecs.getincrementaldecoder(self.encoding)
            except (LookupError, ValueError):
                raise UserError(f"Unknown encoding {self.encoding!r}. Try utf-8, gb18030 or big5.") from None
        try:
            ZoneInfo(self.timezone)
        except (KeyError, ValueError, OSError):
            raise UserError(f"Unknown time zone {self.timezone!r}. Use a name such as Asia/Tokyo.") from None
        first, last = self.period
        if first and last and first > last:
            raise UserError(f"--since {self.since} is after --until {self.until}.")

    @property
    def period(self) -> tuple[datetime | None, datetime | None]:
        """The first and last moments to keep. A bare date as `until` covers its whole day."""
        whole_day = timedelta(days=1, microseconds=-1) if len(str(self.until)) <= 10 else timedelta()
        first, last = self._moment("--since", self.since), self._moment("--until", self.until)
        return first, last and last + whole_day

    def _moment(self, option: str, value: str | date | None) -> datetime | None:
        if value is None:
            return None
        try:
            moment = datetime.fromisoformat(str(value))
        except ValueError:
            raise UserError(f"{option} takes 2024-03-01 or 2024-03-01T08:00, not {value!r}.") from None
        return moment if moment.tzinfo else moment.replace(tzinfo=ZoneInfo(self.timezone))
