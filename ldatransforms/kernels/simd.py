"""Vectors of 16 float32 values for use inside kernels.

LLVM lowers a vector to one AVX-512 register, two AVX2 registers or four SSE or NEON ones. The
operators `+ - * /` work lane by lane, and none is fused or reordered, so every CPU gives the same bits.
The one exception is `multiply_add` on an x86 CPU older than AVX2.

`at` is an index into the flattened array, which must be C-contiguous. Nothing checks bounds: pad
rows to `padded(length)`.
"""

import operator
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable
from numpy.typing import DTypeLike

from ldatransforms.kernels.llvm import LANES, Argument, Code, instruction

_CACHE_LINE = 64

_INT32 = ir.IntType(32)
_FLOATS = ir.VectorType(ir.FloatType(), LANES)
_INTEGERS = ir.VectorType(_INT32, LANES)
_ZEROS = _FLOATS([0.0] * LANES)


class _VectorType(types.Type):
    def __init__(self) -> None:
        super().__init__("float32x16")


VECTOR = _VectorType()  # the result type of an `instruction` that gives a vector


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _FLOATS)


def padded(length: int) -> int:
    """`length`, rounded up to whole vectors."""
    return -(-length // LANES) * LANES


def aligned_zeros(shape: int | tuple[int, ...], dtype: DTypeLike) -> np.ndarray:
    """`np.zeros` that starts on a cache line, so that no vector in a padded row straddles two."""
    size = int(np.prod(shape)) * np.dtype(dtype).itemsize
    memory = np.zeros(size + _CACHE_LINE, np.uint8)
    skip = -memory.ctypes.data % _CACHE_LINE
    return memory[skip : skip + size].view(dtype).reshape(shape)


@instruction(VECTOR)
def load(code: Code, array: Argument, at: Argument) -> Any:
    """`array.flat[at : at + 16].astype(float32)`, from float32 or from integers."""
    values, dtype = code.load(array, at), array[1].dtype
    if dtype == types.float32:
        return values
    return (code.builder.sitofp if dtype.signed else code.builder.uitofp)(values, _FLOATS)


@instruction(types.void)
def store(code: Code, array: Argument, at: Argument, values: Argument) -> None:
    """`array.flat[at : at + 16] = values`, for an array of float32 or of 32-bit integers."""
    lanes = values[0] if array[1].dtype == types.float32 else code.builder.fptosi(values[0], _INTEGERS)
    code.store(array, at, lanes)


@instruction(types.void)
def prefetch(code: Code, array: Argument, at: Argument) -> None:
    """Start to fetch the cache line of `array.flat[at]`."""
    pointer = code.builder.bitcast(code.address(array, at), cgutils.voidptr_t)
    code.call("llvm.prefetch.p0", ir.VoidType(), pointer, _INT32(0), _INT32(3), _INT32(1))


@instruction(VECTOR)
def splat(code: Code, value: Argument) -> Any:
    """`np.full(16, value, float32)`."""
    return code.spread(code.cast(value, types.float32))


@instruction(VECTOR)
def maximum(code: Code, first: Argument, second: Argument) -> Any:
    """`np.where(first > second, first, second)`."""
    return code.builder.select(code.builder.fcmp_ordered(">", first[0], second[0]), first[0], second[0])


@instruction(VECTOR)
def multiply_add(code: Code, first: Argument, second: Argument, third: Argument) -> Any:
    """`first * second + third`, in one instruction and with one rounding where the CPU can."""
    return code.call(f"llvm.fmuladd.v{LANES}f32", _FLOATS, first[0], second[0], third[0])


@instruction(types.float32)
def total(code: Code, values: Argument) -> Any:
    """`values.sum()`."""
    sums, width = values[0], LANES
    while width := width // 2:
        halves = (code.shuffle(sums, sums, list(range(first, first + width))) for first in (0, width))
        sums = code.builder.fadd(*halves)
    return code.builder.extract_element(sums, _INT32(0))


@instruction(VECTOR)
def running_sums(code: Code, values: Argument) -> Any:
    """`np.cumsum(values)`."""
    sums = values[0]
    # Sum within groups of four lanes first, since shuffles that stay inside 128 bits are cheaper.
    for step in (1, 2):
        sources = [lane - step if lane % 4 >= step else LANES + lane for lane in range(LANES)]
        sums = code.builder.fadd(sums, code.shuffle(sums, _ZEROS, sources))
    for step in (4, 8):
        sources = [lane - lane % step - 1 if lane & step else LANES + lane for lane in range(LANES)]
        sums = code.builder.fadd(sums, code.shuffle(sums, _ZEROS, sources))
    return sums


@instruction(types.float32)
def last(code: Code, values: Argument) -> Any:
    """`values[-1]`."""
    return code.builder.extract_element(values[0], _INT32(LANES - 1))


@instruction(types.intp)
def count_up_to(code: Code, values: Argument, limit: Argument) -> Any:
    """`(values <= limit).sum()`."""
    within = code.builder.fcmp_ordered("<=", values[0], code.spread(code.cast(limit, types.float32)))
    bits = code.builder.bitcast(within, ir.IntType(LANES))
    return code.builder.ctpop(code.builder.zext(bits, cgutils.intp_t))


def _define_operator(name: str, *operators: Any) -> None:
    def resolve(typing: Any) -> Any:
        return lambda first, second: VECTOR if first == second == VECTOR else None

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return getattr(builder, name)(*arguments)

    for function in operators:
        type_callable(function)(resolve)
        lower_builtin(function, VECTOR, VECTOR)(generate)


_define_operator("fadd", operator.add, operator.iadd)
_define_operator("fsub", operator.sub, operator.isub)
_define_operator("fmul", operator.mul, operator.imul)
_define_operator("fdiv", operator.truediv, operator.itruediv)
