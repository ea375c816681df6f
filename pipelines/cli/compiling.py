"""Using a second core for the first run's compiling."""

import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path


@contextmanager
def compiling_ahead(threads: int | None) -> Iterator[None]:
    """If the block has kernels to compile, another process compiles those of clustering, which come last.

    Only the cache joins the two. Whatever that process has not finished is compiled here as usual.
    """
    from ldatransforms.kernels import jit
    from ldatransforms.kernels.threads import thread_count

    def start() -> None:
        # It must import this copy of the package. -P keeps the user's files from standing in for modules.
        paths = filter(None, [str(Path(jit.__file__).parents[2]), os.environ.get("PYTHONPATH")])
        environment, quiet = os.environ | {"PYTHONPATH": os.pathsep.join(paths)}, subprocess.DEVNULL
        command = [sys.executable, "-P", "-m", "ldatransforms.clustering.warming"]
        helper = subprocess.Popen(command, stdin=quiet, stdout=quiet, stderr=quiet, env=environment)
        stack.enter_context(helper)
        stack.callback(helper.terminate)

    with ExitStack() as stack:
        if thread_count(threads) > 1:
            jit.before_compiling.append(start)
            stack.callback(jit.before_compiling.clear)
        yield
