"""Putting a late original ahead of its reprints.

A feed takes the copy that arrives first for the original, since it cannot know of an earlier one to come.
"""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ldatransforms.results.folder import ResultTables

_COLUMNS = ["key", "published", "duplicate_of"]
_MOST_JUMPS = 3  # each doubles the length of the chains that are followed
_LEAST_ROWS_BACK = 4096


def corrected_originals(results: ResultTables, since: int) -> pa.Table:
    """`row` and the right `duplicate_of`, sorted by row, wherever the articles from row `since` change it."""
    start, articles = _back_to_first_copies(results, since)
    cited = pc.index_in(articles["duplicate_of"], articles["key"].combine_chunks()).fill_null(-1).to_numpy()
    places = np.arange(len(articles))
    # A new reprint cites the copy that was stored first, which may by now cite another.
    family = np.where(cited < 0, places, cited)
    for _ in range(_MOST_JUMPS):
        family = family[family]
    members = np.flatnonzero(np.isin(family, family[(places >= since - start) & (cited >= 0)]))
    times = articles["published"].cast(pa.int64()).fill_null(np.iinfo(np.int64).max).to_numpy()
    if "version_of" in articles.column_names:  # a later version never stands for the first
        times = np.where(articles["version_of"].is_valid().to_numpy(), np.iinfo(np.int64).max, times)
    members = members[np.lexsort((members != family[members], times[members], family[members]))]
    originals = members[np.searchsorted(family[members], family[members])]
    due = np.where(originals == members, -1, originals)
    changed = np.flatnonzero(due != cited[members])
    keys = articles["key"].take(pa.array(due[changed], mask=due[changed] < 0))
    return pa.table({"row": members[changed] + start, "duplicate_of": keys}).sort_by("row")


def _back_to_first_copies(results: ResultTables, since: int) -> tuple[int, pa.Table]:
    """The articles from a row early enough to hold all that those from `since` cite, and that row."""
    columns = [name for name in (*_COLUMNS, "version_of") if name in results.schema.names]
    start, articles = since, results.articles(columns, since)
    cited = pc.unique(articles["duplicate_of"]).drop_null()
    while start and pc.is_in(cited, articles["key"].combine_chunks()).false_count:
        start = max(0, start - max(len(articles), _LEAST_ROWS_BACK))
        articles = results.articles(columns, start)
    return start, articles
