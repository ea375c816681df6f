"""Writing LLVM instructions that kernels can call."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from ldatransforms.kernels.jit import kernel_with

LANES = 16

_INT32 = ir.IntType(32)

# Decorator for a helper of a hot kernel. It is inlined, cannot be called from Python, and must not allocate.
inlined = kernel_with(_nrt=False, forceinline=True, no_cpython_wrapper=True, no_cfunc_wrapper=True)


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

        resolve.__name__, resolve.__doc__, resolve.__module__ = emit.__name__, emit.__doc__, emit.__module__
        return intrinsic(resolve)

    return define


Argument = tuple[Any, Any]  # an LLVM value and its numba type


class Code:
    """An LLVM builder, with the steps that several instructions share."""

    def __init__(self, context: Any, builder: ir.IRBuilder) -> None:
        self.context, self.builder = context, builder

    def cast(self, argument: Argument, kind: Any) -> Any:
        """The argument converted to the numba type `kind`."""
        return self.context.cast(self.builder, *argument, kind)

    def address(self, array: Argument, at: Argument) -> Any:
        """A pointer to `array.flat[at]`."""
        data = self.context.make_array(array[1])(self.context, self.builder, array[0]).data
        return self.builder.gep(data, [self.cast(at, types.intp)], inbounds=True)

    def load(self, array: Argument, at: Argument, lanes: int = LANES) -> Any:
        """`array.flat[at : at + lanes]` as a vector of the array's own type."""
        kind = ir.VectorType(self.context.get_data_type(array[1].dtype), lanes)
        return self.builder.load(self.builder.bitcast(self.address(array, at), kind.as_pointer()), align=1)

    def store(self, array: Argument, at: Argument, values: Any) -> None:
        """Write a vector of the array's own type, from `array.flat[at]` on."""
        pointer = self.builder.bitcast(self.address(array, at), values.type.as_pointer())
        self.builder.store(values, pointer, align=1)

    def gather(self, array: Argument, base: Argument, places: list[Any]) -> Any:
        """`array.flat[base + places]` as a float32 vector. Scalar loads beat a gather on many CPUs."""
        builder, source = self.builder, self.address(array, base)
        values = ir.VectorType(ir.FloatType(), len(places))(ir.Undefined)
        for lane, place in enumerate(places):
            values = builder.insert_element(values, builder.load(builder.gep(source, [place])), _INT32(lane))
        return values

    def shuffle(self, first: Any, second: Any, lanes: list[int]) -> Any:
        """`np.concatenate([first, second])[lanes]`."""
        return self.builder.shuffle_vector(first, second, ir.VectorType(_INT32, len(lanes))(lanes))

    def spread(self, scalar: Any, lanes: int = LANES) -> Any:
        """A vector with `scalar` in every lane."""
        empty = ir.VectorType(scalar.type, lanes)(ir.Undefined)
        return self.shuffle(self.builder.insert_element(empty, scalar, _INT32(0)), empty, [0] * lanes)

    def transposed(self, rows: list[Any]) -> list[Any]:
        """Transpose the square that 16 vectors form, or each of the two that 8 form.

        Each round swaps the off-diagonal blocks of one size.
        """
        rows = list(rows)
        for size in (1 << power for power in range(len(rows).bit_length() - 1)):
            upper = [LANES + lane - size if lane & size else lane for lane in range(LANES)]
            lower = [LANES + lane if lane & size else lane + size for lane in range(LANES)]
            for row in range(len(rows)):
                if not row & size:
                    pair = rows[row], rows[row + size]
                    rows[row], rows[row + size] = self.shuffle(*pair, upper), self.shuffle(*pair, lower)
        return rows

    def call(self, name: str, result: Any, *arguments: Any) -> Any:
        """Call the LLVM intrinsic `name`, whose return type is `result`."""
        kind = ir.FunctionType(result, [argument.type for argument in arguments])
        return self.builder.call(cgutils.get_or_insert_function(self.builder.module, kind, name), arguments)
