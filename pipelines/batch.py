"""The batch job: files in, a result folder out."""

import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from ldatransforms.articles.order import plan_merges, spill_run
from ldatransforms.articles.spilling import ShardReader
from ldatransforms.articles.splits import Split, listed_paths, plan_splits
from ldatransforms.errors import UserError
from ldatransforms.job import writing
from ldatransforms.job.executor import run_stages
from ldatransforms.job.models import SavedModel, saved_classifier
from ldatransforms.job.plan import STAGES, Job
from ldatransforms.job.settings import Settings
from ldatransforms.results import Results, open_results
from ldatransforms.results.edits.log import Edit, joined_logs, read_log, write_log
from ldatransforms.store import files
from ldatransforms.store.commits import Writer
from ldatransforms.store.staging import Staging
from pipelines import DIRECT
from pipelines.aliases import copy_aliases, stage_aliases
from pipelines.editing import log_lock
from pipelines.importing import importing
from pipelines.mending import correct_staged, mend
from pipelines.reading import checked_tally, expect_rows, read_here
from pipelines.redo import earlier_results, redo_reading, stored_reading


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
    if passes < 0 or (passes and saved):
        raise UserError("--passes takes a number from 0 up, and cannot refit a --model.")
    settings = (settings or Settings()).for_job(saved.load().tokenizer if saved else None)
    earlier = earlier_results(inputs)
    settings = replace(settings, reading=redo_reading(earlier, settings.reading))
    job = Job(settings, saved, None if classifier is None else saved_classifier(classifier))
    with Writer(out) as writer:
        writing.refuse_to_replace(writer, overwrite)
        read_log(writer.folder)  # a damaged log is refused before the long work
        inherited_logs = [read_log(snapshot.folder) for snapshot in earlier]
        staging = writer.begin()
        splits = plan_splits(listed_paths(inputs), settings.reading, staging.scratch("input"))
        _refuse_inputs_inside(writer, [split.path for split in splits])
        summary = _stage_result(splits, staging, job, passes, runner, beam_options)
        for snapshot in earlier:
            copy_aliases(staging, snapshot, settings.reading)
            stage_aliases(staging, snapshot, stored_reading(snapshot.manifest), settings.reading)
        _inherit_corrections(writer.folder, inherited_logs)
        notes = {"summary": summary} | writing.first_notes(summary["articles"])
        if any(not edit.undone for edit in read_log(writer.folder)):
            before = [Results(snapshot) for snapshot in earlier] + _replaced_result(writer.folder)
            notes = correct_staged(staging, notes, before, settings.threads)
        writer.commit(staging, notes, replace_all=True)
        mend(writer, report=True, threads=settings.threads)
    return open_results(out, settings.threads)


def _stage_result(
    splits: list[Split], staging: Staging, job: Job, passes: int, name: str, beam_options: Sequence[str]
) -> dict[str, Any]:
    """Read and order the articles, put them through the job's stages, and stage the tables."""
    reader = ShardReader(job.settings.reading, staging, job.settings.threads, spill_run)
    runs, start = None, time.perf_counter()
    if name == DIRECT and not beam_options:
        # Importing Beam takes about as long as reading a day's news, which can be done without it.
        with importing("pipelines.executor", "pipelines.writing"):
            runs = read_here(reader, splits)
    from ldatransforms.transforms.read import read_splits
    from pipelines.executor import BeamExecutor
    from pipelines.runners import open_runner
    from pipelines.writing import write_shards

    with open_runner(name, beam_options, staging.scratch()) as runner:
        if runs is None:
            runs = runner.shards("read", read_splits(reader, len(splits)), list(enumerate(splits)))
        else:
            runner.seconds["read"] = time.perf_counter() - start
        tally = checked_tally(staging, splits, runs)
        with runner.timed("order"):
            merges = plan_merges(runs)
        job = replace(job, staging=staging, many_workers=runner.name != DIRECT)
        job, shards = run_stages(job, merges, STAGES, BeamExecutor(runner, staging, passes))
        expect_rows(shards, articles := sum(merge.num_rows for merge in merges))
        write_shards(runner, staging, shards, job.topic_model, job.settings.threads)
    return writing.summary(tally, articles, job.settings, runner.seconds)


def _inherit_corrections(folder: str, logs: list[list[Edit]]) -> None:
    """Add the corrections of the results that are being redone to the folder's own."""
    if any(logs):
        with log_lock(folder):
            write_log(folder, joined_logs([read_log(folder), *logs]))


def _replaced_result(folder: str) -> list[Results]:
    """The folder's result, if any. A damaged one is left out, since --overwrite is how it is mended."""
    with suppress(UserError):
        results = open_results(folder)
        results.articles(["key", "story_id"])
        return [results]
    return []


def _refuse_inputs_inside(writer: Writer, paths: Sequence[str]) -> None:
    """Replacing a result deletes its files, so none of them may be an input."""
    ours = {files.resolved(files.join(writer.folder, name)) for name in ("", *writer.manifest.entries)}
    for path in paths:
        if files.resolved(path) in ours:
            raise UserError(f"The input {path} is part of the result in --out. Choose another --out.")
