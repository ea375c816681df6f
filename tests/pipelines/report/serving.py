"""A server on a thread of the test's own process."""

import threading
from contextlib import contextmanager

from pipelines.server.live import LiveResult
from pipelines.server.running import PageServer


@contextmanager
def serving(folder, **options):
    server = PageServer(LiveResult(folder, **options))
    thread = threading.Thread(target=server.run)
    thread.start()
    try:
        yield server
    finally:
        server.stop()
        thread.join()
