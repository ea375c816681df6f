"""The feed's loop: poll the source, commit a step, acknowledge it, and tend the folder."""

import os
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import replace
from typing import Any

from ldatransforms import progress
from ldatransforms.articles.settings import ReadSettings
from ldatransforms.errors import UserError
from ldatransforms.job.settings import Settings
from ldatransforms.store import files
from ldatransforms.store.commits import Writer
from ldatransforms.store.manifest import latest_manifest
from pipelines.feed.feed import Feed
from pipelines.feed.options import FeedOptions
from pipelines.feed.resuming import plan_start
from pipelines.feed.sources.address import open_source
from pipelines.feed.sources.interface import Delivery, Source, Unreachable
from pipelines.feed.status import STATUS_FILE, Status, totals
from pipelines.feed.upkeep import Upkeep
from pipelines.report.write_errors import DISK_FULL, writing_to

_POLL_SECONDS = 0.1
_LEAST_STEP_SECONDS = 0.3  # so that a trickle is not stored an article at a time
_HEARTBEAT_SECONDS = 10.0
_FIRST_RETRY_SECONDS, _LONGEST_RETRY_SECONDS = 0.5, 30.0
IDLE_RUN_PATIENCE_SECONDS = 60.0


def follow(
    source: files.StrPath,
    out: files.StrPath,
    settings: Settings | None = None,
    options: FeedOptions | None = None,
    *,
    should_stop: Callable[[], bool] = lambda: False,
    on_step: Callable[[Status], None] = lambda status: None,
) -> Status:
    """Do what `newstopics follow` does, until `should_stop()`. `on_step` hears of each committed step."""
    options = options or FeedOptions()
    _refuse_own_output(source, out)
    with _disk_errors(out), ExitStack() as stack:
        # A writer that is refused must leave alone the status file of the one that is running.
        with _failure_shown(OSError, source, out, options):
            writer = stack.enter_context(Writer(out))
        with _failure_shown(Exception, source, out, options):
            feed, opened = _start(stack, writer, source, settings or Settings(), options)
            upkeep = stack.enter_context(closing(Upkeep(feed)))
        loop = _Loop(feed, opened, options, should_stop, on_step)
        try:
            loop.run(upkeep, stack.enter_context(ThreadPoolExecutor(1, "source")))
            upkeep.finish(refresh=not should_stop())
        except BaseException as error:
            with suppress(UserError, OSError):
                loop.publish(state="failed")
            # A fault of the source is no reason to leave the summaries behind the articles.
            if isinstance(error, UserError) and not feed.is_ahead:
                with suppress(UserError, OSError):
                    upkeep.finish(refresh=False)
            raise
        return loop.publish(state="stopped")


def _refuse_own_output(source: files.StrPath, out: files.StrPath) -> None:
    watched = os.path.dirname(os.path.abspath(source)) if os.path.isfile(source) else source
    if not files.is_remote(source) and files.resolved(watched) == files.resolved(out):
        raise UserError(f"--out {os.fspath(out)} is the folder that is being followed. Choose another one.")


def _start(
    stack: ExitStack, writer: Writer, source: files.StrPath, settings: Settings, options: FeedOptions
) -> tuple[Feed, Source]:
    start = plan_start(writer, settings, options)
    opened = open_source(os.fspath(source), start.settings.reading, options.client, options.skip_lost)
    stack.enter_context(closing(opened))
    # The next writer clears the folder's own scratch space after a kill, which nothing does for /tmp.
    remote = files.is_remote(writer.folder)
    scratch = stack.enter_context(tempfile.TemporaryDirectory()) if remote else writer.begin().scratch()
    os.makedirs(f"{scratch}/clusters")
    feed = Feed(writer, start, scratch, options)
    stack.enter_context(closing(feed.journal.clusters))
    opened.seek(feed.journal.marks.get(opened.name, {}))
    return feed, opened


