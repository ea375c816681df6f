"""The saved form of a clusterer's state. A change holds some rows of its arrays, and a snapshot all.

Either is a run of frames. A frame is a `_HEADER`, a JSON object, and a zstd-compressed payload. The first
says which change it follows, and holds the totals. Those after it hold rows, as in records.py: a run of them
from "first", or else their int64 numbers and then the rows. The last holds the reprint index's own bytes.

From format 3, a snapshot keeps the reprint index and the appended arrays in files of their own. Its first
frame names the arrays' "blocks", which blocks.py describes.
"""

import json
import struct
import zlib
from collections.abc import Iterable, Iterator
from typing import Any, BinaryIO, NamedTuple

import numpy as np
import pyarrow as pa

from ldatransforms.clustering.records import TOTALS, as_bytes
from ldatransforms.clustering.tables import GROWING, Tables
from ldatransforms.errors import UserError

FORMAT, _OLDEST_FORMAT = 3, 2
_MAGIC = b"NTCS"
_HEADER = struct.Struct("<4sIIQI")  # magic, format, bytes of JSON, bytes of payload, CRC-32 of both
_CODEC = pa.Codec("zstd", 1)

Rows = Iterable[tuple[str, np.ndarray]]
Blocks = dict[str, list[str]]  # file names, by the name of their array


class Others(NamedTuple):
    """What the frames hold beside rows. With `blocks`, the reprint index is in a file of its own."""

    reprints: bytes = b""
    blocks: Blocks | None = None


class OutdatedState(UserError):
    """A state of format 1, which lacks the articles' terms. It is rebuilt from the stored articles."""


def every_row(tables: Tables) -> Rows:
    """All the rows that hold something and are not saved in blocks, a few megabytes at a time."""
    for name in (name for name in GROWING if name not in tables.appended):
        used = tables.used(name)
        for part in tables.growing[name].slices(used.stop, used.start):
            yield name, np.arange(part.start, part.stop)
    for name in "seats", "centroids", "mixtures":
        yield name, np.flatnonzero(tables.seats["story"])
    if tables.totals["retirements"]:
        yield "keys", np.flatnonzero(tables.keys["articles"][:, 0])


def write_frames(out: BinaryIO, method: str, since: int, tables: Tables, rows: Rows, others: Others) -> None:
    """Save `rows`, which are all that has changed since the state had been through `since` changes."""
    first_frame = {"method": method, "since": since, "topics": tables.topics, "blocks": others.blocks}
    _write(out, first_frame, tables.totals.tobytes())
    for name, numbers in rows:
        if not len(numbers):
            continue
        first, about = int(numbers[0]), {"array": name, "rows": len(numbers)}
        if numbers[-1] - first + 1 == len(numbers):
            _write(out, about | {"first": first}, tables[name][first : first + len(numbers)].tobytes())
        else:
            _write(out, about, numbers.astype("<i8").tobytes() + tables[name].take(numbers, axis=0).tobytes())
    _write(out, {"array": "reprints"}, others.reprints)


def read_frames(source: BinaryIO, method: str, tables: Tables) -> Others:
    """Apply the rows that `write_frames` saved, and give the rest."""
    frames = _frames(source)
    about, payload = next(frames)
    if about.get("method") != method:
        raise UserError(
            f"The saved clusters were made with --method {about.get('method')}, not {method}. "
            "Keep that method, or cluster the articles again into a new folder."
        )
    if about["since"] != tables.totals["changes"]:
        raise damaged("a change is missing or out of order")
    tables.reserve(about["topics"])
    tables.totals, blocks = np.frombuffer(payload, TOTALS).copy()[0], about.get("blocks")
    tables.reserve()
    while True:
        about, payload = next(frames)
        if about["array"] == "reprints":
            return Others(payload, blocks)
        array, count = tables[about["array"]], about["rows"]
        values = np.frombuffer(payload, array.dtype, offset=0 if "first" in about else 8 * count)
        values = values.reshape(-1, *array.shape[1:])
        if about["array"] in tables.appended:
            tables.appended[about["array"]].write(about["first"], values)
        elif "first" in about:
            as_bytes(array)[about["first"] : about["first"] + count] = as_bytes(values)
        else:
            as_bytes(array)[np.frombuffer(payload, "<i8", count)] = as_bytes(values)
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
            raise damaged("it is not in our format")
        if version > FORMAT:
            raise UserError("The saved clusters are from a newer release. Upgrade ldatransforms to go on.")
        if version < _OLDEST_FORMAT:
            raise OutdatedState("The saved clusters are from an earlier release, and must be rebuilt.")
        if source.tell() + text_size + packed_size > end:
            break
        text, packed = source.read(text_size), source.read(packed_size)
        if zlib.crc32(packed, zlib.crc32(text)) != checksum:
            raise damaged("a checksum is wrong")
        about = json.loads(text)
        yield about, _CODEC.decompress(packed, about["bytes"], asbytes=True)
    raise damaged("it is cut short")


def damaged(cause: str) -> UserError:
    """The error for a saved state that cannot be read."""
    return UserError(
        f"The clusterer's saved state is damaged: {cause}. Restore the folder from a backup, "
        "or cluster its articles again into a new one."
    )
