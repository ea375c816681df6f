"""The sampler for many topics, which computes weights only for the topics that the word is counted under.

With factor = (document count + alpha) / (total + words * beta), a token's weight for a topic is word count
* factor + beta * factor, as in SparseLDA. The first term is zero except for a short list of topics. The
second is small, and its sum is kept up to date. About two draws in three leave the token on its topic, so
its own count is subtracted in registers, and memory is written only if it may move.

Mispredicted branches take most of the time, so searches run to the end instead of stopping at a match.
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

_LOOKAHEAD, _FAR_AHEAD = np.uint64(8), np.uint64(64)
_STRIDE = 4 * LANES
_ONE = np.float32(1)


class SparseState(NamedTuple):
    """The tokens, the documents' counts and the words' lists, as the kernel reads them."""

    block_visits: np.ndarray  # int64: each block's range of visits, which are runs of one document's tokens
    visit_starts: np.ndarray  # uint64: each visit's range of tokens
    docs: np.ndarray  # uint32: each token's document
    rows: np.ndarray  # uint32: each token's word
    assigned: np.ndarray  # uint16: each token's topic
    doc_topic: np.ndarray  # [documents, padded topics]
    lists: np.ndarray  # int64[rows, 2]: each word's range of entries. Zero counts fill up its last vector
    entry_topics: np.ndarray  # uint16
    entry_counts: np.ndarray


class Scratch(NamedTuple):
    """One thread's working arrays."""

    scales: np.ndarray  # 1 / (total + words * beta)
    factors: np.ndarray  # of the document being visited
    strided_factors: np.ndarray  # `factors[i::64].sum()` for each i, so that a draw need not walk them all
    sums: np.ndarray  # the weights of the word's entries, added up lane by lane
    uniform: np.ndarray


def new_scratch(width: int) -> Scratch:
    """Working arrays for `width` topics, a multiple of 16."""
    return Scratch(
        *(aligned_zeros(size, np.float32) for size in (width, width, _STRIDE, width + _STRIDE, 128))
    )


@kernel_with(_nrt=False)
def sweep_sparse(
    rounds: Rounds, end: int, part: int, state: SparseState, scratch: Scratch, alpha: np.ndarray, beta: float
) -> None:
    """Resample blocks until `take_block` gives none. `alpha` is float32, and 0 in the padding."""
    block_visits, visit_starts, docs, rows, assigned, doc_topic, lists, entry_topics, entry_counts = state
    scales, factors, _, sums, uniform = scratch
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
            prefetch(visit_starts, visit + LANES)
            prefetch(docs, stop + _FAR_AHEAD)
            prefetch(rows, stop + _FAR_AHEAD)
            prefetch(assigned, stop + _FAR_AHEAD)
            in_doc = doc_topic[docs[first]]
            factor_sum = _fill_factors(scratch, in_doc, doc_topic[docs[stop]], alpha)
            weighed = -1
            start, end_of_list = lists[rows[first], 0], lists[rows[first], 1]
            for at in range(first, stop):
                _fetch_ahead(state, at)
                if spent > len(uniform) - 3:
                    random, spent = fill_uniform(uniform, random), 0
                row, old = rows[at], assigned[at]
                # A third of tokens have the word and topic of the previous token. If that one did not move,
                # its weights are reused.
                if (np.int64(row) << 16 | old) != weighed:
                    weighed = np.int64(row) << 16 | old
                    scale = _ONE / (np.float32(totals[old] - 1) + mass)
                    factor = (np.float32(in_doc[old] - 1) + alpha[old]) * scale
                    lanes, size, own_count = _weigh_list(state, scratch, start, end_of_list, old)
                    moving, staying = total(lanes), (own_count - _ONE) * factor
                    smoothing = np.float32(beta) * (factor_sum + (factor - factors[old]))
                    rising = running_sums(lanes)
                chance = uniform[np.uint64(spent)]
                spent += 1
                # Loaded before the branch, so that a misprediction does not delay these loads.
                following = rows[at + np.uint64(1)]
                start, end_of_list = lists[following, 0], lists[following, 1]
                if chance * staying - (_ONE - chance) * smoothing >= (_ONE - chance) * moving:
                    continue

                target = chance * (moving + smoothing + staying)
                weighed = -1
                in_doc[old] -= 1
                totals[old] -= 1
                factor_sum += _set_factor(scratch, old, scale, factor)
                if target < last(rising):
                    entry = _draw_entry(sums, size, count_up_to(rising, target), uniform[np.uint64(spent)])
                    entry = min(lists[row, 0] + entry, lists[row, 1] - 1)  # rounding might overshoot
                    new = entry_topics[np.uint64(entry)]
                else:
                    new = _draw_by_factor(scratch, uniform[np.uint64(spent)], uniform[np.uint64(spent + 1)])
                    new = new if alpha[new] > 0 else old  # rounding might land in the padding
                    entry = _find_entry(state, row, new)
                spent += 2
                assigned[at] = new
                in_doc[new] += 1
                totals[new] += 1
                scale = _ONE / (np.float32(totals[new]) + mass)
                factor_sum += _set_factor(scratch, new, scale, (np.float32(in_doc[new]) + alpha[new]) * scale)
                new_end = _move_count(state, row, old, new, entry)
                end_of_list += (new_end - end_of_list) & -np.int64(following == row)
        finish_block(rounds)


