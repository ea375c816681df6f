"""The hashes that identify an article. Stored results depend on their values."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import pyarrow as pa
from xxhash import xxh3_64_hexdigest, xxh3_128_digest, xxh3_128_hexdigest


def _digests(strings: pa.StringArray) -> Iterator[bytes]:
    """The 128-bit hash of each string, read in place."""
    _, offsets, data = strings.buffers()
    bounds = np.frombuffer(offsets or bytes(4), np.int32)[strings.offset : strings.offset + len(strings) + 1]
    utf8 = memoryview(data or b"")
    return (xxh3_128_digest(utf8[start:stop]) for start, stop in pairwise(bounds.tolist()))


def identify(
    ids: list[str | None], titles: pa.StringArray, texts: pa.StringArray, circumstances: list[pa.Array]
) -> tuple[list[str], list[str], np.ndarray]:
    """Each article's key, id and content hash.

    A missing id is derived from the content and the `circumstances` (time, source and address), so that a
    reprint elsewhere stays an article of its own. Keys have 128 bits, as a collision would lose an article.
    """
    contents = [xxh3_128_digest(a + b) for a, b in zip(_digests(titles), _digests(texts), strict=True)]
    others = [column.to_pylist() for column in circumstances] if not all(ids) else []
    complete = [
        id or xxh3_64_hexdigest(contents[row] + "\0".join(str(other[row] or "") for other in others).encode())
        for row, id in enumerate(ids)
    ]
    keys = [xxh3_128_hexdigest(content + id.encode()) for content, id in zip(contents, complete, strict=True)]
    return keys, complete, np.frombuffer(b"".join(contents), "<i8")[::2].copy()
