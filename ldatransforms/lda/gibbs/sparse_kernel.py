"""The sampler for many topics, which computes weights only for the topics that the word is counted under.

With factor = (document count + alpha) / (total + words * beta), a token's weight for a topic is word count
* factor + beta * factor, as in SparseLDA. The first term is zero except for a short list of topics. The
second, the smoothing, is small, and its sum is kept up to date.

As in the dense sampler, a group of 16 tokens is weighed with low totals, and rejection makes that exact. Here
the low totals leave out a long stretch of groups, so that each lane can keep the factors of its document.
Every step is a short loop over the group, since one long loop would stall on mispredicted branches.
"""

from typing import Any, NamedTuple

import numpy as np

from ldatransforms.kernels.bits import bit_count
from ldatransforms.kernels.jit import kernel_with
from ldatransforms.kernels.llvm import inlined
from ldatransforms.kernels.simd import (
    LANES,
    aligned_zeros,
    count_up_to,
    last,
    load,
    multiply_add,
    prefetch,
    running_sums,
    splat,
    store,
    total,
)
from ldatransforms.lda.gibbs.groups import GROUP, Groups
from ldatransforms.lda.gibbs.lanes import fill_chances, new_lanes, next_uniform
from ldatransforms.lda.gibbs.rounds import Rounds, finish_block, take_block
from ldatransforms.lda.gibbs.vectors import (
    HALF,
    add_products,
    bits_below,
    bits_equal,
    choose_columns,
    find_topic,
    load_bits,
    load_column,
    lowest_bit,
    store_steps,
)

PIECE = HALF  # the number of a list's entries that are weighed at once

_SQUARE = LANES * LANES
# A stretch is about this share of the corpus, which is then also the share of draws that are rejected.
_STRETCHES, _LEAST_STRETCH = 256, 16
_EVERY_LANE = (1 << GROUP) - 1
_ONE = np.float32(1)


class SparseState(NamedTuple):
    """The tokens, the documents' counts and the words' lists, as the kernel reads them.

    A list is a head, whose "topic" is the list's length, and then entries at places 1, 2 and so on. Zero
    counts fill up its last piece.
    """

    groups: Groups  # `words` says where the head of each token's list is
    places: np.ndarray  # uint16, like `groups.topics`: where in that list the token's topic was last seen
    doc_topic: np.ndarray  # [documents, padded topics]
    entries: np.ndarray  # records of a topic and a count
    words: int


class Scratch(NamedTuple):
    """One thread's working arrays. The last row of `scales`, `factors` and `sums` is for redrawing."""

    lanes: np.ndarray
    low_totals: np.ndarray
    scales: np.ndarray  # 1 / (low total + words * beta)
    factors: np.ndarray  # of each lane's document, padded to squares of 16 by 16
    square_sums: np.ndarray  # the sums of those squares' columns, so that a draw need not walk every factor
    sums: np.ndarray  # the weights of each lane's entries, added to those of the previous piece
    pieces: np.ndarray  # the pieces after each list's first, as their offset * 16 + lane