@inlined
def _fill_factors(scratch: Scratch, in_doc: np.ndarray, in_next_doc: np.ndarray, alpha: np.ndarray) -> Any:
    lanes = splat(0)
    for first in range(0, _STRIDE, LANES):
        strided = splat(0)
        for column in range(first, len(alpha), _STRIDE):
            prefetch(in_next_doc, column)
            factors = (load(in_doc, column) + load(alpha, column)) * load(scratch.scales, column)
            store(scratch.factors, column, factors)
            strided += factors
        store(scratch.strided_factors, first, strided)
        lanes += strided
    return total(lanes)


@inlined
def _set_factor(scratch: Scratch, topic: int, scale: np.float32, factor: np.float32) -> np.float32:
    change = factor - scratch.factors[topic]
    scratch.scales[topic], scratch.factors[topic] = scale, factor
    scratch.strided_factors[topic % _STRIDE] += change
    return change


@inlined
def _fetch_ahead(state: SparseState, at: Any) -> None:
    prefetch(state.lists, 2 * state.rows[at + _LOOKAHEAD + _LOOKAHEAD])
    start = state.lists[state.rows[at + _LOOKAHEAD], 0]
    for entry in range(start, start + 4 * LANES, 2 * LANES):
        prefetch(state.entry_topics, entry)
        prefetch(state.entry_counts, entry)


@inlined
def _weigh_list(
    state: SparseState, scratch: Scratch, start: int, stop: int, old: int
) -> tuple[Any, int, Any]:
    """Fill `sums` without topic `old`. Return the lanes' sums, the padded size and the count of `old`."""
    lanes, own_counts, size = splat(0), splat(0), 0
    while True:
        counts = load(state.entry_counts, start + size)
        own = where_equal(state.entry_topics, start + size, old, counts)
        own_counts += own
        lanes += (counts - own) * gather(scratch.factors, 0, state.entry_topics, start + size)
        store(scratch.sums, size, lanes)
        size += LANES
        if start + size >= stop:
            return lanes, size, total(own_counts)


@inlined
def _draw_entry(sums: np.ndarray, size: int, entry: int, chance: np.float32) -> int:
    """Draw by weight among the entries of one lane, whose first is `entry`."""
    at, stop = entry, size - LANES + entry
    target = chance * sums[np.uint64(stop)]
    while at < stop:
        entry += LANES * (sums[np.uint64(at)] < target)
        at += LANES
    return entry


@inlined
def _draw_by_factor(scratch: Scratch, for_lane: np.float32, within_lane: np.float32) -> np.uint16:
    before = np.float32(0)
    for first in range(0, _STRIDE, LANES):
        rising = running_sums(load(scratch.strided_factors, first)) + splat(before)
        store(scratch.sums, first, rising)
        before = last(rising)
    topic = 0
    for first in range(0, _STRIDE, LANES):
        topic += count_up_to(load(scratch.sums, first), for_lane * before)
    topic = min(topic, _STRIDE - 1, len(scratch.factors) - 1)
    rest = within_lane * scratch.strided_factors[np.uint64(topic)] - scratch.factors[np.uint64(topic)]
    at = topic + _STRIDE
    while at < len(scratch.factors):
        topic += _STRIDE * (rest >= 0)
        rest -= scratch.factors[np.uint64(at)]
        at += _STRIDE
    return np.uint16(topic)


@inlined
def _find_entry(state: SparseState, row: int, topic: Any) -> int:
    """The word's entry for `topic`, or else the end of its list."""
    at, stop = state.lists[row, 0], state.lists[row, 1]
    entry = stop
    while at < stop:
        lane = find(state.entry_topics, at, topic)
        entry = min(entry, at + lane + (lane // LANES << 32))  # a miss is past any entry
        at += LANES
    return entry


@inlined
def _move_count(state: SparseState, row: int, old: int, new: int, entry: int) -> Any:
    """Move one of the word's counts from topic `old` to `new`, at `entry`. Return the list's new end."""
    topics, counts = state.entry_topics, state.entry_counts
    left, joined = np.uint64(_find_entry(state, row, old)), np.uint64(entry)
    stop = max(state.lists[row, 1], entry + 1)
    topics[joined] = new
    counts[joined] += 1
    counts[left] -= 1
    # An emptied entry is swapped with the last. Any other is swapped with itself, to avoid a branch.
    is_empty = np.int64(counts[left] == 0)
    stop -= is_empty
    other = np.uint64(np.int64(left) + (stop - np.int64(left) & -is_empty))
    topics[left] = topics[other]
    counts[left], counts[other] = counts[other], counts[left]
    state.lists[row, 1] = stop
    return stop
