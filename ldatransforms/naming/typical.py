"""How much a headline sounds like the others of its cluster."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ldatransforms.kernels.hashing import utf8_buffers
from ldatransforms.kernels.jit import kernel

_BITS = 18
PADDING = 10  # keeps a headline that is little more than the story's name from winning


def typical_wording(headlines: pa.StringArray, offsets: np.ndarray) -> np.ndarray:
    """How much of each headline's wording the others of its group, `offsets[i]` to `offsets[i + 1]`, use.

    Headlines are compared by pairs of Chinese characters and by English words, so that a name counts even
    where segmenting broke it. Each counts for the root of the others that have it, so that what happened
    weighs beside who it happened to.
    """
    data, starts = utf8_buffers(pc.ascii_lower(headlines))
    totals = np.zeros(len(headlines))
    room = (np.diff(starts[offsets]) + np.diff(offsets)).max(initial=0)
    features, weights = np.empty(room, np.int64), np.empty(room)
    _compare(data, starts, offsets, features, weights, np.zeros(1 << _BITS), np.full(1 << _BITS, -1), totals)
    return totals


@kernel
def _compare(
    data: np.ndarray,
    starts: np.ndarray,
    offsets: np.ndarray,
    features: np.ndarray,
    weights: np.ndarray,
    centre: np.ndarray,
    last_seen: np.ndarray,
    totals: np.ndarray,
) -> None:
    for group in range(len(offsets) - 1):
        if offsets[group + 1] - offsets[group] < 2:
            continue
        count = 0
        for member in range(offsets[group], offsets[group + 1]):
            first, at, stop = count, starts[member], starts[member + 1]
            word = previous = 0
            while at <= stop:
                byte = int(data[at]) if at < stop else 32
                value = character = 0
                if 0xE4 <= byte <= 0xE9:
                    character = (byte & 15) << 12 | (data[at + 1] & 63) << 6 | data[at + 2] & 63
                    value = previous << 16 | character if previous else word
                    word = 0
                elif 48 <= byte <= 57 or 97 <= byte <= 122:
                    word = (word * 131 + byte) & 0xFFFFFFFF
                else:
                    value, word = word, 0
                previous = character
                at += 3 if character else 1
                feature = (value * 0x61C88647 & 0xFFFFFFFF) >> (32 - _BITS)
                if value and last_seen[feature] != member:
                    last_seen[feature] = member
                    features[count] = feature
                    count += 1
            for at in range(first, count):
                weights[at] = 1 / np.sqrt(count - first + PADDING)
                centre[features[at]] += 1
            features[count] = -1
            count += 1
        member = offsets[group]
        for at in range(count):
            if features[at] < 0:
                member += 1
            else:
                totals[member] += weights[at] * np.sqrt(centre[features[at]] - 1)
        for at in range(count):
            centre[features[at]] = 0
