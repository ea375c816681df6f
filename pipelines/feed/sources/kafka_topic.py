"""A Kafka topic, with every partition read from the offset that the feed committed."""

import re
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple
from zlib import crc32

from confluent_kafka import Consumer, KafkaError, KafkaException, TopicCollection, TopicPartition
from confluent_kafka.admin import AdminClient

from ldatransforms import progress
from ldatransforms.articles.read import read_messages
from ldatransforms.articles.settings import ReadSettings
from ldatransforms.errors import UserError
from pipelines.feed.sources.broker_address import Address
from pipelines.feed.sources.interface import STEP_BYTES, STEP_RECORDS, Delivery, Marks, Unreachable
from pipelines.feed.sources.kafka_settings import client_settings
from pipelines.feed.sources.losses import report_loss

_TIMEOUT_SECONDS = 5
_SECONDS_BETWEEN_SURVEYS = 30
_MESSAGES_AT_ONCE = 100

_REFUSALS = (
    KafkaError._AUTHENTICATION,
    KafkaError.SASL_AUTHENTICATION_FAILED,
    KafkaError.TOPIC_AUTHORIZATION_FAILED,
    KafkaError.TOPIC_EXCEPTION,
)
# librdkafka reports a connection that breaks during the login as a failed login, with only its text to tell.
_BROKEN_CONNECTION = re.compile(
    "transport failure|disconnected|timed out|connection reset|destroy", re.IGNORECASE
)


def _is_refusal(error: Any) -> bool:
    """Whether trying again cannot help, as with a wrong password."""
    is_untrusted = error.code() == KafkaError._SSL and "certificate verify failed" in error.str()
    is_denied = error.code() in _REFUSALS and not _BROKEN_CONNECTION.search(error.str())
    return error.fatal() or is_untrusted or is_denied


class _Place(NamedTuple):
    """The next `offset` to read in a partition, and what shows that the topic is still the same one.

    That is its `topic_id`, and since brokers before 2.8 give none, also the `checksum` of the message at
    offset `last`, which is read again first.
    """

    offset: int
    last: int = -1
    checksum: int = 0
    topic_id: str = ""


