"""The record of what briefings have covered, which lets the next one repeat nothing.

It is the file `briefed.parquet` in the result's folder. It lists articles by the hash of their title and
text, so it still holds after `run --overwrite`, and an article that is collected late is not missed.
"""

from dataclasses import replace

import numpy as np
import pyarrow as pa

from ldatransforms.errors import UserError
from ldatransforms.results.briefing.index import ArticleIndex
from ldatransforms.results.briefing.window import Moment, Window
from ldatransforms.store import files

NAME = "briefed.parquet"
_AS_OF = b"as_of"


def since_last(index: ArticleIndex, as_of: Moment) -> tuple[Window, np.ndarray]:
    """The window from the last recorded briefing on, and which articles must not be repeated.

    Those are the articles that a briefing covered, with their reprints and later versions.
    """
    hashes, end = _read(index)
    window = Window.of(index.time, index.zone, None, as_of)
    sent = np.isin(_hashes(index), hashes)
    sent |= np.isin(index.first_version, index.first_version[sent])
    sent |= np.append(sent, False)[index.original]
    if end is None or window.end is None:
        return window, sent
    return replace(window, since=min(end + 1, window.end)), sent


def record_briefing(index: ArticleIndex, window: Window) -> None:
    """Record that everything known at the end of `window` has been covered."""
    hashes, end = _read(index)
    table = pa.table({"content_hash": np.union1d(hashes, _hashes(index)[window.known(index.time)])})
    ends = [each for each in (end, window.end) if each is not None]
    files.write_table(_path(index), table.replace_schema_metadata({_AS_OF: str(max(ends, default=""))}))


def _hashes(index: ArticleIndex) -> np.ndarray:
    return np.asarray(index.columns(["content_hash"])[0].to_numpy())


def _path(index: ArticleIndex) -> str:
    if not index.results.folder:
        raise UserError("Only a result in a folder keeps a record of its briefings. Give `since` a time.")
    return files.join(index.results.folder, NAME)


def _read(index: ArticleIndex) -> tuple[np.ndarray, float | None]:
    if not files.exists(path := _path(index)):
        return np.empty(0, np.int64), None
    try:
        table = files.read_table(path)
        end = (table.schema.metadata or {})[_AS_OF]
        return table["content_hash"].to_numpy(), float(end) if end else None
    except (ValueError, KeyError) as error:
        raise UserError(f"{path} is not a record of briefings. Move it away to start a new one.") from error
