"""Merging groups in rounds: each joins the neighbour that scores best, if that is over the threshold."""

from collections.abc import Callable

import numpy as np

from ldatransforms.clustering.compiling import blank, kernel_entry, wide
from ldatransforms.clustering.evidence import evidence_for, gather
from ldatransforms.clustering.groups.building import absorb, may_merge
from ldatransforms.clustering.groups.neighbours import CANDIDATES
from ldatransforms.clustering.groups.vectors import PROBE, load
from ldatransforms.clustering.merging.climate import climate_of
from ldatransforms.clustering.merging.search import Search, in_tasks
from ldatransforms.clustering.records import Groups, Record
from ldatransforms.clustering.score import Weights, score_evidence
from ldatransforms.kernels.llvm import LANES
from ldatransforms.kernels.threads import map_threads

# How far over the threshold a score must be in each round, so that the surest merges come first.
_MARGINS = (2.0, 1.5, 1.2, 0.9, 0.6, 0.4, 0.2, *[0.0] * 9)
# A group whose best score is this far under the threshold stops asking, though others may still find it.
_HOPELESS = 2.0
_PAIRS_A_TASK = 2048
# A search costs about as much as indexing this many groups. The index is built afresh once the searches
# since the last one would cost as much as that, so a few askers among many groups stay cheap.
_GROUPS_A_SEARCH = 6

# Gives the scores of pairs of groups from their evidence. Fitting passes one that also keeps the evidence.
Rule = Callable[["Pool", np.ndarray, np.ndarray], np.ndarray]


def fitted_rule(weights: Weights) -> Rule:
    """The rule that scores by `weights`."""

    def rule(_pool: Pool, pairs: np.ndarray, evidence: np.ndarray) -> np.ndarray:
        scores = np.empty(len(evidence) * LANES, np.float32)
        score_evidence(weights, evidence, scores)
        return scores[: len(pairs)]

    return rule