def new_scratch(width: int) -> Scratch:
    """Working arrays for `width` topics, a multiple of 16."""
    squares = -(-width // _SQUARE)
    # Rows of an odd number of cache lines do not compete for the same places in the cache.
    factors, sums = aligned_zeros((2, GROUP + 1, squares * _SQUARE + LANES), np.float32)
    lanes = new_lanes(
        factor=np.float32,  # these three are of the token's present topic
        in_topic=np.int32,
        place=np.uint32,
        factor_sum=np.float32,
        columns=(np.float32, PIECE),  # the weights of the list's entries, summed over its pieces
        drawn_place=np.uint32,
        spare=np.float32,
    )
    scales = aligned_zeros((2, width), np.float32)
    square_sums = aligned_zeros((GROUP + 1, squares * LANES), np.float32)
    pieces = np.zeros(GROUP * width // PIECE + HALF, np.uint32)
    return Scratch(lanes, np.zeros(width, np.int32), scales, factors, square_sums, sums, pieces)


@kernel_with(_nrt=False)
def sweep_sparse(
    rounds: Rounds, end: int, part: int, state: SparseState, scratch: Scratch, alpha: np.ndarray, beta: float
) -> None:
    """Resample blocks until `take_block` gives none. `alpha` is float32, and 0 in the padding."""
    groups, lanes, scales = state.groups, scratch.lanes[0], scratch.scales[0]
    mass, stretch = np.float32(beta * state.words), max(len(groups.filled) // _STRETCHES, _LEAST_STRETCH)
    while True:
        block, totals = take_block(rounds, end, part, lanes.random)
        if block < 0:
            return
        stretch_end, stop = groups.block_starts[block], groups.block_starts[block + 1]
        stale = unchanged = 0  # bits for the lanes with outdated factors, and those whose last token stayed
        for group in range(stretch_end, stop):
            if group == stretch_end:
                stretch_end, stale = group + (stop - group) // max((stop - group) // stretch, 1), _EVERY_LANE
                _count_without(groups, group, stretch_end, totals, scratch.low_totals)
                _fill_scales(scales, scratch.low_totals, mass)
            filled, stale = _EVERY_LANE & groups.filled[group], stale | groups.opened[group]
            # A token with the document, word and topic of the lane's previous one reuses its weights.
            repeats = unchanged & ~stale & bits_equal(groups.words[group], groups.words[group - 1])
            repeats &= bits_equal(groups.topics[group], groups.topics[group - 1])
            pending, stale = stale & filled, stale & ~filled
            while pending:
                lane, pending = lowest_bit(pending), pending & pending - 1
                in_doc = state.doc_topic[groups.docs[group, lane]]
                lanes.factor_sum[lane] = _fill_factors(scratch, lane, in_doc, alpha, scales)

            _weigh(state, scratch, group, _EVERY_LANE & ~repeats)
            fill_chances(lanes)
            by_list, by_smoothing = _draw_columns(scratch, beta)
            _finish_weighing(state, scratch, group, totals)
            _draw_topics(state, scratch, group, by_list & filled, by_smoothing & filled)
            # A token that stays needs no more work unless its draw might be rejected.
            highest = load(lanes.in_topic, 0) + splat(mass + np.float32(GROUP))
            doubtful = bits_below(splat(1), load(lanes.for_keeping, 0) * load(lanes.scale, 0) * highest)
            pending = (by_list | by_smoothing | doubtful) & filled
            unchanged = filled & ~pending
            while pending:
                lane, pending = lowest_bit(pending), pending & pending - 1
                _move(state, scratch, group, lane, totals, alpha, np.float32(beta), mass)
        finish_block(rounds)


@inlined
def _count_without(groups: Groups, first: int, stop: int, totals: np.ndarray, rest: np.ndarray) -> None:
    """Fill `rest` with the totals of the tokens outside a range of groups."""
    for topic in range(len(totals)):
        rest[topic] = totals[topic]
    for group in range(first, stop):
        topics = groups.topics[group]
        for lane in range(GROUP):
            rest[topics[lane]] -= 1
        rest[0] += GROUP - bit_count(np.uint64(groups.filled[group]))


@inlined
def _fill_scales(scales: np.ndarray, totals: np.ndarray, mass: Any) -> None:
    for column in range(0, len(totals), LANES):
        store(scales, column, splat(1) / (load(totals, column) + splat(mass)))


@inlined
def _fill_factors(
    scratch: Scratch, lane: int, in_doc: np.ndarray, alpha: np.ndarray, scales: np.ndarray
) -> Any:
    """Fill a row of `factors` and `square_sums`, and return its sum. The next document is prefetched."""
    factors, square_sums, whole = scratch.factors[lane], scratch.square_sums[lane], splat(0)
    for first in range(0, len(alpha), _SQUARE):
        sums = splat(0)
        for column in range(first, min(first + _SQUARE, len(alpha)), LANES):
            prefetch(in_doc, len(alpha) + column)
            values = (load(in_doc, column) + load(alpha, column)) * load(scales, column)
            store(factors, column, values)
            sums += values
        store(square_sums, first // LANES, sums)
        whole += sums
    return total(whole)


@inlined
def _weigh(state: SparseState, scratch: Scratch, group: int, wanted: int) -> None:
    """Fill `sums` and `columns` for the lanes in `wanted`.

    Each token's present topic is weighed apart, so its factor is left at zero.
    """
    heads, topics, places = state.groups.words[group], state.groups.topics[group], state.places[group]
    lanes, entries, factors, sums = scratch.lanes[0], state.entries, scratch.factors, scratch.sums
    pending, later = wanted, 0
    while pending:
        lane, pending = lowest_bit(pending), pending & pending - 1
        head, old, place = heads[lane], topics[lane], np.uint32(places[lane])
        if entries[head + place].topic != old or entries[head + place].count == 0:
            place = np.uint32(_find_place(entries, head, old))
        lanes.in_word[lane], lanes.place[lane] = entries[head + place].count, place
        lanes.factor[lane], lanes.scale[lane] = factors[lane, old], scratch.scales[0, old]
        factors[lane, old] = 0
        stop, piece = later + (entries[head].topic - 1) // PIECE, PIECE * GROUP + lane
        while True:
            store_steps(scratch.pieces, later, piece, PIECE * GROUP)
            later, piece = later + HALF, piece + HALF * PIECE * GROUP
            if later >= stop:
                break
        later = stop
    while wanted:
        lane, wanted = lowest_bit(wanted), wanted & wanted - 1
        add_products(factors[lane], entries, heads[lane] + 1, True, lanes.columns[lane], sums[lane], 0)
    for at in range(later):
        offset, lane = scratch.pieces[at] // GROUP, scratch.pieces[at] % GROUP
        first = heads[lane] + 1 + offset
        add_products(factors[lane], entries, first, False, lanes.columns[lane], sums[lane], offset)


@inlined
def _draw_columns(scratch: Scratch, beta: float) -> tuple[int, int]:
    """Return bits for the tokens that draw from the rest of their list, and those that draw by smoothing."""
    lanes = scratch.lanes[0]
    chance, smoothing = load(lanes.chance, 0), load(lanes.factor_sum, 0) * splat(beta)
    own_factor = load(lanes.factor, 0) - load(lanes.scale, 0)
    rest = multiply_add(load(lanes.in_word, 0) - splat(1), own_factor, smoothing)
    others = choose_columns(lanes.columns, rest, chance, lanes.column)
    target = chance * (others + rest)
    by_list = bits_below(target, others)
    return by_list, bits_below(target, others + smoothing) & ~by_list


@inlined
def _finish_weighing(state: SparseState, scratch: Scratch, group: int, totals: np.ndarray) -> None:
    """Put back the zeroed factors, note places and totals, and prefetch the next group's lists."""
    lanes, topics, places = scratch.lanes[0], state.groups.topics[group], state.places[group]
    next_heads = state.groups.words[group + 1]
    for lane in range(GROUP):
        old = topics[lane]
        scratch.factors[lane, old], places[lane] = lanes.factor[lane], lanes.place[lane]
        lanes.in_topic[lane] = totals[old]
        prefetch(state.entries, next_heads[lane])
        prefetch(state.entries, next_heads[lane] + LANES)


@inlined
def _draw_topics(state: SparseState, scratch: Scratch, group: int, by_list: int, by_smoothing: int) -> None:
    """Fill `drawn` and `drawn_place`."""
    lanes, heads, topics = scratch.lanes[0], state.groups.words[group], state.groups.topics[group]
    store(lanes.drawn, 0, load(topics, 0))
    store(lanes.drawn_place, 0, load(lanes.place.view(np.int32), 0))
    while by_smoothing:
        lane, by_smoothing = lowest_bit(by_smoothing), by_smoothing & by_smoothing - 1
        new = _draw_by_factor(scratch, lane, lanes.for_topic[lane], topics[lane])
        lanes.drawn[lane], lanes.drawn_place[lane] = new, _find_place(state.entries, heads[lane], new)
        if new == topics[lane]:
            # This topic's factor counts the token itself. Rejection corrects that too.
            factor = lanes.factor[lane]
            lanes.for_keeping[lane] *= factor / max(factor - lanes.scale[lane], np.float32(0))
    while by_list:
        lane, by_list = lowest_bit(by_list), by_list & by_list - 1
        at, sums = np.int64(lanes.column[lane]), scratch.sums[lane]
        target = np.float32(lanes.columns[lane, at] * lanes.for_topic[lane]).view(np.uint32)
        # A step past the target is not taken, so several steps need only one branch.
        while True:
            for _ in range(3):
                at += PIECE * (load_bits(sums, at) <= target)
            if load_bits(sums, at) > target:
                break
        lanes.drawn[lane] = state.entries[np.uint64(heads[lane] + 1 + at)].topic
        lanes.drawn_place[lane] = 1 + at


@inlined
def _draw_by_factor(scratch: Scratch, lane: int, chance: np.float32, otherwise: Any) -> np.uint16:
    """Draw a column, a square and a row. Return `otherwise` if rounding leads to a topic without weight."""
    factors, square_sums, spare = scratch.factors[lane], scratch.square_sums[lane], scratch.lanes[0].spare
    columns = splat(0)
    for at in range(0, len(square_sums), LANES):
        columns += load(square_sums, at)
    rising = running_sums(columns)
    store(spare, 0, rising - columns)
    topic = count_up_to(rising, chance * last(rising)) % LANES
    rest = within = chance * last(rising) - spare[topic]
    at = topic
    while at + LANES < len(square_sums):
        rest -= square_sums[np.uint64(at)]
        topic, within, at = topic + _SQUARE * (rest >= 0), rest if rest >= 0 else within, at + LANES
    topic += count_up_to(running_sums(load_column(factors, topic)), within) % LANES * LANES
    return np.uint16(topic if factors[np.uint64(topic)] > 0 else otherwise)


@inlined
def _find_place(entries: np.ndarray, head: Any, topic: Any) -> int:
    """The place of `topic` in a list, or else the place after its last entry."""
    place, stop = 1, entries[head].topic + 1
    while True:
        step = find_topic(entries, head + place, topic)
        place += step
        if step < LANES or place >= stop:
            return min(place, stop)


@inlined
def _move(
    state: SparseState,
    scratch: Scratch,
    group: int,
    lane: int,
    totals: np.ndarray,
    alpha: np.ndarray,
    beta: Any,
    mass: Any,
) -> None:
    """Give a token the topic that it drew, or a new draw if that is rejected."""
    groups, lanes, scales = state.groups, scratch.lanes[0], scratch.scales[0]
    in_doc, head = state.doc_topic[groups.docs[group][lane]], groups.words[group][lane]
    old, left = groups.topics[group][lane], lanes.place[lane]
    new, joined = lanes.drawn[lane], lanes.drawn_place[lane]
    in_doc[old] -= 1
    totals[old] -= 1
    if not lanes.for_keeping[lane] * scales[new] * (np.float32(totals[new]) + mass) <= _ONE:
        _fill_scales(scratch.scales[1], totals, mass)
        smoothing = beta * _fill_factors(scratch, GROUP, in_doc, alpha, scratch.scales[1])
        new = np.uint32(_redraw(state.entries, scratch, head, old, smoothing))
        joined = np.uint32(_find_place(state.entries, head, new))
    in_doc[new] += 1
    totals[new] += 1
    lost, gained = lanes.scale[lane], scales[new]
    factors, square_sums = scratch.factors[lane], scratch.square_sums[lane]
    factors[old] = max(lanes.factor[lane] - lost, np.float32(0))
    factors[new] += gained
    square_sums[old // _SQUARE * LANES + old % LANES] -= lost
    square_sums[new // _SQUARE * LANES + new % LANES] += gained
    lanes.factor_sum[lane] += gained - lost
    groups.topics[group][lane] = new
    state.places[group][lane] = _move_count(state.entries, head, left, new, joined)


@inlined
def _redraw(entries: np.ndarray, scratch: Scratch, head: Any, old: Any, smoothing: Any) -> np.uint16:
    """Draw with the last row of factors, which are the true ones."""
    lanes, rising, weight = scratch.lanes[0], scratch.sums[GROUP], np.float32(0)
    for at in range(entries[head].topic):
        entry = entries[head + 1 + at]
        weight += np.float32(entry.count - (entry.topic == old)) * scratch.factors[GROUP, entry.topic]
        rising[at] = weight
    store(lanes.chance, 0, next_uniform(lanes.random))
    target, at = lanes.chance[0] * (weight + smoothing), 0
    if target >= weight:
        return _draw_by_factor(scratch, GROUP, lanes.chance[1], old)
    while rising[at] <= target:
        at += 1
    return np.uint16(entries[head + 1 + at].topic)


@inlined
def _move_count(entries: np.ndarray, head: Any, left: Any, new: Any, joined: Any) -> Any:
    """Move a count from place `left` to topic `new` at place `joined`. Return where that entry ends up."""
    length = max(np.uint32(entries[head].topic), joined)
    entries[head + joined].topic = new
    entries[head + joined].count += 1
    # An emptied entry is swapped with the last. Any other is swapped with itself, to avoid a branch.
    entry = entries[head + left]
    count = entry.count = entry.count - 1
    moved = length if count == 0 else left
    other = entries[head + moved]
    entry.topic = other.topic
    entries[head].topic = length - (count == 0)
    entry.count = other.count
    other.count = count
    return left if joined == moved else joined
