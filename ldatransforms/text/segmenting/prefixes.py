"""A table of words and all their prefixes, in which a look-up reads one slot and takes no branch.

It is a perfect hash table: prefixes fall into small buckets, and each bucket has a seed that sends its
prefixes to slots of their own. A uint64 slot holds 48 bits of a prefix's hash, then its payload: 15 bits
of value (0 unless the prefix is a word), and a bit that says whether longer words start with the prefix.

The upper byte of a seed has a bit set for each prefix in its bucket. Most strings that are no prefix find
their bit clear, and so read slot 0 instead of one that is not in the processor's cache.
"""

from collections.abc import Sequence

import numpy as np

from ldatransforms.text.segmenting.steps import kernel_step
from ldatransforms.text.tokens import offsets_of

Table = tuple[np.ndarray, np.ndarray]  # uint16 seeds and uint64 slots

EMPTY_HASH = np.uint64(0x243F6A8885A308D3)
_PAYLOAD_BITS = np.uint64(16)
_HALF = np.uint64(32)
_ODD = np.uint64(0x9E3779B97F4A7C15)


@kernel_step
def extend(prefix_hash: np.uint64, character: np.uint64) -> np.uint64:
    """The hash of a prefix with one more character."""
    product = (prefix_hash ^ character) * _ODD
    return product ^ (product >> _HALF)


@kernel_step
def hash_of(characters: np.ndarray, start: int, stop: int) -> np.uint64:
    """The hash of `characters[start:stop]`."""
    word_hash = EMPTY_HASH
    for at in range(start, stop):
        word_hash = extend(word_hash, np.uint64(characters[np.uint64(at)]))
    return word_hash


@kernel_step
def _slot(seeds: np.ndarray, size: int, prefix_hash: np.uint64) -> np.uint64:
    seed = seeds[(prefix_hash >> _HALF) * np.uint64(len(seeds)) >> _HALF]
    slot = ((prefix_hash ^ (seed & np.uint64(255)) * _ODD) * _ODD >> _HALF) * np.uint64(size) >> _HALF
    return slot * (seed >> (prefix_hash & np.uint64(7)) + np.uint64(8) & np.uint64(1))


@kernel_step
def look_up(table: Table, prefix_hash: np.uint64) -> tuple[np.int64, np.int64]:
    """A prefix's value or 0, and 1 if longer words start with it or else 0."""
    seeds, slots = table
    rest = slots[_slot(seeds, len(slots), prefix_hash)] ^ prefix_hash << _PAYLOAD_BITS
    payload = np.int64(rest) * (rest >> _PAYLOAD_BITS == 0)
    return payload >> 1, payload & 1


@kernel_step
def look_up_many(table: Table, hashes: np.ndarray, count: int, payloads: np.ndarray) -> None:
    """The payload of each prefix, or 0. Three short loops let the CPU overlap many cache misses."""
    seeds, slots = table
    for index in range(count):
        payloads[index] = _slot(seeds, len(slots), hashes[index])
    for index in range(count):
        payloads[index] = slots[payloads[index]]
    for index in range(count):
        rest = payloads[index] ^ hashes[index] << _PAYLOAD_BITS
        payloads[index] = rest * np.uint64(rest >> _PAYLOAD_BITS == 0)


def build_table(words: Sequence[str], values: np.ndarray) -> Table:
    """The table of non-empty `words`, each with its value from 1 to 32,767."""
    hashes, payloads = _prefixes(words, values)
    hashes, owners = np.unique(hashes, return_inverse=True)
    filled = hashes << _PAYLOAD_BITS
    np.bitwise_or.at(filled, owners, payloads)
    size = len(hashes) * 5 // 4 + 8
    while (seeds := _choose_seeds(hashes, size)) is None:
        size += size // 8
    slots = np.zeros(size, np.uint64)
    slots[_slots(seeds, size, hashes)] = filled
    return _read_only(seeds), _read_only(slots)


def without_words(table: Table, words: Sequence[str]) -> Table:
    """A copy of `table` in which `words` are at most prefixes."""
    hashes, payloads = _prefixes(words, np.ones(len(words), np.int64))
    hashes = hashes[payloads > 1]
    seeds, slots = table[0], table[1].copy()
    places, marks = _slots(seeds, len(slots), hashes), hashes << _PAYLOAD_BITS
    held = (slots[places] ^ marks) >> _PAYLOAD_BITS == 0
    slots[places[held]] &= marks[held] | np.uint64(1)
    return seeds, _read_only(slots)


# Tables are built by running the same functions as plain NumPy, which needs no compiling.
_extend_all = extend.py_func  # type: ignore[attr-defined]
_slots = _slot.py_func  # type: ignore[attr-defined]


def _read_only(array: np.ndarray) -> np.ndarray:
    array.flags.writeable = False  # like a table from the cache, so that one compiled signature fits both
    return array


def _prefixes(words: Sequence[str], values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The hash and payload of each prefix of each word, with repeats."""
    characters = np.frombuffer("".join(words).encode("utf-32-le"), np.uint32)
    offsets = offsets_of([len(word) for word in words])
    payloads = np.ones(len(characters), np.uint64)
    payloads[offsets[1:] - 1] = values << 1
    hashes = np.empty(len(characters), np.uint64)
    places, running = offsets[:-1], np.full(len(words), EMPTY_HASH)
    while len(places):
        hashes[places] = running = _extend_all(running, characters[places])
        goes_on = payloads[places] == 1
        places, running = places[goes_on] + 1, running[goes_on]
    return hashes, payloads


def _choose_seeds(hashes: np.ndarray, size: int) -> np.ndarray | None:
    """Seeds that give each of the sorted `hashes` its own slot, or None if some bucket has no such seed."""
    seeds = np.zeros(len(hashes) // 2 + 1, np.uint16)
    buckets = ((hashes >> _HALF) * np.uint64(len(seeds)) >> _HALF).astype(np.int64)
    filters = np.zeros_like(seeds)
    np.bitwise_or.at(filters, buckets, (256 << (hashes & np.uint64(7))).astype(np.uint16))
    bucket_sizes = np.bincount(buckets)[buckets]
    taken, claims = np.zeros(size, bool), np.empty(size, np.int64)
    for bucket_size in np.unique(bucket_sizes)[::-1]:  # the largest first, while there is most room
        waiting = np.flatnonzero(bucket_sizes == bucket_size).reshape(-1, bucket_size)
        for seed in range(256):
            tried = buckets[waiting[:, 0]]
            seeds[tried] = filters[tried] | seed
            slots = _slots(seeds, size, hashes[waiting])
            claims[slots] = waiting
            fits = ((claims[slots] == waiting) & ~taken[slots]).all(axis=1)
            taken[slots[fits]] = True
            if not len(waiting := waiting[~fits]):
                break
        else:
            return None
    return seeds
