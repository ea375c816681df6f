"""The slow work of a feed, staged on other threads and committed between steps."""

import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial

import pyarrow as pa

from ldatransforms import progress
from ldatransforms.job import writing
from ldatransforms.naming.summaries import SUMMARY_COLUMNS
from ldatransforms.results import open_results
from ldatransforms.store import files
from ldatransforms.store.compaction import plan_compaction, stage_compaction
from ldatransforms.store.manifest import TABLES
from ldatransforms.store.staging import Staging
from pipelines.feed.feed import PART_PREFIX, Feed, Prepared
from pipelines.feed.journal import JOURNAL, needs_checkpoint
from pipelines.feed.refreshing import needs_refresh, refreshed_model
from pipelines.report.saving import stage_report

Job = Callable[[], Prepared]

# Summaries read the whole folder, so they get rarer as it grows, and take a fixed share of the time.
_LEAST_SECONDS_BETWEEN_SUMMARIES = 10.0
_SUMMARY_SHARE = 0.05


class Upkeep:
    """Three lanes, each with one job at a time: the files, the model, and the summaries with the report."""

    def __init__(self, feed: Feed) -> None:
        self._feed = feed
        self._lanes = {"files": self._tidying, "model": self._refreshing, "summaries": self._summarising}
        self._pool = ThreadPoolExecutor(len(self._lanes), "upkeep")
        self._running: dict[str, Future[Prepared]] = {}
        self._tidied = 0
        self._next_summary = time.monotonic() + _LEAST_SECONDS_BETWEEN_SUMMARIES
        self._summary_began = 0.0
        self._finishing = False

    def tend(self) -> None:
        """Commit the jobs that have finished, and start those that are due."""
        for lane in self._lanes:
            if lane in self._running and self._running[lane].done():
                self._feed.commit(self._running.pop(lane).result())
            self._start(lane)

    def finish(self, refresh: bool) -> None:
        """Leave the folder tidy, with its summaries and report current."""
        self._finishing = True
        for lane in self._lanes:
            while True:
                if lane in self._running:
                    self._feed.commit(self._running.pop(lane).result())
                if (lane == "model" and not refresh) or not self._start(lane):
                    break

    def close(self) -> None:
        self._pool.shutdown()

    def _start(self, lane: str) -> bool:
        job = None if lane in self._running else self._lanes[lane]()
        if job is not None:
            self._running[lane] = self._pool.submit(_synced, job)
        return job is not None

    def _tidying(self) -> Job | None:
        writer = self._feed.writer
        if writer.manifest.number == self._tidied:
            return None
        if needs_checkpoint(writer.manifest):
            staging = writer.begin()
            # The state holds still only between steps, so here it is copied, and the lane only syncs it.
            return partial(
                Prepared, staging, remove=self._feed.journal.stage_checkpoint(staging, writer.manifest)
            )
        runs = []
        for table in (*TABLES, JOURNAL):
            entries = writer.manifest.under(table).items()
            runs.append(
                plan_compaction({name: entry for name, entry in entries if f"/{PART_PREFIX}" in name})
            )
        if not any(runs):
            self._tidied = writer.manifest.number
            return None
        return partial(_compact, writer.begin(), runs)

    def _refreshing(self) -> Job | None:
        feed = self._feed
        if not needs_refresh(feed.note, feed.rows, time.time()):
            return None
        return partial(_refresh, feed.writer.begin(), feed.note.model_rows)

    def _summarising(self) -> Job | None:
        feed, note = self._feed, self._feed.note
        if self._summary_began and note.reported_rows < note.summarised_rows:
            return partial(_report, feed.writer.begin())
        if self._summary_began:
            taken = time.monotonic() - self._summary_began
            self._next_summary = self._summary_began + max(
                _LEAST_SECONDS_BETWEEN_SUMMARIES, taken / _SUMMARY_SHARE
            )
            self._summary_began = 0.0
        if note.reported_rows == feed.rows or (time.monotonic() < self._next_summary and not self._finishing):
            return None
        self._summary_began = time.monotonic()
        return partial(_summarise, feed.writer.begin())


def _synced(job: Job) -> Prepared:
    """Waiting for the disk here keeps the commit short."""
    prepared = job()
    files.sync(map(prepared.staging.path, files.list_files(prepared.staging.path())))
    # An idle thread's allocator would otherwise hold the job's peak until the next one.
    for pool in (pa.default_memory_pool(), pa.system_memory_pool()):
        pool.release_unused()
    return prepared


def _compact(staging: Staging, runs: list[list[str]]) -> Prepared:
    joined = (stage_compaction(staging, names) for names in runs if names)
    return Prepared(staging, compacted={name: sources for each in joined for name, sources in each.items()})


def _refresh(staging: Staging, seen_rows: int) -> Prepared:
    results = open_results(staging.folder)
    # One thread, so that the steps keep a core.
    writing.stage_model(staging, refreshed_model(results, seen_rows, threads=1))
    return Prepared(staging, {"model_rows": len(results), "refreshed": time.time()})


def _summarise(staging: Staging) -> Prepared:
    results = open_results(staging.folder)
    writing.stage_summaries(staging, lambda: results.article_parts(SUMMARY_COLUMNS), results.merges)
    return Prepared(staging, {"summarised_rows": len(results)})


def _report(staging: Staging) -> Prepared:
    results = open_results(staging.folder)
    try:
        stage_report(staging, results)
    except OSError:
        raise
    except Exception as error:  # the page can be made again at any time, but a source does not wait for ever
        progress.notice(
            f"The report was left as it was ({error!r}). Try `newstopics report {results.folder}`."
        )
    return Prepared(staging, {"reported_rows": results.snapshot.manifest.notes["feed"]["summarised_rows"]})
