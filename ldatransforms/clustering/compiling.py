"""How the clusterer's kernels are compiled. Most allocate nothing, so they skip numba's reference counts."""

from typing import Any

import numpy as np

from ldatransforms.kernels.jit import kernel_with

kernel_entry = kernel_with(_nrt=False, no_cfunc_wrapper=True)

# Only kernels may call these. Going without a wrapper for Python saves a third of the time to compile.
kernel_part = kernel_with(_nrt=False, no_cfunc_wrapper=True, no_cpython_wrapper=True)

# numba compiles a callee again for each literal and each width of integer that it is passed. So kernels
# pass `wide(number)`, which to a type checker is a plain int.
wide: Any = np.int64


def blank(dtype: np.dtype) -> Any:
    """A record of zeros that kernels can write to."""
    return np.zeros(1, dtype)[0]
