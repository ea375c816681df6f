"""A Redis stream, read by id from the position that the feed committed."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, replace
from typing import Any
from urllib.parse import urlencode
from zlib import crc32

import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from ldatransforms import progress
from ldatransforms.articles.names import holds_words
from ldatransforms.articles.read import read_messages
from ldatransforms.articles.settings import ReadSettings
from ldatransforms.errors import UserError
from pipelines.feed.sources.broker_address import DEFAULT_GROUP, Address
from pipelines.feed.sources.interface import STEP_BYTES, STEP_RECORDS, Delivery, Marks, Unreachable
from pipelines.feed.sources.losses import report_loss

_MARK = "stream"
_TIMEOUT_SECONDS = 5
# Options that change the form of redis-py's answers. An address shared with a crawler may well have them.
_IGNORED_OPTIONS = ("decode_responses", "legacy_responses")
_PASSING_ERRORS = (
    *(redis.ConnectionError, redis.TimeoutError, redis.exceptions.OutOfMemoryError),
    *(redis.exceptions.ClusterDownError, redis.exceptions.TryAgainError),
)

_Entry = tuple[bytes, dict[bytes, bytes]]


@dataclass(frozen=True)
class _Position:
    """How far a stream has been read, and what it looked like then.

    Attributes:
        last: The id of the last entry read.
        passed: How many entries had ever been added to the stream, up to and including that one.
        added: How many entries had ever been added in all.
        deleted: The highest id that XDEL had removed.
        first: The id of the oldest entry.
        first_checksum, last_checksum: Of the entries `first` and `last`. Where a producer chooses its own
            ids, only these show whether the stream was deleted and made anew.
    """

    last: str = "0-0"
    passed: int = 0
    added: int = 0
    deleted: str = "0-0"
    first: str = "0-0"
    first_checksum: int | None = None
    last_checksum: int | None = None


def _order(entry_id: str) -> tuple[int, ...]:
    return tuple(map(int, entry_id.split("-")))


def _checksum(entry: _Entry) -> int:
    return crc32(b"\0".join(part for field in entry[1].items() for part in field))


def _is_another(stream: dict[str, Any] | None, position: _Position, last: _Entry | None) -> bool:
    """Whether the stream was made anew or rolled back since `position`. `last` is its entry at that id."""
    if stream is None:
        return position.added > 0 or position.last != "0-0"
    added, read = stream["entries-added"], _order(position.last)
    if added < position.added or _order(stream["last-generated-id"].decode()) < read:
        return True
    oldest = _order(stream["first-entry"][0].decode()) if stream["length"] else None
    if oldest is None or oldest > read:
        return added - stream["length"] < position.passed  # it has lost fewer entries than we have read
    if oldest < _order(position.first):
        return True
    if oldest == _order(position.first) and _checksum(stream["first-entry"]) != position.first_checksum:
        return True
    if last is None:  # trimming takes the oldest first, so only XDEL can have taken it
        return _order(stream["max-deleted-entry-id"].decode()) < read
    return position.last_checksum not in (None, _checksum(last))


class RedisSource:
    """Reads a stream and deletes nothing. Its consumer group only shows others how far we have got."""

    unit = "messages"

    def __init__(self, address: Address, reading: ReadSettings, skip_lost: bool) -> None:
        options = {name: value for name, value in address.options.items() if name not in _IGNORED_OPTIONS}
        database, _, stream = address.path.partition("/")
        if not database.isdecimal():
            database, stream = "0", address.path
        database, self._stream = options.pop("db", database), options.pop("stream", stream)
        if not self._stream or "," in address.hosts:
            raise UserError("Name one server and its stream, as in redis://localhost:6379/0/news.")
        self.name = f"redis://{address.hosts}/{database}/{self._stream}"
        self._group: str | None = options.pop("group", DEFAULT_GROUP)
        self._address, self._reading, self._skip_lost = address, reading, skip_lost
        self._position: _Position | None = None
        self._count, self._drained = 500, False
        login = {name: value for name in ("username", "password") if (value := getattr(address, name))}
        with self._errors():
            self._client: Any = redis.Redis.from_url(
                f"{address.scheme}://{address.hosts}/{database}?{urlencode(options | login)}",
                socket_timeout=_TIMEOUT_SECONDS,
                socket_connect_timeout=_TIMEOUT_SECONDS,
                retry=Retry(NoBackoff(), 0),
            )

    def seek(self, marks: Marks) -> None:
        self._position = _Position(**marks[_MARK]) if _MARK in marks else None

    def poll(self) -> Delivery | None:
        before, self._drained = self._position, False
        start = (before or _Position()).last
        if (answer := self._read(start)) is None:
            return None
        stream, entries = answer
        last = entries.pop(0) if entries and entries[0][0].decode() == start else None
        position = self._checked(before or self._start(stream), stream, last)
        if position.last != start:
            entries = []  # they were asked for from a place that the stream no longer has
        else:
            self._drained = not entries
        ids, messages = self._taken(entries)
        if ids:
            checksum, passed = _checksum(entries[len(ids) - 1]), position.passed + len(ids)
            position = replace(position, last=ids[-1], last_checksum=checksum, passed=passed)
        if stream and len(ids) == len(entries) < self._count and (ids or self._drained):
            position = replace(position, passed=position.added)
        if messages:
            self._count = min(STEP_RECORDS, 1 + STEP_BYTES * len(ids) // (1 + sum(map(len, messages))))
        self._position = position
        if position == before:
            return None
        return Delivery(
            [read_messages(messages, self.name, ids, self._reading)] if ids else [],
            {_MARK: asdict(position)},
            max(position.added - position.passed, 0),
            _order(ids[-1])[0] / 1000 if ids else None,
        )

    def _read(self, start: str) -> tuple[dict[str, Any] | None, list[_Entry]] | None:
        """The stream's figures, or None if it is missing, and its entries from `start`, as of one moment.

        Redis refuses a transaction when it is full, and to a user who may only read. So the figures are asked
        for before and after the entries, and if they differ, which is rare, this gives None.
        """
        with self._errors():
            asking = self._client.pipeline(transaction=False).xinfo_stream(self._stream)
            asking.xrange(self._stream, start, count=self._count + 1).xinfo_stream(self._stream)
            answers = asking.execute(raise_on_error=False)
            for answer in answers:
                if isinstance(answer, Exception) and "no such key" not in str(answer):
                    raise answer
        before, entries, after = (None if isinstance(answer, Exception) else answer for answer in answers)
        return (before, entries or []) if before == after and (before or not entries) else None

    def _start(self, stream: dict[str, Any] | None) -> _Position:
        """The position before the oldest entry. What was trimmed before the feed began is not a loss."""
        if stream is None:
            progress.notice(f"{self.name} does not exist yet.")
            return _Position()
        self._require_counts(stream)
        removed = stream["entries-added"] - stream["length"]
        return _Position(passed=removed, deleted=stream["max-deleted-entry-id"].decode())

    def _checked(self, position: _Position, stream: dict[str, Any] | None, last: _Entry | None) -> _Position:
        """`position`, updated from the stream's figures. Reports any entries that were removed unread."""
        if stream is not None:
            self._require_counts(stream)
        added = stream["entries-added"] if stream else 0
        if _is_another(stream, position, last):
            if (unread := position.added - position.passed) > 0:
                report_loss(self.name, f"its history, with {unread:,} messages", self._skip_lost)
            progress.notice(f"{self.name} was deleted or rolled back. Reading it from its start.")
            return replace(self._start(stream), added=added) if stream else _Position()
        if stream is None:
            return position
        deleted, first = stream["max-deleted-entry-id"].decode(), stream["first-entry"]
        removed = added - stream["length"]
        all_read_are_gone = not stream["length"] or _order(first[0].decode()) > _order(position.last)
        if all_read_are_gone and removed > position.passed:
            report_loss(self.name, f"{removed - position.passed:,} messages", self._skip_lost)
            position = replace(position, passed=removed)
        elif deleted != position.deleted and _order(deleted) > _order(position.last):
            report_loss(self.name, f"messages up to {deleted}", self._skip_lost)
        if stream["length"]:
            position = replace(position, first=first[0].decode(), first_checksum=_checksum(first))
        return replace(position, added=added, deleted=deleted)

    def _require_counts(self, stream: dict[str, Any]) -> None:
        if "entries-added" not in stream:
            raise UserError(f"{self.name} needs Redis 7 or later: older ones do not say what they trimmed.")

    def _taken(self, entries: list[_Entry]) -> tuple[list[str], list[bytes]]:
        """The ids and messages of as many entries as fit in one step."""
        ids, messages, size = [], [], 0
        for entry_id, fields in entries:
            if size >= STEP_BYTES:
                break
            ids.append(entry_id.decode())
            messages.append(self._message(fields))
            size += len(messages[-1])
        return ids, messages

    def _message(self, fields: dict[bytes, bytes]) -> bytes:
        """An entry as JSON. Either one of its fields holds that, or its fields are the article's."""
        encoding = self._reading.encoding or "utf-8"
        named = {name.decode(encoding, "surrogateescape"): value for name, value in fields.items()}
        objects = [name for name, value in named.items() if value.lstrip().startswith((b"{", b"[{"))]
        prose = [name for name in named if holds_words(name) or name in self._reading.fields.values()]
        if len(named) == 1 and (not prose or b'"' in next(iter(fields.values()))[:16] and objects):
            return next(iter(fields.values()))
        if len(objects) == 1 and not set(prose) - set(objects) and b'":' in named[objects[0]]:
            return named[objects[0]]
        values = {name: value.decode(encoding, "surrogateescape") for name, value in named.items()}
        return json.dumps(values, ensure_ascii=False).encode(encoding, "surrogateescape")

    def is_drained(self) -> bool:
        return self._drained

    def acknowledge(self, marks: Marks) -> None:
        position = _Position(**marks[_MARK])
        if not self._group or position.last == "0-0":
            return
        # The group is only for show. If this request is lost or Redis is busy, the next one covers it.
        with suppress(redis.RedisError):
            telling = self._client.pipeline(transaction=False)
            telling.xgroup_create(self._stream, self._group, position.last)
            telling.xgroup_setid(self._stream, self._group, position.last, position.passed)
            answer = telling.execute(raise_on_error=False)[-1]
            if isinstance(answer, redis.exceptions.NoPermissionError | redis.ReadOnlyError):
                progress.notice(f"{self.name} may only be read, so no consumer group will show our position.")
                self._group = None

    def close(self) -> None:
        self._client.close()

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        # redis-py finds a wrong option only when it uses it, and may then raise almost anything.
        except (redis.RedisError, TypeError, ValueError, AttributeError, LookupError) as error:
            cause = self._address.without_secrets(error).rstrip(".")
            is_busy = re.search(r"\b(BUSY|MASTERDOWN|LOADING) ", str(error))
            if (is_busy or isinstance(error, _PASSING_ERRORS)) and not isinstance(
                error, redis.AuthenticationError
            ):
                raise Unreachable(cause) from None
            advice = "Check the address and its options"
            if isinstance(error, redis.exceptions.NoPermissionError):
                advice = f"The user needs ~{self._stream} +xinfo +xrange, and outside database 0 also +select"
            raise UserError(f"Cannot read {self.name}: {cause}. {advice}.") from None
