"""Writing to S3. A request that fails for good raises OSError. A path is BUCKET/KEY."""

import base64
import hashlib
from concurrent.futures import ThreadPoolExecutor
from typing import Any, BinaryIO

from ldatransforms.errors import UserError
from ldatransforms.store.outages import StoreOutage, with_retries
from ldatransforms.store.s3_client import configured_store, request, status_of
from ldatransforms.store.s3_reading import keys_below, named, open_file

# Larger objects are sent and copied in parts. One request takes at most 5 GiB on S3.
PART_BYTES = 64 << 20
_DELETES_AT_ONCE = 8


def put(path: str, data: bytes) -> None:
    """Write an object, or replace it."""
    with request("write", path) as client:
        client.put_object(**named(path), **_body(data))


def put_new(path: str, data: bytes) -> None:
    """Create an object, or raise FileExistsError if one with other content is there."""

    def attempt() -> None:
        with request("write", path, create_only=True) as client:
            try:
                client.put_object(**named(path), **_body(data))
                return
            except client.exceptions.ClientError as error:
                if status_of(error) == 501:
                    raise cannot_exclude() from error
                if status_of(error) not in (409, 412):
                    raise
        try:
            with open_file(path) as file:
                # If the answer to an earlier attempt was lost, the object is our own.
                if file.read() != data:
                    raise FileExistsError(f"s3://{path}")
        except FileNotFoundError:
            raise StoreOutage(
                f"Cannot write s3://{path}: it keeps conflicting with other requests."
            ) from None

    with_retries(attempt)


def cannot_exclude() -> UserError:
    """The error for a store that does not enforce `put_new`."""
    return UserError(
        f"This object store does not enforce {configured_store().create_only[0]}, so it cannot keep a second "
        "writer out. Use a local --out, or on OSS and COS a bucket without versioning."
    )


def upload(source: BinaryIO, path: str) -> None:
    """Write an object from an open file, a part at a time."""
    with request("write", path) as client:
        client.upload_fileobj(source, **named(path), Config=_in_parts())


def move(source: str, target: str) -> None:
    """Copy an object of any size, and only then delete it. `target` is replaced in one step."""
    with request("write", target) as client:
        client.copy(named(source), **named(target), Config=_in_parts())
    delete(source)


def delete(path: str) -> None:
    """Delete an object if it is there."""
    with request("delete", path) as client:
        client.delete_object(**named(path))


def delete_folder(folder: str) -> None:
    """Delete every object below `folder`."""
    # One by one, since stores disagree on the checksum that a request to delete several must carry.
    with ThreadPoolExecutor(_DELETES_AT_ONCE) as pool:
        list(pool.map(delete, keys_below(folder)))


def _body(data: bytes) -> dict[str, Any]:
    digest = hashlib.md5(data, usedforsecurity=False).digest()
    return {"Body": data, "ContentMD5": base64.b64encode(digest).decode()}


def _in_parts() -> Any:
    from boto3.s3.transfer import TransferConfig

    # With one thread, memory holds one part, and a small object costs no thread pool.
    return TransferConfig(
        PART_BYTES, multipart_chunksize=PART_BYTES, use_threads=False, preferred_transfer_client="classic"
    )
