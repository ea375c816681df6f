"""A batch run's last pass, which uses what a feed cannot know: the articles that came later."""

from collections.abc import Callable, Iterator
from contextlib import closing

import numpy as np
import pyarrow as pa

from ldatransforms.clustering.disk import DiskArray
from ldatransforms.clustering.features import read_articles
from ldatransforms.clustering.online.records import OUTCOME, TERM
from ldatransforms.clustering.settling.reassign import merge_active, reassign, replay
from ldatransforms.clustering.settling.regroup import regroup
from ldatransforms.clustering.settling.split import split
from ldatransforms.clustering.state import ClusterState
from ldatransforms.clustering.step import cluster_rows
from ldatransforms.clustering.tables import ROWS_AT_ONCE, Tables, blank
from ldatransforms.kernels.threads import map_threads
from ldatransforms.store.tables import CLUSTER_COLUMNS
from ldatransforms.text.tokens import offsets_of, take_rows

Parts = Callable[[], Iterator[pa.RecordBatch]]

_MOST_SPLITS = 3  # of a story, of its parts, and of theirs
_WORTH_A_THREAD = 100  # articles; a smaller story's time goes in Python, which threads would only fight over


def settle(state: ClusterState, parts: Parts, threads: int | None = None) -> Iterator[pa.RecordBatch]:
    """New `CLUSTER_COLUMNS` for each part. `parts()` gives every article that `state` has seen, in order.

    Each part has `CLUSTER_INPUTS` and the `CLUSTER_COLUMNS` that `step` gave it. For "hybrid", articles
    move to their best story, each story's sub-topics are found afresh, and stories of several events split.
    Both levels are numbered from 1 in order of their first articles, so the ids that `step` gave are void.
    Once the last part is out, `state` holds these clusters and no merges, and a feed can go on from it.
    """
    if state.settings.method != "hybrid":
        yield from (part.select(CLUSTER_COLUMNS.names) for part in parts())
        return
    with closing(_Terms(state)) as terms:
        stories, subtopics = _final_clusters(state, _reassigned(state, parts, terms), terms, threads)
    yield from _rebuild(state, parts, stories, subtopics)


class _Terms:
    """Every article's terms, on disk, so that a story's can be read together."""

    def __init__(self, state: ClusterState) -> None:
        self._terms = DiskArray(state.scratch, TERM)
        self._offsets, self._times = np.zeros(state.articles + 1, np.int64), np.zeros(state.articles)
        self._unreleased = 0

    def put(self, first: int, offsets: np.ndarray, terms: np.ndarray, times: np.ndarray) -> None:
        start = self._offsets[first]
        self._terms.reserve(start + len(terms))
        self._terms.rows[start : start + len(terms)].view(np.uint8)[:] = terms.view(np.uint8)
        self._terms.release()
        self._offsets[first : first + len(offsets)] = start + offsets
        self._times[first : first + len(times)] = times

    def read(self, articles: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        if self._unreleased >= ROWS_AT_ONCE:
            self._terms.release()
            self._unreleased = 0
        self._unreleased += len(articles)
        offsets, entries = take_rows(self._offsets, articles)
        return offsets, self._terms.rows.take(entries), self._times[articles]

    def close(self) -> None:
        self._terms.close()


def _reassigned(state: ClusterState, parts: Parts, terms: _Terms) -> np.ndarray:
    """Each original's story, and 0 for reprints and articles with no words."""
    tables, memory = state.tables, state.tables.memory()
    active = np.sort(tables.index["story"]).astype(np.int64)
    for start in range(np.count_nonzero(active == 0), len(active), ROWS_AT_ONCE):
        merge_active(memory, active[start : start + ROWS_AT_ONCE], blank(OUTCOME))
        tables.release()
    chosen, first = np.zeros(state.articles, np.int32), 0
    for part in parts():
        if first + len(part) > state.articles:
            raise ValueError("The parts hold more articles than the state has seen.")
        articles = read_articles(part, tables.topics)
        for start in range(0, len(part), ROWS_AT_ONCE):
            reassign(memory, articles, first, start, min(start + ROWS_AT_ONCE, len(part)), chosen)
            tables.release()
        terms.put(first, articles.offsets, articles.terms, articles.times)
        first += len(part)
    if first < state.articles:
        raise ValueError("The parts hold fewer articles than the state has seen.")
    return chosen


def _final_clusters(
    state: ClusterState, chosen: np.ndarray, terms: _Terms, threads: int | None
) -> tuple[np.ndarray, np.ndarray]:
    """Each original's story and sub-topic, once the `chosen` stories are split where they need it."""
    stories, subtopics = np.zeros_like(chosen), np.zeros_like(chosen)

    def divide(articles: np.ndarray, splits: int = _MOST_SPLITS) -> None:
        groups = regroup(articles, terms.read, state.settings)
        pieces = split(state, articles, groups, terms.read) if splits else [articles]
        if len(pieces) == 1:
            # Numbers of its own articles are ids that no other story can take.
            stories[articles], subtopics[articles] = articles[0] + 1, articles[groups] + 1
        else:
            for piece in pieces:
                divide(piece, splits - 1)

    def divide_each(ids: np.ndarray) -> None:
        for story in ids.tolist():
            divide(by_story[offsets[story] : offsets[story + 1]])

    by_story, sizes = np.argsort(chosen, kind="stable"), np.bincount(chosen)
    offsets, ids = offsets_of(sizes), np.flatnonzero(sizes[1:]) + 1
    is_large = sizes[ids] >= _WORTH_A_THREAD
    map_threads(divide_each, [ids[~is_large], *ids[is_large, None]], threads)
    return _in_order_of_appearance(stories), _in_order_of_appearance(subtopics)


def _in_order_of_appearance(ids: np.ndarray) -> np.ndarray:
    """The same partition with ids from 1, and 0 where it was."""
    old, firsts = np.unique(ids, return_index=True)
    old = old[np.argsort(firsts)]
    new = np.zeros(ids.max(initial=0) + 1, np.int32)
    new[old[old > 0]] = np.arange(1, np.count_nonzero(old) + 1)
    return new[ids]


def _rebuild(
    state: ClusterState, parts: Parts, stories: np.ndarray, subtopics: np.ndarray
) -> Iterator[pa.RecordBatch]:
    old = state.tables
    state.tables = tables = Tables(state.settings, state.scratch, state.active_stories)
    tables.frequencies = old.frequencies
    for name in ("documents", "halvings", "novelty"):
        tables.totals[name] = old.totals[name]
    tables.growing["placements"], old.growing["placements"] = (
        old.growing["placements"],
        tables.growing["placements"],
    )
    topics = old.topics
    old.close()
    del old
    for part in parts():
        numbers = slice(state.articles, state.articles + len(part))
        tables.reserve(len(part), topics)
        memory, articles, outcomes = (
            tables.memory(),
            read_articles(part, topics),
            np.zeros(len(part), OUTCOME),
        )
        outcomes["story"], outcomes["subtopic"] = stories[numbers], subtopics[numbers]
        for start in range(0, len(part), ROWS_AT_ONCE):
            replay(memory, articles, start, min(start + ROWS_AT_ONCE, len(part)), outcomes)
            tables.release()
        distances = tables["placements"]["distance"][numbers].copy()
        yield cluster_rows(state, outcomes["story"], outcomes["subtopic"], distances, part["duplicate_of"])
    tables.index_stories(every=True)
