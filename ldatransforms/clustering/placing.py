"""Setting articles' ids from outside, as an editor or a migration does, and holding them there."""

from collections.abc import Sequence

import numpy as np

from ldatransforms.clustering.change import Change
from ldatransforms.clustering.lists import articles_of, file_articles
from ldatransforms.clustering.merging.pooling import groups_of, store, stories_around, unseat, with_stories
from ldatransforms.clustering.merging.rounds import Pool
from ldatransforms.clustering.merging.search import Search
from ldatransforms.clustering.merging.slices import SLICE
from ldatransforms.clustering.state import ClusterState
from ldatransforms.clustering.tables import Tables


def place(state: ClusterState, rows: np.ndarray, story_ids: np.ndarray, subtopic_ids: np.ndarray) -> Change:
    """Give the articles numbered `rows` exactly these ids, or none for 0, and sum up their stories again.

    An id may be live, new, or one that had merged away. A story that is left empty takes no more articles.
    `rows` must include every article that waits.
    """
    change, tables = Change(state), state.tables
    rows, story_ids = np.asarray(rows, np.int64), np.asarray(story_ids, np.int64)
    state.reserve_ids(int(story_ids.max(initial=0)), int(np.max(subtopic_ids, initial=0)))
    stories, articles = tables["stories"], tables["articles"]
    ids = np.setdiff1d(np.concatenate([story_ids, tables.live(story_ids), state.labels(rows)[0]]), [0])
    # A story is in use if its list starts at an article of its own.
    heads = stories["head"][ids]
    numbers, owners = articles_of(tables, ids[(heads >= 0) & (state.labels(heads)[0] == ids)])
    was_changed = stories["changed"][ids].any()

    # Earlier rows may name one of these ids through a merge that is now undone, so all are written anew.
    numbers, firsts = np.unique(np.concatenate([rows, numbers]), return_index=True)
    owners = np.concatenate([story_ids, owners])[firsts]
    articles["subtopic"][rows] = subtopic_ids
    unseat(tables, ids)
    for name, value in ("members", 0), ("merged_into", 0), ("changed", 0), ("pin", 0), ("head", -1):
        stories[name][ids] = value
    has_profile = (
        articles["original"][numbers] < 0
        if state.settings.method == "lda-js"
        else articles["words"][numbers] > 0
    )
    _sum_up(tables, numbers[has_profile & (owners > 0)], owners[has_profile & (owners > 0)])
    file_articles(tables, numbers, owners)
    stories["changed"][ids] = was_changed & (stories["members"][ids] > 0)
    tables.totals["placed"] = state.articles
    _forget_merges(tables, ids)
    return change.close()


def pin(state: ClusterState, groups: Sequence[np.ndarray]) -> Change:
    """Replace the editor's constraints. Each group is the numbers of some articles that are in one story.

    From now on a group's articles stay in one story, and two groups never share one.
    """
    change, tables = Change(state), state.tables
    pins, stories = tables["articles"]["pin"], tables["stories"]
    before = np.flatnonzero(pins[: state.articles])
    pins[before] = stories["pin"][state.labels(before)[0]] = 0
    for group in filter(len, groups):
        pins[group] = stories["pin"][state.labels(group)[0]] = np.min(group) + 1
    stories["pin"][0] = 0
    touched = np.concatenate([before, *groups]).astype(np.int64)
    tables.touch("articles", touched)
    tables.touch("stories", state.labels(touched)[0])
    return change.close()


def _sum_up(tables: Tables, numbers: np.ndarray, owners: np.ndarray) -> None:
    """Build the stories `owners` from their articles, a slice at a time."""
    for start in range(0, len(numbers), SLICE):
        some, ids = numbers[start : start + SLICE], owners[start : start + SLICE]
        begun = np.unique(ids[tables["stories"]["members"][ids] > 0])
        around = np.union1d(stories_around(tables, some[:0], None), begun)
        pool = Pool(with_stories(tables, around, groups_of(tables.articles, some, None), None))
        distinct, firsts, places = np.unique(
            np.concatenate([around, ids]), return_index=True, return_inverse=True
        )
        gone = np.flatnonzero(firsts[places] != np.arange(len(places)))
        pool.merge(gone, firsts[places[gone]], None)
        is_built = np.isin(distinct, ids)
        Search(pool.groups, pool.live, None).find_neighbours(np.sort(firsts[is_built]))
        unseat(tables, begun)
        store(tables, pool.groups, firsts[is_built], distinct[is_built])
        tables.release()


def _forget_merges(tables: Tables, ids: np.ndarray) -> None:
    """Strike from the log the merges of stories that are live again."""
    merges = tables["merges"][: tables.used("merges").stop]
    undone = np.flatnonzero((merges["is_story"] == 1) & np.isin(merges["id"], ids))
    merges["id"][undone] = 0
    tables.touch("merges", undone)
