"""The one way that kernels are compiled: without the GIL, and cached on disk."""

import hashlib
import inspect
import json
import pickle
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core.caching import FunctionCache, IndexDataCacheFile, NullCache
from numba.core.dispatcher import Dispatcher
from numba.core.extending import _Intrinsic
from numba.core.runtime import rtsys
from numba.core.types import BaseTuple

from ldatransforms import progress

F = TypeVar("F", bound=Callable[..., Any])

# Each is called once, when a kernel is first found to be missing from the cache.
before_compiling: list[Callable[[], None]] = []


def kernel_with(**options: Any) -> Callable[[F], F]:
    """`kernel` with further numba options, such as `fastmath` or `inline`."""

    def compile_lazily(function: F) -> F:
        dispatcher = numba.njit(nogil=True, error_model="numpy", **options)(function)
        try:
            dispatcher._cache = _KernelCache(function)
        except RuntimeError:
            dispatcher._cache = _NoCache()
        return cast(F, dispatcher)

    return compile_lazily


def kernel(function: F) -> F:
    """Compile `function` on its first call."""
    return kernel_with()(function)


class _KeyedFiles(IndexDataCacheFile):
    """Cache files that hold their own keys.

    numba numbers the files, and updates their index first. So while another process saves a kernel, or after
    one was killed, the index may point to other code.
    """

    def save(self, key: Any, data: Any) -> None:
        super().save(key, (key, data))

    def load(self, key: Any) -> Any:
        stored = super().load(key)
        return stored[1] if stored is not None and stored[0] == key else None


class _KernelCache(FunctionCache):
    """numba's cache, made safe across upgrades, a full disk and a damaged file.

    numba checks only the kernel's own file, and would keep the old code of a callee that has changed.
    """

    def __init__(self, function: Any) -> None:
        super().__init__(function)
        self._cache_file.__class__ = _KeyedFiles

    def _index_key(self, sig: Any, codegen: Any) -> tuple[Any, ...]:
        return (*super()._index_key(sig, codegen), _fingerprint(self._py_func), _field_names(sig))

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        compiled = None
        try:
            # Skip numba's `load_overload`, which first spends a second loading its whole compiler and SciPy.
            rtsys.initialize(target_context)
            compiled = self._load_overload(sig, target_context)
        except (OSError, EOFError, pickle.UnpicklingError, ImportError, AttributeError):
            # The cache is damaged, or names a class that has since been moved or renamed.
            with suppress(OSError):
                self.flush()
        if compiled is None:
            while before_compiling:
                before_compiling.pop()()
            target_context.refresh()
            _announce("Compiling kernels for this CPU. This takes up to a minute, and only once.")
        return compiled

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(OSError):
            super().save_overload(sig, data)


class _NoCache(NullCache):
    def load_overload(self, sig: Any, target_context: Any) -> None:
        _announce(
            "Compiling kernels, which takes up to a minute. No cache folder is writable: "
            "set NUMBA_CACHE_DIR to one, and this happens only once."
        )


@cache
def _announce(line: str) -> None:
    progress.notice(line)


@cache
def _fingerprint(function: FunctionType) -> str:
    """A hash of what numba compiles into a kernel: the files of the kernels it calls, and their constants.

    They are found through the names that each function uses, so it does not matter how they were imported.
    """
    digest, package = hashlib.sha256(), function.__module__.partition(".")[0]
    found = [function]
    for caller in found:  # grows as callees are found
        # An LLVM instruction has two files: its own, and that of the wrapper in `llvm.py`.
        for path in (caller.__code__.co_filename, sys.modules[caller.__module__].__file__):
            digest.update(_file_hash(path))
        for value in _globals_used(caller, package):
            if isinstance(value, Dispatcher):
                digest.update(json.dumps(value.targetoptions, sort_keys=True, default=sorted).encode())
            if isinstance(value, Dispatcher | _Intrinsic):
                if (callee := inspect.unwrap(value)) not in found:
                    found.append(callee)
            elif isinstance(value, np.ndarray):
                digest.update(value.tobytes())
            elif isinstance(value, int | float | str | bytes | tuple | np.generic):
                digest.update(repr(value).encode())
            elif isinstance(value, type):
                digest.update(repr((value, getattr(value, "_fields", ()))).encode())
    return digest.hexdigest()


def _globals_used(function: FunctionType, package: str) -> list[Any]:
    """The values of a function's global names, including those that it reads as `module.name`."""
    names: list[str] = []
    codes = [function.__code__]
    for code in codes:  # grows by the code of nested functions
        names += code.co_names
        codes += [constant for constant in code.co_consts if isinstance(constant, CodeType)]
    values = [function.__globals__[name] for name in names if name in function.__globals__]
    modules = [value for value in values if isinstance(value, ModuleType)]
    ours = [vars(module) for module in modules if module.__name__.partition(".")[0] == package]
    return values + [members[name] for members in ours for name in names if name in members]


def _field_names(kinds: Any) -> tuple[Any, ...]:
    """The fields of the named tuples in a signature. numba would not notice two of one type being swapped."""
    return tuple(
        (getattr(kind, "fields", ()), _field_names(kind)) for kind in kinds if isinstance(kind, BaseTuple)
    )


@cache
def _file_hash(path: str) -> bytes:
    return hashlib.sha256(Path(path).read_bytes()).digest()
