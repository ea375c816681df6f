import json
import time
from urllib.parse import quote

import pytest

from benchmarks.crawlers import CRAWLERS, kafka_crawler, redis_crawler, redis_server
from ldatransforms import progress
from ldatransforms.articles.settings import ReadSettings
from ldatransforms.errors import UserError
from ldatransforms.results import open_results
from pipelines.feed import retrying
from pipelines.feed.sources import kafka_topic
from pipelines.feed.sources.address import open_source, read_client_options
from pipelines.feed.sources.broker_address import parse_address
from pipelines.feed.sources.interface import Unreachable
from tests.pipelines.feed.feeding import Reader, catch_up, following, ids, message, records, stored_ids, until
from tests.servers import free_ports

NEWS = [{"id": str(number), "title": f"第{number}号台风登陆"} for number in range(40)]
PASSWORD = "dummy/p@ss:word?"


@pytest.fixture
def read():
    readers = []

    def reader(address, **client):
        readers.append(
            Reader(lambda skip_lost=False: open_source(address, ReadSettings(), client, skip_lost))
        )
        return readers[-1]

    yield reader
    for opened in readers:
        opened.source.close()


@pytest.fixture
def stream(tmp_path):
    with redis_crawler(tmp_path) as crawler:
        yield crawler


@pytest.fixture
def topic(tmp_path):
    with kafka_crawler(tmp_path) as crawler:
        yield crawler


def send(crawler, some):
    crawler.send([message(record) for record in some])


@pytest.mark.parametrize("kind", ["redis", "kafka"])
def test_a_restart_goes_on_from_the_marks_not_from_what_was_delivered(tmp_path, read, kind):
    with CRAWLERS[kind](tmp_path) as crawler:
        send(crawler, NEWS[:10])
        crawler.send([b"\xff broken"])
        reader = read(crawler.address)
        assert sorted(reader.drain()) == ids(NEWS[:10])
        assert [row["raw"] for row in reader.rejected] == [b"\xff broken"]
        send(crawler, NEWS[10:])
        until(reader.source.poll)
        reader.restart()
        assert sorted(reader.drain()) == ids(NEWS[10:])


def test_a_redis_entry_is_json_or_the_articles_own_fields(stream, read):
    entries = [
        {"body": message(NEWS[0])},
        {"spider": "sina", "item": message(NEWS[1])},
        {"id": "2", "title": "{专题}台风", "tags": '{"a": 1}'},
        {"title": "台风"},
    ]
    for entry in entries:
        stream.client.xadd("news", entry)
    reader = read(stream.address)
    reader.drain()
    assert [row["title"] for row in reader.articles] == [
        NEWS[0]["title"],
        NEWS[1]["title"],
        "{专题}台风",
        "台风",
    ]


def test_the_redis_group_shows_only_what_was_acknowledged(stream, read):
    send(stream, NEWS[:10])
    reader = read(stream.address)
    reader.drain()
    send(stream, NEWS[10:15])
    assert reader.source.poll()
    (group,) = stream.client.xinfo_groups("news")
    assert (group["name"], group["lag"], stream.client.xlen("news")) == (b"newstopics", 5, 15)


def test_trimming_what_was_read_or_came_before_is_no_loss(stream, read):
    send(stream, NEWS[:10])
    stream.client.xtrim("news", 5, approximate=False)
    reader = read(stream.address)
    assert reader.drain() == ids(NEWS[5:10])
    stream.client.xdel("news", stream.client.xrevrange("news", count=1)[0][0])
    send(stream, NEWS[10:20])
    stream.client.xtrim("news", 10, approximate=False)
    assert reader.drain() == ids(NEWS[10:20])
    stream.client.delete("news")
    stream.client.xadd("news", NEWS[20], id="1-1")
    assert reader.drain() == ["20"]


