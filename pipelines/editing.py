"""Correcting a result: what `newstopics edit` does."""

import builtins
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from typing import Any

from ldatransforms.errors import UserError
from ldatransforms.job.summaries import Summarised
from ldatransforms.results import Results, open_results
from ldatransforms.results.edits import asking
from ldatransforms.results.edits.log import Edit, Obeyed, read_log, write_log
from ldatransforms.results.edits.obeying import locate
from ldatransforms.results.edits.partition import commonest
from ldatransforms.store import files
from ldatransforms.store.commits import Writer
from ldatransforms.store.locks import Busy, sole_writer
from ldatransforms.store.manifest import PRIVATE, latest_manifest
from pipelines.mending import mend

PATIENCE_SECONDS = 30.0
_POLL_SECONDS = 0.1
# Asking for an object store's lease takes seconds, so there the writer that holds it gets a head start.
_HEAD_START_SECONDS = 10.0


class Editor:
    """Corrects the result in `folder`, whether or not a feed holds it.

    Each method gives the correction as `list` does, once the tables show it. If the folder's writer has not
    got to it in `PATIENCE_SECONDS`, its `state` is "waiting" and it will show later. A request that makes no
    sense raises UserError and changes nothing. Without `report`, report.html is left as it is.
    """

    def __init__(self, folder: files.StrPath, *, report: bool = True) -> None:
        self.folder, self._report = open_results(folder).folder, report

    def merge(self, *story_ids: int) -> dict[str, Any]:
        """Make these stories one, under the id of the largest."""
        return self._add(lambda results: asking.merge(results, story_ids))

    def split(self, *subtopic_ids: int) -> dict[str, Any]:
        """Make these sub-topics a story of their own, with a new id."""
        return self._add(lambda results: asking.split(results, subtopic_ids))

    def move(self, article: str, story_id: int) -> dict[str, Any]:
        """Move an article, given by its id or its key, with its reprints and its other versions."""
        return self._add(lambda results: asking.move(results, str(article), story_id))

    def rename(self, story_id: int, name: str) -> dict[str, Any]:
        """Give a story a name that stays as it grows."""
        return self._add(lambda results: asking.rename(results, story_id, name))

    def hide(self, story_id: int) -> dict[str, Any]:
        """Leave a story out of rankings and briefings. Its rows stay in the tables."""
        return self._add(lambda results: asking.hide(results, story_id))

    def undo(self, number: int | None = None) -> dict[str, Any]:
        """Take back a correction, by default the latest that is in force."""
        with log_lock(self.folder):
            edits = read_log(self.folder)
            in_force = [at for at, edit in enumerate(edits, 1) if not edit.undone]
            if number is None and not in_force:
                raise UserError(f"{self.folder} has no correction to undo.")
            if (number := in_force[-1] if number is None else number) not in in_force:
                raise UserError(
                    f"No correction {number} is in force. See `newstopics edit {self.folder} list`."
                )
            asking.check_undo(edits, number)
            edits[number - 1] = replace(edits[number - 1], undone=asking.now())
            write_log(self.folder, edits)
        return self._once_shown(edits[number - 1])

    def list(self) -> builtins.list[dict[str, Any]]:
        """Every correction: `number`, `time`, `action`, `description`, `state`, and its current `story_id`.

        `state` is "applied", "undone", "articles gone" or "waiting".
        """
        edits, results = read_log(self.folder), open_results(self.folder)
        obeyed, located = Obeyed.noted(results.snapshot.manifest), locate(results, edits)
        stories = results.articles(["story_id"])["story_id"].fill_null(0).to_numpy()
        listed = []
        for number, edit in enumerate(edits, 1):
            rows = next((rows for rows in located[edit.time] if len(rows)), None)
            listed.append(
                {
                    "number": number,
                    "time": edit.time,
                    "action": edit.action,
                    "description": edit.description,
                    "state": obeyed.state_of(edit),
                    "story_id": None if rows is None else commonest(stories[rows]),
                }
            )
        return listed

    def _add(self, ask: Callable[[Results], Edit]) -> dict[str, Any]:
        with log_lock(self.folder):
            edits, edit = read_log(self.folder), ask(open_results(self.folder))
            write_log(self.folder, [*edits, edit])
        return self._once_shown(edit)

    def _once_shown(self, edit: Edit) -> dict[str, Any]:
        """Apply the log, or wait for the writer that holds the folder to apply it."""
        began = time.monotonic()
        is_leased = files.is_remote(self.folder) and files.exists(files.join(self.folder, PRIVATE, "lock"))
        while not self._is_shown(edit) and (waited := time.monotonic() - began) < PATIENCE_SECONDS:
            if not is_leased or waited > _HEAD_START_SECONDS:
                with suppress(Busy), Writer(self.folder) as writer:
                    mend(writer, report=self._report)
                    break
            time.sleep(_POLL_SECONDS)
        return next(listed for listed in self.list() if listed["time"] == edit.time)

    def _is_shown(self, edit: Edit) -> bool:
        manifest = latest_manifest(self.folder)
        obeyed, summarised = Obeyed.noted(manifest), Summarised.noted(manifest)
        return (
            obeyed.state_of(edit) != "waiting"
            and summarised is not None
            and summarised.edits == obeyed.version
        )


@contextmanager
def log_lock(folder: str) -> Iterator[None]:
    """Hold the folder's log of corrections. Another editor holds it only for a moment, so this waits."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    with ExitStack() as stack:
        while True:
            try:
                stack.enter_context(sole_writer(folder, "edits-lock"))
                break
            except Busy:
                if time.monotonic() > deadline:
                    raise UserError(f"Someone else is correcting {folder}. Try again.") from None
                time.sleep(_POLL_SECONDS)
        yield
