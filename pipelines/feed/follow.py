"""The feed's loop: poll the source, commit a step, acknowledge it, and tend the folder."""

import os
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from typing import Any

from ldatransforms.errors import UserError
from ldatransforms.job.settings import Settings
from ldatransforms.store import files
from ldatransforms.store.commits import Writer
from ldatransforms.store.locks import Busy
from ldatransforms.store.outages import is_outage
from ldatransforms.store.temporary import temporary_folder
from pipelines.feed.feed import Admitted, Feed
from pipelines.feed.options import FeedOptions
from pipelines.feed.resuming import plan_start
from pipelines.feed.retrying import Retries
from pipelines.feed.sources.address import is_address, open_source
from pipelines.feed.sources.interface import Source, Unreachable
from pipelines.feed.status import STATUS_FILE, Status, totals
from pipelines.feed.status_file import check_status_file, show_stopped
from pipelines.feed.upkeep import Upkeep
from pipelines.report.write_errors import explained, writing_to

_POLL_SECONDS = 0.1
_LEAST_STEP_SECONDS = 0.3  # so that a trickle is not stored an article at a time
_HEARTBEAT_SECONDS = 10.0


def follow(
    source: files.StrPath,
    out: files.StrPath,
    settings: Settings | None = None,
    options: FeedOptions | None = None,
    *,
    should_stop: Callable[[], bool] = lambda: False,
    on_step: Callable[[Status], None] = lambda status: None,
) -> Status:
    """Do what `newstopics follow` does, until `should_stop()`. `on_step` hears of each committed step.

    After an outage of the object store it starts again from the last commit, as a new process would.
    """
    source, out, options = os.fspath(source), files.absolute(out), options or FeedOptions()
    _refuse_paths(source, out)
    check_status_file(source, out, options)
    store = Retries("the object store", gives_up=options.until_idle)
    loop = None

    def stepped(status: Status) -> None:
        store.succeeded()
        on_step(status)

    try:
        while True:
            try:
                with ExitStack() as stack:
                    writer = stack.enter_context(Writer(out))
                    feed, opened = open_feed(stack, writer, source, settings or Settings(), options)
                    if not options.until_idle:  # such a run must give up if it starts but never commits
                        store.succeeded()
                    loop = _Loop(feed, opened, options, should_stop, stepped)
                    return _run(stack, feed, loop, should_stop)
            except (OSError, UserError) as error:
                if not is_outage(error) or should_stop():
                    raise
                resume_at = time.monotonic() + store.failed(error)
            show_stopped("unreachable", source, out, options, loop.status if loop else None)
            while time.monotonic() < resume_at and not should_stop():
                time.sleep(_POLL_SECONDS)
    except Busy:  # the status file is that of the feed which is running
        raise
    except Exception as error:
        show_stopped("failed", source, out, options, loop.status if loop else None)
        if isinstance(error, OSError) and error.errno in files.DISK_FULL:
            raise UserError(explained(error, out)) from error
        raise


def _run(stack: ExitStack, feed: Feed, loop: "_Loop", should_stop: Callable[[], bool]) -> Status:
    upkeep = stack.enter_context(closing(Upkeep(feed)))
    try:
        loop.run(upkeep, stack.enter_context(ThreadPoolExecutor(1, "source")))
        upkeep.finish(refresh=not should_stop())
    except BaseException as error:
        if is_outage(error):
            raise
        with suppress(UserError, OSError):
            loop.publish(state="failed")
        # A fault of the source is no reason to leave the summaries behind the articles.
        if isinstance(error, UserError) and not feed.is_ahead:
            with suppress(UserError, OSError):
                upkeep.finish(refresh=False)
        raise
    return loop.publish(state="stopped")


def _refuse_paths(source: str, out: str) -> None:
    if is_address(source):
        return
    watched = os.path.dirname(files.absolute(source)) if os.path.isfile(source) else files.absolute(source)
    if files.resolved(watched) == files.resolved(out):
        raise UserError(f"--out {out} is the folder that is being followed. Choose another one.")


def open_feed(
    stack: ExitStack, writer: Writer, source: str, settings: Settings, options: FeedOptions
) -> tuple[Feed, Source]:
    """The feed of the writer's folder as its last commit left it, and its source. `stack` closes both."""
    start = plan_start(writer, settings, options)
    opened = open_source(source, start.settings.reading, options.client, options.skip_lost)
    stack.enter_context(closing(opened))
    # The next writer clears the folder's own scratch space after a kill, which nothing does for /tmp.
    remote = files.is_remote(writer.folder)
    scratch = stack.enter_context(temporary_folder()) if remote else writer.begin().scratch()
    os.makedirs(f"{scratch}/clusters")
    feed = Feed(writer, start, scratch, options)
    stack.enter_context(closing(feed.journal.clusters))
    opened.seek(feed.journal.marks.get(opened.name, {}))
    return feed, opened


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
        self.status = Status(source.name, source.unit)
        self._retries = Retries(source.name, gives_up=options.until_idle)

    def run(self, upkeep: Upkeep, reader: ThreadPoolExecutor) -> None:
        ahead: Future[Admitted | None] | None = None
        next_poll = 0.0
        while not self._should_stop():
            upkeep.tend()
            if time.time() - self.status.updated >= _HEARTBEAT_SECONDS:
                self.publish()
            if (began := time.monotonic()) < next_poll:
                time.sleep(min(next_poll - began, _POLL_SECONDS))
                continue
            polled, ahead = ahead, None
            try:
                admitted = polled.result() if polled else self._fetch()
            except Unreachable as error:
                next_poll = time.monotonic() + self._retries.failed(error)
                self.publish(state="unreachable")
                continue
            if self._retries.succeeded():
                self.publish(state="running")
            if admitted is None:
                self._feed.has_backlog = False
                if self._options.until_idle and self._source.is_drained():
                    return
                next_poll = began + _POLL_SECONDS
                continue
            if not admitted.delivery.backlog:
                next_poll = 0.0 if self._options.until_idle else began + _LEAST_STEP_SECONDS
            elif self._feed.rows:  # the next step is read and tokenised while this one is clustered
                ahead = reader.submit(self._fetch)
            self._step(admitted, began)

    def _fetch(self) -> Admitted | None:
        delivery = self._source.poll()
        return None if delivery is None else self._feed.admit(self._source.name, delivery)

    def _step(self, admitted: Admitted, began: float) -> None:
        counts, delivery = self._feed.take(admitted), admitted.delivery
        self._source.acknowledge(delivery.marks)
        if any(counts) or delivery.backlog != self.status.backlog:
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

    def publish(self, **figures: Any) -> Status:
        """Update the status with `figures`, and write it to its files."""
        writer = self._feed.writer
        figures |= totals(writer.manifest)
        self.status = replace(self.status, **figures, updated=round(time.time(), 3))
        # This one first, since the folder's own disk may be full.
        if self._options.status_file:
            with writing_to(self._options.status_file):
                self.status.write(self._options.status_file)
        # A start that fails must leave no folder behind.
        if writer.manifest.entries:
            self.status.write(files.join(writer.folder, STATUS_FILE))
        return self.status
