"""The slow work of a feed, staged on other threads and committed between steps."""

import gc
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial

import pyarrow as pa

from ldatransforms import progress
from ldatransforms.job import writing
from ldatransforms.job.revising import current_values, stage_rewrites
from ldatransforms.job.summaries import Summarised
from ldatransforms.kernels.memory import release_memory
from ldatransforms.results import open_results
from ldatransforms.results.edits.log import Obeyed
from ldatransforms.store import files
from ldatransforms.store.appending import open_file_of
from ldatransforms.store.compaction import plan_compaction, stage_compaction
from ldatransforms.store.manifest import ARTICLES, PRIVATE_TABLES, Manifest
from ldatransforms.store.moves import Rewritten
from ldatransforms.store.staging import Staging
from pipelines.feed.feed import Feed, Prepared
from pipelines.feed.journal import JOURNAL
from pipelines.feed.refreshing import needs_refresh, refreshed_model
from pipelines.feed.revisions import Reviser
from pipelines.mending import stage_current_summaries
from pipelines.report.saving import stage_report

Task = Callable[[], Prepared]

_LEAST_SECONDS_BETWEEN_SUMMARIES = 10.0
_SHARE_OF_TIME = 0.05
_ARTICLES_BETWEEN_RELEASES = 4_000


class _Pace:
    """Spaces out work that takes longer as the folder grows, so that it gets a fixed share of the time."""

    def __init__(self) -> None:
        self._began = 0.0
        self._next = time.monotonic() + _LEAST_SECONDS_BETWEEN_SUMMARIES

    def is_due(self) -> bool:
        """Whether the work may start again. Ask only once it has ended."""
        if self._began:
            taken = time.monotonic() - self._began
            self._next, self._began = (
                self._began + max(_LEAST_SECONDS_BETWEEN_SUMMARIES, taken / _SHARE_OF_TIME),
                0.0,
            )
        return time.monotonic() >= self._next

    def begin(self) -> None:
        self._began = time.monotonic()


class Upkeep:
    """Four lanes, each with one task at a time: private files, the model, the tables, and the report.

    Revisions and corrections change the clusterer's state, so they are made between steps, not in a lane.
    """

    def __init__(self, feed: Feed) -> None:
        self._feed, self._reviser = feed, Reviser(feed)
        self._lanes = {
            "model": self._refreshing,
            "tables": self._updating,
            "report": self._reporting,
            "files": self._tidying,
        }
        self._pool = ThreadPoolExecutor(len(self._lanes), "upkeep")
        self._running: dict[str, Future[Prepared]] = {}
        self._tidied, self._rows_at_release = 0, feed.rows
        self._table_pace, self._report_pace = _Pace(), _Pace()
        self._summaries_are_next = self._finishing = False

    def tend(self) -> None:
        """Commit the tasks that have finished, and start those that are due."""
        self._reviser.tend()
        if self._feed.rows - self._rows_at_release >= _ARTICLES_BETWEEN_RELEASES:
            self._rows_at_release = self._feed.rows
            gc.collect(1)  # Beam leaves each step's batches in reference cycles
            release_memory()
        for lane in self._lanes:
            if lane in self._running and self._running[lane].done():
                self._feed.commit(self._running.pop(lane).result())
            self._start(lane)

    def finish(self, refresh: bool) -> None:
        """Leave the folder revised and tidy, with current ids in its files, summaries and report."""
        if refresh:
            self._start("model")
        self.refresh_tables()
        for lane in self._lanes:
            self._complete(lane, starts=refresh or lane != "model")

    def refresh_tables(self) -> None:
        """Revise, and bring the article files and the summaries up to date. No step may follow."""
        self._finishing = True
        self._reviser.finish()
        self._complete("tables")

    @property
    def _threads(self) -> int | None:
        """How many a lane may use. Until the feed stops, its steps need the other cores."""
        return self._feed.settings.threads if self._finishing else 1

    def _complete(self, lane: str, starts: bool = True) -> None:
        while lane in self._running or (starts and self._start(lane)):
            self._feed.commit(self._running.pop(lane).result())

    def close(self) -> None:
        """Wait for the tasks that are still running. Their work is dropped."""
        self._pool.shutdown()

    def _start(self, lane: str) -> bool:
        task = None if lane in self._running else self._lanes[lane]()
        if task is not None:
            self._running[lane] = self._pool.submit(_synced, task)
        return task is not None

    def _tidying(self) -> Task | None:
        writer = self._feed.writer
        if writer.manifest.number == self._tidied:
            return None
        if self._feed.journal.needs_checkpoint(writer.manifest):
            staging = writer.begin()
            # The state is unchanging only between steps, so it is copied here. The lane only syncs the copy.
            return partial(
                Prepared, staging, remove=self._feed.journal.stage_checkpoint(staging, writer.manifest)
            )
        runs = [plan_compaction(writer.manifest.under(table)) for table in (*PRIVATE_TABLES, JOURNAL)]
        if not any(runs):
            self._tidied = writer.manifest.number
            return None
        return partial(_compact, writer.begin(), runs)

    def _refreshing(self) -> Task | None:
        feed = self._feed
        if not needs_refresh(feed.note, feed.rows, time.time()):
            return None
        return partial(_refresh, feed.writer.begin(), feed.note.model_rows)

    def _updating(self) -> Task | None:
        """The article files get their current ids, and then the summaries are made from them."""
        writer = self._feed.writer
        manifest, summarised = writer.manifest, Summarised.noted(writer.manifest)
        has_old_files = Rewritten.noted(manifest) != Rewritten.fully(manifest)
        if not self._summaries_are_next:
            is_current = not has_old_files and summarised == Summarised.fully(manifest)
            # An editor is waiting to see a correction.
            is_urgent = (summarised.edits if summarised else 0) != Obeyed.noted(manifest).version
            if (
                not (self._table_pace.is_due() or is_urgent or self._finishing)
                or is_current
                or not manifest.entries
            ):
                return None
            self._table_pace.begin()
            if has_old_files:
                self._summaries_are_next = True
                return partial(_rewrite, writer.begin(), self._threads)
        self._summaries_are_next = False
        return partial(_summarise, writer.begin(), self._reviser.related(), self._threads)

    def _reporting(self) -> Task | None:
        feed = self._feed
        shown, current = feed.note.reported, _to_report(feed.writer.manifest)
        is_urgent = bool(current) and Summarised(*current[:-1]).edits != (
            Summarised(*shown[:-1]).edits if shown else 0
        )
        if (
            not (self._report_pace.is_due() or is_urgent or self._finishing)
            or not current
            or shown == current
        ):
            return None
        self._report_pace.begin()
        return partial(_report, feed.writer.begin(), self._threads)


