"""Clustering a set of articles afresh. A batch run does this to all, and a feed to the stories that grew."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from ldatransforms.clustering.change import MOVES_SCHEMA, SPLITS_SCHEMA, Change
from ldatransforms.clustering.ids import Inheritance, inherit
from ldatransforms.clustering.lists import articles_of, file_articles
from ldatransforms.clustering.merging.pooling import unseat
from ldatransforms.clustering.merging.rounds import Pool, Rule, fitted_rule
from ldatransforms.clustering.merging.slices import find_drafts
from ldatransforms.clustering.records import as_bytes
from ldatransforms.clustering.score import load_weights
from ldatransforms.clustering.state import ClusterState
from ldatransforms.clustering.subtopics.dividing import by_story, divide
from ldatransforms.clustering.tables import Tables

# Added to the log-odds of groups that the last revision put together, and of those that it kept apart.
_TOGETHER_BEFORE, _APART_BEFORE = 0.7, -0.3


class Members(NamedTuple):
    """The articles that a revision goes over, the story that each had or 0, and the one that each follows."""

    numbers: np.ndarray
    stories: np.ndarray
    leaders: np.ndarray

    @property
    def originals(self) -> np.ndarray:
        """Those that follow no other."""
        return self.numbers[self.numbers == self.leaders]


def revise(state: ClusterState, threads: int | None = None) -> Change:
    """Find the stories and sub-topics of the articles that wait, and of each story that has grown.

    Those stories are taken apart, and their articles merge with each other and with the other stories. An id
    stays with the larger part of what it held. The published methods have no revision: nothing changes.
    """
    change, tables, settings = Change(state), state.tables, state.settings
    if settings.method != "hybrid":
        return change.close()
    rule = fitted_rule(load_weights(settings.weights))
    rule = _loyal(rule, tables) if tables.totals["revised"] else rule
    members, stories = regroup(
        tables, lambda numbers: find_drafts(tables, numbers, rule, settings.bar, threads)
    )
    numbers, old_subtopics = members.numbers, tables["articles"]["subtopic"][members.numbers]
    ordered, offsets = by_story(tables, members.originals)
    divided = divide(tables.articles, ordered, offsets, settings, threads, tables.release)
    subtopics = settle_subtopics(tables, members, ordered, *divided)
    _log_merges(tables, stories, subtopics)

    moved = (members.stories > 0) & ((stories.ids != members.stories) | (subtopics.ids != old_subtopics))
    distances = tables["articles"]["distance"][numbers[moved]]
    moves = [numbers[moved], stories.ids[moved], subtopics.ids[moved]]
    splits = np.concatenate([stories.splits, subtopics.splits])
    levels = ["story"] * len(stories.splits) + ["subtopic"] * len(subtopics.splits)
    change.moves = pa.table([*moves, pa.array(distances, mask=np.isnan(distances))], schema=MOVES_SCHEMA)
    change.splits = pa.table([levels, splits[:, 1], splits[:, 0]], schema=SPLITS_SCHEMA)
    tables.release()
    return change.close()


def regroup(tables: Tables, find: Callable[[np.ndarray], np.ndarray]) -> tuple[Members, Inheritance]:
    """The first half of a revision, which gives articles their stories. `find` does as `find_drafts` does."""
    highest, apart = int(tables.totals["stories"]), _take_apart(tables)
    more, their_stories = articles_of(tables, find(apart.originals))
    taken_in = Members(more, their_stories, _leaders(tables, more, their_stories))
    order = np.argsort(np.concatenate([apart.numbers, more]))
    members = Members(*(np.concatenate(both)[order] for both in zip(apart, taken_in, strict=True)))

    drafts = tables.live(tables["articles"]["story"][members.leaders])
    stories = inherit(members.stories, drafts, highest)
    _adopt_drafts(tables, drafts, stories, highest)
    file_articles(tables, members.numbers, stories.ids)
    totals = tables.totals
    totals["placed"] = totals["revised"] = totals["articles"]
    totals["unrevised"] = totals["changed"] = 0
    return members, stories


def settle_subtopics(
    tables: Tables, members: Members, ordered: np.ndarray, labels: np.ndarray, distances: np.ndarray
) -> Inheritance:
    """The second half. `labels` and `distances` are what `divide` gave the originals at `ordered`."""
    articles, order = tables["articles"], np.argsort(ordered)
    places = order[np.searchsorted(ordered[order], members.leaders)]
    old = articles["subtopic"][members.numbers]
    subtopics = inherit(old, labels[places], int(tables.totals["subtopics"]))
    articles["subtopic"][members.numbers] = subtopics.ids
    articles["distance"][members.numbers] = distances[places]
    tables.totals["subtopics"] = subtopics.highest
    return subtopics


def first_members(tables: Tables) -> Members:
    """The `Members` that `regroup` gives for a state that had no stories before."""
    numbers = np.flatnonzero(tables["articles"]["story"][: tables.totals["articles"]])
    return Members(numbers, 0 * numbers, _leaders(tables, numbers, 0 * numbers))


def _loyal(rule: Rule, tables: Tables) -> Rule:
    """`rule`, but a close call goes the way that it went before, so that readers see few needless changes."""

    def loyal(pool: Pool, pairs: np.ndarray, evidence: np.ndarray) -> np.ndarray:
        oldest = pool.groups.rows["oldest"][pairs]
        one, other = tables.live(tables["articles"]["story"][oldest.ravel()]).reshape(-1, 2).T
        leaning = np.where(one == other, _TOGETHER_BEFORE, _APART_BEFORE) * (
            oldest < tables.totals["revised"]
        ).all(1)
        return rule(pool, pairs, evidence) + leaning.astype(np.float32)

    return loyal


def _take_apart(tables: Tables) -> Members:
    """Empty the changed stories, and give their articles and those that wait."""
    changed = np.flatnonzero(tables["stories"]["changed"][: tables.used("stories").stop])
    numbers, stories = articles_of(tables, changed)
    waiting = np.arange(tables.totals["placed"], tables.totals["articles"])
    order = np.argsort(numbers)
    numbers, stories = (
        np.concatenate([numbers[order], waiting]),
        np.concatenate([stories[order], 0 * waiting]),
    )
    leaders = _leaders(tables, numbers, stories)
    unseat(tables, changed)
    tables["stories"]["members"][changed] = tables["stories"]["changed"][changed] = 0
    is_clustered = leaders >= 0
    return Members(numbers[is_clustered], stories[is_clustered], leaders[is_clustered])


def _leaders(tables: Tables, numbers: np.ndarray, stories: np.ndarray) -> np.ndarray:
    """The article that each of these follows: itself, or for a reprint its original; -1 if that has no words.

    A reprint that an editor has parted from its original follows the oldest article of its own story.
    """
    articles = tables["articles"]
    originals = articles["original"][numbers]
    leaders = np.where(originals >= 0, originals, numbers)
    is_usable = articles["words"][leaders] > 0
    if stories.any():
        order = np.argsort(numbers)
        places = order[np.minimum(np.searchsorted(numbers, leaders, sorter=order), len(numbers) - 1)]
        is_usable &= (numbers[places] == leaders) & (stories[places] == stories)
    return np.where(is_usable, leaders, np.where(stories > 0, tables["stories"]["oldest"][stories], -1))


def _adopt_drafts(tables: Tables, drafts: np.ndarray, found: Inheritance, highest: int) -> None:
    """Move each draft to the row of its real id."""
    stories = tables["stories"]
    drafts, firsts = np.unique(drafts, return_index=True)
    ids, rows = found.ids[firsts], as_bytes(stories)[drafts]
    stories[highest + 1 : tables.used("stories").stop].view(np.uint8)[:] = 0
    as_bytes(stories)[ids] = rows
    stories["merged_into"][found.merges[:, 0]] = found.merges[:, 1]
    slots = stories["slot"][ids]
    tables.seats["story"][slots[slots > 0]] = ids[slots > 0]
    tables.totals["stories"] = found.highest


def _log_merges(tables: Tables, stories: Inheritance, subtopics: Inheritance) -> None:
    pairs = np.concatenate([stories.merges, subtopics.merges])
    tables.reserve(merges=len(pairs))
    entries = tables["merges"][tables.used("merges").stop :][: len(pairs)]
    entries["is_story"] = np.arange(len(pairs)) < len(stories.merges)
    entries["id"], entries["merged_into"] = pairs.T
    tables.totals["merges"] += len(pairs)
