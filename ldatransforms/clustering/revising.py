"""Clustering a set of articles afresh. A batch run does this to all, and a feed to the stories that grew."""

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
from ldatransforms.clustering.subtopics.dividing import divide
from ldatransforms.clustering.tables import Tables

# Added to the log-odds of groups that the last revision put together, and of those that it kept apart.
_TOGETHER_BEFORE, _APART_BEFORE = 0.7, -0.3


def revise(state: ClusterState, threads: int | None = None) -> Change:
    """Find the stories and sub-topics of the articles that wait, and of each story that has grown.

    Those stories are taken apart, and their articles merge with each other and with the other stories. An id
    stays with the larger part of what it held. The published methods have no revision: nothing changes.
    """
    change, tables, settings = Change(state), state.tables, state.settings
    if settings.method != "hybrid":
        return change.close()
    weights, highest = load_weights(settings.weights), state.stories
    numbers, old_stories, leaders = _take_apart(tables)
    rule = _loyal(fitted_rule(weights), tables) if tables.totals["revised"] else fitted_rule(weights)
    taken = find_drafts(tables, numbers[numbers == leaders], rule, settings.bar, threads)
    more, their_stories = articles_of(tables, taken)
    order = np.argsort(np.concatenate([numbers, more]))
    leaders = np.concatenate([leaders, _leaders(tables, more, their_stories)])[order]
    numbers, old_stories = (
        np.concatenate([numbers, more])[order],
        np.concatenate([old_stories, their_stories])[order],
    )

    articles, is_leader = tables["articles"], numbers == leaders
    drafts, old_subtopics = tables.live(articles["story"][leaders]), articles["subtopic"][numbers]
    parts, distances = divide(tables, numbers[is_leader], drafts[is_leader], weights, settings.bar, threads)
    places = np.searchsorted(numbers[is_leader], leaders)
    stories, subtopics = (
        inherit(old_stories, drafts, highest),
        inherit(old_subtopics, parts[places], state.subtopics),
    )

    _adopt_drafts(tables, drafts, stories, highest)
    file_articles(tables, numbers, stories.ids, subtopics.ids)
    articles["distance"][numbers] = distances[places]
    totals = tables.totals
    totals["subtopics"], totals["placed"] = subtopics.highest, totals["articles"]
    totals["revised"] = totals["articles"]
    totals["unrevised"] = totals["changed"] = 0
    _log_merges(tables, stories, subtopics)

    moved = (old_stories > 0) & ((stories.ids != old_stories) | (subtopics.ids != old_subtopics))
    distances = distances[places[moved]]
    moves = [
        numbers[moved],
        stories.ids[moved],
        subtopics.ids[moved],
        pa.array(distances, mask=np.isnan(distances)),
    ]
    splits = np.concatenate([stories.splits, subtopics.splits])
    levels = ["story"] * len(stories.splits) + ["subtopic"] * len(subtopics.splits)
    change.moves = pa.table(moves, schema=MOVES_SCHEMA)
    change.splits = pa.table([levels, splits[:, 1], splits[:, 0]], schema=SPLITS_SCHEMA)
    tables.release()
    return change.close()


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


def _take_apart(tables: Tables) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Empty the changed stories. Give their articles and those that wait, with each's story and leader."""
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
    return numbers[is_clustered], stories[is_clustered], leaders[is_clustered]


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
