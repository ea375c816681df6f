"""Against a real broker, which all these tests share."""

import socket
import socketserver
import threading
import time
import uuid
from contextlib import suppress

import pytest
from confluent_kafka import Consumer, Producer, TopicPartition
from confluent_kafka.admin import AdminClient, NewPartitions

from benchmarks.crawlers import topic_crawler
from benchmarks.kills import faults, survive_kills
from ldatransforms import progress
from ldatransforms.errors import UserError
from ldatransforms.results import open_results
from pipelines.feed import retrying
from pipelines.feed.sources import kafka_topic
from pipelines.feed.sources.interface import Unreachable
from tests.kafka_broker import PASSWORD, USER, kafka_broker
from tests.pipelines.feed.feeding import following, ids, message, records, stored_ids, until
from tests.pipelines.feed.sources.messages import NEWS, check_restart, send
from tests.servers import eventually

SASL = {"security.protocol": "SASL_PLAINTEXT"}


@pytest.fixture(scope="module")
def broker(tmp_path_factory):
    with kafka_broker(tmp_path_factory.mktemp("kafka")) as started:
        yield started


@pytest.fixture
def admin(broker):
    return AdminClient({"bootstrap.servers": broker.hosts["OPEN"], "log_level": 0})


@pytest.fixture
def name():
    return f"news-{uuid.uuid4().hex[:8]}"


@pytest.fixture
def topic(broker, name):
    with topic_crawler(broker.hosts["OPEN"], name) as crawler:
        yield crawler


def drained(reader):
    """The ids that can be read, in order. A new topic may take a moment to be served."""
    found = []

    def attempt():
        try:
            reader.drain()
        finally:
            found.extend(ids(reader.articles))

    eventually(attempt, (Unreachable,))
    return sorted(found, key=int)


def test_a_restart_goes_on_from_the_marks_not_from_what_was_delivered(topic, read):
    check_restart(topic, read)


@pytest.mark.parametrize("listener", ["LOGIN", "TLS"])
def test_a_login_works_and_a_wrong_password_is_neither_retried_nor_shown(
    broker, topic, name, read, monkeypatch, listener
):
    tls = {"security.protocol": "SASL_SSL", "sasl.mechanisms": "SCRAM-SHA-512"}
    options = SASL if listener == "LOGIN" else tls | {"ssl.ca.location": str(broker.certificate)}
    send(topic, NEWS)
    address = f"kafka://{USER}:{PASSWORD}@{broker.hosts[listener]}/{name}"
    assert drained(read(address, **options)) == ids(NEWS)
    monkeypatch.setattr(kafka_topic, "_TIMEOUT_SECONDS", 1)
    with pytest.raises(UserError, match="Authentication failed") as caught:
        drained(read(address.replace(PASSWORD, "dummy-wrong"), **options))
    assert "dummy" not in str(caught.value)
    if listener == "TLS":
        with pytest.raises(UserError, match="certificate verify failed"):
            drained(read(address, **tls))


@pytest.mark.parametrize("request_kind", [17, 36], ids=["SaslHandshake", "SaslAuthenticate"])
def test_a_connection_lost_during_the_login_is_not_a_wrong_password(broker, read, monkeypatch, request_kind):
    cuts = []

    class Relay(socketserver.StreamRequestHandler):
        def handle(self):
            with socket.create_connection(tuple(broker.hosts["LOGIN"].split(":"))) as real, suppress(OSError):
                answers = real.makefile("rb")
                while int.from_bytes((request := frame(self.rfile))[4:6]) != request_kind and request:
                    real.sendall(request)
                    self.wfile.write(frame(answers))
                cuts.append(request)

    def frame(stream):
        return (size := stream.read(4)) + stream.read(int.from_bytes(size))

    monkeypatch.setattr(kafka_topic, "_TIMEOUT_SECONDS", 1)
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Relay) as relay:
        threading.Thread(target=relay.serve_forever, args=(0.02,), daemon=True).start()
        source = read(f"kafka://{USER}:{PASSWORD}@127.0.0.1:{relay.server_address[1]}/news", **SASL).source
        try:
            while len(cuts) < 2:
                with pytest.raises(Unreachable):
                    source.poll()
        finally:
            relay.shutdown()


