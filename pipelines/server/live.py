"""A result folder that is read again whenever a feed, a correction or the watchlist changes it."""

import gc
import logging
import threading
import time
import zlib
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from ldatransforms.errors import UserError
from ldatransforms.results import open_results
from ldatransforms.results.briefing import sent
from ldatransforms.results.briefing.briefing import Briefing
from ldatransforms.results.briefing.index import ArticleIndex
from ldatransforms.results.briefing.sections import article_sections
from ldatransforms.results.briefing.watchlist import DEFAULT_NAME, Entry, read_watchlist
from ldatransforms.results.briefing.window import HOUR
from ldatransforms.store import files
from ldatransforms.store.manifest import Manifest, latest_manifest
from pipelines.report.account import account
from pipelines.report.overview import overview
from pipelines.report.topics import topic_content
from pipelines.report.wording import language_of

# A request waits this long for a changed folder to be read. If reading takes longer, it gets the old answer.
_SECONDS_TO_WAIT = 1.5
_WINDOWS_KEPT = 4


class Edition:
    """One commit of a result with one state of its watchlist, and all that has been worked out from them.

    Attributes:
        version: Differs from that of every other edition.
        briefing: Gives the briefing for a `since` and an `as_of`, and remembers the latest few.
    """

    def __init__(self, folder: str, watchlist_path: str) -> None:
        marks = _marks(folder, watchlist_path)
        self.index = ArticleIndex(open_results(folder), hold=True)
        self.version = _version(self.index.results.snapshot.manifest, marks)
        self.watchlist: tuple[Entry, ...] = ()
        self.notices: list[str] = []
        try:
            self.watchlist = read_watchlist(watchlist_path) if files.exists(watchlist_path) else ()
        except UserError as error:
            self.notices.append(str(error))
        self.briefing = lru_cache(_WINDOWS_KEPT)(self._briefing)
        self.whole = self.briefing(None, None)
        self.overview: dict[str, Any] = overview(self.whole) | {"version": self.version}
        if files.exists(files.join(folder, sent.NAME)):
            self.overview["periods"].insert(0, "last")

    def _briefing(self, since: str | None, as_of: str | None) -> Briefing:
        return Briefing.of(self.index, since, as_of, self.watchlist)

    @cached_property
    def hours(self) -> np.ndarray:
        """The hour of each article, counted from 1970 on the articles' own clock."""
        return self.index.clock(np.nan_to_num(self.index.time)) // HOUR

    @cached_property
    def topics(self) -> tuple[dict[str, Any], np.ndarray]:
        """The data of the view of topics, and each article's main topic."""
        return topic_content(self.whole)

    @cached_property
    def account(self) -> dict[str, Any]:
        """The data of the view of the run."""
        return account(self.whole)

    def prepare(self) -> None:
        """Work out what nearly every view needs, so that no request has to wait for it."""
        self.whole.story_table(self.whole.ranked()[:1])
        self.whole.subtopic_table(np.flatnonzero(self.whole.subtopic_counts.total)[:1])
        self.whole.article_table(np.empty(0, int))
        _ = self.whole.clients, self.index.original, self.hours

    def prepare_rest(self) -> None:
        """Work out what only searches, sections and the view of topics need."""
        self.index.texts.prepare()
        _ = self.topics, article_sections(self.index, "topic")


class LiveResult:
    """The newest edition of a folder. Requests go on being answered from the old one while it is read."""

    def __init__(
        self, folder: files.StrPath, watchlist: files.StrPath | None = None, language: str | None = None
    ) -> None:
        self.folder = files.absolute(folder)
        self.watchlist_path = files.absolute(watchlist or files.join(self.folder, DEFAULT_NAME))
        if watchlist is not None:
            read_watchlist(watchlist)
        self._lock = threading.Lock()
        self._reader = ThreadPoolExecutor(1)
        self._reading: Future[None] | None = None
        self.fault: str | None = None
        self._read()
        self.language = language or language_of(self._edition.index.results)

    def current(self, after_change: bool = False) -> Edition:
        """The edition to answer from. `after_change` waits for the newest, however long that takes."""
        if after_change:
            self._reader.submit(self._read_if_changed).result()
            return self._edition
        with self._lock:
            if (self._reading is None or self._reading.done()) and self._has_changed():
                self._reading = self._reader.submit(self._read_if_changed)
            reading = self._reading
        if reading is not None and self._seconds_to_read < _SECONDS_TO_WAIT:
            wait([reading], _SECONDS_TO_WAIT)
        return self._edition

    def _has_changed(self) -> bool:
        try:
            latest = _version(latest_manifest(self.folder), _marks(self.folder, self.watchlist_path))
        except (UserError, OSError):
            return True
        return latest != self._edition.version or self.fault is not None

    def _read_if_changed(self) -> None:
        try:
            if self._has_changed():
                self._read()
            self.fault = None
        except (UserError, OSError) as error:
            self.fault = str(error)
        except Exception as error:
            # Nobody reads this thread's result, so the page would otherwise go stale with no word of why.
            self.fault = repr(error)
            logging.exception("Reading %s failed.", self.folder)

    def _read(self) -> None:
        start = time.monotonic()
        edition = Edition(self.folder, self.watchlist_path)
        edition.prepare()
        self._edition, self._seconds_to_read = edition, time.monotonic() - start
        threading.Thread(target=_prepare_rest, args=[edition], daemon=True).start()


def _prepare_rest(edition: Edition) -> None:
    # An old edition refers to itself, so only the collector frees it, and that seldom runs unasked.
    gc.collect()
    # If the folder goes meanwhile, the request that needs these will meet the same fault and report it.
    with suppress(UserError, OSError):
        edition.prepare_rest()


def watchlist_version(path: str) -> str:
    """A checksum of the watchlist's file, or "" if there is none."""
    return f"{zlib.crc32(files.read_bytes(path)):08x}" if files.info(path).is_file else ""


def _marks(folder: str, watchlist_path: str) -> str:
    """The state of the files that change without a commit: the watchlist and the record of briefings."""
    return f"{watchlist_version(watchlist_path)}-{files.info(files.join(folder, sent.NAME)).mtime_ns or ''}"


def _version(manifest: Manifest, marks: str) -> str:
    return f"{manifest.lineage}-{manifest.number}-{marks}"
