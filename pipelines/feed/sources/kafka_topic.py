"""A Kafka topic, with every partition read from the offset that the feed committed."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from confluent_kafka import OFFSET_INVALID, Consumer, KafkaError, KafkaException, TopicPartition

from ldatransforms import progress
from ldatransforms.articles.read import read_messages
from ldatransforms.articles.settings import ReadSettings
from ldatransforms.errors import UserError
from pipelines.feed.sources.address import DEFAULT_GROUP, Address
from pipelines.feed.sources.interface import STEP_BYTES, STEP_RECORDS, Delivery, Marks, Unreachable
from pipelines.feed.sources.losses import report_loss

_TIMEOUT_SECONDS = 5
_SECONDS_BETWEEN_SURVEYS = 30
_MESSAGES_AT_ONCE = 100

_DEFAULTS = {
    "group.id": DEFAULT_GROUP,
    "client.id": DEFAULT_GROUP,
    "queued.max.messages.kbytes": 4 * STEP_BYTES >> 10,
    "fetch.queue.backoff.ms": 50,
    "fetch.wait.max.ms": 200,
}
# Exactly-once reading rests on these.
_FIXED = {"enable.auto.commit": False, "auto.offset.reset": "error", "enable.partition.eof": True}
_REFUSALS = (
    KafkaError._AUTHENTICATION,
    KafkaError.SASL_AUTHENTICATION_FAILED,
    KafkaError.TOPIC_AUTHORIZATION_FAILED,
    KafkaError.TOPIC_EXCEPTION,
)


class KafkaSource:
    """Partitions are assigned, not shared with a group. The group's offsets only show others our position."""

    unit = "messages"

    def __init__(self, address: Address, reading: ReadSettings, skip_lost: bool) -> None:
        options = dict(address.options)
        self._topic = options.pop("topic", address.path)
        if not self._topic:
            raise UserError("Name the topic, as in kafka://localhost:9092/news.")
        for name in options.keys() & _FIXED.keys():
            raise UserError(f"The feed sets {name} itself, to read each message once. Leave it out.")
        if address.username:
            if not options.get("security.protocol", "").lower().startswith("sasl"):
                raise UserError("A Kafka login needs its protocol: add ?security.protocol=SASL_SSL.")
            options |= {"sasl.username": address.username, "sasl.password": address.password}
        if "sasl.username" in options and "sasl.mechanism" not in options:
            options.setdefault("sasl.mechanisms", "PLAIN")
        self.name = f"kafka://{address.hosts}/{self._topic}"
        self._address, self._reading, self._skip_lost = address, reading, skip_lost
        self._offsets: dict[int, int] = {}
        self._delivered: dict[int, int] = {}
        self._at_end: dict[int, bool] = {}
        self._trouble: Any = None
        self._next_survey = 0.0
        # The client's own log would repeat every outage, and may quote its settings.
        silent = logging.Logger("librdkafka")
        silent.addHandler(logging.NullHandler())
        ours = {"bootstrap.servers": address.hosts, "error_cb": self._note_trouble, "logger": silent}
        try:
            self._consumer: Any = Consumer(_DEFAULTS | options | _FIXED | ours)
        except KafkaException as error:
            raise self._refusal(error.args[0]) from None

    def seek(self, marks: Marks) -> None:
        self._offsets = {int(partition): offset for partition, offset in marks.items()}
        self._delivered = dict(self._offsets)

    def poll(self) -> Delivery | None:
        with self._errors():
            if time.monotonic() >= self._next_survey:
                self._survey()
            messages = self._consume()
        moved = {
            part: offset for part, offset in self._offsets.items() if offset != self._delivered.get(part)
        }
        if not moved:
            self._raise_trouble()
            return None
        self._delivered |= moved
        places = [f"partition {message.partition()}, offset {message.offset()}" for message in messages]
        values = [message.value() for message in messages]
        sent = messages[-1].timestamp()[1] if messages else -1
        return Delivery(
            [read_messages(values, self.name, places, self._reading)] if messages else [],
            {str(partition): offset for partition, offset in moved.items()},
            self._backlog(),
            sent / 1000 if sent > 0 else None,
        )

    def _survey(self) -> None:
        """Take on the partitions that we are not reading, after checking that our offsets are still there."""
        topic = self._consumer.list_topics(self._topic, _TIMEOUT_SECONDS).topics[self._topic]
        if topic.error is not None:
            raise KafkaException(topic.error)
        self._trouble = None
        for number in sorted(topic.partitions.keys() - self._at_end.keys()):
            partition = TopicPartition(self._topic, number)
            low, high = self._consumer.get_watermark_offsets(partition, _TIMEOUT_SECONDS)
            offset = self._offsets.get(number, low)
            if offset < low:
                report_loss(self.name, f"{low - offset:,} messages of partition {number}", self._skip_lost)
            elif offset > high:
                progress.notice(f"Partition {number} of {self.name} was rolled back. Reading from its start.")
            partition.offset = self._offsets[number] = offset if low <= offset <= high else low
            self._consumer.incremental_assign([partition])
            self._at_end[number] = False
        self._next_survey = time.monotonic() + _SECONDS_BETWEEN_SURVEYS

    def _consume(self) -> list[Any]:
        messages: list[Any] = []
        size, out_of_range = 0, set()
        while size < STEP_BYTES and len(messages) < STEP_RECORDS:
            # While a backlog is being fetched, a short wait makes for fewer and larger steps.
            wait = 0 if all(self._at_end.values()) else 0.05
            if not (found := self._consumer.consume(_MESSAGES_AT_ONCE, wait)):
                break
            for message in found:
                number, error = message.partition(), message.error()
                if error is None:
                    self._offsets[number], self._at_end[number] = message.offset() + 1, False
                    if message.value() is not None:  # a tombstone deletes a key, and is no record
                        messages.append(message)
                        size += len(message)
                elif error.code() == KafkaError._PARTITION_EOF:
                    # Transaction markers have offsets too, so the end may lie past the last message.
                    self._offsets[number] = max(self._offsets[number], message.offset())
                    self._at_end[number] = True
                elif error.code() == KafkaError._AUTO_OFFSET_RESET:
                    out_of_range.add(number)
                else:
                    self._trouble = error
        for number in out_of_range:
            self._consumer.incremental_unassign([TopicPartition(self._topic, number)])
            del self._at_end[number]
            self._next_survey = 0.0
        return messages

    def _backlog(self) -> int:
        backlog = 0
        for number in self._at_end:
            high = self._consumer.get_watermark_offsets(TopicPartition(self._topic, number), cached=True)[1]
            backlog += 0 if high == OFFSET_INVALID else max(high - self._offsets[number], 0)
        return backlog

    def is_drained(self) -> bool:
        return bool(self._next_survey) and all(self._at_end.values())

    def acknowledge(self, marks: Marks) -> None:
        offsets = [TopicPartition(self._topic, int(number), offset) for number, offset in marks.items()]
        # The commit is the record. If this is not heard, the next one will be.
        with suppress(KafkaException):
            self._consumer.commit(offsets=offsets, asynchronous=True)

    def close(self) -> None:
        self._consumer.close()

    def _note_trouble(self, error: Any) -> None:
        # The client mends a single broken connection by itself.
        if error.fatal() or error.code() in _REFUSALS:
            self._trouble = error
        elif error.code() in (KafkaError._ALL_BROKERS_DOWN, KafkaError._SSL):
            self._trouble = self._trouble or error

    def _raise_trouble(self) -> None:
        if (error := self._trouble) is None:
            return
        if error.fatal() or error.code() in _REFUSALS:
            raise self._refusal(error) from None
        self._trouble, self._next_survey = None, 0.0
        raise Unreachable(self._address.without_secrets(error.str())) from None

    def _refusal(self, error: Any) -> UserError:
        cause = self._address.without_secrets(error.str()).rstrip(".")
        return UserError(f"Cannot read {self.name}: {cause}. Check the address and its options.")

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except KafkaException as error:
            # Only a poll hands over the reason, such as a wrong password. Whatever it reads is read again.
            self._consumer.unassign()
            self._offsets, self._at_end = dict(self._delivered), {}
            self._consumer.poll(0)
            self._trouble = self._trouble or error.args[0]
            self._raise_trouble()