def test_aborted_and_open_transactions_are_not_read(broker, topic, name, read):
    producer = Producer({"bootstrap.servers": broker.hosts["OPEN"], "transactional.id": name})
    producer.init_transactions(60)

    def begin(some):
        producer.begin_transaction()
        for number, record in enumerate(some):
            producer.produce(name, message(record), partition=number % 2)
        producer.flush()

    reader, found = read(topic.address), []
    for some, end in [(NEWS[:5], producer.commit_transaction), (NEWS[5:10], producer.abort_transaction)]:
        begin(some)
        end(60)
    begin(NEWS[10:15])
    until(lambda: found.extend(drained(reader)) or found == ids(NEWS[:5]))
    reader.restart()
    assert drained(reader) == []
    producer.commit_transaction(60)
    until(lambda: found.extend(drained(reader)) or len(found) >= 10)
    reader.restart()
    assert sorted(found + drained(reader), key=int) == ids(NEWS[:5] + NEWS[10:15])


def test_a_compacted_topic_is_neither_a_loss_nor_a_new_topic(broker, name, read):
    config = {"cleanup.policy": "compact", "segment.ms": "1", "min.cleanable.dirty.ratio": "0"}
    with topic_crawler(broker.hosts["OPEN"], name, 1, **config) as topic:

        def keyed(some, key):
            for record in some:
                topic.client.produce(name, record and message(record), key)
                topic.client.flush()
                time.sleep(0.01)

        keyed(NEWS[:3], "a")
        reader = read(topic.address)
        assert drained(reader)[-1] == "2"
        keyed(NEWS[3:6], "a")
        keyed([None], "deleted")
        keyed(NEWS[6:7], "b")
        (watcher := read(topic.address)).marks = {}
        until(lambda: watcher.marks.clear() or watcher.restart() or drained(watcher) == ["5", "6"])
        with progress.noticed_by((notices := []).append):
            reader.restart()
            assert (drained(reader), reader.rejected, notices) == (["5", "6"], [], [])


def test_partitions_that_are_added_are_read_from_their_start(topic, admin, name, read, monkeypatch):
    monkeypatch.setattr(kafka_topic, "_SECONDS_BETWEEN_SURVEYS", 0.1)
    send(topic, NEWS[:8])
    reader, found = read(topic.address), []
    assert drained(reader) == ids(NEWS[:8])
    admin.create_partitions([NewPartitions(name, 6)])[name].result()
    until(lambda: len(topic.client.list_topics(name, 10).topics[name].partitions) == 6)
    for number, record in enumerate(NEWS[8:20]):
        topic.client.produce(name, message(record), partition=number % 6)
    topic.client.flush()
    until(lambda: found.extend(drained(reader)) or len(found) >= 12)
    assert sorted(found, key=int) == ids(NEWS[8:20])


def test_messages_that_were_dropped_unread_stop_the_feed(topic, admin, name, read):
    send(topic, NEWS[:4])
    drained(reader := read(topic.address))
    reader.restart()
    send(topic, NEWS[4:16])
    for done in admin.delete_records([TopicPartition(name, 0, 3)]).values():
        done.result()
    with pytest.raises(UserError, match="dropped 2 messages of partition 0"):
        reader.drain()
    reader.restart(skip_lost=True)
    assert drained(reader) == ids(NEWS[5:8] + NEWS[9:16])


def test_the_group_shows_what_was_committed(broker, topic, name, read):
    send(topic, NEWS[:9])
    drained(read(topic.address + "?group.id=mine"))
    watcher = Consumer({"bootstrap.servers": broker.hosts["OPEN"], "group.id": "mine"})
    partitions = [TopicPartition(name, number) for number in range(4)]
    until(lambda: [found.offset for found in watcher.committed(partitions, 30)] == [3, 2, 2, 2])
    watcher.close()


