"""Putting the page into a result folder, with or without its writer."""

from contextlib import suppress

import pyarrow as pa

from ldatransforms.errors import UserError
from ldatransforms.results.briefing.briefing import Briefing
from ldatransforms.results.briefing.watchlist import watchlist_of
from ldatransforms.results.briefing.window import Moment
from ldatransforms.results.folder import ResultTables
from ldatransforms.store import files
from ldatransforms.store.commits import Writer
from ldatransforms.store.manifest import latest_manifest
from ldatransforms.store.staging import Staging
from pipelines.outputs import check_output, has_our_mark
from pipelines.report.page import render_page
from pipelines.report.write_errors import writing_to

PAGE = "report.html"


def stage_report(staging: Staging, results: ResultTables) -> None:
    """Stage the page of `results`, with the watchlist that is kept in its folder at this moment."""
    try:
        watchlist, notices = watchlist_of(results), []
    except UserError as error:
        # A mistake in the analyst's file must not stop a feed.
        watchlist, notices = (), [str(error).replace(f"{results.folder}/", "")]
    # Give back the memory that the run left in Arrow's pool, so that the page does not add to the peak.
    pa.default_memory_pool().release_unused()
    staging.write_bytes(PAGE, render_page(Briefing.of(results, watchlist=watchlist), notices=notices))
    _drop_unrecorded_page(staging.folder)


def write_report(
    results: ResultTables,
    path: files.StrPath | None = None,
    since: Moment = None,
    as_of: Moment = None,
    watchlist: files.StrPath | None = None,
    *,
    language: str | None = None,
    overwrite: bool = False,
) -> str:
    """What `newstopics report` does, for a result in a folder or in memory. Returns the page's path."""
    if path is not None:
        path = check_output(path, overwrite=overwrite, inputs=[watchlist])
    elif not results.folder:
        raise UserError("This result has no folder. Give the page's path.")
    briefing = Briefing.of(results, since, as_of, watchlist_of(results, watchlist))
    return _save_page(render_page(briefing, language), results, path)


def _save_page(page: bytes, results: ResultTables, path: str | None) -> str:
    """Write the page to `path`, or into the result even while a feed is writing there. Returns its path."""
    own = files.join(results.folder, PAGE)
    path = path or own
    if (
        results.folder
        and files.resolved(path) == files.resolved(own)
        and PAGE not in results.snapshot.manifest.entries
    ):
        if files.exists(own) and not (files.info(own).is_file and has_our_mark(own)):
            raise UserError(f"{own} is not a page of ours. Move it, or write elsewhere with --out.")
        with writing_to(own), suppress(UserError), Writer(results.folder) as writer:
            staging = writer.begin()
            staging.write_bytes(PAGE, page)
            _drop_unrecorded_page(writer.folder)
            writer.commit(staging)
            return own
    # No reader depends on the page's content, so it can be replaced without the writer's lock.
    with writing_to(path):
        files.write_bytes(path, page)
    return path


def _drop_unrecorded_page(folder: str) -> None:
    """Delete a page that `report` saved before a feed's first one, which would refuse to replace it."""
    path = files.join(folder, PAGE)
    if PAGE not in latest_manifest(folder).entries and files.info(path).is_file and has_our_mark(path):
        files.delete(path)
