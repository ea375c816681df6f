"""The vector steps that inference needs beyond those of `kernels.simd`."""

from typing import Any

from numba import types

from ldatransforms.kernels.jit import kernel
from ldatransforms.kernels.llvm import LANES, Argument, Code, instruction
from ldatransforms.kernels.simd import maximum, splat

# exp(-50) times the least entry of a word table is still a normal float32; denormal ones are very slow.
_LEAST_EXPONENT = -50.0


@instruction(types.void)
def transpose_rows(
    code: Code,
    source: Argument,
    starts: Argument,
    column: Argument,
    target: Argument,
    at: Argument,
    stride: Argument,
) -> None:
    """`target.flat[at + j * stride + i] = source.flat[starts[i] + column + j]`, for i and j below 16."""
    builder = code.builder

    def index(first: Any, second: Any) -> Argument:
        return builder.add(first, second), types.intp

    column_at, target_at, step = (code.cast(value, types.intp) for value in (column, at, stride))
    rows = []
    for row in range(LANES):
        start = builder.load(code.address(starts, (step.type(row), types.intp)))
        rows.append(code.load(source, index(start, column_at)))
    for row, values in enumerate(code.transposed(rows)):
        address = code.address(target, index(target_at, builder.mul(step, step.type(row))))
        builder.store(values, builder.bitcast(address, values.type.as_pointer()), align=1)


@kernel
def exp_digamma(values: Any) -> Any:
    """`np.exp(scipy.special.digamma(values))` to about 1 part in 10,000, and never much below exp(-50)."""
    one = splat(1.0)
    # digamma(x) = digamma(x + 3) - 1/x - 1/(x + 1) - 1/(x + 2), and exp(digamma) has a short series there.
    shifted = values + splat(2.5)
    inverse = one / shifted
    series = shifted + inverse * (splat(1 / 24) - splat(37 / 5760) * inverse * inverse)
    exponent = splat(-1.0) / values - one / (values + one) - one / (values + splat(2.0))
    small = maximum(exponent, splat(_LEAST_EXPONENT)) * splat(1 / 128)
    power = one
    for term in range(6, 0, -1):
        power = one + power * small * splat(1 / term)
    for _ in range(7):
        power = power * power
    return series * power
