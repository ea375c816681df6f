"""The sampler for few topics, which computes every topic's weight for 16 tokens at once.

A token's weight for a topic is (document count + alpha) (word count + beta) / (total + words * beta). One
draw is a long chain of dependent instructions, so several draws are overlapped to keep the core busy.

Tokens of different documents and words affect each other only through the topic totals. So a group of 16
such tokens is removed from the counts at once, and all draw from totals that lack the whole group (the "low
totals"). Then each token in turn keeps its draw with probability (low total) / (true total), or else draws
again from the true weights. That is rejection sampling, so each token follows exactly its conditional
distribution.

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
    at_most,
    gather,
    load,
    multiply_add,
    prefetch,
    splat,
    store,
    transpose,
)
from ldatransforms.lda.gibbs.rounds import Rounds, finish_block, take_block

GROUP = LANES
_TILE = GROUP * LANES  # one vector for each token of a group
_LOOKAHEAD = np.uint64(GROUP)
_FOR_LANE, _FOR_TILE, _FOR_KEEPING, _FOR_REDRAWING = range(0, 4 * GROUP, GROUP)  # parts of `uniform`


class DenseState(NamedTuple):
    """The tokens and the flattened count matrices, as the kernel reads them."""

    block_groups: np.ndarray  # int64: each block's range of groups
    group_starts: np.ndarray  # uint64: each group's range of tokens
    docs: np.ndarray  # uint32: where each token's row starts in `doc_topic`
    rows: np.ndarray  # uint32: where each token's row starts in `word_topic`
    assigned: np.ndarray  # uint16: each token's topic
    doc_topic: np.ndarray  # [documents * padded topics]
    word_topic: np.ndarray  # [rows * padded topics]


class Scratch(NamedTuple):
    """One thread's working arrays. A tile is 16 vectors, one for each token of a group."""

    scales: np.ndarray  # 1 / (low total + words * beta)
    sums: np.ndarray  # a tile of zeros, then one for each 16 topics: weights, added up lane by lane
    tile: np.ndarray
    slot_starts: np.ndarray  # where each token's vector starts in a tile
    uniform: np.ndarray
    drawn: np.ndarray


def new_scratch(width: int) -> Scratch:
    """Working arrays for `width` topics, a multiple of 16."""
    scales, sums, tile = (aligned_zeros(size, np.float32) for size in (width, _TILE + GROUP * width, _TILE))
    slot_starts = np.arange(0, _TILE, LANES, dtype=np.float32)
    uniform, drawn = aligned_zeros(4 * GROUP, np.float32), aligned_zeros(GROUP, np.uint32)
    return Scratch(scales, sums, tile, slot_starts, uniform, drawn)


@kernel_with(_nrt=False)
def sweep_dense(
    rounds: Rounds, end: int, part: int, state: DenseState, scratch: Scratch, alpha: np.ndarray, beta: float
) -> None:
    """Resample blocks until `take_block` gives none. `alpha` is float32, and 0 in the padding."""
    block_groups, group_starts, docs, rows, assigned, doc_topic, word_topic = state
    mass, one = beta * (len(word_topic) // len(alpha)), doc_topic.dtype.type(1)
    while True:
        block, totals, random = take_block(rounds, end, part)
        if block < 0:
            return
        for group in range(block_groups[block], block_groups[block + 1]):
            first, stop = group_starts[group], group_starts[group + 1]
            for at in range(first, stop):
                topic = assigned[at]
                doc_topic[docs[at] + topic] -= one
                word_topic[rows[at] + topic] -= 1
                totals[topic] -= 1
            random = fill_uniform(scratch.uniform, random)
            _weigh(state, scratch, first, totals, alpha, beta, mass)
            _draw(scratch)
            for slot in range(stop - first):
                at, new = first + slot, scratch.drawn[slot]
                # The true total exceeds the low one by less than GROUP, so most draws can be accepted without
                # computing it.
                if scratch.uniform[_FOR_KEEPING:][slot] < np.float32(GROUP) * scratch.scales[new]:
                    new = _keep_or_redraw(state, scratch, slot, at, stop, totals, alpha, beta, mass)
                assigned[at] = new
                doc_topic[docs[at] + new] += one
                word_topic[rows[at] + new] += 1
                totals[new] += 1
        finish_block(rounds)


@inlined
def _weigh(
    state: DenseState,
    scratch: Scratch,
    first: np.uint64,
    totals: np.ndarray,
    alpha: np.ndarray,
    beta: float,
    mass: float,
) -> None:
    """Fill `scales` and `sums`. A short group is padded with later tokens, whose draws are ignored."""
    for column in range(0, len(alpha), LANES):
        scale = splat(1) / (load(totals, column) + splat(mass))
        store(scratch.scales, column, scale)
        prior = load(alpha, column) * scale
        for slot in range(GROUP):
            at, before = first + np.uint64(slot), column * GROUP + slot * LANES
            prefetch(state.word_topic, state.rows[at + _LOOKAHEAD] + column)
            by_doc = multiply_add(load(state.doc_topic, state.docs[at] + column), scale, prior)
            by_word = load(state.word_topic, state.rows[at] + column) + splat(beta)
            store(scratch.sums, before + _TILE, multiply_add(by_doc, by_word, load(scratch.sums, before)))


@inlined
def _draw(scratch: Scratch) -> None:
    """Fill `drawn` with a topic for each token: first choose topic % 16, then topic // 16.

    After the transpose, a vector holds one value for each token.
    """
    _, sums, tile, slot_starts, uniform, drawn = scratch
    last_tile = len(sums) - _TILE
    transpose(sums, last_tile, tile)
    rising = splat(0)
    for at in range(0, _TILE, GROUP):
        rising += load(tile, at)
        store(tile, at, rising)
    target, lanes = rising * load(uniform, _FOR_LANE), splat(0)
    for at in range(0, _TILE - GROUP, GROUP):
        lanes += at_most(load(tile, at), target)

    store(drawn, 0, lanes + load(slot_starts, 0))
    target, tiles = gather(sums, last_tile, drawn, 0) * load(uniform, _FOR_TILE), splat(0)
    for at in range(_TILE, last_tile, _TILE):
        tiles += at_most(gather(sums, at, drawn, 0), target)
    store(drawn, 0, tiles * splat(LANES) + lanes)


@inlined
def _keep_or_redraw(
    state: DenseState,
    scratch: Scratch,
    slot: Any,
    at: np.uint64,
    stop: np.uint64,
    totals: np.ndarray,
    alpha: np.ndarray,
    beta: float,
    mass: float,
) -> np.uint32:
    """The rejection step: return the token's draw, or a new one from the true weights."""
    topic = scratch.drawn[slot]
    # The group's later tokens still have their old topics, so they count in the true totals.
    for later in range(at + np.uint64(1), stop):
        totals[state.assigned[later]] += 1
    if (1 - scratch.uniform[_FOR_KEEPING:][slot]) * scratch.scales[topic] * (totals[topic] + mass) > 1:
        rising, weight = scratch.sums[_TILE:], 0.0
        for other in range(np.uint64(len(alpha))):
            by_doc = state.doc_topic[state.docs[at] + other] + alpha[other]
            weight += by_doc * (state.word_topic[state.rows[at] + other] + beta) / (totals[other] + mass)
            rising[other] = weight
        target, topic = scratch.uniform[_FOR_REDRAWING:][slot] * np.float32(weight), np.uint32(0)
        while rising[topic] <= target:
            topic = np.uint32(topic + 1)
    for later in range(at + np.uint64(1), stop):
        totals[state.assigned[later]] -= 1
    return topic