@contextmanager
def _failure_shown(
    kind: type[Exception], source: files.StrPath, out: files.StrPath, options: FeedOptions
) -> Iterator[None]:
    """Put a start that fails with this `kind` of error into the status file, with what can still be told."""
    try:
        yield
    except kind:
        if options.status_file:
            status = Status("" if files.is_remote(source) else files.absolute(source), "")
            with suppress(UserError, OSError):
                opened = open_source(os.fspath(source), ReadSettings(), options.client, skip_lost=False)
                status = Status(opened.name, opened.unit)
                opened.close()
            with suppress(UserError, OSError):
                status = replace(status, **totals(latest_manifest(files.absolute(out))))
            with suppress(UserError, OSError):
                replace(status, state="failed", updated=round(time.time(), 3)).write(options.status_file)
        raise


class _Loop:
    def __init__(
        self,
        feed: Feed,
        source: Source,
        options: FeedOptions,
        should_stop: Callable[[], bool],
        on_step: Callable[[Status], None],
    ) -> None:
        self._feed, self._source, self._options = feed, source, options
        self._should_stop, self._on_step = should_stop, on_step
        self._status = Status(source.name, source.unit)
        self._outage_began = self._retry_seconds = 0.0

    def run(self, upkeep: Upkeep, reader: ThreadPoolExecutor) -> None:
        ahead: Future[Delivery | None] | None = None
        next_poll = 0.0
        while not self._should_stop():
            upkeep.tend()
            if time.time() - self._status.updated >= _HEARTBEAT_SECONDS:
                self.publish()
            if (began := time.monotonic()) < next_poll:
                time.sleep(min(next_poll - began, _POLL_SECONDS))
                continue
            polled, ahead = ahead, None
            try:
                delivery = polled.result() if polled else self._source.poll()
            except Unreachable as error:
                next_poll = time.monotonic() + self._back_off(error)
                continue
            self._end_outage()
            if delivery is None:
                if self._options.until_idle and self._source.is_drained():
                    return
                next_poll = began + _POLL_SECONDS
                continue
            if delivery.backlog:  # then the next step can be read while this one is clustered
                ahead = reader.submit(self._source.poll)
            elif not self._options.until_idle:
                next_poll = began + _LEAST_STEP_SECONDS
            self._step(delivery, began)

    def _step(self, delivery: Delivery, began: float) -> None:
        counts = self._feed.take(self._source.name, delivery)
        self._source.acknowledge(delivery.marks)
        if any(counts) or delivery.backlog != self._status.backlog:
            now = time.time()
            status = self.publish(
                **counts._asdict(),
                last_step=round(now, 3),
                step_seconds=round(time.monotonic() - began, 3),
                lag_seconds=round(delivery.lag(now), 3),
                backlog=delivery.backlog,
            )
            if any(counts):
                self._on_step(status)

    def _back_off(self, error: Unreachable) -> float:
        if self._status.state != "unreachable":
            self._outage_began, self._retry_seconds = time.monotonic(), _FIRST_RETRY_SECONDS / 2
        if self._options.until_idle and time.monotonic() - self._outage_began >= IDLE_RUN_PATIENCE_SECONDS:
            raise UserError(f"Cannot reach {self._source.name}: {error}. Check it, then start again.")
        self._retry_seconds = min(2 * self._retry_seconds, _LONGEST_RETRY_SECONDS)
        progress.notice(
            f"Cannot reach {self._source.name}: {error}. Trying again in {self._retry_seconds:g} s."
        )
        self.publish(state="unreachable")
        return self._retry_seconds

    def _end_outage(self) -> None:
        if self._status.state == "unreachable":
            progress.notice(f"{self._source.name} is back.")
            self.publish(state="running")

    def publish(self, **figures: Any) -> Status:
        writer = self._feed.writer
        figures |= totals(writer.manifest)
        self._status = replace(self._status, **figures, updated=round(time.time(), 3))
        # This one first, since the folder's own disk may be full.
        if self._options.status_file:
            with writing_to(self._options.status_file):
                self._status.write(self._options.status_file)
        # A start that fails must leave no folder behind.
        if writer.manifest.entries:
            self._status.write(files.join(writer.folder, STATUS_FILE))
        return self._status


@contextmanager
def _disk_errors(out: files.StrPath) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno not in DISK_FULL:
            raise
        raise UserError(
            f"Cannot write to {os.fspath(out)}: the disk is full ({os.strerror(error.errno)}). Nothing is "
            "lost: free some space and start again."
        ) from error
