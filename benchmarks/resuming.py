"""Two additions to an archive, timed inside the process: `python -m benchmarks.resuming RESULT FEW MANY`.

FEW and MANY are folders of new articles, each small enough for one step. It prints the seconds as JSON.
"""

import json
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack, closing

from ldatransforms.job.settings import Settings
from ldatransforms.store.commits import Writer
from pipelines.feed.feed import Feed
from pipelines.feed.follow import open_feed
from pipelines.feed.options import FeedOptions
from pipelines.feed.revisions import Reviser
from pipelines.feed.sources.folder import FolderSource
from pipelines.feed.sources.interface import Source
from pipelines.feed.upkeep import Upkeep


def seconds_for(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def main(out: str, few: str, many: str) -> None:
    with ExitStack() as stack:
        start = time.perf_counter()
        feed, source = open_feed(stack, stack.enter_context(Writer(out)), few, Settings(), FeedOptions())
        seconds = {"restore": time.perf_counter() - start}
        _step(feed, source)
        seconds["start"] = time.perf_counter() - start
        seconds |= _upkeep(feed, "few")
        _step(feed, stack.enter_context(closing(FolderSource(many, feed.settings.reading))))
        seconds |= _upkeep(feed, "many")
    print(json.dumps(seconds))


def _step(feed: Feed, source: Source) -> None:
    while (delivery := source.poll()) is None:
        time.sleep(0.01)
    feed.take(feed.admit(source.name, delivery))


def _upkeep(feed: Feed, name: str) -> dict[str, float]:
    with closing(Upkeep(feed)) as upkeep:
        revision = seconds_for(Reviser(feed).finish)
        return {f"revision of {name}": revision, f"refresh of {name}": seconds_for(upkeep.refresh_tables)}


if __name__ == "__main__":
    main(*sys.argv[1:])
