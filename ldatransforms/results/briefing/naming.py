"""Headlines and keywords for a part of a cluster, such as its articles of one day."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ldatransforms.naming.style import headline_merit
from ldatransforms.results.briefing.index import ArticleIndex, Level, ranks_within

KEYWORDS = 8
_SAMPLE = 40
_LONE_FIGURE = 0.17  # what a figure that no other headline has leaves of a headline's fitness
_ENOUGH = 4  # among fewer headlines, even a true figure is often used only once


class Names(NamedTuple):
    """For each cluster: the row of the article that it is named after, its headline and its keywords."""

    row: np.ndarray
    headline: pa.StringArray
    keywords: pa.ListArray


def name_clusters(index: ArticleIndex, level: Level, places: np.ndarray, usable: np.ndarray) -> Names:
    """Name the clusters at `places` from the articles where `usable` is true. Each must have one.

    A cluster keeps its stored name if all that it was drawn from is usable. Otherwise yesterday's
    headline could stand for today's news, or tomorrow's could leak into a briefing as of today. A name
    that an editor gave is always kept.
    """
    rows = np.flatnonzero(usable)
    rows = rows[np.isin(level.of[rows], places)]
    stored = level.stored.select(["name", "keywords", "size"]).take(places)
    chosen = level.representative[places]
    is_whole = level.count(rows)[places] >= stored["size"].fill_null(0).to_numpy()
    stale = np.flatnonzero(~(is_whole & (chosen >= 0) & usable[chosen]))
    headlines, keywords = stored["name"].combine_chunks(), stored["keywords"].combine_chunks()
    if not len(stale):
        return Names(chosen, headlines, keywords)

    stale = stale[np.argsort(places[stale])]
    fresh = _from_articles(index, level, rows[np.isin(level.of[rows], places[stale])])
    picks = np.arange(len(places))
    picks[stale] = len(places) + np.arange(len(stale))
    headline_picks = np.where(level.flag("renamed")[places], np.arange(len(places)), picks)
    return Names(
        np.concatenate([chosen, fresh.row])[picks],
        pa.concat_arrays([headlines, fresh.headline]).take(headline_picks),
        pa.concat_arrays([keywords, fresh.keywords.cast(keywords.type)]).take(picks),
    )


def _from_articles(index: ArticleIndex, level: Level, rows: np.ndarray) -> Names:
    """For each cluster of `rows`, in order, the original whose keywords the others share the most."""
    # Multiples of the golden ratio spread the sample evenly over the cluster, with no random state.
    scattered = rows * 0.6180339887 % 1
    rows = rows[np.lexsort([scattered, index.is_reprint[rows], level.of[rows]])]
    rows = rows[ranks_within(level.of[rows]) < _SAMPLE]
    _, starts, groups = np.unique(level.of[rows], return_index=True, return_inverse=True)
    table = index.take(rows, ["headline", "keywords"])
    headlines, lists = table["headline"].combine_chunks().fill_null(""), table["keywords"].combine_chunks()

    words = lists.flatten().dictionary_encode()
    owners = pc.list_parent_indices(lists).to_numpy()
    weights = 1 / (3 + ranks_within(owners))  # an article's keywords come best first
    pairs, firsts, pair_of = np.unique(
        groups[owners] << 32 | words.indices.to_numpy(), return_index=True, return_inverse=True
    )
    totals = np.bincount(pair_of, weights, len(pairs))
    shared = np.bincount(owners, weights * (totals[pair_of] - weights), len(rows))

    in_series = level.flag("recurring")[level.of[rows]]
    fitness = (0.01 + shared) * headline_merit(headlines, in_series)
    fitness[_has_lone_figure(headlines, groups) & (np.bincount(groups) >= _ENOUGH)[groups]] *= _LONE_FIGURE
    best = np.lexsort([-fitness, index.is_reprint[rows], groups])[starts]
    pairs = pairs[np.lexsort([firsts, -totals, pairs >> 32])]
    pairs = pairs[ranks_within(pairs >> 32) < KEYWORDS]
    offsets = np.searchsorted(pairs >> 32, np.arange(len(starts) + 1)).astype(np.int32)
    keywords = pa.ListArray.from_arrays(offsets, words.dictionary.take(pairs & 0xFFFFFFFF))
    return Names(rows[best], headlines.take(best), keywords)


def _has_lone_figure(headlines: pa.StringArray, groups: np.ndarray) -> np.ndarray:
    """Whether each headline has a figure that comes only once in its group, and so may be a slip."""
    pieces = pc.split_pattern_regex(headlines, "[^0-9.]+")
    is_figure = pc.match_substring_regex(pieces.flatten(), "[0-9]")
    owners = pc.list_parent_indices(pieces).filter(is_figure).to_numpy()
    figures = pieces.flatten().filter(is_figure).dictionary_encode().indices.to_numpy()
    _, places, uses = np.unique(groups[owners] << 32 | figures, return_inverse=True, return_counts=True)
    return np.bincount(owners, uses[places] == 1, len(groups)) > 0
