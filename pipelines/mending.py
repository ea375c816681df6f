"""Bringing a result up to date: with its corrections, then its article files, then its summaries.

Each `stage_` function stages one commit from the result as it stands, and gives that commit's notes.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import pyarrow as pa

from ldatransforms import progress
from ldatransforms.job.revising import current_values, stage_revision, stage_rewrites
from ldatransforms.job.summaries import Summarised, current_summaries, stage_summaries
from ldatransforms.results import open_results
from ldatransforms.results.edits.log import LOG, Edit, Obeyed, read_log
from ldatransforms.results.edits.marks import partings_since
from ldatransforms.results.edits.obeying import obey
from ldatransforms.results.folder import ResultTables
from ldatransforms.store.commits import Writer, rehearsal
from ldatransforms.store.manifest import ARTICLES
from ldatransforms.store.moves import Rewritten
from ldatransforms.store.staging import Staging
from pipelines.report.saving import stage_report


def stage_corrections(staging: Staging, edits: Sequence[Edit]) -> dict[str, Any]:
    """Stage the ids that obey `edits`, and tell the user of any correction whose articles are gone."""
    results = open_results(staging.folder)
    partition, obeyed = obey(results, edits)
    stage_revision(staging, results, *partition.revision())
    known = Obeyed.noted(results.snapshot.manifest).gone
    for number, edit in enumerate(edits, 1):
        if edit.time in obeyed.gone and edit.time not in known:
            progress.notice(
                f"The articles of correction {number} ({edit.action} {edit.description}) are not in this "
                f"result. It stays in {LOG}, and applies again if they return."
            )
    return obeyed.to_notes()


def stage_current_summaries(
    staging: Staging, related: pa.Table | None = None, threads: int | None = None
) -> dict[str, Any]:
    """Stage stories.parquet and subtopics.parquet."""
    results = open_results(staging.folder, threads)
    stage_summaries(staging, *current_summaries(results, related, staging.scratch("runs")))
    return Summarised.fully(results.snapshot.manifest).to_notes()


def _stage_current_files(staging: Staging, threads: int | None) -> dict[str, Any]:
    results = open_results(staging.folder, threads)
    manifest = results.snapshot.manifest
    stage_rewrites(staging, manifest, current_values(results), manifest.under(ARTICLES), threads)
    return Rewritten.fully(manifest).to_notes()


def correct_staged(
    staging: Staging, notes: dict[str, Any], earlier: Sequence[ResultTables], threads: int | None = None
) -> dict[str, Any]:
    """Make a new result obey its folder's log while it is still staged, and give its `notes` anew.

    `earlier` are the results that it replaces or redoes.
    """
    edits = read_log(staging.folder)
    with rehearsal(staging, notes) as writer:
        writer.commit(inner := writer.begin(), stage_corrections(inner, edits))
        if partings := partings_since(open_results(writer.folder), earlier):
            writer.commit(
                writer.begin(), replace(Obeyed.noted(writer.manifest), partings=partings).to_notes()
            )
        _mend_tables(writer, edits, threads)
    return writer.manifest.notes


def mend(writer: Writer, *, report: bool, threads: int | None = None) -> None:
    """Make the commits that are due in a folder that no feed holds. With `report`, the page is made anew."""
    _mend_tables(writer, read_log(writer.folder), threads)
    if report:
        stage_report(staging := writer.begin(), open_results(writer.folder, threads))
        writer.commit(staging)


def _mend_tables(writer: Writer, edits: Sequence[Edit], threads: int | None) -> None:
    if not Obeyed.noted(writer.manifest).covers(edits):
        writer.commit(staging := writer.begin(), stage_corrections(staging, edits))
    if Rewritten.noted(writer.manifest) != Rewritten.fully(writer.manifest):
        writer.commit(staging := writer.begin(), _stage_current_files(staging, threads))
    if Summarised.noted(writer.manifest) != Summarised.fully(writer.manifest):
        writer.commit(staging := writer.begin(), stage_current_summaries(staging, threads=threads))