def _to_report(manifest: Manifest) -> list[int]:
    """Figures that change whenever the page would: those of `Summarised`, and the number of records."""
    summarised = Summarised.noted(manifest)
    return [*summarised, manifest.notes["summary"]["records"]] if summarised else []


def _synced(task: Task) -> Prepared:
    """Run a task and flush its files, so that its commit holds up the steps only briefly."""
    prepared = task()
    files.sync(map(prepared.staging.path, prepared.staging.written))
    release_memory()
    return prepared


def _compact(staging: Staging, runs: list[list[str]]) -> Prepared:
    joined = (stage_compaction(staging, names) for names in runs if names)
    return Prepared(staging, compacted={name: sources for each in joined for name, sources in each.items()})


def _refresh(staging: Staging, seen_rows: int) -> Prepared:
    results = open_results(staging.folder)
    # One thread, so that the steps keep a core.
    writing.stage_model(staging, refreshed_model(results, seen_rows, threads=1))
    return Prepared(staging, {"model_rows": len(results), "refreshed": time.time()})


def _rewrite(staging: Staging, threads: int | None) -> Prepared:
    results = open_results(staging.folder, threads)
    manifest, values = results.snapshot.manifest, current_values(results)
    # Steps go on adding to the last file, so that one is rewritten between two of them, at the commit.
    growing = {open_file_of(manifest, ARTICLES) or ""}
    stage_rewrites(staging, manifest, values, manifest.entries.keys() - growing, threads)
    at_commit = partial(stage_rewrites, staging, values=values, names=growing)
    return Prepared(staging, notes=Rewritten.fully(manifest).to_notes(), at_commit=at_commit)


def _summarise(staging: Staging, related: pa.Table | None, threads: int | None) -> Prepared:
    return Prepared(staging, notes=stage_current_summaries(staging, related, threads))


def _report(staging: Staging, threads: int | None) -> Prepared:
    results = open_results(staging.folder, threads)
    try:
        stage_report(staging, results)
    except OSError:
        raise
    except Exception as error:  # the page can be made again later, but a broker may drop unread messages
        progress.notice(
            f"The report was left as it was ({error!r}). Try `newstopics report {results.folder}`."
        )
    return Prepared(staging, {"reported": _to_report(results.snapshot.manifest)})
