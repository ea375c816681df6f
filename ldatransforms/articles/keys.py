"""The hashes that identify an article. Stored results depend on their values."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from xxhash import xxh3_64_hexdigest, xxh3_128_digest

_DIGEST = 16


def _digests(values: pa.Array) -> np.ndarray:
    """The 128-bit hash of each string, as a row of bytes. The loop runs in C, since it holds the GIL."""
    each = values.view(pa.binary()).to_numpy(zero_copy_only=False)
    return np.frombuffer(b"".join(map(xxh3_128_digest, each)), np.uint8).reshape(-1, _DIGEST)


def _as_binary(rows: np.ndarray) -> pa.BinaryArray:
    offsets = np.arange(0, rows.size + 1, rows.shape[1], dtype=np.int32)
    return pa.Array.from_buffers(pa.binary(), len(rows), [None, pa.py_buffer(offsets), pa.py_buffer(rows)])


def identity_columns(
    ids: pa.StringArray, titles: pa.StringArray, texts: pa.StringArray, circumstances: list[pa.Array]
) -> tuple[pa.StringArray, pa.StringArray, np.ndarray]:
    """Each article's key, id and content hash.

    A missing id is derived from the content and the `circumstances` (time, source and address), so that a
    reprint elsewhere stays an article of its own. Keys have 128 bits, as a collision would lose an article.
    """
    contents = _digests(_as_binary(np.hstack([_digests(titles), _digests(texts)])))
    if (is_missing := pc.equal(ids.fill_null(""), "")).true_count:
        columns = (column.filter(is_missing).to_pylist() for column in (_as_binary(contents), *circumstances))
        derived = [
            xxh3_64_hexdigest(content + "\0".join(str(other or "") for other in others).encode())
            for content, *others in zip(*columns, strict=True)
        ]
        ids = pc.replace_with_mask(ids, is_missing, pa.array(derived, pa.string()))
    keys = _digests(pc.binary_join_element_wise(_as_binary(contents), ids.view(pa.binary()), b""))
    digits = np.frombuffer(keys.tobytes().hex().encode(), np.uint8).reshape(-1, 2 * _DIGEST)
    return _as_binary(digits).view(pa.string()), ids, contents.view("<i8")[:, 0].copy()
