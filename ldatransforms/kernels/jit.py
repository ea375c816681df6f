"""The one way that kernels are compiled: without the GIL, and cached on disk."""

import hashlib
import pickle
import re
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache, NullCache
from numba.core.runtime import rtsys

from ldatransforms import progress

F = TypeVar("F", bound=Callable[..., Any])

_ROOT = Path(__file__).parents[2]
_IMPORT = re.compile(r"^from (ldatransforms[\w.]*) import \(?([\w, \n]*?)\)?$", re.MULTILINE)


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


class _KernelCache(FunctionCache):
    """numba's cache, made safe across upgrades, a full disk and a damaged file.

    numba checks only the kernel's own file, and would keep the old code of a callee that has changed.
    """

    def _index_key(self, sig: Any, codegen: Any) -> tuple[Any, ...]:
        return (*super()._index_key(sig, codegen), _callees_hash(Path(self._py_func.__code__.co_filename)))

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        compiled = None
        try:
            # numba's own method first loads all its compiler's tables, and SciPy with them: a second's work.
            rtsys.initialize(target_context)
            compiled = self._load_overload(sig, target_context)
        except (OSError, EOFError, pickle.UnpicklingError):
            with suppress(OSError):
                self.flush()
        if compiled is None:
            target_context.refresh()
            _announce("Compiling kernels for this CPU. This takes about half a minute, and only once.")
        return compiled

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(OSError):
            super().save_overload(sig, data)


class _NoCache(NullCache):
    def load_overload(self, sig: Any, target_context: Any) -> None:
        _announce(
            "Compiling kernels, which takes about half a minute. No cache folder is writable: "
            "set NUMBA_CACHE_DIR to one, and this happens only once."
        )


@cache
def _announce(line: str) -> None:
    progress.notice(line)


@cache
def _callees_hash(source: Path) -> str:
    """A hash of the files of kernels that `source` imports, directly or not."""
    found: set[Path] = set()
    waiting = [source]
    while waiting:
        fresh = _imported_kernels(waiting.pop()) - found
        found |= fresh
        waiting += fresh
    return hashlib.sha256(b"".join(path.read_bytes() for path in sorted(found))).hexdigest()


@cache
def _imported_kernels(source: Path) -> set[Path]:
    modules = [
        name
        for module, members in _IMPORT.findall(source.read_text("utf-8"))
        for name in (module, *(f"{module}.{member}" for member in re.findall(r"\w+", members)))
    ]
    paths = (_ROOT / f"{module.replace('.', '/')}.py" for module in modules)
    return {path for path in paths if path.is_file() and re.search(b"@kernel|numba", path.read_bytes())}
