"""The sampler for few topics, which computes every topic's weight for a group of 16 tokens at once.

A token's weight for a topic is (document count + alpha) (word count + beta) / (total + words * beta). About
two tokens in three keep their topic. One comparison of vectors finds them, and only the others are given a
new topic and change the counts.

The tokens of a group affect each other only through the topic totals. So they are weighed with "low totals",
which the true ones cannot fall below. Then each token in turn keeps its draw with probability (low total) /
(true total), or else draws again from the true weights. That is rejection sampling, so each token follows
exactly its conditional distribution.
"""

from typing import Any, NamedTuple

import numpy as np

from ldatransforms.kernels.jit import kernel_with
from ldatransforms.kernels.llvm import inlined
from ldatransforms.kernels.simd import (
    LANES,
    aligned_zeros,
    load,
    maximum,
    multiply_add,
    prefetch,
    splat,
    store,
)
from ldatransforms.lda.gibbs.groups import GROUP, Groups
from ldatransforms.lda.gibbs.lanes import fill_chances, new_lanes, next_uniform
from ldatransforms.lda.gibbs.rounds import Rounds, finish_block, take_block
from ldatransforms.lda.gibbs.vectors import (
    HALF,
    add_halves,
    bits_below,
    choose_columns,
    load_bits,
    lowest_bit,
    store_half,
)

_TILE = GROUP * HALF  # 8 columns for each token of a group
_STRETCH = 4  # the number of groups that are weighed with the same low totals
_MARGIN = _STRETCH * GROUP  # the most that a total can change meanwhile
_ONE = np.float32(1)


class DenseState(NamedTuple):
    """The tokens and the flattened count matrices, as the kernel reads them."""

    groups: Groups  # `docs` and `words` say where each token's rows start in the matrices
    # float32[documents * padded topics]: count + alpha. Alpha loses the bits that a larger count has no room
    # for, but only once, since subtracting 1 is exact.
    doc_weights: np.ndarray
    word_topic: np.ndarray  # [words * padded topics]


class Scratch(NamedTuple):
    """One thread's working arrays."""

    lanes: np.ndarray
    scales: np.ndarray  # 1 / (low total + words * beta)
    # A tile of zeros, then one for each 16 topics: the previous tile, plus topic k's weight in column k % 8.
    sums: np.ndarray