@pytest.mark.parametrize("restart", [False, True])
@pytest.mark.parametrize(
    "remade",
    [
        {n + 1: NEWS[10 + n] for n in range(10)},
        {n + 1: NEWS[10 + n] for n in range(30)},
        {n + 1: NEWS[n or 20] for n in range(15)},
        {n + 1: NEWS[n and 20 + n] for n in range(15)},
        {3 * n + 2: NEWS[10 + n] for n in range(30)},
    ],
    ids=["as long", "longer", "same last", "same first", "other ids"],
)
def test_a_stream_remade_with_the_producers_ids_is_read_from_its_start(stream, read, remade, restart):
    for number, record in enumerate(NEWS[:10], 1):
        stream.client.xadd("news", record, id=f"{number}-0")
    reader = read(stream.address)
    reader.drain()
    stream.client.delete("news")
    for number, record in remade.items():
        stream.client.xadd("news", record, id=f"{number}-0")
    if restart:
        reader.restart()
    assert reader.drain() == ids(remade.values())
    reader.restart()
    assert reader.drain() == []


def test_ids_that_are_no_times_give_no_lag(stream, read):
    stream.client.xadd("news", NEWS[0], id="7-0")
    source = read(stream.address).source
    assert source.poll().lag(time.time()) == 0
    send(stream, NEWS[1:2])
    assert 60 <= source.poll().lag(time.time() + 60) < 120


@pytest.mark.parametrize("how", ["trim", "delete"])
def test_messages_that_redis_dropped_unread_stop_the_feed(stream, read, how):
    send(stream, NEWS[:10])
    reader = read(stream.address)
    reader.drain()
    send(stream, NEWS[10:20])
    if how == "trim":
        stream.client.xtrim("news", 9, approximate=False)
    else:
        stream.client.xdel("news", stream.client.xrange("news")[10][0])
    with pytest.raises(UserError, match="dropped .* never read"):
        reader.drain()
    reader.restart(skip_lost=True)
    assert reader.drain() == ids(NEWS[11:20])
    reader.restart()
    assert reader.drain() == []


def test_messages_that_kafka_dropped_unread_stop_the_feed(topic, read):
    send(topic, NEWS[:4])
    reader = read(topic.address)
    reader.drain()
    reader.restart()
    for _ in range(14):  # the mock keeps about 5 MB of a partition
        topic.client.produce("news", message(NEWS[5]) + b" " * 500_000, partition=0)
        topic.client.flush()
    with pytest.raises(UserError, match=r"dropped \d+ messages of partition 0"):
        reader.drain()
    reader.restart(skip_lost=True)
    assert 0 < len(reader.drain()) < 14


def test_kafka_hears_of_commits_and_tombstones_are_no_records(topic, read):
    from confluent_kafka import Consumer, TopicPartition

    send(topic, NEWS[:8])
    topic.client.produce("news", None, b"key", partition=0)
    topic.client.flush()
    reader = read(topic.address + "?group.id=mine")
    assert (len(reader.drain()), reader.rejected) == (8, [])
    watcher = Consumer({"bootstrap.servers": topic.address.split("/")[2], "group.id": "mine"})
    partitions = [TopicPartition("news", number) for number in range(4)]
    until(lambda: [found.offset for found in watcher.committed(partitions, 10)] == [3, 2, 2, 2])
    watcher.close()


def test_a_kafka_cluster_that_goes_away_is_unreachable(tmp_path, read, monkeypatch):
    monkeypatch.setattr(kafka_topic, "_TIMEOUT_SECONDS", 1)
    with kafka_crawler(tmp_path) as crawler:
        reader = read(crawler.address)
        reader.drain()
    with pytest.raises(Unreachable):
        until(reader.source.poll)
    with pytest.raises(Unreachable):
        reader.source.poll()


def test_after_trouble_kafka_is_checked_to_be_the_same_topic(topic, read):
    from confluent_kafka import KafkaError

    send(topic, NEWS[:8])
    source = (reader := read(topic.address)).source
    reader.drain()
    # The mock cannot remake a topic, so what is remembered of it changes instead.
    source._places = {number: place._replace(checksum=1) for number, place in source._places.items()}
    source._delivered = dict(source._places)
    source._note_trouble(KafkaError(KafkaError._ALL_BROKERS_DOWN))
    with pytest.raises(Unreachable):
        source.poll()
    assert sorted(reader.drain()) == ids(NEWS[:8])


