"""The sampler for many topics: weigh only those that the word has.

With factor = (document count + alpha) / (total + words * beta), a token's weight for a topic is
word count * factor + beta * factor, as in SparseLDA. The first term is 0 but for a short list of topics.
The second is small, and its sum is kept up to date. About two draws in three leave the token where it
was, so its own count is taken out in registers, and nothing is stored unless it may move.

Indices are unsigned where they can be, since numba checks a signed one for being negative.
"""

from typing import Any, NamedTuple

import numpy as np

from ldatransforms.kernels.jit import kernel_with
from ldatransforms.kernels.llvm import inlined
from ldatransforms.kernels.random import fill_uniform
from ldatransforms.kernels.simd import (
    LANES,
    aligned_zeros,
    count_up_to,
    find,
    gather,
    last,
    load,
    prefetch,
    running_sums,
    splat,
    store,
    total,
    where_equal,
)
from ldatransforms.lda.gibbs.rounds import Rounds, finish_block, take_block

_LOOKAHEAD = np.uint64(8)
_ONE = np.float32(1)


class SparseState(NamedTuple):
    block_visits: np.ndarray  # int64: each block's range of visits, which are runs of one document's tokens
    visit_starts: np.ndarray  # uint64: each visit's range of tokens
    docs: np.ndarray  # uint32: each token's document
    rows: np.ndarray  # uint32: and word
    assigned: np.ndarray  # uint16: and topic
    doc_topic: np.ndarray  # [documents, padded topics]
    lists: np.ndarray  # int64[rows, 2]: each word's range of entries. Zero counts fill up its last vector
    entry_topics: np.ndarray  # uint16
    entry_counts: np.ndarray


class Scratch(NamedTuple):
    scales: np.ndarray  # 1 / (total + words * beta)
    factors: np.ndarray  # of the document being visited
    lane_factors: np.ndarray  # `factors.reshape(-1, 16).sum(axis=0)`
    sums: np.ndarray  # the weights of the word's entries, added up lane by lane
    uniform: np.ndarray


def new_scratch(width: int) -> Scratch:
    return Scratch(*(aligned_zeros(size, np.float32) for size in (width, width, LANES, width, 128)))


@kernel_with(_nrt=False)
def sweep_sparse(
    rounds: Rounds, end: int, part: int, state: SparseState, scratch: Scratch, alpha: np.ndarray, beta: float
) -> None:
    """Resample blocks until `take_block` gives none. `alpha` is float32, and 0 in the padding."""
    block_visits, visit_starts, docs, rows, assigned, doc_topic, lists, entry_topics, entry_counts = state
    scales, factors, lane_factors, sums, uniform = scratch
    mass = np.float32(beta * len(lists))
    while True:
        block, totals, random = take_block(rounds, end, part)
        if block < 0:
            return
        spent = len(uniform)
        for column in range(0, len(alpha), LANES):
            store(scales, column, splat(1) / (load(totals, column) + splat(mass)))
        for visit in range(block_visits[block], block_visits[block + 1]):
            first, stop = visit_starts[visit], visit_starts[visit + 1]
            in_doc = doc_topic[docs[first]]
            factor_sum = _fill_factors(scratch, in_doc, doc_topic[docs[stop]], alpha)
            for at in range(first, stop):
                _fetch_ahead(state, at)
                if spent > len(uniform) - 3:
                    random, spent = fill_uniform(uniform, random), 0
                row, old = rows[at], assigned[at]
                scale = _ONE / (np.float32(totals[old] - 1) + mass)
                factor = (np.float32(in_doc[old] - 1) + alpha[old]) * scale
                rising, size, own_count = _weigh_list(state, scratch, row, old)
                moving = last(rising)
                unsettled = np.float32(beta) * (factor_sum + (factor - factors[old])) + moving
                target = uniform[np.uint64(spent)] * (unsettled + (own_count - _ONE) * factor)
                spent += 1
                if target >= unsettled:
                    continue

                in_doc[old] -= 1
                totals[old] -= 1
                factor_sum += _set_factor(scratch, old, scale, factor)
                if target < moving:
                    entry = _draw_entry(sums, size, count_up_to(rising, target), uniform[np.uint64(spent)])
                    entry = min(lists[row, 0] + entry, lists[row, 1] - 1)  # rounding might overshoot
                    new = entry_topics[np.uint64(entry)]
                else:
                    new = _draw_by_factor(scratch, uniform[np.uint64(spent)], uniform[np.uint64(spent + 1)])
                    new = new if alpha[new] > 0 else old  # likewise, into the padding
                    entry = _find_entry(state, row, new)
                spent += 2
                assigned[at] = new
                in_doc[new] += 1
                totals[new] += 1
                scale = _ONE / (np.float32(totals[new]) + mass)
                factor_sum += _set_factor(scratch, new, scale, (np.float32(in_doc[new]) + alpha[new]) * scale)
                _move_count(state, row, old, new, entry)
        finish_block(rounds)


