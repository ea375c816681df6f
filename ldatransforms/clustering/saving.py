"""The saved form of a clusterer's state. A change holds some rows of its arrays, and a snapshot all.

Either is a run of frames. A frame is a `_HEADER`, a JSON object, and a zstd-compressed payload. The first
says which articles it covers, and holds the totals. Those after it hold the int64 numbers of some rows and
then the rows themselves, as in online/records.py. The last holds the reprint index's own bytes.
"""

import json
import struct
import zlib
from collections.abc import Iterable, Iterator
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa

from ldatransforms.clustering.online.records import TOTALS
from ldatransforms.clustering.tables import GROWING, Tables
from ldatransforms.errors import UserError

FORMAT = 1
_MAGIC = b"NTCS"
_HEADER = struct.Struct("<4sIIQI")  # magic, format, bytes of JSON, bytes of payload, CRC-32 of both
_CODEC = pa.Codec("zstd", 1)
_ROWS_A_FRAME = 1 << 16

Rows = Iterable[tuple[str, np.ndarray]]


def every_row(tables: Tables) -> Rows:
    for name in GROWING:
        used = tables.used(name)
        for part in tables.growing[name].slices(used.stop, used.start):
            yield name, np.arange(part.start, part.stop)
    filled = {"frequencies": tables.frequencies}
    if tables.totals["retirements"]:
        filled["keys"] = tables.keys["stories"][:, 0]
    for name, marks in filled.items():
        for start in range(0, len(marks), _ROWS_A_FRAME):
            yield name, start + np.flatnonzero(marks[start : start + _ROWS_A_FRAME] != 0)


def write_frames(out: BinaryIO, method: str, since: int, tables: Tables, rows: Rows, reprints: bytes) -> None:
    """Save `rows`, which are all that has changed since the state had seen `since` articles."""
    _write(out, {"method": method, "since": since, "topics": tables.topics}, tables.totals.tobytes())
    for name, numbers in rows:
        if len(numbers):
            payload = numbers.astype("<i8").tobytes() + tables[name].take(numbers, axis=0).tobytes()
            _write(out, {"array": name, "rows": len(numbers)}, payload)
    _write(out, {"array": "reprints"}, reprints)


def read_frames(source: BinaryIO, method: str, tables: Tables) -> bytes:
    """Apply what `write_frames` saved, and give the reprint index's bytes. The index is left as it was."""
    frames = _frames(source)
    about, payload = next(frames)
    if about.get("method") != method:
        raise UserError(
            f"The saved clusters were made with --method {about.get('method')}, not {method}. "
            "Keep that method, or cluster the articles again into a new folder."
        )
    if about["since"] != tables.totals["articles"]:
        raise _damaged("a change is missing or out of order")
    totals = np.frombuffer(payload, TOTALS)[0]
    if tables.totals["articles"]:
        for _ in range(totals["halvings"] - tables.totals["halvings"]):
            tables.frequencies *= np.float32(0.5)
    for name in TOTALS.names or ():
        tables.totals[name] = totals[name]
    tables.reserve(0, about["topics"])
    while True:
        about, payload = next(frames)
        if about["array"] == "reprints":
            return payload
        array, numbers = tables[about["array"]], np.frombuffer(payload, "<i8", about["rows"])
        array[numbers] = np.frombuffer(payload, array.dtype, offset=numbers.nbytes).reshape(
            -1, *array.shape[1:]
        )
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
