"""The address of a Redis stream or a Kafka topic. No message here repeats one, which may hold a password."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from urllib.parse import unquote

from ldatransforms.errors import UserError

DEFAULT_GROUP = "newstopics"
FORMS = "a local folder, redis://HOST:PORT/DB/STREAM or kafka://HOST:PORT/TOPIC"

_HOST = re.compile(r"(?:[\w.-]+|\[[\da-fA-F:.]+(?:%\w+)?\])(?::(\d{1,5}))?")
_OPTION = re.compile(r"[\w.]+=")
# Matches the name of a setting whose value must never be shown.
_SECRET_NAME = r"(?:pass|pwd|secret|key|token|jaas|bearer)[\w.]*"
_SECRET_SETTING = re.compile(rf"{_SECRET_NAME}\s*=|pass(word|wd)?\s*:", re.IGNORECASE)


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
        """A client's message, which may quote any setting, with each password replaced by stars."""
        secrets = [value for name, value in self.options.items() if re.search(_SECRET_NAME, name, re.I)]
        text = str(message)
        # A login with no colon may be a password alone.
        for secret in sorted(filter(None, [self.password or self.username, *secrets]), key=len, reverse=True):
            text = text.replace(secret, "***")
        return text


def parse_address(url: str, options: Mapping[str, str]) -> Address:
    """Split `url`, whose own options override `options`.

    The hosts and the path are shown and stored, so an address in which a slip could have moved a password
    there is refused.
    """
    scheme, _, rest = url.partition("://")
    rest, _, query = rest.partition("?")
    login, _, rest = rest.rpartition("@")
    hosts, _, path = rest.partition("/")
    username, _, password = login.partition(":")
    # A "?" in a password would leave its first half among the hosts.
    if not all(map(_is_host, hosts.split(","))) or ("@" in query and not (path or login)):
        raise UserError(f"SOURCE must be {FORMS}. In a password, write ? as %3F.")
    pairs = [pair for pair in query.split("&") if pair]
    given = {unquote(name): unquote(value) for name, _, value in (pair.partition("=") for pair in pairs)}
    shown = [unquote(path), *(value for name, value in given.items() if not re.search(_SECRET_NAME, name))]
    if (
        {"&", "="} & set(path)
        or not all(map(_OPTION.match, pairs))
        or any(map(_SECRET_SETTING.search, shown))
    ):
        raise UserError(
            "The options of SOURCE go after one ?, as in ?NAME=VALUE&NAME=VALUE. Within a name or a "
            "password, write & as %26 and = as %3D."
        )
    path, username, password = map(unquote, (path, username, password))
    return Address(scheme.lower(), hosts, path, username, password, {**options, **given})


def _is_host(text: str) -> bool:
    found = _HOST.fullmatch(text)
    return found is not None and int(found[1] or 0) < 1 << 16