def test_kafka_settings_pass_through_and_are_checked(topic, read):
    with pytest.raises(UserError, match="fetch.wait.max.ms"):
        read(topic.address, **{"fetch.wait.max.ms": "-7"})
    with pytest.raises(UserError, match="sets enable.auto.commit itself"):
        read(topic.address + "?enable.auto.commit=true")
    with pytest.raises(UserError, match="security.protocol"):
        read(topic.address.replace("//", "//user:dummy@"))


def test_an_outage_is_outlived_and_the_password_is_kept_nowhere(tmp_path, monkeypatch, capfd):
    monkeypatch.setattr(retrying, "_FIRST_SECONDS", 0.05)
    (port,), out, notices = free_ports(1), tmp_path / "out", []
    address = f"redis://:{quote(PASSWORD, safe='')}@127.0.0.1:{port}/news"
    with progress.noticed_by(notices.append), following(address, out) as steps:
        for some in (records()[:20], records()[20:40]):
            failures = len(notices)
            until(lambda failures=failures: sum("Cannot reach" in line for line in notices[failures:]) >= 2)
            with redis_server(tmp_path, port, PASSWORD) as client:
                for record in some:
                    client.xadd("news", {"data": message(record)})
                client.xadd("news", {"data": "broken"})
                client.save()
                until(
                    lambda: (
                        steps and steps[-1].articles_total + steps[-1].rejected_total == client.xlen("news")
                    )
                )
    assert stored_ids(open_results(out)) == ids(records()[:40])
    assert any("again in 0.1 s" in line for line in notices) and any("is back" in line for line in notices)
    stored = [path.read_bytes() for path in out.rglob("*.json")]
    said = [notices, steps, capfd.readouterr(), open_results(out).rejected().to_pylist(), stored]
    assert "dummy" not in repr(said)


def test_a_wrong_password_is_not_retried_or_shown(tmp_path, read):
    (port,) = free_ports(1)
    with redis_server(tmp_path, port, PASSWORD) as client:
        client.xadd("news", NEWS[0])
        with pytest.raises(UserError, match="Cannot read redis://") as caught:
            read(f"redis://:dummy-wrong@127.0.0.1:{port}/0/news").drain()
        assert "dummy" not in str(caught.value)
        (tmp_path / "client.conf").write_text(f"# login\npassword = {PASSWORD}\n")
        options = read_client_options(str(tmp_path / "client.conf"))
        assert read(f"redis://127.0.0.1:{port}?stream=news", **options).drain() == ["0"]
        client.set("word", "x")
        with pytest.raises(UserError, match="WRONGTYPE"):
            read(f"redis://127.0.0.1:{port}/word", **options).drain()


def test_a_run_until_idle_gives_up_on_an_outage(tmp_path, monkeypatch):
    monkeypatch.setattr(retrying, "IDLE_RUN_PATIENCE_SECONDS", 0)
    with redis_crawler(tmp_path) as crawler:
        pass
    with pytest.raises(UserError, match="Cannot reach redis://"):
        catch_up(crawler.address, tmp_path / "out")
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    "url", ["redis://:dummy?x@127.0.0.1/news", "redis://me:12?dummy@127.0.0.1/n", "kafka:///dummy"]
)
def test_a_malformed_address_is_not_repeated(url):
    with pytest.raises(UserError) as caught:
        parse_address(url, {})
    assert "dummy" not in str(caught.value)


def test_an_address_hides_its_secrets():
    address = parse_address("kafka://me:dummy/1@127.0.0.1:1,127.0.0.1:2/news?ssl.key.password=dummy%2B2", {})
    assert (address.hosts, address.path, address.password) == ("127.0.0.1:1,127.0.0.1:2", "news", "dummy/1")
    assert "dummy" not in repr(address) + address.without_secrets(json.dumps(["dummy/1", "dummy+2"]))


@pytest.mark.parametrize("count", [8, 30])
def test_a_kafka_topic_that_was_replaced_is_read_from_its_start(tmp_path, topic, read, count):
    send(topic, NEWS[:16])
    (old := read(topic.address)).drain()
    with kafka_crawler(tmp_path) as other:
        send(other, NEWS[-count:])
        reader = read(other.address)
        reader.marks = old.marks
        reader.restart()
        assert sorted(reader.drain()) == ids(NEWS[-count:])