@inlined
def _fill_factors(scratch: Scratch, in_doc: np.ndarray, in_next_doc: np.ndarray, alpha: np.ndarray) -> Any:
    lanes = splat(0)
    for column in range(0, len(alpha), LANES):
        prefetch(in_next_doc, column)
        factors = (load(in_doc, column) + load(alpha, column)) * load(scratch.scales, column)
        store(scratch.factors, column, factors)
        lanes += factors
    store(scratch.lane_factors, 0, lanes)
    return total(lanes)


@inlined
def _set_factor(scratch: Scratch, topic: int, scale: np.float32, factor: np.float32) -> np.float32:
    change = factor - scratch.factors[topic]
    scratch.scales[topic], scratch.factors[topic] = scale, factor
    scratch.lane_factors[topic % LANES] += change
    return change


@inlined
def _fetch_ahead(state: SparseState, at: Any) -> None:
    prefetch(state.lists, 2 * state.rows[at + _LOOKAHEAD + _LOOKAHEAD])
    start = state.lists[state.rows[at + _LOOKAHEAD], 0]
    for entry in range(start, start + 4 * LANES, 2 * LANES):
        prefetch(state.entry_topics, entry)
        prefetch(state.entry_counts, entry)


@inlined
def _weigh_list(state: SparseState, scratch: Scratch, row: int, old: int) -> tuple[Any, int, Any]:
    """Fill `sums`, leaving out topic `old`. Give the lanes' running sums, the size and the count of `old`."""
    start, stop = state.lists[row, 0], state.lists[row, 1]
    lanes, own_counts, size = splat(0), splat(0), 0
    while True:
        counts = load(state.entry_counts, start + size)
        own = where_equal(state.entry_topics, start + size, old, counts)
        own_counts += own
        lanes += (counts - own) * gather(scratch.factors, 0, state.entry_topics, start + size)
        store(scratch.sums, size, lanes)
        size += LANES
        if start + size >= stop:
            return running_sums(lanes), size, total(own_counts)


@inlined
def _draw_entry(sums: np.ndarray, size: int, entry: int, chance: np.float32) -> int:
    """Go on from the first entry of a lane to one that is drawn by weight."""
    target = chance * sums[np.uint64(size - LANES + entry)]
    while sums[np.uint64(entry)] < target:
        entry += LANES
    return entry


@inlined
def _draw_by_factor(scratch: Scratch, for_lane: np.float32, within_lane: np.float32) -> np.uint16:
    rising = running_sums(load(scratch.lane_factors, 0))
    topic = min(count_up_to(rising, for_lane * last(rising)), LANES - 1)
    rest = within_lane * scratch.lane_factors[np.uint64(topic)] - scratch.factors[np.uint64(topic)]
    while rest >= 0 and topic + LANES < len(scratch.factors):
        topic += LANES
        rest -= scratch.factors[np.uint64(topic)]
    return np.uint16(topic)


@inlined
def _find_entry(state: SparseState, row: int, topic: Any) -> int:
    """The word's entry for `topic`, or else the end of its list."""
    entry, stop = state.lists[row, 0], state.lists[row, 1]
    while True:
        lane = find(state.entry_topics, entry, topic)
        entry += lane
        if lane < LANES or entry >= stop:
            return min(entry, stop)


@inlined
def _move_count(state: SparseState, row: int, old: int, new: int, entry: int) -> None:
    topics, counts = state.entry_topics, state.entry_counts
    left, joined = np.uint64(_find_entry(state, row, old)), np.uint64(entry)
    stop = max(state.lists[row, 1], entry + 1)
    topics[joined] = new
    counts[joined] += 1
    counts[left] -= 1
    if counts[left] == 0:
        stop -= 1
        topics[left], counts[left] = topics[np.uint64(stop)], counts[np.uint64(stop)]
        counts[np.uint64(stop)] = 0
    state.lists[row, 1] = stop
