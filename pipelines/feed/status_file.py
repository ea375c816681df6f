"""The file of `--status-file`: where it may be, and what it says when the feed cannot go on."""

import os
import re
import time
from contextlib import suppress
from dataclasses import replace

from ldatransforms.articles.paths import is_hidden
from ldatransforms.errors import UserError
from ldatransforms.store import files
from ldatransforms.store.manifest import latest_manifest
from pipelines.feed.options import FeedOptions
from pipelines.feed.sources.address import describe_source, is_address
from pipelines.feed.status import Status, totals
from pipelines.outputs import check_output

_OUR_START = re.compile(rb'# TYPE newstopics_up |\{"source": .*"backlog_unit": ')


def check_status_file(source: str, out: files.StrPath, options: FeedOptions) -> None:
    """Raise UserError if the status file would replace a file that must stay, or be read as input."""
    if options.status_file is None:
        return
    watched = None if is_address(source) else source
    inputs = [watched, options.classifier, *options.other_inputs]
    path = check_output(options.status_file, option="--status-file", overwrite=True, inputs=inputs)
    if watched and _is_read(files.resolved(path), files.resolved(watched), files.resolved(out)):
        raise UserError(f"{path} would be read as input from {source}. Put --status-file elsewhere.")
    check_output(path, option="--status-file", overwrite=options.overwrite, is_ours=_is_status)


def _is_read(path: str, source: str, out: str) -> bool:
    if os.path.isfile(source):  # a followed file brings along its rotations, such as news.jsonl.1
        return path.startswith(source)
    is_in_result = path.startswith(f"{out}/") and out.startswith(f"{source}/")
    names = os.path.relpath(path, source).split("/")
    return path.startswith(files.join(source, "")) and not is_in_result and not any(map(is_hidden, names))


def _is_status(path: str) -> bool:
    with files.open_file(path) as file:
        return bool(_OUR_START.match(file.read(1 << 16)))


def show_stopped(
    state: str, source: str, out: files.StrPath, options: FeedOptions, last: Status | None
) -> None:
    """Put `state` into the status file, with the `last` figures or else what the folder can still tell."""
    if not options.status_file:
        return
    status = last or Status(*describe_source(source, options.client))
    if last is None:
        with suppress(UserError, OSError):
            status = replace(status, **totals(latest_manifest(files.absolute(out))))
    with suppress(UserError, OSError):
        replace(status, state=state, updated=round(time.time(), 3)).write(options.status_file)
