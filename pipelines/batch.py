"""The batch job: files in, a result folder out."""

from collections.abc import Sequence

from ldatransforms.articles.order import plan_merges
from ldatransforms.errors import UserError
from ldatransforms.fitting import check_model_suits
from ldatransforms.job import writing
from ldatransforms.job.settings import Settings
from ldatransforms.results import Results, open_results
from ldatransforms.store import files
from ldatransforms.store.commits import Writer
from ldatransforms.store.manifest import ARTICLES
from ldatransforms.store.shards import delete_shard
from ldatransforms.store.staging import Staging
from ldatransforms.transforms import (
    Classify,
    ClusterArticles,
    InferTopics,
    ReadArticles,
    Tokenize,
    WriteResults,
)
from ldatransforms.transforms.models import SavedModel
from ldatransforms.transforms.order import MergeRuns, SortRuns
from pipelines.fitting import fit_shards
from pipelines.reading import expect, expect_rows, read_shards
from pipelines.report.saving import stage_report
from pipelines.runners import DIRECT, Runner, open_runner


def run_batch(
    inputs: Sequence[files.StrPath],
    out: files.StrPath,
    settings: Settings | None = None,
    *,
    model: files.StrPath | None = None,
    classifier: files.StrPath | None = None,
    passes: int = 0,
    overwrite: bool = False,
    runner: str = DIRECT,
    beam_options: Sequence[str] = (),
) -> Results:
    """Do what `newstopics run` does. `out` changes only once the new result is complete."""
    saved = None if model is None else SavedModel.at(model)
    settings = settings or Settings()
    classify = None if classifier is None else Classify(classifier, settings.threads)
    if passes < 0 or (passes and saved):
        raise UserError("--passes takes a number from 0 up, and cannot refit a --model.")
    settings = settings.for_fitting() if saved is None else settings.for_model(saved.load().tokenizer)
    with Writer(out) as writer:
        writing.refuse_to_replace(writer, overwrite)
        staging = writer.begin()
        source = ReadArticles(inputs, settings.reading, staging=staging, threads=settings.threads)
        _refuse_inputs_inside(writer, [split.path for split in source.splits])
        with open_runner(runner, beam_options, staging.scratch()) as engine:
            summary = _stage_result(engine, source, staging, settings, saved, passes, classify)
        writer.commit(staging, {"summary": summary}, replace_all=True)
        staging = writer.begin()
        stage_report(staging, open_results(out))
        writer.commit(staging)
    return open_results(out)


def _stage_result(
    runner: Runner,
    source: ReadArticles,
    staging: Staging,
    settings: Settings,
    model: SavedModel | None,
    passes: int,
    classify: Classify | None,
) -> dict[str, object]:
    threads = settings.threads
    runs, tally = read_shards(runner, source, staging, SortRuns(threads))
    with runner.timed("order"):
        merges = plan_merges(runs)
        articles = sum(merge.num_rows for merge in merges)
    shards = runner.shards("tokenise", MergeRuns(threads) | Tokenize(settings.words, threads), merges)
    expect_rows(shards, articles)
    for run in runs:
        delete_shard(run)

    if model is None:
        model = fit_shards(runner, shards, staging, settings, passes)
    else:
        check_model_suits(model.load(), shards)

    if classify is not None:
        shards = runner.shards("classify", classify, shards)
    cluster = ClusterArticles(model, settings.clusters, staging=staging, threads=threads)
    shards = runner.shards("infer", InferTopics(model, threads), shards)
    shards = runner.shards("cluster", cluster, shards)
    runner.run("write", WriteResults(staging, model, threads=threads), shards)
    expect("articles", staging.rows(ARTICLES), articles)
    return writing.summary(tally, articles, settings, runner.seconds)


def _refuse_inputs_inside(writer: Writer, paths: Sequence[str]) -> None:
    """Replacing a result deletes its files, so none of them may be an input."""
    ours = {files.resolved(files.join(writer.folder, name)) for name in ("", *writer.manifest.entries)}
    for path in paths:
        if files.resolved(path) in ours:
            raise UserError(f"The input {path} is part of the result in --out. Choose another --out.")
