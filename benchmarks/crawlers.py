"""Stand-ins for a crawler, one for each kind of source. Their servers listen on loopback alone."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any

from tests.kafka_broker import kafka_broker
from tests.servers import eventually, free_ports, program, running


@dataclass(frozen=True)
class Crawler:
    """`send` hands JSON messages to the source at `address`. `client` reaches its broker."""

    address: str
    send: Callable[[Sequence[bytes]], None]
    client: Any = None


@contextmanager
def folder_crawler(folder: Path, rotate_bytes: int = 1 << 17) -> Iterator[Crawler]:
    """Appends to one file, in writes that end mid-line, and rotates it now and then."""
    folder = folder / "crawl"
    folder.mkdir()
    path, rotations = folder / "news.jsonl", count(1)

    def send(messages: Sequence[bytes]) -> None:
        data = b"".join(message + b"\n" for message in messages)
        with open(path, "ab", buffering=0) as file:
            file.write(data[: len(data) // 2])
            file.write(data[len(data) // 2 :])
        if path.stat().st_size > rotate_bytes:
            path.rename(folder / f"news.jsonl.{next(rotations)}")

    yield Crawler(str(folder), send)


@contextmanager
def redis_server(folder: Path, port: int, password: str = "") -> Iterator[Any]:
    """A Redis that keeps its data in `folder`, and a client of it."""
    import redis

    command = [program("redis-server"), "--bind", "127.0.0.1", "--port", port, "--dir", folder, "--save", ""]
    with (
        running([*command, "--requirepass", password], folder / "redis.log"),
        redis.Redis("127.0.0.1", port, password=password or None) as client,
    ):
        eventually(client.ping, (redis.ConnectionError,))
        yield client


@contextmanager
def redis_crawler(folder: Path) -> Iterator[Crawler]:
    (port,) = free_ports(1)
    with redis_server(folder, port) as client:

        def send(messages: Sequence[bytes]) -> None:
            adding = client.pipeline(transaction=False)
            for message in messages:
                adding.xadd("news", {"data": message})
            adding.execute()

        yield Crawler(f"redis://127.0.0.1:{port}/0/news", send, client)


@contextmanager
def topic_crawler(host: str, topic: str, partitions: int = 4, **config: str) -> Iterator[Crawler]:
    """A new topic on the Kafka broker at `host`, whose partitions get the messages in turn."""
    from confluent_kafka import Producer
    from confluent_kafka.admin import AdminClient, NewTopic

    settings = {"bootstrap.servers": host, "log_level": 0}
    admin = AdminClient(settings)
    admin.create_topics([NewTopic(topic, partitions, config=config)])[topic].result()
    producer = Producer(settings | {"linger.ms": 1, "enable.idempotence": True})
    turns = count()

    def send(messages: Sequence[bytes]) -> None:
        for message in messages:
            producer.produce(topic, message, partition=next(turns) % partitions)
        if producer.flush(60):
            raise TimeoutError("The broker did not take every message.")

    yield Crawler(f"kafka://{host}/{topic}", send, producer)


@contextmanager
def kafka_crawler(folder: Path) -> Iterator[Crawler]:
    with kafka_broker(folder) as broker, topic_crawler(broker.hosts["OPEN"], "news") as crawler:
        yield crawler


CRAWLERS = {"folder": folder_crawler, "redis": redis_crawler, "kafka": kafka_crawler}