class KafkaSource:
    """Reads every partition itself. The consumer group only shows others how far the feed has committed."""

    unit = "messages"

    def __init__(self, address: Address, reading: ReadSettings, skip_lost: bool) -> None:
        self._topic = address.options.get("topic", address.path)
        if not self._topic:
            raise UserError("Name the topic, as in kafka://localhost:9092/news.")
        self.name = f"kafka://{address.hosts}/{self._topic}"
        self._address, self._reading, self._skip_lost = address, reading, skip_lost
        self._places: dict[int, _Place] = {}
        self._delivered: dict[int, _Place] = {}
        self._replaced: set[int] = set()
        self._at_end: dict[int, bool] = {}
        self._trouble: Any = None
        self._last_failure = ""
        self._acknowledged: dict[int, int] = {}
        self._next_survey = 0.0
        try:
            self._consumer: Any = Consumer(client_settings(address) | {"error_cb": self._note_trouble})
            self._admin = AdminClient(client_settings(address))  # a consumer cannot ask for a topic's id
        except KafkaException as error:
            raise self._refusal(error.args[0]) from None

    def seek(self, marks: Marks) -> None:
        self._places = {int(partition): _Place(**mark) for partition, mark in marks.items()}
        self._delivered = dict(self._places)

    def poll(self) -> Delivery | None:
        with self._errors():
            if time.monotonic() >= self._next_survey:
                self._survey()
        messages = self._consume()
        moved = dict(self._places.items() - self._delivered.items())
        if not moved:
            self._raise_trouble()
            return None
        self._delivered |= moved
        places = [f"partition {message.partition()}, offset {message.offset()}" for message in messages]
        values = [message.value() for message in messages]
        sent = messages[-1].timestamp()[1] if messages else -1
        return Delivery(
            [read_messages(values, self.name, places, self._reading)] if messages else [],
            {str(number): place._asdict() for number, place in moved.items()},
            self._backlog(),
            sent / 1000 if sent > 0 else None,
        )

    def _survey(self) -> None:
        """Start on each partition that is not being read, after checking that our offset is still in it."""
        topic = self._consumer.list_topics(self._topic, _TIMEOUT_SECONDS).topics[self._topic]
        if topic.error is not None:
            raise KafkaException(topic.error)
        self._trouble = None
        topic_id = self._topic_id()
        for number in sorted(topic.partitions):
            if self._places.get(number, _Place(0)).topic_id not in ("", topic_id):
                self._replaced.add(number)
                self._drop(number)
            if number in self._at_end:
                continue
            partition = TopicPartition(self._topic, number)
            if not (ends := self._consumer.get_watermark_offsets(partition, _TIMEOUT_SECONDS)):
                raise KafkaException(KafkaError(KafkaError._TIMED_OUT))
            low, high = ends
            place = self._places.get(number, _Place(low))
            if number in self._replaced or place.offset > high:
                progress.notice(f"Partition {number} of {self.name} was replaced. Reading it from its start.")
                self._replaced.discard(number)
                place = _Place(low)
            elif place.offset < low:
                lost = f"{low - place.offset:,} messages of partition {number}"
                report_loss(self.name, lost, self._skip_lost)
                place = _Place(low)
            self._places[number] = place._replace(topic_id=topic_id)
            partition.offset = place.last if place.last >= low else place.offset
            self._consumer.incremental_assign([partition])
            self._at_end[number] = False
        self._next_survey = time.monotonic() + _SECONDS_BETWEEN_SURVEYS

    def _topic_id(self) -> str:
        self._admin.poll(0)  # discards its log
        asked = self._admin.describe_topics(TopicCollection([self._topic]), request_timeout=_TIMEOUT_SECONDS)
        return str(asked[self._topic].result().topic_id)

    def _drop(self, number: int) -> None:
        """Stop reading a partition until the next survey, which is then due."""
        if self._at_end.pop(number, None) is not None:
            self._consumer.incremental_unassign([TopicPartition(self._topic, number)])
        self._next_survey = 0.0

    def _consume(self) -> list[Any]:
        messages: list[Any] = []
        size, astray = 0, set[int]()
        while size < STEP_BYTES and len(messages) < STEP_RECORDS:
            # While a backlog is being fetched, a short wait makes for fewer and larger steps.
            wait = 0 if all(self._at_end.values()) else 0.05
            if not (found := self._consumer.consume(_MESSAGES_AT_ONCE, wait)):
                break
            for message in found:
                # A tombstone deletes a key, and is no record.
                if (
                    message.partition() not in astray
                    and self._pass(message, astray)
                    and message.value() is not None
                ):
                    messages.append(message)
                    size += len(message)
            # A steady trickle never leaves the partitions quiet, so the step ends once it has caught up.
            if messages and not self._backlog():
                break
        for number in astray:
            self._drop(number)
        return messages

    def _pass(self, message: Any, astray: set[int]) -> bool:
        """Move past a message or an event, and say whether it is a new message.

        If the partition no longer matches our place in it, it is added to `astray`, to be surveyed again.
        """
        number, offset, error = message.partition(), message.offset(), message.error()
        if error is None:
            place, checksum = self._places[number], crc32(message.value() or b"")
            if offset >= place.offset:
                self._places[number] = _Place(offset + 1, offset, checksum, place.topic_id)
                self._at_end[number] = False
                return True
            if offset == place.last and checksum != place.checksum:
                self._replaced.add(number)
                astray.add(number)
        elif error.code() == KafkaError._PARTITION_EOF:
            # Transaction markers have offsets too, so the end may lie past the last message.
            place = self._places[number]
            self._places[number] = place._replace(offset=max(place.offset, offset))
            self._at_end[number] = True
        elif error.code() == KafkaError._AUTO_OFFSET_RESET:
            astray.add(number)
        else:
            self._trouble = error
            if number in self._at_end:
                astray.add(number)
        return False

    def _backlog(self) -> int:
        backlog = 0
        for number in self._at_end:
            high = self._consumer.get_watermark_offsets(TopicPartition(self._topic, number), cached=True)[1]
            backlog += max(high - self._places[number].offset, 0)
        return backlog

    def is_drained(self) -> bool:
        return bool(self._next_survey) and all(self._at_end.values())

    def acknowledge(self, marks: Marks) -> None:
        self._acknowledged |= {int(number): mark["offset"] for number, mark in marks.items()}
        offsets = [TopicPartition(self._topic, *place) for place in self._acknowledged.items()]
        # The group's offsets are only for show. If this request is lost, the next one covers it.
        with suppress(KafkaException):
            self._consumer.commit(offsets=offsets, asynchronous=True)

    def close(self) -> None:
        # Closing waits for the last acknowledgement, which a frozen broker would hold up for a minute.
        closing = threading.Thread(target=self._consumer.close, daemon=True)
        closing.start()
        closing.join(_TIMEOUT_SECONDS)

    def _note_trouble(self, error: Any) -> None:
        if _is_refusal(error):
            self._trouble = error
        elif error.code() == KafkaError._ALL_BROKERS_DOWN:
            self._trouble = self._trouble or error
        else:  # the client mends a single broken connection by itself, but this may explain a later outage
            self._last_failure = error.str()

    def _raise_trouble(self) -> None:
        if (error := self._trouble) is None:
            return
        if _is_refusal(error):
            raise self._refusal(error) from None
        # The topic may be made anew meanwhile, so each partition's last message is checked again afterwards.
        self._unassign()
        is_vague = error.code() in (KafkaError._ALL_BROKERS_DOWN, KafkaError._TRANSPORT)
        cause = self._last_failure if is_vague and self._last_failure else error.str()
        self._trouble = None
        raise Unreachable(self._address.without_secrets(cause)) from None

    def _unassign(self) -> None:
        self._consumer.unassign()
        self._at_end, self._next_survey = {}, 0.0

    def _refusal(self, error: Any) -> UserError:
        cause = self._address.without_secrets(error.str()).rstrip(".")
        return UserError(f"Cannot read {self.name}: {cause}. Check the address and its options.")

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except KafkaException as error:
            # The client reports the real cause, such as a wrong password, only during a poll. Unassigning
            # first makes sure that no message is skipped by that poll.
            self._unassign()
            self._consumer.poll(0)
            self._trouble = self._trouble or error.args[0]
            self._raise_trouble()
