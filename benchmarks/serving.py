"""How long each view of the served page takes: `python -m benchmarks.serving RESULT_FOLDER`.

Every request is timed once, over HTTP, for a period and a query that the server has not seen before.
"""

import sys
import threading
import time
from collections.abc import Iterator
from datetime import datetime, timedelta
from pathlib import Path

import httpx
import numpy as np

from benchmarks.rows import Row
from pipelines.server.live import LiveResult
from pipelines.server.running import PageServer

_LARGE = 100_000


def measure_views(folder: Path) -> Iterator[Row]:
    """The time to start, and then that of each view's requests."""
    start = time.perf_counter()
    result = LiveResult(folder)
    edition = result.current()
    size = f"{len(edition.index):,} articles"
    yield Row(f"Starting the server, {size}", "s", time.perf_counter() - start, higher_is_better=False)
    edition.prepare_rest()
    middle = edition.index.moment(np.nanmedian(edition.index.time))
    server = PageServer(result)
    thread = threading.Thread(target=server.run)
    thread.start()
    try:
        with httpx.Client(base_url=f"{server.address}api/", trust_env=False, timeout=None) as client:
            for view, requests in _views(client, middle).items():
                start = time.perf_counter()
                for route, parameters in requests:
                    client.get(route, params=parameters).raise_for_status()
                seconds, target = time.perf_counter() - start, 2 if len(edition.index) > _LARGE else 0.3
                yield Row(f"Served {view}, {size}", "s", seconds, target=target, higher_is_better=False)
    finally:
        server.stop()
        thread.join()


def _views(client: httpx.Client, middle: datetime) -> dict[str, list[tuple[str, dict[str, object]]]]:
    [largest] = client.get("stories", params={"limit": 1}).json()["stories"]
    first, second = largest["keywords"][:2]
    month = {"since": f"{middle - timedelta(days=30):%Y-%m-%d}", "as_of": f"{middle:%Y-%m-%d}"}
    query = {"q": f"{first} OR {second}"}
    return {
        "front page": [("stories", {})],
        "last week": [("stories", {"since": "7d"})],
        "picked month": [("stories", month)],
        "sections by topic": [("stories", {"sections": "topic"})],
        "largest story": [(f"stories/{largest['story_id']}", {})],
        "search with its chart": [("stories", query), ("counts", query)],
        "search's articles": [("articles", {"q": second})],
        "clients": [("clients", {"since": "30d"})],
        "topics": [("topics", {})],
        "run": [("run", {})],
    }


if __name__ == "__main__":
    for row in measure_views(Path(sys.argv[1])):
        print(f"{row.work}: {row.ours:.2f} {row.unit}", flush=True)
