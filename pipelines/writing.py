"""The batch job's last stage: from clustered shards to a whole staged result."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

from ldatransforms.job.writing import stage_tables
from ldatransforms.lda.model import TopicModel
from ldatransforms.naming.groups import plan_groups
from ldatransforms.store.manifest import ARTICLES
from ldatransforms.store.shards import Part
from ldatransforms.store.staging import Staging
from ldatransforms.transforms.write import name_stories, write_articles
from pipelines.reading import expect
from pipelines.runners import Runner


def write_shards(
    runner: Runner, staging: Staging, shards: Sequence[Part], model: TopicModel, threads: int | None
) -> None:
    """Do what `WriteResults` does, in two pipelines. On Dask they cost less than its three shuffles."""
    runs = runner.shards("write", write_articles(staging, threads), shards)
    expect("articles", staging.rows(ARTICLES), sum(shard.num_rows for shard in shards))
    expect("shards", len(runs), len(shards))
    with ThreadPoolExecutor(1) as pool:
        # The disk takes the articles while the cores name the stories, so the commit hardly waits.
        synced = pool.submit(staging.sync)
        groups = plan_groups(runs, threads)
        named = runner.shards("name", name_stories(staging, threads), groups)
        expect("tables of names", len(named), 2 * len(groups))
        stage_tables(staging, named, model, threads)
        synced.result()