class Pool:
    """Groups that are being merged. Each one's slot is its row. `owners` has the row that it is now in."""

    def __init__(self, groups: Groups) -> None:
        self.groups = groups
        self.owners = np.arange(len(groups.rows))

    @property
    def live(self) -> np.ndarray:
        """The rows of the groups that have not been merged into another."""
        return np.flatnonzero(self.owners == np.arange(len(self.owners)))

    def merge(self, gone: np.ndarray, kept: np.ndarray, threads: int | None) -> None:
        """Add each of `gone` to the same place of `kept`. No group may be in both."""
        order = np.argsort(kept, kind="stable")
        pairs = np.column_stack([gone[order], kept[order]])
        # All the merges into one group must be on one thread.
        cuts = np.unique(np.searchsorted(pairs[:, 1], pairs[_PAIRS_A_TASK // 4 :: _PAIRS_A_TASK // 4, 1]))
        map_threads(lambda some: _absorb_all(self.groups, some, blank(PROBE)), np.split(pairs, cuts), threads)
        moves = np.arange(len(self.owners))
        moves[gone] = kept
        self.owners = moves[self.owners]


def merge_in_rounds(
    pool: Pool,
    askers: np.ndarray,
    climate: np.ndarray | None,
    rule: Rule,
    bar: float,
    threads: int | None,
) -> np.ndarray:
    """Merge the groups at `askers` with each other and with the rest, where they score over `bar`.

    It gives the climate. If that is None, every group must be an asker of one article, and the first search
    measures it. Groups that an editor has pinned apart never merge, and those pinned together always do.
    """
    rows, size = pool.groups.rows, len(pool.owners)
    is_asker = np.zeros(size, bool)
    is_asker[askers] = True
    best, partners = np.full(size, -np.inf, np.float32), np.arange(size)
    search = Search(pool.groups, pool.live, threads)
    found, searched = search.find_neighbours(askers), 0
    climate = climate_of(pool.groups) if climate is None else climate
    for done, margin in enumerate(_MARGINS, 1):
        pairs = _distinct_pairs(askers, found, size)
        scores = _scores(pool, pairs, climate, rule, threads)
        best[askers], partners[askers] = -np.inf, askers
        _note_best(rows, pairs, scores, best, partners)
        willing = askers[best[askers] > bar + margin]
        willing = willing[np.argsort(-best[willing], kind="stable")]
        merges, has_changed = np.empty((len(willing), 2), np.int64), np.zeros(size, np.bool_)
        merges = merges[: _choose(rows, willing, partners, np.zeros(size, np.bool_), has_changed, merges)]
        pool.merge(merges[:, 0], merges[:, 1], threads)

        is_asker |= has_changed
        has_hope = (best > bar) | (has_changed[partners] & (best > bar - _HOPELESS))
        partners = pool.owners[partners]
        live = pool.live
        askers = live[(has_changed | (is_asker & has_hope))[live]]
        if done == len(_MARGINS) or not len(askers):
            break
        searched += len(askers)
        if searched * _GROUPS_A_SEARCH >= len(live):
            search, searched = Search(pool.groups, live, threads), 0
        else:
            search.note_merges(merges[:, 0], merges[:, 1])
        found = search.find_neighbours(askers)
    _unite_pins(pool, threads)
    return climate


def _distinct_pairs(askers: np.ndarray, found: np.ndarray, size: int) -> np.ndarray:
    """Each asker beside each of its candidates. Two that found each other are listed once."""
    lists = np.full((size, CANDIDATES), -1, np.int64)
    lists[askers] = found
    pairs = np.empty((found.size, 2), np.int64)
    return pairs[: _list_pairs(askers, lists, pairs)]


def _scores(
    pool: Pool, pairs: np.ndarray, climate: np.ndarray, rule: Rule, threads: int | None
) -> np.ndarray:
    def score(some: np.ndarray) -> np.ndarray:
        evidence = evidence_for(len(some), climate)
        _gather_all(pool.groups, some, blank(PROBE), evidence)
        return rule(pool, some, evidence)

    return np.concatenate(
        [np.empty(0, np.float32), *map_threads(score, in_tasks(pairs, _PAIRS_A_TASK), threads)]
    )


def _unite_pins(pool: Pool, threads: int | None) -> None:
    live = pool.live
    pinned = live[pool.groups.rows["pin"][live] > 0]
    _, firsts, places = np.unique(pool.groups.rows["pin"][pinned], return_index=True, return_inverse=True)
    kept = pinned[firsts][places]
    if (kept != pinned).any():
        pool.merge(pinned[kept != pinned], kept[kept != pinned], threads)
        Search(pool.groups, pool.live, threads).find_neighbours(np.unique(kept))


@kernel_entry
def _list_pairs(askers: np.ndarray, lists: np.ndarray, pairs: np.ndarray) -> int:
    count = 0
    for at in range(len(askers)):
        asker = askers[at]
        for rank in range(CANDIDATES):
            other, is_listed = lists[asker, rank], False
            if 0 <= other < asker:
                for other_rank in range(CANDIDATES):
                    is_listed |= lists[other, other_rank] == asker
            if other >= 0 and not is_listed:
                pairs[count, 0], pairs[count, 1] = asker, other
                count += 1
    return count


@kernel_entry
def _gather_all(groups: Groups, pairs: np.ndarray, probe: Record, evidence: np.ndarray) -> None:
    for pair in range(len(pairs)):
        if not pair or pairs[pair, 0] != pairs[pair - 1, 0]:
            load(probe, groups.centroids[pairs[pair, 0]], wide(2))
        gather(probe, groups, pairs[pair, 0], pairs[pair, 1], evidence, pair)


@kernel_entry
def _note_best(
    rows: np.ndarray, pairs: np.ndarray, scores: np.ndarray, best: np.ndarray, partners: np.ndarray
) -> None:
    for pair in range(len(pairs)):
        if may_merge(rows[pairs[pair, 0]], rows[pairs[pair, 1]]):
            for side in range(2):
                row = pairs[pair, side]
                if scores[pair] > best[row]:
                    best[row], partners[row] = scores[pair], pairs[pair, 1 - side]


@kernel_entry
def _choose(
    rows: np.ndarray,
    willing: np.ndarray,
    partners: np.ndarray,
    is_gone: np.ndarray,
    has_changed: np.ndarray,
    merges: np.ndarray,
) -> int:
    """List this round's merges as (gone, kept), best first, and give their number.

    A group may take in several smaller ones. Any other merge with a group that has already changed waits
    for the next round, since its score is out of date.
    """
    count = 0
    for at in range(len(willing)):
        gone, kept = willing[at], partners[willing[at]]
        if has_changed[gone] or is_gone[kept] or not may_merge(rows[gone], rows[kept]):
            continue
        if rows[gone].members > rows[kept].members:
            if has_changed[kept]:
                continue
            gone, kept = kept, gone
        is_gone[gone] = has_changed[gone] = has_changed[kept] = True
        rows[kept].pin = max(rows[kept].pin, rows[gone].pin)
        merges[count, 0], merges[count, 1] = gone, kept
        count += 1
    return count


@kernel_entry
def _absorb_all(groups: Groups, pairs: np.ndarray, probe: Record) -> None:
    for pair in range(len(pairs)):
        absorb(probe, groups, pairs[pair, 0], pairs[pair, 1])
