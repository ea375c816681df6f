"""What both samplers hold for each token of a group, and the random numbers among that."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types

from ldatransforms.kernels.llvm import LANES, Argument, Code, inlined, instruction
from ldatransforms.kernels.simd import VECTOR, aligned_zeros, store
from ldatransforms.lda.gibbs.groups import GROUP

_INTEGERS = ir.VectorType(ir.IntType(32), LANES)
_FLOATS = ir.VectorType(ir.FloatType(), LANES)


def new_lanes(**fields: Any) -> np.ndarray:
    """One record, in which each of these fields and the shared ones has a value for each lane."""
    shared = {
        "chance": np.float32,  # uniform numbers: for staying, and otherwise for the column
        "for_topic": np.float32,
        "for_keeping": np.float32,
        "in_word": np.int32,  # these two are of the token's present topic
        "scale": np.float32,
        "column": np.uint32,
        "drawn": np.uint32,
    }
    columns = [(name, kind, GROUP) for name, kind in (shared | fields).items()]
    return aligned_zeros(1, [("random", np.uint32, 4 * LANES), *columns])


@inlined
def fill_chances(lanes: Any) -> None:
    """Give each lane three new uniform numbers."""
    chances = next_uniform(lanes.random), next_uniform(lanes.random), next_uniform(lanes.random)
    store(lanes.chance, 0, chances[0])
    store(lanes.for_topic, 0, chances[1])
    store(lanes.for_keeping, 0, chances[2])


@instruction(VECTOR)
def next_uniform(code: Code, state: Argument) -> Any:
    """Numbers in [0, 1) from 16 xoshiro128+ generators, whose states are the columns of a uint32[4, 16]."""
    builder, places = code.builder, [(ir.IntType(32)(row * LANES), types.int32) for row in range(4)]
    first, second, third, fourth = (code.load(state, place) for place in places)

    def by(count: int) -> Any:
        return _INTEGERS([count] * LANES)

    bits, shifted = builder.lshr(builder.add(first, fourth), by(8)), builder.shl(second, by(9))
    third, fourth = builder.xor(third, first), builder.xor(fourth, second)
    first, second, third = builder.xor(first, fourth), builder.xor(second, third), builder.xor(third, shifted)
    fourth = builder.or_(builder.shl(fourth, by(11)), builder.lshr(fourth, by(21)))
    for place, row in zip(places, (first, second, third, fourth), strict=True):
        code.store(state, place, row)
    return builder.fmul(builder.sitofp(bits, _FLOATS), _FLOATS([2.0**-24] * LANES))
