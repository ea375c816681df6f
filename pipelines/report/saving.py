"""Putting the page into a result folder, with or without its writer."""

from contextlib import suppress

import pyarrow as pa

from ldatransforms.errors import UserError
from ldatransforms.results import Results
from ldatransforms.results.briefing.briefing import Briefing
from ldatransforms.results.briefing.watchlist import watchlist_of
from ldatransforms.store import files
from ldatransforms.store.commits import Writer
from ldatransforms.store.manifest import latest_manifest
from ldatransforms.store.staging import Staging
from pipelines.report.page import render_page
from pipelines.report.write_errors import writing_to

PAGE = "report.html"
_OUR_MARK = b'<meta name="generator" content="newstopics">'


def stage_report(staging: Staging, results: Results) -> None:
    """Stage the page of `results`, with the watchlist that is kept in its folder at this moment."""
    try:
        watchlist, notices = watchlist_of(results), []
    except UserError as error:
        # A slip in the analyst's file must not stop a feed.
        watchlist, notices = (), [str(error).replace(f"{results.folder}/", "")]
    # The page is mostly Python objects, which cannot reuse what the run before it left in Arrow's pool.
    pa.default_memory_pool().release_unused()
    staging.write_bytes(PAGE, render_page(Briefing.of(results, watchlist=watchlist), notices=notices))
    _drop_unrecorded_page(staging.folder)


def save_page(page: bytes, results: Results, path: files.StrPath | None = None) -> str:
    """Write the page to `path` or into the result, even while a feed holds that, and say where it is."""
    own = files.join(results.folder, PAGE)
    path = own if path is None else files.absolute(path)
    if files.info(path).type.name == "Directory":
        raise UserError(f"{path} is a folder. Name the page's file with --out.")
    if files.resolved(path) == files.resolved(own) and PAGE not in results.snapshot.manifest.entries:
        if files.exists(own) and not _is_ours(own):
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
    """A page saved beside a feed, before the feed's own first one, would pass for a stranger's file."""
    path = files.join(folder, PAGE)
    if PAGE not in latest_manifest(folder).entries and files.info(path).is_file and _is_ours(path):
        files.delete(path)


def _is_ours(path: str) -> bool:
    with files.open_file(path) as file:
        return _OUR_MARK in file.read(500)
