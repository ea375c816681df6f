"""The vector steps that the samplers need beyond those of `kernels.simd`."""

from itertools import accumulate
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from ldatransforms.kernels.llvm import LANES, Argument, Code, instruction
from ldatransforms.kernels.simd import VECTOR

HALF = LANES // 2

_INTEGERS = ir.VectorType(ir.IntType(32), LANES)
_FLOATS = ir.VectorType(ir.FloatType(), LANES)


def _index(value: int) -> Argument:
    return cgutils.intp_t(value), types.intp


@instruction(VECTOR)
def choose_columns(code: Code, weights: Argument, rest: Argument, chances: Argument, chosen: Argument) -> Any:
    """Draw a column in each row of the float32[16, 8] `weights`, and return the rows' sums.

    `chosen[i]` is where `chances[i] * (weights[i].sum() + rest[i])` falls in `weights[i].cumsum()`, or 7 if
    it falls past the end.
    """
    builder, rows = code.builder, [code.load(weights, _index(row * HALF), HALF) for row in range(LANES)]
    pairs = zip(rows[:HALF], rows[HALF:], strict=True)
    columns = code.transposed([code.shuffle(*pair, list(range(LANES))) for pair in pairs])
    *rising, total = accumulate(columns, builder.fadd)
    target, count = builder.fmul(builder.fadd(total, rest[0]), chances[0]), _INTEGERS([0] * LANES)
    for sums in rising:
        count = builder.add(count, builder.zext(builder.fcmp_ordered("<=", sums, target), _INTEGERS))
    code.store(chosen, _index(0), count)
    return total


def _half(code: Code, vector: Argument, first: int) -> Any:
    return code.shuffle(vector[0], vector[0], list(range(first, first + HALF)))


@instruction(VECTOR)
def add_halves(code: Code, first: Argument, second: Argument, sums: Argument) -> Any:
    """`sums[:8] + (first * second).reshape(2, 8).sum(axis=0)`, followed by 8 zeros."""
    added = _half(code, sums, 0)
    for start in (0, HALF):
        halves = _half(code, first, start), _half(code, second, start)
        added = code.call(f"llvm.fmuladd.v{HALF}f32", added.type, *halves, added)
    return code.shuffle(added, added.type([0.0] * HALF), list(range(LANES)))


@instruction(types.void)
def store_half(code: Code, array: Argument, at: Argument, values: Argument) -> None:
    """`array.flat[at : at + 8] = values[:8]`, for a float32 array."""
    code.store(array, at, _half(code, values, 0))


@instruction(types.uint32)
def load_bits(code: Code, array: Argument, at: Argument) -> Any:
    """`array.view(uint32).flat[at]`. The load is atomic only to stop LLVM from vectorising a short loop."""
    pointer = code.builder.bitcast(code.address(array, at), cgutils.int32_t.as_pointer())
    return code.builder.load_atomic(pointer, "unordered", 4)


def _fields(code: Code, entries: Argument, at: Argument) -> tuple[Any, Any]:
    """A pointer to the first of the two integers in `entries[at]`, and 8 entries' worth of them."""
    kind = code.context.get_data_type(entries[1].dtype.typeof("topic"))
    first = code.builder.bitcast(code.address(entries, at), kind.as_pointer())
    return first, code.builder.bitcast(first, ir.VectorType(kind, LANES).as_pointer())


@instruction(types.void)
def add_products(
    code: Code,
    factors: Argument,
    entries: Argument,
    at: Argument,
    is_first: Argument,
    sums: Argument,
    copies: Argument,
    copy_at: Argument,
) -> None:
    """`sums += piece["count"] * factors[piece["topic"]]`, where `piece` is `entries[at : at + 8]`.

    If `is_first`, `sums` is overwritten instead. It is also copied to `copies[copy_at : copy_at + 8]`.
    """
    builder, (first, piece) = code.builder, _fields(code, entries, at)
    places, size = [], first.type.pointee.width // 8
    for entry in range(HALF):
        # Loaded atomically only to stop LLVM from loading a vector and extracting each lane, which is slower.
        topic = builder.load_atomic(builder.gep(first, [cgutils.intp_t(2 * entry)]), "unordered", size)
        places.append(builder.zext(topic, cgutils.intp_t))
    gathered, fields = code.gather(factors, _index(0), places), builder.load(piece, align=1)
    counts = builder.uitofp(code.shuffle(fields, fields, list(range(1, LANES, 2))), gathered.type)
    products = builder.fmul(counts, gathered)
    added = builder.select(is_first[0], products, builder.fadd(code.load(sums, _index(0), HALF), products))
    code.store(sums, _index(0), added)
    code.store(copies, copy_at, added)


@instruction(types.int64)
def find_topic(code: Code, entries: Argument, at: Argument, topic: Argument) -> Any:
    """The index of the first of `entries[at : at + 16]` that has this topic, or 16 if none has."""
    builder, (_, piece) = code.builder, _fields(code, entries, at)
    first, second = (builder.load(builder.gep(piece, [cgutils.intp_t(half)]), align=1) for half in range(2))
    fields = code.shuffle(first, second, list(range(2 * LANES)))
    wanted = code.spread(code.cast(topic, entries[1].dtype.typeof("topic")), 2 * LANES)
    bits = builder.bitcast(builder.icmp_unsigned("==", fields, wanted), cgutils.int32_t)
    field = builder.cttz(builder.and_(bits, cgutils.int32_t(0x55555555)), cgutils.false_bit)
    return builder.zext(builder.lshr(field, cgutils.int32_t(1)), ir.IntType(64))


@instruction(VECTOR)
def load_column(code: Code, array: Argument, at: Argument) -> Any:
    """`array.flat[at : at + 256 : 16]`, for a float32 array."""
    return code.gather(array, at, [cgutils.intp_t(row * LANES) for row in range(LANES)])


@instruction(types.void)
def store_steps(code: Code, array: Argument, at: Argument, first: Argument, step: Argument) -> None:
    """`array.flat[at : at + 8] = first + step * np.arange(8)`, for an integer array."""
    firsts, steps = (code.spread(code.cast(value, array[1].dtype), HALF) for value in (first, step))
    code.store(array, at, code.builder.add(firsts, code.builder.mul(steps, steps.type(list(range(HALF))))))


def _as_bits(code: Code, truths: Any) -> Any:
    return code.builder.zext(code.builder.bitcast(truths, ir.IntType(LANES)), ir.IntType(64))


@instruction(types.int64)
def bits_below(code: Code, first: Argument, second: Argument) -> Any:
    """A number whose bit i is `first[i] < second[i]`, for two vectors."""
    return _as_bits(code, code.builder.fcmp_ordered("<", first[0], second[0]))


@instruction(types.int64)
def bits_equal(code: Code, first: Argument, second: Argument) -> Any:
    """A number whose bit i is `first[i] == second[i]`, for two arrays of 16 integers."""
    rows = (code.load(array, _index(0)) for array in (first, second))
    return _as_bits(code, code.builder.icmp_unsigned("==", *rows))


@instruction(types.int64)
def lowest_bit(code: Code, bits: Argument) -> Any:
    """The place of the lowest bit that is set. There must be one."""
    return code.builder.cttz(code.cast(bits, types.int64), cgutils.true_bit)
