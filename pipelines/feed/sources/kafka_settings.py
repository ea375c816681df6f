"""The settings of the Kafka client: ours, and the user's."""

import logging
from typing import Any

from ldatransforms.errors import UserError
from pipelines.feed.sources.broker_address import DEFAULT_GROUP, Address
from pipelines.feed.sources.interface import STEP_BYTES

_DEFAULTS = {
    "group.id": DEFAULT_GROUP,
    "client.id": DEFAULT_GROUP,
    "queued.max.messages.kbytes": 4 * STEP_BYTES >> 10,
    "fetch.queue.backoff.ms": 50,
    "fetch.wait.max.ms": 200,
    # We never join the group, so this only limits how long closing waits for a broker that is down.
    "session.timeout.ms": 3000,
}
# Exactly-once reading rests on these.
_FIXED = {"enable.auto.commit": False, "auto.offset.reset": "error", "enable.partition.eof": True}


def client_settings(address: Address) -> dict[str, Any]:
    """librdkafka's settings for `address`. Raises UserError for one that the feed must set itself."""
    options = {name: value for name, value in address.options.items() if name != "topic"}
    for name in options.keys() & _FIXED.keys():
        raise UserError(f"The feed sets {name} itself, to read each message once. Leave it out.")
    if address.username:
        if not options.get("security.protocol", "").lower().startswith("sasl"):
            raise UserError("A Kafka login needs its protocol: add ?security.protocol=SASL_SSL.")
        options |= {"sasl.username": address.username, "sasl.password": address.password}
    if "sasl.username" in options and "sasl.mechanism" not in options:
        options.setdefault("sasl.mechanisms", "PLAIN")
    # The client's own log would repeat every outage, and may quote its settings.
    silent = logging.Logger("librdkafka")
    silent.addHandler(logging.NullHandler())
    return {**_DEFAULTS, **options, **_FIXED, "bootstrap.servers": address.hosts, "logger": silent}
