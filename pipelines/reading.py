"""The first stage of every batch job: inputs to shards, with every record accounted for."""

from collections.abc import Sequence

from ldatransforms import progress
from ldatransforms.articles.spilling import ShardReader
from ldatransforms.articles.splits import Split
from ldatransforms.articles.tally import Tally, check_tally
from ldatransforms.job.writing import read_and_tally, recorded_tallies
from ldatransforms.kernels.threads import map_threads, thread_count
from ldatransforms.store.shards import Shard
from ldatransforms.store.staging import Staging


def read_here(reader: ShardReader, splits: Sequence[Split]) -> list[Shard]:
    """The shards of `splits`, read on this process's threads."""
    with progress.task("Reading", len(splits)) as advance:

        def read(numbered: tuple[int, Split]) -> list[Shard]:
            shards = read_and_tally(reader, len(splits), numbered, thread_count(reader.threads))
            advance(1)
            return shards

        return [shard for shards in map_threads(read, enumerate(splits), reader.threads) for shard in shards]


def checked_tally(staging: Staging, splits: Sequence[Split], shards: Sequence[Shard]) -> Tally:
    """The count of all that was read. Raises UserError if the input is empty or mostly unreadable."""
    tallies = recorded_tallies(staging)
    tally = sum(tallies, Tally())
    expect("inputs", len(tallies), len(splits))
    expect_rows(shards, tally.articles)
    check_tally(tally)
    return tally


def expect_rows(shards: Sequence[Shard], articles: int) -> None:
    """Raise unless `shards` hold exactly this many articles."""
    expect("articles", sum(shard.num_rows for shard in shards), articles)


def expect(what: str, found: int, expected: int) -> None:
    """Stop rather than commit a result that a runner left incomplete."""
    if found != expected:
        raise RuntimeError(
            f"The runner gave {found:,} {what} where {expected:,} were due. Nothing was written."
        )
