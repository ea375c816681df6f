"""From the SOURCE on the command line to a source. No message here repeats an address, for its password."""

import os
import re
from collections.abc import Mapping
from contextlib import closing, suppress
from importlib.util import find_spec

from ldatransforms.articles.settings import ReadSettings
from ldatransforms.errors import UserError
from pipelines.feed.sources.broker_address import FORMS, parse_address
from pipelines.feed.sources.interface import Source

# What is left of an address whose "://" was mistyped or left out: its scheme, a login or an option.
_MISTYPED = re.compile(r"^\s*(rediss?|kafka)(\W*[:;]|//)|:.*@|@.*:|[?&;][\w.]+=|password", re.IGNORECASE)


def is_address(source: str) -> bool:
    """Whether `source` is meant as a broker's address, even a mistyped one, and not as a local path."""
    return "://" in source or (bool(_MISTYPED.search(source)) and not os.path.exists(source))


def describe_source(source: str, options: Mapping[str, str]) -> tuple[str, str]:
    """The name and the backlog's unit of a source that may not be usable. A faulty address has no name."""
    if not is_address(source):
        return os.path.abspath(source), "bytes"
    with suppress(UserError, OSError), closing(open_source(source, ReadSettings(), options, False)) as opened:
        return opened.name, opened.unit
    return "", ""


def read_client_options(path: str) -> dict[str, str]:
    """The NAME=VALUE lines of a file."""
    options = {}
    with open(path, encoding="utf-8-sig", errors="replace") as lines:
        for number, line in enumerate(map(str.strip, lines), 1):
            name, equals, value = line.partition("=")
            if line and not line.startswith("#"):
                if not equals:
                    raise UserError(f"{path}, line {number}: expected NAME=VALUE.")
                options[name.strip()] = value.strip()
    return options


def open_source(source: str, reading: ReadSettings, options: Mapping[str, str], skip_lost: bool) -> Source:
    """`options` are a broker client's settings. With `skip_lost`, dropped messages do not stop the feed."""
    scheme = source.partition("://")[0].lower()
    if not is_address(source):
        from pipelines.feed.sources.folder import FolderSource

        if options:
            raise UserError("--source-config is for Redis and Kafka. A folder needs none.")
        return FolderSource(source, reading)
    if scheme in ("redis", "rediss"):
        _require("redis", "redis")
        from pipelines.feed.sources.redis_stream import RedisSource

        return RedisSource(parse_address(source, options), reading, skip_lost)
    if scheme == "kafka":
        _require("confluent_kafka", "kafka")
        from pipelines.feed.sources.kafka_topic import KafkaSource

        return KafkaSource(parse_address(source, options), reading, skip_lost)
    raise UserError(f"SOURCE must be {FORMS}.")


def _require(module: str, extra: str) -> None:
    if not find_spec(module):
        raise UserError(f"This source needs its client: pip install 'ldatransforms[{extra}]'.")
