"""Moving stories and articles from the state into a pool, and the pool's groups back."""

import numpy as np

from ldatransforms.clustering.compiling import blank, kernel_entry
from ldatransforms.clustering.dormancy import HITS, fill_dormant_matches, fill_worths, leave_all_keys
from ldatransforms.clustering.groups.building import rebuild, start_group
from ldatransforms.clustering.groups.vectors import PROBE
from ldatransforms.clustering.merging.search import in_tasks
from ldatransforms.clustering.records import CENTROID, GROUP, Articles, Groups, Record, as_bytes
from ldatransforms.clustering.tables import Tables
from ldatransforms.kernels.threads import map_threads

_ROWS_A_TASK = 2048
# Their articles lie all over the archive, and reading one brings much of its neighbourhood into memory.
_DORMANT_A_TASK = 48


def stories_around(tables: Tables, numbers: np.ndarray, threads: int | None) -> np.ndarray:
    """The active stories, and the dormant ones that these articles wake, from the oldest to the newest."""

    def woken(some: np.ndarray) -> np.ndarray:
        found = np.zeros(len(some), np.int64)
        fill_dormant_matches(tables.keys, tables["stories"], tables.articles, some, blank(HITS), found)
        return found

    tasks = in_tasks(numbers, _ROWS_A_TASK) if tables.totals["retirements"] else []
    ids = np.unique(
        np.concatenate([tables.seats["story"].astype(np.int64), *map_threads(woken, tasks, threads)])
    )
    return ids[ids > 0][np.argsort(tables["stories"]["newest"][ids[ids > 0]])]


def groups_of(articles: Articles, rows: np.ndarray, threads: int | None, first: int = 0) -> Groups:
    """A group for each of these rows of `articles`, whose row 0 is the article with number `first`."""
    groups = _empty_groups(len(rows), len(rows), articles.mixtures.shape[1])
    tasks = in_tasks(np.arange(len(rows)), _ROWS_A_TASK)
    map_threads(lambda some: _start_all(articles, rows, some, groups), tasks, threads)
    groups.rows["oldest"] = groups.rows["newest"] = groups.rows["sample"][:, 0] = first + rows
    return groups


def taken(groups: Groups, rows: np.ndarray) -> Groups:
    """A copy of these rows of `groups`, each of which has its own row as its slot."""
    copy = Groups(*(array.take(rows, axis=0) for array in groups))
    copy.rows["slot"] = np.arange(len(rows))
    return copy


def with_stories(tables: Tables, stories: np.ndarray, newcomers: Groups, threads: int | None) -> Groups:
    """Copies of `stories`, and then of `newcomers`. Each has its own row as its slot."""
    size, count = len(stories) + len(newcomers.rows), len(stories)
    slots = tables["stories"]["slot"][stories].astype(np.int64)
    active, tasks = np.flatnonzero(slots), in_tasks(np.flatnonzero(slots == 0), _DORMANT_A_TASK)
    groups = _empty_groups(size, size + len(tasks), tables.topics)  # each task has a spare slot
    as_bytes(groups.rows)[:count] = as_bytes(tables["stories"])[stories]
    as_bytes(groups.rows)[count:] = as_bytes(newcomers.rows)
    groups.rows["slot"] = np.arange(size)
    _copy_slots(tables.stories, slots[active], groups, active)
    _copy_slots(newcomers, np.arange(size - count), groups, np.arange(count, size))

    def wake(task: int) -> None:
        _rebuild_all(tables.articles, tasks[task], blank(PROBE), size + task, groups)
        tables.release()

    map_threads(wake, range(len(tasks)), threads)
    return groups


def _empty_groups(rows: int, slots: int, topics: int) -> Groups:
    return Groups(np.zeros(rows, GROUP), np.empty(slots, CENTROID), np.empty((slots, topics), np.float32))


@kernel_entry
def _start_all(articles: Articles, sources: np.ndarray, rows: np.ndarray, groups: Groups) -> None:
    for at in range(len(rows)):
        start_group(groups, rows[at], rows[at], articles, sources[rows[at]])


@kernel_entry
def _rebuild_all(
    articles: Articles, rows: np.ndarray, probe: Record, spare_slot: int, groups: Groups
) -> None:
    for at in range(len(rows)):
        rebuild(probe, groups, rows[at], spare_slot, articles)


@kernel_entry
def _copy_slots(source: Groups, slots: np.ndarray, target: Groups, target_slots: np.ndarray) -> None:
    for at in range(len(slots)):
        target.centroids[target_slots[at]] = source.centroids[slots[at]]
        for topic in range(source.mixtures.shape[1]):
            target.mixtures[target_slots[at], topic] = source.mixtures[slots[at], topic]


def unseat(tables: Tables, stories: np.ndarray) -> None:
    """Free the slots of those of `stories` that have one."""
    slots = tables["stories"]["slot"][stories]
    tables.seats[slots[slots > 0]] = (0, 1, 0.0)
    tables["stories"]["slot"][stories] = 0
    tables.touch("stories", stories)
    tables.index = None


def store(tables: Tables, groups: Groups, rows: np.ndarray, ids: np.ndarray) -> None:
    """Make the groups at `rows` the stories `ids`. Of all the stories, those of most worth stay active."""
    stories, seats = tables["stories"], tables.seats
    as_bytes(stories)[ids] = as_bytes(groups.rows)[rows]
    for name in "slot", "merged_into", "changed":
        stories[name][ids] = 0
    stories["due"][ids] = stories["members"][ids]
    tables.touch("stories", ids)

    active = seats["story"][seats["story"] > 0].astype(np.int64)
    everyone, worths = np.concatenate([active, ids]), np.empty(len(active) + len(ids))
    fill_worths(stories, everyone, len(seats) - 1, worths)
    stays = np.zeros(len(everyone), bool)
    stays[np.lexsort((stories["oldest"][everyone], -worths))[: len(seats) - 1]] = True
    tables.totals["retirements"] += np.count_nonzero(~stays)
    retired, is_seated = active[~stays[: len(active)]], stays[len(active) :]
    retired = retired[np.argsort(stories["oldest"][retired])]
    leave_all_keys(tables.seating, stories, tables.centroids, retired)
    leave_all_keys(tables.seating, groups.rows, groups.centroids, rows[~is_seated])
    unseat(tables, retired)

    slots = np.flatnonzero(seats["story"] == 0)[1 : 1 + np.count_nonzero(is_seated)]
    seats["story"][slots], seats["dirty"][slots] = ids[is_seated], 1
    seats["worth"][slots], stories["slot"][ids[is_seated]] = worths[len(active) :][is_seated], slots
    _copy_slots(groups, rows[is_seated], tables.stories, slots)
