"""The one way that kernels are compiled: without the GIL, and cached on disk."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

F = TypeVar("F", bound=Callable[..., Any])


def kernel_with(**options: Any) -> Callable[[F], F]:
    """`kernel` with further numba options, such as `fastmath` or `inline`."""

    def compile_lazily(function: F) -> F:
        return cast(F, numba.njit(nogil=True, cache=True, error_model="numpy", **options)(function))

    return compile_lazily


def kernel(function: F) -> F:
    """Compile `function` on its first call."""
    return kernel_with()(function)