@pytest.mark.parametrize(("count", "restart"), [(8, True), (30, True), (30, False)])
def test_a_topic_that_was_made_anew_is_read_from_its_start(
    broker, topic, admin, name, read, monkeypatch, count, restart
):
    monkeypatch.setattr(kafka_topic, "_SECONDS_BETWEEN_SURVEYS", 0.5)
    send(topic, NEWS[:16])
    drained(reader := read(topic.address))
    admin.delete_topics([name])[name].result()
    with topic_crawler(broker.hosts["OPEN"], name) as remade:
        send(remade, NEWS[-count:])
    if restart:  # with the marks of an earlier release, or of an old broker, which have no id
        reader.marks = {
            number: {name: mark[name] for name in ("offset", "last", "checksum")}
            for number, mark in reader.marks.items()
        }
        reader.restart()
    found = []
    until(lambda: found.extend(drained(reader)) or set(found) == set(ids(NEWS[-count:])))


def test_settings_pass_through_and_are_checked(broker, read):
    address = f"kafka://{broker.hosts['OPEN']}/news"
    with pytest.raises(UserError, match="fetch.wait.max.ms"):
        read(address, **{"fetch.wait.max.ms": "-7"})
    with pytest.raises(UserError, match="sets enable.auto.commit itself"):
        read(address + "?enable.auto.commit=true")
    with pytest.raises(UserError, match="security.protocol"):
        read(address.replace("//", "//user:dummy@"))


def test_a_feed_outlives_a_restart_of_the_broker(broker, topic, name, read, tmp_path, monkeypatch):
    monkeypatch.setattr(retrying, "_LONGEST_SECONDS", 1)
    address, notices = f"kafka://{USER}:{PASSWORD}@{broker.hosts['LOGIN']}/{name}", []
    send(topic, records()[:30])
    (other := read(topic.address)).drain()
    with progress.noticed_by(notices.append), following(address, tmp_path / "out", client=SASL) as steps:
        until(lambda: steps and steps[-1].articles_total == 30)
        send(topic, records()[30:45])
        broker.kill()
        until(lambda: any("Cannot reach" in line for line in notices))
        # With an acknowledgement still to send, the client would wait 45 s for the broker when it closes.
        other.source.acknowledge(other.marks)
        threads = set(threading.enumerate())
        other.source.close()
        assert not [thread for thread in set(threading.enumerate()) - threads if "close" in thread.name]
        broker.start()
        send(topic, records()[45:60])
        until(lambda: steps[-1].articles_total == 60)
    assert sorted(stored_ids(open_results(tmp_path / "out"))) == sorted(ids(records()[:60]))
    assert steps[-1].repeats_total == 0 and "dummy" not in repr(notices)


def test_kills_lose_and_double_nothing(topic, tmp_path):
    sent = survive_kills(topic, tmp_path / "out", kills=3, seed=5)
    assert not any(faults(tmp_path / "out", sent).values())


def test_a_step_does_not_wait_for_a_steady_trickle_to_pause(topic, read, monkeypatch):
    """Each fetch of the consumer is followed by another message, so the topic is never quiet."""
    reader, sent = read(topic.address), iter(NEWS[1:])
    send(topic, NEWS[:1])
    assert drained(reader) == ids(NEWS[:1])
    consumer = reader.source._consumer

    class Busy:
        def __getattr__(self, name):
            return getattr(consumer, name)

        def consume(self, _count, _wait):
            send(topic, [next(sent)])
            while not (found := consumer.poll(10)) or found.error():
                pass
            return [found]

    monkeypatch.setattr(reader.source, "_consumer", Busy())
    assert ids(reader.step()[0]) == ids(NEWS[1:2])
