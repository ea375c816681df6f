"""Stand-ins for a crawler, one for each kind of source. Their servers listen on loopback alone."""

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any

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
def kafka_crawler(_folder: Path) -> Iterator[Crawler]:
    """librdkafka's mock cluster, which lives as long as its producer. The topic has four partitions."""
    from confluent_kafka import Producer

    producer = Producer({"test.mock.num.brokers": 1, "logger": logging.getLogger("mock"), "linger.ms": 1})
    (broker,) = producer.list_topics("news", timeout=30).brokers.values()
    turns = count()

    def send(messages: Sequence[bytes]) -> None:
        for message in messages:
            producer.produce("news", message, partition=next(turns) % 4)
        if producer.flush(30):
            raise TimeoutError("The mock cluster did not take every message.")

    try:
        yield Crawler(f"kafka://{broker.host}:{broker.port}/news", send, producer)
    finally:
        producer.close()


CRAWLERS = {"folder": folder_crawler, "redis": redis_crawler, "kafka": kafka_crawler}