def new_scratch(width: int) -> Scratch:
    """Working arrays for `width` topics, a multiple of 16."""
    scales, sums = (aligned_zeros(size, np.float32) for size in (width, (1 + width // LANES) * _TILE))
    return Scratch(new_lanes(in_doc=np.float32), scales, sums)


@kernel_with(_nrt=False)
def sweep_dense(
    rounds: Rounds, end: int, part: int, state: DenseState, scratch: Scratch, beta: float
) -> None:
    """Resample blocks until `take_block` gives none."""
    groups, doc_weights, word_topic = state
    lanes, scales, width = scratch.lanes[0], scratch.scales, len(scratch.scales)
    mass, fetched = np.float32(beta * (len(word_topic) // width - 1)), 0
    while True:
        block, totals = take_block(rounds, end, part, lanes.random)
        if block < 0:
            return
        first = groups.block_starts[block]
        for group in range(first, groups.block_starts[block + 1]):
            docs, words, topics = groups.docs[group], groups.words[group], groups.topics[group]
            if (group - first) % _STRETCH == 0:
                for column in range(0, width, LANES):
                    low = maximum(load(totals, column) - splat(_MARGIN), splat(0))
                    store(scales, column, splat(1) / (low + splat(mass)))
            # Each token's present topic is weighed apart from the others, so it is zeroed for now. The next
            # document's row is prefetched a line at a time.
            fetched = fetched + LANES if fetched + LANES < width else 0
            for lane in range(GROUP):
                doc, word, old = docs[lane], words[lane], topics[lane]
                prefetch(doc_weights, doc + width + fetched)
                lanes.in_doc[lane], lanes.in_word[lane] = doc_weights[doc + old], word_topic[word + old]
                lanes.scale[lane], doc_weights[doc + old] = scales[old], 0
            fill_chances(lanes)
            _weigh(state, scratch, group, beta)
            leaving, doubtful = _draw_columns(scratch, beta)

            store(lanes.drawn, 0, load(topics, 0))
            pending = leaving & groups.filled[group]
            while pending:
                lane, pending = lowest_bit(pending), pending & pending - 1
                lanes.drawn[lane] = _draw_topic(state, scratch, lane, docs[lane], words[lane], beta)
            for lane in range(GROUP):
                doc_weights[docs[lane] + topics[lane]] = lanes.in_doc[lane]
            pending = (leaving | doubtful) & groups.filled[group]
            while pending:
                lane, pending = lowest_bit(pending), pending & pending - 1
                doc, word, new = docs[lane], words[lane], lanes.drawn[lane]
                _count(state, totals, doc, word, topics[lane], -1)
                if lanes.for_keeping[lane] * scales[new] * (np.float32(totals[new]) + mass) > _ONE:
                    new = _redraw(state, scratch, doc, word, totals, beta, mass)
                _count(state, totals, doc, word, new, 1)
                topics[lane] = new
        finish_block(rounds)


@inlined
def _weigh(state: DenseState, scratch: Scratch, group: int, beta: float) -> None:
    """Fill `sums`, four tokens at a time, and prefetch the next group's words."""
    groups, doc_weights, word_topic = state
    docs, words, next_words = groups.docs[group], groups.words[group], groups.words[group + 1]
    for lane in range(0, GROUP, 4):
        first, second = (docs[lane], words[lane]), (docs[lane + 1], words[lane + 1])
        third, fourth = (docs[lane + 2], words[lane + 2]), (docs[lane + 3], words[lane + 3])
        sums = splat(0), splat(0), splat(0), splat(0)
        for column in range(0, len(scratch.scales), LANES):
            ahead = lane + 2 * (column // LANES % 2)  # a cache line holds two vectors of counts
            prefetch(word_topic, next_words[ahead] + column)
            prefetch(word_topic, next_words[ahead + 1] + column)
            scale = load(scratch.scales, column)
            prior = scale * splat(beta)
            sums = (
                _add_weights(doc_weights, word_topic, first, column, scale, prior, sums[0]),
                _add_weights(doc_weights, word_topic, second, column, scale, prior, sums[1]),
                _add_weights(doc_weights, word_topic, third, column, scale, prior, sums[2]),
                _add_weights(doc_weights, word_topic, fourth, column, scale, prior, sums[3]),
            )
            at = _TILE + (column + lane) * HALF
            store_half(scratch.sums, at, sums[0])
            store_half(scratch.sums, at + HALF, sums[1])
            store_half(scratch.sums, at + 2 * HALF, sums[2])
            store_half(scratch.sums, at + 3 * HALF, sums[3])


@inlined
def _add_weights(
    doc_weights: np.ndarray, word_topic: np.ndarray, rows: Any, column: int, scale: Any, prior: Any, sums: Any
) -> Any:
    by_word = multiply_add(load(word_topic, rows[1] + column), scale, prior)
    return add_halves(by_word, load(doc_weights, rows[0] + column), sums)


@inlined
def _draw_columns(scratch: Scratch, beta: float) -> tuple[int, int]:
    """Return bits for the tokens that leave their topic, and for those whose staying might be rejected."""
    lanes, one = scratch.lanes[0], splat(1)
    chance, scale = load(lanes.chance, 0), load(lanes.scale, 0)
    own = (load(lanes.in_doc, 0) - one) * (load(lanes.in_word, 0) - one + splat(beta)) * scale
    others = choose_columns(scratch.sums[len(scratch.sums) - _TILE :], own, chance, lanes.column)
    # A true total exceeds the low one by less than twice the margin.
    doubtful = bits_below(one - load(lanes.for_keeping, 0), scale * splat(2 * _MARGIN))
    return bits_below(chance * (others + own), others), doubtful


@inlined
def _draw_topic(state: DenseState, scratch: Scratch, lane: int, doc: Any, word: Any, beta: float) -> int:
    """Draw among the topics of the token's column: first a tile, and then one of its two topics."""
    lanes, sums, last_tile = scratch.lanes[0], scratch.sums, np.uint32(len(scratch.sums) - _TILE)
    first = at = lane * HALF + lanes.column[lane]
    target, tiles = sums[last_tile + first] * lanes.for_topic[lane], 0
    while at + _TILE < last_tile:
        at += _TILE
        tiles += load_bits(sums, at) <= np.float32(target).view(np.uint32)  # faster than comparing floats
    topic = np.uint32(tiles * LANES + lanes.column[lane])
    by_word = (np.float32(state.word_topic[word + topic]) + np.float32(beta)) * scratch.scales[topic]
    is_past = sums[np.uint32(first + tiles * _TILE)] + by_word * state.doc_weights[doc + topic] <= target
    # Rounding must not lead into the padding.
    return topic + HALF * (is_past & (state.doc_weights[doc + topic + HALF] > 0))


@inlined
def _count(state: DenseState, totals: np.ndarray, doc: Any, word: Any, topic: Any, change: int) -> None:
    totals[topic] += change
    state.word_topic[word + topic] += change
    state.doc_weights[doc + topic] += np.float32(change)


@inlined
def _redraw(
    state: DenseState, scratch: Scratch, doc: Any, word: Any, totals: np.ndarray, beta: float, mass: Any
) -> np.uint32:
    """Draw from the true weights of a token that is not counted. This overwrites `sums`."""
    lanes, rising = scratch.lanes[0], scratch.sums[_TILE:]
    for column in range(0, len(totals), LANES):
        by_word = (load(state.word_topic, word + column) + splat(beta)) / (load(totals, column) + splat(mass))
        store(rising, column, by_word * load(state.doc_weights, doc + column))
    weight = np.float32(0)
    for topic in range(len(totals)):
        weight = rising[topic] = weight + rising[topic]
    store(lanes.chance, 0, next_uniform(lanes.random))
    target, drawn = lanes.chance[0] * weight, 0
    while rising[drawn] <= target < weight:
        drawn += 1
    return np.uint32(drawn)
