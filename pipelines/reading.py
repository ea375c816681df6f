"""The first stage of every batch job: inputs to shards, with every record accounted for."""

from collections.abc import Sequence

import apache_beam as beam

from ldatransforms.articles.tally import Tally, check_tally
from ldatransforms.job.writing import recorded_tallies
from ldatransforms.store.shards import Shard
from ldatransforms.store.staging import Staging
from ldatransforms.transforms import ReadArticles
from pipelines.runners import Runner


def read_shards(
    runner: Runner, source: ReadArticles, staging: Staging, then: beam.PTransform | None = None
) -> tuple[list[Shard], Tally]:
    """Run `source` and `then`. Raises UserError if the input is empty or mostly unreadable."""
    shards = runner.shards("read", source if then is None else source | then)
    tallies = recorded_tallies(staging)
    tally = sum(tallies, Tally())
    expect("inputs", len(tallies), len(source.splits))
    expect_rows(shards, tally.articles)
    check_tally(tally)
    return shards, tally


def expect_rows(shards: Sequence[Shard], articles: int) -> None:
    """Raise unless `shards` hold exactly this many articles."""
    expect("articles", sum(shard.num_rows for shard in shards), articles)


def expect(what: str, found: int, expected: int) -> None:
    """Stop rather than commit a result that a runner left incomplete."""
    if found != expected:
        raise RuntimeError(
            f"The runner gave {found:,} {what} where {expected:,} were due. Nothing was written."
        )
