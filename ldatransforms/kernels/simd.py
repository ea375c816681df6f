"""Vectors of 16 float32 values for use inside kernels.

LLVM lowers a vector to one AVX-512 register, two AVX2 registers or four SSE or NEON ones. The
operators `+ - * /` work lane by lane, and none is fused or reordered, so every CPU gives the same bits.

`at` is an index into the flattened array, which must be C-contiguous. Nothing checks bounds: pad
rows to `padded(length)`.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

LANES = 16
_CACHE_LINE = 64

_INT32 = ir.IntType(32)
_FLOATS = ir.VectorType(ir.FloatType(), LANES)


class _VectorType(types.Type):
    def __init__(self) -> None:
        super().__init__("float32x16")


_vector = _VectorType()


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _FLOATS)


def padded(length: int) -> int:
    """`length`, rounded up to whole vectors."""
    return -(-length // LANES) * LANES


def aligned_zeros(shape: int | tuple[int, ...], dtype: type) -> np.ndarray:
    """`np.zeros` that starts on a cache line, so that no vector in a padded row straddles two."""
    size = int(np.prod(shape)) * np.dtype(dtype).itemsize
    memory = np.zeros(size + _CACHE_LINE, np.uint8)
    skip = -memory.ctypes.data % _CACHE_LINE
    return memory[skip : skip + size].view(dtype).reshape(shape)


def instruction(result: Any) -> Callable[[Callable[..., Any]], Any]:
    """Make `emit(code, *arguments)`, which writes LLVM instructions, callable from kernels."""

    def define(emit: Callable[..., Any]) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            values = cgutils.unpack_tuple(builder, arguments[0])
            value = emit(Code(context, builder), *zip(values, signature.args[0], strict=True))
            return context.get_dummy_value() if result is types.void else value

        def resolve(typing: Any, *arguments: Any) -> Any:
            if all(kind.layout == "C" for kind in arguments if isinstance(kind, types.Array)):
                return result(types.StarArgTuple.from_types(arguments)), generate
            return None

        resolve.__name__, resolve.__doc__ = emit.__name__, emit.__doc__
        return intrinsic(resolve)

    return define


Argument = tuple[Any, Any]  # an LLVM value and its numba type


class Code:
    """An LLVM builder, with the steps that several instructions share."""

    def __init__(self, context: Any, builder: ir.IRBuilder) -> None:
        self.context, self.builder = context, builder

    def cast(self, argument: Argument, kind: Any) -> Any:
        return self.context.cast(self.builder, *argument, kind)

    def address(self, array: Argument, at: Argument) -> Any:
        data = self.context.make_array(array[1])(self.context, self.builder, array[0]).data
        return self.builder.gep(data, [self.cast(at, types.intp)], inbounds=True)

    def load(self, array: Argument, at: Argument) -> Any:
        lanes = ir.VectorType(self.context.get_data_type(array[1].dtype), LANES)
        pointer = self.builder.bitcast(self.address(array, at), lanes.as_pointer())
        return self.builder.load(pointer, align=1)

    def shuffle(self, first: Any, second: Any, lanes: list[int]) -> Any:
        return self.builder.shuffle_vector(first, second, ir.VectorType(_INT32, len(lanes))(lanes))

    def spread(self, scalar: Any) -> Any:
        empty = ir.VectorType(scalar.type, LANES)(ir.Undefined)
        return self.shuffle(self.builder.insert_element(empty, scalar, _INT32(0)), empty, [0] * LANES)

    def call(self, name: str, result: Any, *arguments: Any) -> Any:
        kind = ir.FunctionType(result, [argument.type for argument in arguments])
        return self.builder.call(cgutils.get_or_insert_function(self.builder.module, kind, name), arguments)


@instruction(_vector)
def load(code: Code, array: Argument, at: Argument) -> Any:
    """`array.flat[at : at + 16].astype(float32)`, from float32 or from integers."""
    values, dtype = code.load(array, at), array[1].dtype
    if dtype == types.float32:
        return values
    return (code.builder.sitofp if dtype.signed else code.builder.uitofp)(values, _FLOATS)


@instruction(types.void)
def store(code: Code, array: Argument, at: Argument, values: Argument) -> None:
    """`array.flat[at : at + 16] = values`, for a float32 array."""
    pointer = code.builder.bitcast(code.address(array, at), _FLOATS.as_pointer())
    code.builder.store(values[0], pointer, align=1)


@instruction(types.void)
def prefetch(code: Code, array: Argument, at: Argument) -> None:
    """Start to fetch the cache line of `array.flat[at]`."""
    pointer = code.builder.bitcast(code.address(array, at), cgutils.voidptr_t)
    code.call("llvm.prefetch.p0", ir.VoidType(), pointer, _INT32(0), _INT32(3), _INT32(1))


@instruction(_vector)
def splat(code: Code, value: Argument) -> Any:
    """`np.full(16, value, float32)`."""
    return code.spread(code.cast(value, types.float32))


@instruction(_vector)
def maximum(code: Code, first: Argument, second: Argument) -> Any:
    """`np.where(first > second, first, second)`."""
    return code.builder.select(code.builder.fcmp_ordered(">", first[0], second[0]), first[0], second[0])


@instruction(types.float32)
def total(code: Code, values: Argument) -> Any:
    """`values.sum()`."""
    sums, width = values[0], LANES
    while width := width // 2:
        halves = (code.shuffle(sums, sums, list(range(first, first + width))) for first in (0, width))
        sums = code.builder.fadd(*halves)
    return code.builder.extract_element(sums, _INT32(0))


@instruction(_vector)
def running_sums(code: Code, values: Argument) -> Any:
    """`np.cumsum(values)`."""
    sums, zeros = values[0], _FLOATS([0.0] * LANES)
    # Within fours first, since shuffles that stay inside 128 bits are the cheap ones.
    for step in (1, 2):
        sources = [lane - step if lane % 4 >= step else LANES + lane for lane in range(LANES)]
        sums = code.builder.fadd(sums, code.shuffle(sums, zeros, sources))
    for step in (4, 8):
        sources = [lane - lane % step - 1 if lane & step else LANES + lane for lane in range(LANES)]
        sums = code.builder.fadd(sums, code.shuffle(sums, zeros, sources))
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
        return lambda first, second: _vector if first == second == _vector else None

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return getattr(builder, name)(*arguments)

    for function in operators:
        type_callable(function)(resolve)
        lower_builtin(function, _vector, _vector)(generate)


_define_operator("fadd", operator.add, operator.iadd)
_define_operator("fsub", operator.sub, operator.isub)
_define_operator("fmul", operator.mul, operator.imul)
_define_operator("fdiv", operator.truediv, operator.itruediv)
