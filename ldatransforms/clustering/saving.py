"""The saved form of a clusterer's state. A change holds some rows of its arrays, and a snapshot all.

Either is a run of frames. A frame is a `_HEADER`, a JSON object, and a zstd-compressed payload. The first
says which change it follows, and holds the totals. Those after it hold rows, as in records.py: a run of them
from "first", or else their int64 numbers and then the rows. The last holds the reprint index's own bytes.
"""

import json
import struct
import zlib
from collections.abc import Iterable, Iterator
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa

from ldatransforms.clustering.records import TOTALS, as_bytes
from ldatransforms.clustering.tables import GROWING, Tables
from ldatransforms.errors import UserError

FORMAT = 2
_MAGIC = b"NTCS"
_HEADER = struct.Struct("<4sIIQI")  # magic, format, bytes of JSON, bytes of payload, CRC-32 of both
_CODEC = pa.Codec("zstd", 1)

Rows = Iterable[tuple[str, np.ndarray]]


class OutdatedState(UserError):
    """A state of format 1, which lacks the articles' terms. It is rebuilt from the stored articles."""


def every_row(tables: Tables) -> Rows:
    """All the rows that hold something, a few megabytes at a time."""
    for name in GROWING:
        used = tables.used(name)
        for part in tables.growing[name].slices(used.stop, used.start):
            yield name, np.arange(part.start, part.stop)
    for name in "seats", "centroids", "mixtures":
        yield name, np.flatnonzero(tables.seats["story"])
    if tables.totals["retirements"]:
        yield "keys", np.flatnonzero(tables.keys["articles"][:, 0])


def write_frames(out: BinaryIO, method: str, since: int, tables: Tables, rows: Rows, reprints: bytes) -> None:
    """Save `rows`, which are all that has changed since the state had been through `since` changes."""
    _write(out, {"method": method, "since": since, "topics": tables.topics}, tables.totals.tobytes())
    for name, numbers in rows:
        if not len(numbers):
            continue
        first, about = int(numbers[0]), {"array": name, "rows": len(numbers)}
        if numbers[-1] - first + 1 == len(numbers):
            _write(out, about | {"first": first}, tables[name][first : first + len(numbers)].tobytes())
        else:
            _write(out, about, numbers.astype("<i8").tobytes() + tables[name].take(numbers, axis=0).tobytes())
    _write(out, {"array": "reprints"}, reprints)


def read_frames(source: BinaryIO, method: str, tables: Tables) -> bytes:
    """Apply what `write_frames` saved, and give the reprint index's bytes."""
    frames = _frames(source)
    about, payload = next(frames)
    if about.get("method") != method:
        raise UserError(
            f"The saved clusters were made with --method {about.get('method')}, not {method}. "
            "Keep that method, or cluster the articles again into a new folder."
        )
    if about["since"] != tables.totals["changes"]:
        raise _damaged("a change is missing or out of order")
    tables.totals = np.frombuffer(payload, TOTALS).copy()[0]
    tables.reserve(about["topics"])
    while True:
        about, payload = next(frames)
        if about["array"] == "reprints":
            return payload
        array, count = tables[about["array"]], about["rows"]
        values = np.frombuffer(payload, array.dtype, offset=0 if "first" in about else 8 * count)
        rows = (
            slice(about["first"], about["first"] + count)
            if "first" in about
            else np.frombuffer(payload, "<i8", count)
        )
        as_bytes(array)[rows] = as_bytes(values.reshape(-1, *array.shape[1:]))
        tables.release()


def _write(out: BinaryIO, about: dict[str, Any], payload: bytes) -> None:
    text, packed = json.dumps(about | {"bytes": len(payload)}).encode(), _CODEC.compress(payload)
    out.write(
        _HEADER.pack(_MAGIC, FORMAT, len(text), len(packed), zlib.crc32(packed, zlib.crc32(text))) + text
    )
    out.write(packed)


def _frames(source: BinaryIO) -> Iterator[tuple[dict[str, Any], bytes]]:
    end = source.seek(0, 2)
    source.seek(0)
    while len(header := source.read(_HEADER.size)) == _HEADER.size:
        magic, version, text_size, packed_size, checksum = _HEADER.unpack(header)
        if magic != _MAGIC:
            raise _damaged("it is not in our format")
        if version > FORMAT:
            raise UserError("The saved clusters are from a newer release. Upgrade ldatransforms to go on.")
        if version < FORMAT:
            raise OutdatedState("The saved clusters are from an earlier release, and must be rebuilt.")
        if source.tell() + text_size + packed_size > end:
            break
        text, packed = source.read(text_size), source.read(packed_size)
        if zlib.crc32(packed, zlib.crc32(text)) != checksum:
            raise _damaged("a checksum is wrong")
        about = json.loads(text)
        yield about, _CODEC.decompress(packed, about["bytes"], asbytes=True)
    raise _damaged("it is cut short")


def _damaged(cause: str) -> UserError:
    return UserError(
        f"The clusterer's saved state is damaged: {cause}. Restore the folder from a backup, "
        "or cluster its articles again into a new one."
    )
