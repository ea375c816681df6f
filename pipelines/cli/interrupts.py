"""Ctrl-C ends a command with one line and the status 130, whatever it was doing."""

import logging
import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NoReturn

_TIDYING_SECONDS = 5.0


@contextmanager
def ending_on_interrupt() -> Iterator[None]:
    """On Ctrl-C, give the block a few seconds to tidy up, then end the process. A second one ends it at once.

    Beam logs a KeyboardInterrupt and wraps it in another error, so the signal itself is what is noted.
    """
    timer = threading.Timer(_TIDYING_SECONDS, _end)
    timer.daemon = True

    def interrupt(*_: object) -> NoReturn:
        if timer.is_alive():
            _end()
        timer.start()
        logging.disable()
        sys.unraisablehook = lambda _: None
        raise KeyboardInterrupt

    # A shell makes its background jobs ignore Ctrl-C, and they should go on doing so.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, interrupt)
    try:
        yield
    except BaseException:
        if timer.is_alive():
            _end()
        raise


def _end() -> NoReturn:
    os.write(2, b"newstopics: interrupted.\n")
    os._exit(130)  # a kernel on another thread cannot be stopped, and need not be waited for
