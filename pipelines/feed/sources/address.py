"""From the SOURCE on the command line to a source. No message here repeats an address, for its password."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from importlib.util import find_spec
from urllib.parse import unquote

from ldatransforms.articles.settings import ReadSettings
from ldatransforms.errors import UserError
from pipelines.feed.sources.interface import Source

DEFAULT_GROUP = "newstopics"
_FORMS = "a local folder, redis://HOST:PORT/DB/STREAM or kafka://HOST:PORT/TOPIC"


@dataclass(frozen=True)
class Address:
    """scheme://username:password@hosts/path?options"""

    scheme: str
    hosts: str
    path: str
    username: str = field(repr=False)
    password: str = field(repr=False)
    options: dict[str, str] = field(repr=False)

    def without_secrets(self, message: object) -> str:
        """A client's message, which may quote any setting."""
        hidden = ("pass", "secret", "key", "token", "jaas", "bearer")
        secrets = [value for name, value in self.options.items() if any(map(name.__contains__, hidden))]
        text = str(message)
        for secret in sorted(filter(None, [self.password, *secrets]), key=len, reverse=True):
            text = text.replace(secret, "***")
        return text


def parse_address(url: str, options: Mapping[str, str]) -> Address:
    scheme, _, rest = url.partition("://")
    rest, _, query = rest.partition("?")
    login, _, rest = rest.rpartition("@")
    hosts, _, path = rest.partition("/")
    username, _, password = login.partition(":")
    # A "?" in a password would leave its first half among the hosts.
    ports = [host.rpartition("]")[2].partition(":")[2] or "0" for host in hosts.split(",")]
    if not hosts or not all(port.isdecimal() for port in ports) or ("@" in query and not (path or login)):
        raise UserError(f"SOURCE must be {_FORMS}. In a password, write ? as %3F.")
    pairs = (pair.partition("=") for pair in query.split("&") if pair)
    given = {unquote(name): unquote(value) for name, _, value in pairs}
    path, username, password = map(unquote, (path, username, password))
    return Address(scheme.lower(), hosts, path, username, password, {**options, **given})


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
    scheme = source.partition("://")[0].lower() if "://" in source else ""
    if not scheme:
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
    raise UserError(f"SOURCE must be {_FORMS}.")


def _require(module: str, extra: str) -> None:
    if not find_spec(module):
        raise UserError(f"This source needs its client: pip install 'ldatransforms[{extra}]'.")
