"""Reading a split into shards, with its rejected records staged beside them."""

from collections.abc import Callable
from dataclasses import dataclass

import pyarrow as pa

from ldatransforms.articles.ahead import map_ahead
from ldatransforms.articles.read import Chunk, read_split
from ldatransforms.articles.settings import ReadSettings
from ldatransforms.articles.splits import Split
from ldatransforms.articles.tally import Tally
from ldatransforms.store.manifest import REJECTED
from ldatransforms.store.shards import Shard, spill
from ldatransforms.store.staging import Staging


@dataclass(frozen=True)
class ShardReader:
    """Reads splits into `staging`. A retry rewrites the same files.

    `write` saves a batch under a stem: `spill` keeps its rows as they came, and `order.spill_run` sorts them.
    """

    settings: ReadSettings
    staging: Staging
    threads: int | None = None
    write: Callable[[pa.RecordBatch, str], Shard] = spill

    def read(self, number: int, split: Split, own_threads: int | None = None) -> tuple[list[Shard], Tally]:
        """The shards and the tally of the split with this `number`. See `read_split` for the threads."""
        own_threads = own_threads or self.threads

        def store(numbered: tuple[int, Chunk]) -> tuple[list[Shard], Tally]:
            index, (articles, rejected, tally) = numbered
            name = f"{number:08d}-{index:06d}"
            if rejected.num_rows:
                self.staging.append(REJECTED, pa.Table.from_batches([rejected]), name)
            stem = self.staging.scratch("shards", f"read-{name}")
            return [self.write(articles, stem)] if articles.num_rows else [], tally

        chunks = read_split(split, self.settings, self.threads, own_threads)
        stored = list(map_ahead(store, enumerate(chunks), own_threads))
        return [shard for shards, _ in stored for shard in shards], sum((each for _, each in stored), Tally())
