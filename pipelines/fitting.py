"""`run --passes`: variational EM over every shard, after the fit on a sample."""

from ldatransforms.fitting import training_tokens
from ldatransforms.job.models import SavedModel, save_model
from ldatransforms.lda.settings import LdaSettings, sample_limits
from ldatransforms.lda.variational.shards import ShardedFit
from ldatransforms.store import files
from ldatransforms.store.shards import Shard
from ldatransforms.store.staging import Staging
from ldatransforms.text.vocabulary import build_vocabulary
from ldatransforms.transforms import InferTopics
from ldatransforms.transforms.parts import layer_name
from ldatransforms.transforms.variational import (
    CountWords,
    MarkOriginals,
    SumStatistics,
    read_statistics,
    read_vocabulary,
)
from pipelines.runners import Runner

# Shards are summed in groups. A group's sum is as large as the model, so there must not be many.
_LEAST_SHARDS_IN_A_GROUP = 4
_MOST_GROUPS = 32


def refine_model(
    runner: Runner, shards: list[Shard], staging: Staging, threads: int | None, start: SavedModel, passes: int
) -> SavedModel:
    """Improve the model `start` by up to `passes` of variational EM over all the articles."""
    marked = runner.shards("fit", InferTopics(start, threads) | MarkOriginals(), shards)
    size = max(_LEAST_SHARDS_IN_A_GROUP, -(-len(marked) // _MOST_GROUPS))
    groups = [marked[first : first + size] for first in range(0, len(marked), size)]

    runner.run("fit", CountWords(path := staging.scratch("vocabulary"), threads), groups)
    fit = ShardedFit.start(start.load(), build_vocabulary(read_vocabulary(path)), passes)
    while not fit.finished:
        # A new name each time, since a task that was given up for lost may yet write an earlier pass's sum.
        path = staging.scratch(layer_name("statistics"))
        runner.run("fit", SumStatistics(fit, path, threads), groups)
        fit = fit.maximise(read_statistics(path))
        files.delete(path)

    sample, _ = training_tokens(shards, sample_limits(LdaSettings()), start.load().tokenizer, threads)
    save_model(fit.model(sample), folder := staging.scratch("refined-model"))
    return SavedModel.at(folder)
