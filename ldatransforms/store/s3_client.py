"""The boto3 client for S3 and its look-alikes, set up from AWS's usual environment variables."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from ldatransforms.errors import UserError
from ldatransforms.store.outages import StoreOutage, pause_before_retry

ADDRESSING_VARIABLE = "NEWSTOPICS_S3_ADDRESSING"
# Alibaba OSS and Tencent COS need the bucket in the host name, and have their own "create only" header.
_VENDOR_HEADERS = {"aliyuncs.com": "x-oss-forbid-overwrite", "myqcloud.com": "x-cos-forbid-overwrite"}


class Store(NamedTuple):
    """Where the store is. `create_only` is the header, name and value, that forbids replacing an object."""

    endpoint: str | None
    region: str | None
    virtual_hosted: bool
    create_only: tuple[str, str]


def configured_store() -> Store:
    """The store that the environment names at this moment."""
    endpoint = os.environ.get("AWS_ENDPOINT_URL_S3") or os.environ.get("AWS_ENDPOINT_URL") or None
    if endpoint and (not endpoint.startswith(("http://", "https://")) or "@" in endpoint):
        raise UserError("AWS_ENDPOINT_URL must be https://HOST[:PORT] or http://HOST[:PORT], with no login.")
    host = urlsplit(endpoint or "").hostname or ""
    header = next((name for domain, name in _VENDOR_HEADERS.items() if host.endswith(f".{domain}")), None)
    addressing = os.environ.get(ADDRESSING_VARIABLE) or ("virtual" if header else "path")
    if addressing not in ("virtual", "path"):
        raise UserError(f"{ADDRESSING_VARIABLE} must be virtual or path, not {addressing}.")
    region = os.environ.get("AWS_REGION") or os.environ.get("AWS_DEFAULT_REGION")
    create_only = (header, "true") if header else ("If-None-Match", "*")
    return Store(endpoint, region, addressing == "virtual", create_only)


@cache
def client_of(store: Store, create_only: bool = False) -> Any:
    """A client that waits out short outages, or with `create_only`, one that never replaces an object."""
    try:
        import boto3
        from botocore.config import Config
    except ImportError as error:
        raise UserError("s3:// paths need boto3. Install the `s3` extra.") from error
    config = Config(
        s3={"addressing_style": "virtual"} if store.virtual_hosted else {},
        retries={"total_max_attempts": 1},
        connect_timeout=10,
        max_pool_connections=64,
        # The default checksums are sent in a chunked encoding, which OSS refuses.
        request_checksum_calculation="when_required",
    )
    client = boto3.Session().client("s3", store.region, endpoint_url=store.endpoint, config=config)
    if create_only:  # its caller retries, since only it can tell what a conflict means
        header = dict([store.create_only])
        client.meta.events.register("before-call.s3", lambda params, **_: params["headers"].update(header))
    else:
        client.meta.events.register_first("needs-retry.s3", _seconds_to_wait)
    return client


@contextmanager
def request(verb: str, path: str, create_only: bool = False) -> Iterator[Any]:
    """The client, for a block in which its errors become OSErrors that name the object at `path`."""
    try:
        yield client_of(configured_store(), create_only)
    except Exception as error:
        if not type(error).__module__.startswith(("boto", "s3transfer", "urllib3")):
            raise
        status = status_of(error)
        kind = StoreOutage if _may_pass(status, error) else OSError
        # An object that was replaced while it was being read (412) is as good as gone.
        is_gone = verb == "read" and status in (404, 412)
        answer = (getattr(error, "response", None) or {}).get("Error")
        cause = f"{answer.get('Message')} ({answer.get('Code')})" if answer else str(error).rstrip(".")
        raise (FileNotFoundError if is_gone else kind)(f"Cannot {verb} s3://{path}: {cause}.") from error


def status_of(error: BaseException | None) -> int | None:
    """The HTTP status behind an error of boto3's, if the store answered at all."""
    return (getattr(error, "response", None) or {}).get("ResponseMetadata", {}).get("HTTPStatusCode")


def _may_pass(status: int | None, error: object) -> bool:
    """Whether a request may succeed if it is repeated."""
    from botocore.exceptions import ConnectionError, HTTPClientError, IncompleteReadError
    from urllib3.exceptions import HTTPError

    if status is None:
        is_network = isinstance(error, ConnectionError | HTTPClientError | IncompleteReadError | HTTPError)
        return is_network and "CERTIFICATE_VERIFY_FAILED" not in str(error)
    return status in (408, 409, 429, 500, 502, 503, 504) or "RequestTimeout" in str(error)


def _seconds_to_wait(response: Any, caught_exception: object, request_dict: Any, **_: object) -> float | None:
    status, error = (
        (response[0].status_code, response[1].get("Error")) if response else (None, caught_exception)
    )
    if not _may_pass(status, error):
        return None
    return pause_before_retry(request_dict["context"].setdefault("failed_at", []))
