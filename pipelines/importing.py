"""Importing slow modules while other work goes on."""

import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from importlib import import_module

# An import holds the interpreter's lock. Work that needs it briefly but often would wait 5 ms each time.
_SECONDS_A_TURN = 0.0002


@contextmanager
def importing(*names: str) -> Iterator[None]:
    """Import these modules on another thread while the block runs. They are all there when it ends."""
    usual = sys.getswitchinterval()
    sys.setswitchinterval(min(usual, _SECONDS_A_TURN))
    with ThreadPoolExecutor(1) as pool:
        imports = [pool.submit(import_module, name) for name in names]
        pool.submit(sys.setswitchinterval, usual)
        yield
        for each in imports:
            each.result()
