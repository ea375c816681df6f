"""Fitting the model of a batch job: on a sample, or by variational EM over every shard."""

import apache_beam as beam

from ldatransforms.fitting import training_tokens
from ldatransforms.job.settings import Settings
from ldatransforms.lda.settings import LdaSettings, sample_limits
from ldatransforms.lda.variational.shards import ShardedFit
from ldatransforms.store import files
from ldatransforms.store.shards import Shard
from ldatransforms.store.staging import Staging
from ldatransforms.text.vocabulary import build_vocabulary
from ldatransforms.transforms import FitLda, InferTopics
from ldatransforms.transforms.models import SavedModel, save_model
from ldatransforms.transforms.parts import layer_name
from ldatransforms.transforms.variational import (
    CountWords,
    MarkOriginals,
    SumStatistics,
    read_statistics,
    read_vocabulary,
)
from pipelines.runners import Runner

# Each group's statistics are as large as the model, so groups are few.
_LEAST_SHARDS_IN_A_GROUP = 4
_MOST_GROUPS = 32


def fit_shards(
    runner: Runner, shards: list[Shard], staging: Staging, settings: Settings, passes: int
) -> SavedModel:
    """Fit as `settings` say, then make up to `passes` of variational EM over all the articles."""
    folder = staging.scratch("model")
    runner.run(
        "fit", FitLda(settings.lda, settings.words, settings.threads) | beam.Map(save_model, folder), shards
    )
    model = SavedModel.at(folder)
    return _refine(runner, shards, staging, settings, model, passes) if passes else model


def _refine(
    runner: Runner, shards: list[Shard], staging: Staging, settings: Settings, start: SavedModel, passes: int
) -> SavedModel:
    threads = settings.threads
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

    sample, _ = training_tokens(shards, sample_limits(LdaSettings()), threads)
    save_model(fit.model(sample), folder := staging.scratch("refined-model"))
    return SavedModel.at(folder)
