"""A table of words and all their prefixes, in which a look-up takes two loads and no branch.

It is a cuckoo hash table of uint64 slots. A slot holds 48 bits of a prefix's hash, then 15 bits of
value (0 unless the prefix is a word), then a bit that says whether longer words start with the prefix.
"""

from collections.abc import Sequence

import numpy as np

from ldatransforms.text.segmenting.steps import step
from ldatransforms.text.tokens import offsets_of

EMPTY_HASH = np.uint64(0x243F6A8885A308D3)
_PAYLOAD_BITS = np.uint64(16)
_HALF = np.uint64(32)
_ODD = np.uint64(0x9E3779B97F4A7C15)
_SLOTS_PER_PREFIX = 2.3  # insertion fails below 2
_MOST_EVICTIONS = 2000


@step
def extend(prefix_hash: np.uint64, character: np.uint32) -> np.uint64:
    """The hash of a prefix with one more character."""
    product = (prefix_hash ^ character) * _ODD
    return product ^ (product >> _HALF)


@step
def hash_of(characters: np.ndarray, start: int, stop: int) -> np.uint64:
    word_hash = EMPTY_HASH
    for at in range(start, stop):
        word_hash = extend(word_hash, characters[np.uint64(at)])
    return word_hash


@step
def _slots(prefix_hash: np.uint64, size: np.uint64) -> tuple[np.uint64, np.uint64]:
    return ((prefix_hash >> _HALF) * size) >> _HALF, (((prefix_hash * _ODD) >> _HALF) * size) >> _HALF


@step
def look_up(table: np.ndarray, prefix_hash: np.uint64) -> tuple[np.int64, np.int64]:
    """A prefix's value or 0, and 1 if longer words start with it or else 0."""
    first, second = _slots(prefix_hash, np.uint64(len(table)))
    mark = prefix_hash << _PAYLOAD_BITS
    nearest = min(table[first] ^ mark, table[second] ^ mark)
    payload = np.int64(nearest) * (nearest >> _PAYLOAD_BITS == 0)
    return payload >> 1, payload & 1


def build_table(words: Sequence[str], values: np.ndarray) -> np.ndarray:
    """The table of non-empty `words`, each with its value from 1 to 32,767."""
    hashes, payloads = _prefixes(words, values)
    hashes, owners = np.unique(hashes, return_inverse=True)
    slots = hashes << _PAYLOAD_BITS
    np.bitwise_or.at(slots, owners, payloads)
    size = int(_SLOTS_PER_PREFIX * len(hashes)) + 1
    while (tenants := _place(hashes, size)) is None:
        size += size // 8 + 1
    return np.append(slots, np.uint64(0))[tenants]


def without_words(table: np.ndarray, words: Sequence[str]) -> np.ndarray:
    """A read-only copy of `table` in which `words` are at most prefixes."""
    hashes, payloads = _prefixes(words, np.ones(len(words), np.int64))
    hashes = hashes[payloads > 1]
    table = table.copy()
    for slots in _slots.py_func(hashes, np.uint64(len(table))):  # type: ignore[attr-defined]
        marks = hashes << _PAYLOAD_BITS
        held = (table[slots] ^ marks) >> _PAYLOAD_BITS == 0
        table[slots[held]] &= marks[held] | np.uint64(1)
    table.flags.writeable = False
    return table


def _prefixes(words: Sequence[str], values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The hash and payload of each prefix of each word, with repeats."""
    characters = np.frombuffer("".join(words).encode("utf-32-le"), np.uint32)
    offsets = offsets_of([len(word) for word in words])
    payloads = np.ones(len(characters), np.uint64)
    payloads[offsets[1:] - 1] = values << 1
    hashes = np.empty(len(characters), np.uint64)
    places, running = offsets[:-1], np.full(len(words), EMPTY_HASH)
    while len(places):
        hashes[places] = running = extend.py_func(running, characters[places])  # type: ignore[attr-defined]
        goes_on = payloads[places] == 1
        places, running = places[goes_on] + 1, running[goes_on]
    return hashes, payloads


def _place(hashes: np.ndarray, size: int) -> np.ndarray | None:
    """Which hash is in each slot, or -1. None if they do not fit."""
    choices = np.stack(_slots.py_func(hashes, np.uint64(size)))  # type: ignore[attr-defined]
    chosen = np.zeros(len(hashes), np.uint8)
    tenants = np.full(size, -1)
    homeless = np.arange(len(hashes))
    for _ in range(_MOST_EVICTIONS):
        if not len(homeless):
            return tenants
        slots = choices[chosen[homeless], homeless]
        evicted = tenants[slots]
        tenants[slots] = homeless
        housed = tenants[slots] == homeless
        homeless = np.concatenate([homeless[~housed], evicted[housed & (evicted >= 0)]])
        chosen[homeless] ^= 1
    return None
