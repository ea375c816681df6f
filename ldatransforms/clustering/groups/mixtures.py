"""The JS divergence of groups' topic mixtures in vector instructions, good to about 0.0001 bits."""

from typing import Any

import numpy as np
from llvmlite import ir

from ldatransforms.clustering.compiling import kernel_part
from ldatransforms.clustering.records import Groups
from ldatransforms.kernels.llvm import LANES, Argument, Code, instruction
from ldatransforms.kernels.simd import VECTOR, load, splat, total

UNKNOWN_DIVERGENCE = 0.3  # where a side has no mixture: about what the articles of one story have

_INTEGERS = ir.VectorType(ir.IntType(32), LANES)
_FLOATS = ir.VectorType(ir.FloatType(), LANES)
# A polynomial for log2(x) between 1 and 2, highest power first.
_LOG2 = np.polyfit(np.linspace(1, 2, 65), np.log2(np.linspace(1, 2, 65)), 5).round(6).tolist()


@instruction(VECTOR)
def _x_log2_x(code: Code, values: Argument) -> Any:
    """`values * np.log2(values)`, with 0 for 0."""
    builder = code.builder
    bits = builder.bitcast(values[0], _INTEGERS)
    exponent = builder.sub(builder.lshr(bits, _INTEGERS([23] * LANES)), _INTEGERS([127] * LANES))
    fraction = builder.or_(builder.and_(bits, _INTEGERS([0x7FFFFF] * LANES)), _INTEGERS([127 << 23] * LANES))
    logarithm = _FLOATS([_LOG2[0]] * LANES)
    for coefficient in _LOG2[1:]:
        product = builder.fmul(logarithm, builder.bitcast(fraction, _FLOATS))
        logarithm = builder.fadd(product, _FLOATS([coefficient] * LANES))
    return builder.fmul(values[0], builder.fadd(logarithm, builder.sitofp(exponent, _FLOATS)))


@kernel_part
def _entropy_of_blend(mixtures: np.ndarray, one: int, other: int, share: float, other_share: float) -> float:
    width, sums = mixtures.shape[1], splat(0)
    for at in range(0, width, LANES):
        first, second = load(mixtures, one * width + at), load(mixtures, other * width + at)
        sums += _x_log2_x(first * splat(share) + second * splat(other_share))
    return -total(sums)


@kernel_part
def measure_mixture(groups: Groups, slot: int) -> None:
    """Work out the `mass` and the `entropy` of the mixture in `slot`."""
    centroid, width, sums = groups.centroids[slot], groups.mixtures.shape[1], splat(0)
    for at in range(0, width, LANES):
        sums += load(groups.mixtures, slot * width + at)
    centroid.mass = total(sums)
    if centroid.mass > 0:
        centroid.entropy = _entropy_of_blend(groups.mixtures, slot, slot, 1 / centroid.mass, np.float64(0))


@kernel_part
def divergence(groups: Groups, slot: int, other_slot: int) -> float:
    """The JS divergence, in bits, of the mean mixtures in two slots."""
    one, other = groups.centroids[slot], groups.centroids[other_slot]
    if not (one.mass > 0 and other.mass > 0):
        return UNKNOWN_DIVERGENCE
    blend = _entropy_of_blend(groups.mixtures, slot, other_slot, 0.5 / one.mass, 0.5 / other.mass)
    return max(0.0, blend - (one.entropy + other.entropy) / 2)
