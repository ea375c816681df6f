"""Handing the blocks of a grid to threads, one diagonal (a round) at a time.

A block starts from the topic totals of the previous round, and its random numbers depend only on its
position. So the result does not depend on which thread takes it, or when. With many cores a round lasts
tens of microseconds, too short for Python's locks, so threads synchronise through atomic counters.
"""

import time
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numba import types

from ldatransforms.kernels.hashing import mix
from ldatransforms.kernels.llvm import Argument, Code, inlined, instruction
from ldatransforms.kernels.simd import aligned_zeros
from ldatransforms.kernels.threads import map_threads, thread_count

_LINE = 8  # each counter has a cache line to itself
_ROUND, _FINISHED, _TAKEN = 0, _LINE, 2 * _LINE  # from `_TAKEN` on, one counter for each word part
_SPINS = 500_000  # about 150 microseconds


class Rounds(NamedTuple):
    """The state that all sampling threads share."""

    counters: np.ndarray
    totals: np.ndarray  # int32[padded topics]: the tokens of each topic when the round began
    block_totals: np.ndarray  # int32[parts, padded topics]: the same, as each running block sees them
    seed: np.uint64


def new_rounds(parts: int, totals: np.ndarray, seed: np.uint64) -> Rounds:
    """The state before the first round, given each topic's number of tokens."""
    counters = aligned_zeros(_TAKEN + parts * _LINE, np.int64)
    return Rounds(counters, totals.astype(np.int32), aligned_zeros((parts, len(totals)), np.int32), seed)


def run_sweeps(rounds: Rounds, count: int, threads: int | None, work: Callable[[int, int], None]) -> None:
    """Call the kernel `work(end round, first part to try)` on each thread until `count` sweeps are done."""
    parts = len(rounds.block_totals)
    end = int(rounds.counters[_ROUND]) + count * parts
    workers = min(thread_count(threads), parts)

    def keep_working(worker: int) -> None:
        work(end, worker * parts // workers)
        while rounds.counters[_ROUND] < end:
            time.sleep(5e-5)  # the thread that we wait for may need this core
            work(end, worker * parts // workers)

    map_threads(keep_working, range(workers), workers)


@instruction(types.int64)
def _read(code: Code, counters: Argument, at: Argument) -> Any:
    return code.builder.load_atomic(code.address(counters, at), "acquire", 8)


def _atomic(operation: str) -> Any:
    def change(code: Code, counters: Argument, at: Argument, value: Argument) -> Any:
        address = code.address(counters, at)
        return code.builder.atomic_rmw(operation, address, code.cast(value, types.int64), "acq_rel")

    return instruction(types.int64)(change)


_add, _raise_to = _atomic("add"), _atomic("max")  # both return the previous value


@inlined
def take_block(rounds: Rounds, end: int, part: int, random: np.ndarray) -> tuple[int, np.ndarray]:
    """Claim a block of the current round, seed `random` for it, and return its number and topic totals.

    Word parts are tried from `part` on, so a thread tends to keep the same words from round to round and
    their counts stay in its cache. The number is -1 once round `end` is reached, or after a long wait for
    another thread to finish the round.
    """
    counters, parts, exhausted = rounds.counters, len(rounds.block_totals), -1
    for _ in range(_SPINS):
        now = _read(counters, _ROUND)
        if now >= end:
            break
        if now == exhausted:
            continue
        for step in range(parts):
            word_part = (part + step) % parts
            taken = _TAKEN + word_part * _LINE
            if _read(counters, taken) <= now and _raise_to(counters, taken, now + 1) <= now:
                totals = rounds.block_totals[word_part]
                for topic in range(len(totals)):
                    totals[topic] = rounds.totals[topic]
                seed = mix(rounds.seed + np.uint64(now * parts + word_part))
                for at in range(len(random)):
                    random[at] = mix(seed + np.uint64(at))
                return (word_part + now) % parts * parts + word_part, totals
        exhausted = now
    return -1, rounds.totals


@inlined
def finish_block(rounds: Rounds) -> None:
    """Mark a block as done. After a round's last block, merge the topic totals and start the next round."""
    counters, totals, seen, _ = rounds
    if (_add(counters, _FINISHED, 1) + 1) % len(seen) == 0:
        for part in range(1, len(seen)):
            for topic in range(len(totals)):
                seen[0, topic] += seen[part, topic] - totals[topic]
        for topic in range(len(totals)):
            totals[topic] = seen[0, topic]
        _add(counters, _ROUND, 1)
